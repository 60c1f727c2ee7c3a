"""An operator's rule, and the spellings that bind it to the attributes and inputs of each dialect."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from enum import Flag, auto
from math import inf

from ..algebra.dims import Dim
from ..facts.axes import AxisMap, aligned
from ..facts.layouts import Ports
from ..facts.tensors import Shape, Tensor
from .context import Context
from .signature import Signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, TypeAlias, TypeVar

    from ..facts.flow import Addressing, Wiring

    OpType = TypeVar("OpType", bound="type[Op]")

# Domains. Any other string is an ONNX custom domain.
ONNX = "ai.onnx"
ML = "ai.onnx.ml"
MICROSOFT = "com.microsoft"
GE = "ge"
MINDSPORE = "mindspore"

Outputs: TypeAlias = "Tensor | Iterable[Tensor]"
MISSING: Any = object()


class Trait(Flag):
    """What the checker and the lints may know of an operator, in place of its name."""

    NONE = 0
    ELEMENTWISE = auto()  # Each element of the result follows from the operands' elements at its position.
    CHOICE = auto()  # Its first operand picks each element from the others.
    PRODUCT = auto()  # It multiplies matrices.
    REDUCTION = auto()
    SLICE = auto()  # It gives some positions of its first operand.
    REGROUPING = auto()  # It gives the same elements, in the same order, another shape.
    SAME_ELEMENTS = auto()  # It gives each element of its first operand once, in whatever shape or order.
    CONVERSION = auto()  # It gives each element in another dtype.
    REPETITION = auto()  # It repeats a tensor or a value, along the axes whose sizes another operand states.
    JOIN = auto()  # It lays its operands end to end along one axis.
    LIKE = auto()  # Of its operands after the first, it reads only the dtype.
    OWN_SCALE = auto()  # It quantises its first operand by the range of all its elements. Its map leaves that out.
    IN_PLACE = auto()  # It writes over an operand, which other nodes may read afterwards.
    ROWS = auto()  # It gives a sequence with one entry for each row of its operand.
    MEASURE = auto()  # It gives the shape of its operand, or a part of that.
    ONE_HOT = auto()
    MASK_INDICES = auto()  # It gives the index of each element of its operand that is set.
    RANDOM = auto()
    FEEDBACK = auto()  # Its subgraph's results are fed back in, and may have another shape each time.
    COMPOSITE = auto()  # Its `infer` applies other rules or subgraphs, so requirements arise there, step by step.


class Op:
    """What is true of one operator. Annotated fields hold its operands and attributes.

    Fields of type `Tensor`, `Tensor | None` and `tuple[Tensor, ...]` take the inputs in order, and every other
    field takes the attribute of its name, unless a spelling binds it otherwise. A field without a default is required.
    """

    spellings: ClassVar[tuple[Spelling, ...]] = ()
    # How the default `infer_format` treats the operator: "keeps" passes a layout between the operands and results
    # that have the first result's rank, "channels-first" and "channels-last" also fix it, and "" stops it.
    layout: ClassVar[str] = ""

    traits: ClassVar[Trait] = Trait.NONE

    def __init__(self, **fields: Any) -> None:
        self.__dict__.update(fields)

    def lower(self, ctx: Context) -> Op:
        """The rule that applies. An adapter gives a neutral one, and may state what its attributes require."""
        return self

    def verify(self, ctx: Context) -> None:
        """State all that the operator requires of its operands and attributes."""

    def infer(self, ctx: Context) -> Outputs:
        """The outputs in order, given that the requirements hold. After a fault, the sizes in dispute are dropped.

        Any output beyond the node's own is dropped; a dtype of None is taken from the signature.
        """
        raise NotImplementedError

    def infer_format(self, ports: Ports) -> None:
        """Pass formats between the node's ports, in either direction."""
        ports.follow(self.layout)

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        """Where each axis of an output, which has this shape, comes from. None claims nothing."""
        return aligned(*self.tensors()) if Trait.ELEMENTWISE in self.traits else None

    def addressing(self) -> Addressing | None:
        """Which axes its indices address, if it reads or writes by index."""
        return None

    def shifted(self, shifts: Mapping[Tensor, Dim]) -> Dim | None:
        """By how much each element of the result grows if those of these integer operands do, if that is one amount."""
        return None

    def wiring(self) -> Wiring | None:
        """How it feeds its subgraphs, or passes whole tensors on. None claims nothing."""
        return None

    def rank_operands(self) -> Iterable[Tensor | None]:
        """Those that have to be stored in the file, for a runtime to tell the result's rank as it loads the model."""
        return ()

    @property
    def is_random(self) -> bool:
        """Whether this node draws at random, as an operator with that trait may."""
        return Trait.RANDOM in self.traits

    def value_limits(self) -> tuple[float, float]:
        """The range that the first output's elements keep to, whatever the operands hold."""
        return -inf, inf

    def tensors(self) -> list[Tensor]:
        """The operands that are given, in the order of their fields."""
        items = (item for value in vars(self).values() for item in (value if type(value) is tuple else (value,)))
        return [item for item in items if isinstance(item, Tensor)]


