"""A node in its place in the graph, as a lint sees it."""

from __future__ import annotations

from typing import Protocol

from ..algebra.dims import Dim
from ..facts.axes import AxisMap
from ..facts.tensors import Tensor
from ..findings import Rule
from .op import Op, Trait


class Site(Protocol):
    @property
    def traits(self) -> Trait: ...

    @property
    def op(self) -> Op | None:
        """The rule with its fields bound, if the operator has one."""

    @property
    def inputs(self) -> tuple[Tensor | None, ...]: ...

    @property
    def outputs(self) -> tuple[Tensor, ...]: ...

    def axis_map(self) -> AxisMap:
        """Of the first output. It is empty if the rule claims nothing."""

    def producer(self, position: int) -> Site | None:
        """The node that makes this input, or None for a graph input or a constant."""

    def consumers(self) -> list[Site]:
        """The nodes that read the first output."""

    def is_constant(self, position: int) -> bool:
        """Whether this input is stored in the model."""

    def source(self, position: int) -> object:
        """A token that is equal for inputs that are one tensor."""

    @property
    def result(self) -> object:
        """The token of the first output."""

    @property
    def has_declared_format(self) -> bool:
        """Whether the file or the user states the format of an input."""

    @property
    def batch(self) -> Dim | None:
        """The dim that is most likely the model's batch."""

    @property
    def folds_batch_for_good(self) -> bool:
        """Whether this node folds that dim into another axis, and it stays there up to an output."""

    @property
    def drops_items_for_good(self) -> bool:
        """Whether this node picks items of that batch, and the outputs get nothing of it but such picks."""

    def take_conflicts(self) -> list[tuple[Site, int, str]]:
        """Each node of this graph with an input in the wrong format, its position and the right one. Given once."""

    def format(self, position: int) -> str:
        """The propagated format of this input."""

    def report(self, rule: Rule, template: str, *arguments: object, hint: str = "") -> None: ...
