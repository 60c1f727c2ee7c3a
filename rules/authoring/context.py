"""What a rule talks to: it states requirements here, and never sees names, files or the console."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from .. import findings
from ..algebra.conditions import Truth, any_of, at_most, choose, equal, less
from ..algebra.dims import Dim, Expr, bounds, is_known, maximum, simpler, unknown
from ..facts.tensors import Axis, Shape, Tensor, Unknown, size_of
from ..findings import Requirement, Rule
from .op import Op

if TYPE_CHECKING:
    from .site import Site

Blamed: TypeAlias = "Tensor | Axis | tuple[Tensor | Axis | Dim, ...]"

UNKNOWN_OPERAND = "the node was not checked in full: an operand's rank or value is unknown"


class Refused(Exception):
    """The rule found a fault that leaves nothing to infer."""


class Context:
    """One application of a rule. Messages are templates: each `{}` takes the next argument, when it is shown."""

    def __init__(self, inputs: tuple[Tensor | None, ...], output_count: int, opset: int = 1) -> None:
        self.inputs, self.output_count, self.opset = inputs, output_count, opset
        self.declared: tuple[Tensor | None, ...] = ()  # The node's own output descriptors, where a format has them.
        self.requirements: list[Requirement] = []
        self.lints: list[Callable[[Site], None]] = []
        self.op: Op | None = None
        self.unchecked = ""  # Why the node was not checked in full, though it may still give outputs.

    def require(
        self,
        condition: Truth,
        rule: Rule,
        template: str,
        *arguments: object,
        at: Blamed = (),
        hint: str = "",
        matched: tuple[Dim, ...] = (),
    ) -> bool:
        """The node runs only if `condition` holds. Returns False if it never does."""
        if condition is True:
            return True
        if arguments:  # A template that does not fit has to raise here, inside its rule, and not once it is shown.
            template.format(*[""] * len(arguments))
        blamed = []
        for item in (at,) if isinstance(at, (Tensor, Axis)) else at:
            tensor, axis = item if isinstance(item, Axis) else (item, None)
            blamed += [(position, axis) for position, given in enumerate(self.inputs) if given is tensor]
        requirement = Requirement(condition, rule, template, arguments, tuple(blamed), hint, matched)
        if requirement not in self.requirements:
            self.requirements.append(requirement)
        return condition is not False

    def report(self, rule: Rule, template: str, *arguments: object, at: Blamed = (), hint: str = "") -> None:
        """Record a finding and go on."""
        self.require(False, rule, template, *arguments, at=at, hint=hint)

    def fail(self, rule: Rule, template: str, *arguments: object, at: Blamed = (), hint: str = "") -> NoReturn:
        """Record a fault and end the rule. The outputs get an unknown rank."""
        self.report(rule, template, *arguments, at=at, hint=hint)
        raise Refused

    @property
    def has_fault(self) -> bool:
        return any(requirement.is_fault for requirement in self.requirements)

    def suspect(self, lint: Callable[[Site], None]) -> None:
        """Have `lint` look at each node with these facts, and at its neighbours, once all shapes are known."""
        self.lints.append(lint)

    def role(self, tensor: Tensor) -> str:
        """What the rule calls this operand."""
        for name, value in vars(self.op).items() if self.op else ():
            if value is tensor:
                return name.replace("_", " ").strip()
        return next((f"input {i}" for i, given in enumerate(self.inputs) if given is tensor), "the operand")

    def require_equal(
        self, rule: Rule, a: Axis | Dim, b: Axis | Dim, template: str = "", *more: object, hint: str = ""
    ) -> Dim:
        """Two sizes must agree; `template` takes both, then `more`. Returns the simpler, or else an unknown."""
        x, y = size_of(a), size_of(b)
        if x == y:
            return x
        if not template:
            first, second = (
                f"axis {side.position} of {self.role(side.tensor)} is {{}}" if isinstance(side, Axis) else ""
                for side in (a, b)
            )
            template = f"{first or 'the size is {}'}, but {second or 'must be {}'}"
        if self.require(equal(x, y), rule, template, x, y, *more, at=(a, b), hint=hint, matched=(x, y)):
            return simpler(x, y)
        return unknown()

    def require_rank(self, tensor: Tensor | None, *ranks: int, at_least: int | None = None) -> None:
        """End the rule unless the operand has one of these ranks. An omitted or unranked one passes."""
        if tensor is None or not tensor.ranked or tensor.rank in ranks:
            return
        if at_least is None or tensor.rank < at_least:
            wanted = " or ".join(map(str, ranks)) if at_least is None else f"{at_least} or more"
            template = "{} must have rank {}, but has rank {}"
            self.fail(findings.RANK_MISMATCH, template, self.role(tensor), wanted, tensor.rank, at=tensor)

    def require_shape(self, tensor: Tensor | None, *shape: Axis | Dim | None, rule: Rule | None = None) -> None:
        """The operand must have this shape, where None is any size. An omitted or unranked one passes."""
        if tensor is None or not tensor.ranked:
            return
        if tensor.rank != len(shape):
            sizes = tuple(None if side is None else size_of(side) for side in shape)
            template = "{} must have shape {}, but has shape {}"
            self.report(findings.RANK_MISMATCH, template, self.role(tensor), sizes, tensor.shape, at=tensor)
            return
        for axis, wanted in enumerate(shape):
            if wanted is not None:
                self.require_equal(rule or findings.DIM_MISMATCH, tensor.at(axis), wanted)

    def require_single(self, *tensors: Tensor | None) -> None:
        """Each operand must hold exactly one element. An omitted or unranked one passes."""
        for tensor in tensors:
            if tensor is not None and tensor.ranked and tensor.shape:
                template = "{} must hold one element, but has shape {}"
                role = self.role(tensor)
                self.require(equal(tensor.size, 1), findings.DIM_MISMATCH, template, role, tensor.shape, at=tensor)

    def require_one_of(self, name: str, value: object, allowed: Collection[object]) -> None:
        """End the rule unless the attribute has one of these values."""
        if value not in allowed:
            listed = ", ".join(map(str, allowed))
            self.fail(findings.ATTRIBUTE_VALUE, "`{}` is {}, but must be one of {}", name, value, listed)

    def require_at_least(self, name: str, value: int | Iterable[int], least: int) -> None:
        """End the rule unless the attribute, or each entry of it, is `least` or more."""
        if any(entry < least for entry in ((value,) if isinstance(value, int) else value)):
            self.fail(findings.ATTRIBUTE_VALUE, "`{}` is {}, but must be at least {}", name, value, least)

    def require_indices(self, indices: Tensor, axis: Axis, negative: bool = True) -> None:
        """The indices must lie on this axis, as far as they are known. Negative ones count from its end."""
        span = indices.extent()
        if span is None or not indices.ranked:
            return
        empty, size = equal(indices.size, 0), axis.size
        lowest = -size if negative else 0
        for index, inside in ((span.hi, less(span.hi, size)), (span.lo, at_most(lowest, span.lo))):
            template = "index {} is outside axis {}, whose size is {}"
            rule = findings.INDEX_OUT_OF_RANGE
            if not self.require(any_of(empty, inside), rule, template, index, axis.position, size, at=(axis, indices)):
                return

    def size(self, dim: Dim, what: str = "a size", at: Blamed = ()) -> Dim:
        """A computed size, which must not be negative."""
        fits = self.require(at_most(0, dim), findings.INVALID_SIZE, "{} is {}, which is negative", what, dim, at=at)
        return dim if fits else unknown()

    def axis(self, of: Tensor | int, axis: int) -> int:
        """The axis counted from 0, in a tensor or a rank. Ends the rule if it is out of range."""
        rank = of if isinstance(of, int) else of.rank
        if not -rank <= axis < rank:
            span = f"axes run from {-rank} to {rank - 1}" if rank else "a scalar has no axes"
            template = "axis {} is out of range for rank {}: {}"
            self.fail(findings.AXIS_OUT_OF_RANGE, template, axis, rank, span, at=() if isinstance(of, int) else of)
        return axis % rank

    def axes(self, of: Tensor | int, axes: Iterable[int], repeats: bool = False) -> tuple[int, ...]:
        given = tuple(axes)
        counted = tuple([self.axis(of, axis) for axis in given])
        if not repeats and len(set(counted)) < len(counted):
            self.fail(findings.AXIS_REPEATED, "axes {} name one axis twice", given)
        return counted

    def broadcast(self, *operands: Tensor, ignore_last: int = 0, stand_in: Tensor | None = None) -> Shape:
        """The shape that the operands broadcast to, as in numpy, leaving out the last axes of each.

        If the last operand only stands for a shape that an input spells out, `stand_in` is that input.
        """
        shapes = [tensor.shape[: max(tensor.rank - ignore_last, 0)] for tensor in operands]
        result, owners = list(shapes[0]), [0] * len(shapes[0])
        for index, shape in enumerate(shapes[1:], 1):
            missing = len(shape) - len(result)
            if missing > 0:
                result[:0], owners[:0] = shape[:missing], [index] * missing
            for back in range(-1, -len(shape) - 1, -1):
                a, b = result[back], shape[back]
                if a == 1:
                    result[back], owners[back] = b, index
                elif b != 1 and a != b:
                    first, second = operands[owners[back]], operands[index]
                    axes = first.at(back - ignore_last), stand_in or second.at(back - ignore_last)
                    template = "cannot broadcast {} with {}: {} against {}"
                    fits = any_of(equal(a, b), equal(a, 1), equal(b, 1))
                    arguments = first.shape, second.shape, a, b
                    holds = self.require(fits, findings.BROADCAST, template, *arguments, at=axes, matched=(a, b))
                    result[back] = broadcast_size(a, b) if holds else unknown()
        return tuple(result)

    def broadcast_to(self, tensor: Tensor | None, shape: Shape) -> None:
        """The operand must broadcast to `shape` without enlarging it. An omitted or unranked one passes."""
        if tensor is None or not tensor.ranked:
            return
        template, shown = "cannot broadcast {} {} to {}", (self.role(tensor), tensor.shape, shape)
        if not self.require(tensor.rank <= len(shape), findings.BROADCAST, template, *shown, at=tensor):
            return
        for back in range(-1, -tensor.rank - 1, -1):
            a, b = tensor.shape[back], shape[back]
            fits = any_of(equal(a, b), equal(a, 1))
            self.require(fits, findings.BROADCAST, template, *shown, at=tensor.at(back), matched=(a, b))

    def emit(self, rule: type[Op], **fields: Any) -> Tensor:
        """Apply another rule as part of this one, and return its first output. Findings name this node."""
        return self.emit_all(rule, **fields)[0]

    def emit_all(self, rule: type[Op], **fields: Any) -> tuple[Tensor, ...]:
        op = rule()
        op.__dict__.update(fields)
        op.verify(self)
        outputs = op.infer(self)
        return (outputs,) if isinstance(outputs, Tensor) else tuple(outputs)

    def run(self, body: Any, inputs: Iterable[Tensor], when: Truth = True, quietly: bool = False) -> list[Tensor]:
        """Check a subgraph attribute on these inputs, `when` it is entered. A quiet run records no findings."""
        raise Unknown


def broadcast_size(a: Dim, b: Dim) -> Dim:
    """The size that results, given that `a` and `b` broadcast."""
    never_one = [dim for dim in (a, b) if equal(dim, 1) is False]
    if never_one:
        return simpler(*never_one)
    assert isinstance(a, Expr) and isinstance(b, Expr)
    if bounds(a)[0] > 0 and bounds(b)[0] > 0:
        return maximum(a, b)
    return choose(equal(a, 1), b, a) if is_known(a) and is_known(b) else unknown()