class Attr:
    """Binds a field to an attribute. A `Tensor` field gets it as a constant."""

    def __init__(self, name: str, default: Any = MISSING) -> None:
        self.name, self.default = name, default


class Input:
    """Binds a field to an input. A field that is no `Tensor` gets its contents, or the node goes unchecked."""

    def __init__(self, position: int) -> None:
        self.position = position


class Inputs:
    """Binds a `tuple[Tensor, ...]` field to a slice of the inputs."""

    def __init__(self, start: int = 0, stop: int | None = None, step: int = 1) -> None:
        self.positions = slice(start, stop, step)


class OutputCount:
    """Binds a field to the number of the node's outputs."""


class Setting:
    """Binds a field to an input or, without that, to the first of these attributes that the node has.

    For a list, a scalar counts as a vector of one element.
    """

    def __init__(self, position: int | None, names: tuple[str, ...], is_list: bool = False) -> None:
        self.position, self.names, self.is_list = position, names, is_list


class Spelling:
    """One way to write an operator. It holds from opset `since` until the next spelling of the same name.

    It has no signature of its own where each opset has one, and where a plug-in gave none.
    """

    __slots__ = ("bindings", "domain", "fields", "is_installed", "module", "name", "op", "signature", "since")

    def __init__(
        self,
        op: type[Op],
        domain: str,
        name: str,
        since: int,
        bindings: dict[str, Any],
        module: str,
        signature: Signature | None = None,
    ) -> None:
        self.op, self.domain, self.name, self.since, self.bindings = op, domain, name, since, bindings
        self.module, self.signature = module, signature
        self.is_installed = False  # It came with an entry point.
        self.fields: Any = None  # Worked out on first use, so that defining a rule costs little.

    def __repr__(self) -> str:
        return f"{self.domain}:{self.name}-{self.since}"


SPELLINGS: dict[tuple[str, str], list[Spelling]] = {}


def register(spelling: Spelling) -> None:
    spelling.op.spellings = (*vars(spelling.op).get("spellings", ()), spelling)
    SPELLINGS.setdefault((spelling.domain, spelling.name), []).append(spelling)


def spelled(domain: str, names: str, /, *, since: int = 1, **bindings: Any) -> Callable[[OpType], OpType]:
    """Register a rule under each of the space-separated names.

    A keyword binds that field to an `Attr`, an `Input` or `Inputs`, or else fixes it to the value given.
    """
    # One module may spell another's rule, so the registry has to know the caller.
    module = sys._getframe(1).f_globals["__name__"]

    def decorate(op: OpType) -> OpType:
        for name in names.split():
            register(Spelling(op, domain or ONNX, name, since, bindings, module))
        return op

    return decorate
