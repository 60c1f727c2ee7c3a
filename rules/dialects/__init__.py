"""Each dialect's spellings, signatures and adapters, and the object through which the checker learns how it differs."""

from __future__ import annotations

from collections.abc import Iterable

from ..authoring.context import Context
from ..authoring.op import Op, Spelling
from ..facts.tensors import Tensor
from ..findings import Rule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    from .format_rule import FormatRule


class Dialect:
    """What differs between dialects, beyond their operators. `descriptors` is what its reader put on a call."""

    name: str
    # labels: no rule reads a format, so a later pass labels each tensor, and finds where two formats conflict.
    # ports: facts carry formats forward; a later pass gives each port its own, both ways, and no two conflict.
    # facts: a format is part of each fact, and nothing is left to propagate.
    format_policy: Literal["labels", "ports", "facts"]
    specifies_order = False  # A node must come after those that feed it.
    conflates_scalars = False  # `[]` and `[1]` are one shape.
    has_descriptors = False  # Its files may describe the ports of each node.

    def source_line(self, notes: str) -> str | None:
        """Where a node comes from, by the notes that its exporter left."""
        return notes

    def replaces_input_shapes(self, descriptors: Iterable[Any]) -> bool:
        """Whether a shape that the user gives an input replaces the declared one, in a model with these descriptors."""
        return False

    def without_shapes(self, descriptors: Any) -> Any:
        """What a node's descriptors still say once an input has another shape."""
        return descriptors

    def descriptor_faults(self, descriptors: Any) -> Iterable[tuple[Rule, str]]:
        """What is wrong with a node's descriptors by themselves."""
        return ()

    def enter(self, ctx: Context, descriptors: Any, spelling: Spelling | None) -> None:
        """Before the rule: may set the context's `inputs`, `declared` and `excuse`, or raise `Undecided`."""

    def leave(self, ctx: Context, descriptors: Any, spelling: Spelling | None, outputs: list[Tensor]) -> list[Tensor]:
        """After the rule, with an unranked tensor for each output that it did not infer."""
        return outputs

    def with_formats(self, ctx: Context, spelling: Spelling, adapter: Op, outputs: list[Tensor]) -> list[Tensor]:
        """The outputs, each with the format that the node gives it as the facts go forward."""
        return outputs

    def format_rule(self, spelling: Spelling, adapter: Op) -> FormatRule:
        """Asked only if the format policy is `ports`."""
        raise NotImplementedError


def dialect_named(name: str) -> Dialect:
    dialect: Dialect = __import__(f"{__name__}.{name}.dialect", fromlist=["DIALECT"]).DIALECT
    return dialect
