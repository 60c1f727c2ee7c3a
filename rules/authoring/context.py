"""What a rule talks to: it states requirements here, and never sees names, files or the console."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable

from .. import findings
from ..algebra.conditions import Truth, any_of, at_most, equal
from ..algebra.dims import Dim, Extreme, Kind, Symbol, between, is_known, simpler
from ..facts import spans
from ..facts.broadcasting import broadcast_size, can_broadcast
from ..facts.scalars import is_dim
from ..facts.spans import Span
from ..facts.tensors import Axis, Shape, Tensor, Undecided, size_of
from ..findings import Assumption, Requirement, Rule
from ..records import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn, Protocol, TypeAlias

    class Applicable(Protocol):
        def verify(self, ctx: Context) -> None: ...

        def infer(self, ctx: Context) -> Tensor | Iterable[Tensor]: ...


Blamed: TypeAlias = "Tensor | Axis | tuple[Tensor | Axis | Dim, ...]"


class Refused(Exception):
    """The rule found a fault that leaves nothing to infer."""


class Excused(Refused):
    """The rule found a fault that the file's stage or release may explain, so it does not apply."""


class Excuse:
    """The kinds of requirement that cannot be held against a node. They stay open, for this reason."""

    def __init__(self, rules: Collection[Rule], reason: str) -> None:
        self.rules, self.reason = rules, reason


class Run(NamedTuple):
    """One pass through a subgraph. What was found in it counts once the rule says when it `happens`."""

    outputs: list[Tensor]
    fails: bool  # It has a fault at every size.
    happens: Callable[[Truth], None]
    first_age: int  # Symbols from this age on were made inside.
    has_plain_ranks: Callable[[], bool]  # Whether a runtime can tell those of the outputs as it loads the model.
    fails_to_load: Callable[[], bool]  # Whether it sees a fault in the subgraph then.

    def varies(self, dim: Dim) -> bool:
        """Whether another pass may give another size."""
        return not isinstance(dim, int) and any(symbol.age >= self.first_age for symbol in dim.symbols)


class Context:
    """One application of a rule. Messages are templates: each `{}` takes the next argument, when it is shown."""

    excuse: Excuse | None = None

    def __init__(self, inputs: tuple[Tensor | None, ...], output_count: int, opset: int = 1) -> None:
        self.inputs, self.output_count, self.opset = inputs, output_count, opset
        self.declared: tuple[Tensor | None, ...] = ()  # The node's own output descriptors, where a format has them.
        self.requirements: list[Requirement] = []
        self.assumptions: list[Assumption] = []
        self.lints: list[Callable[[Any], None]] = []
        self.op: Applicable | None = None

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
        if not isinstance(rule, Rule):
            raise TypeError(f"a requirement takes a Rule, such as findings.DIM_MISMATCH, but was given {rule!r}")
        if self.excuse and rule in self.excuse.rules:
            self.leave_open(self.excuse.reason)
            if condition is False:
                raise Excused
            return True
        if arguments:  # A template that does not fit has to raise here, inside its rule, and not once it is shown.
            template.format(*[""] * len(arguments))
        blamed = []
        for item in (at,) if isinstance(at, (Tensor, Axis)) else at:
            tensor, axis = item if isinstance(item, Axis) else (item, None)
            if tensor in self.inputs:
                blamed.append((self.inputs.index(tensor), axis))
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

    def leave_open(self, reason: str) -> None:
        """The node has a requirement that the rule cannot state. To end the rule as well, raise `Undecided`."""
        self.report(findings.OPEN_REQUIREMENT, reason)

    def takes_as_given(self, condition: Truth) -> bool:
        """Whether the rule may require this in place of allowing for odd sizes that also run, to keep dims simple.

        If that leads to an error, the graph is checked again with the answer False.
        """
        return condition is True

    @property
    def unroll_limit(self) -> int:
        """How many trips of a loop may be followed one by one."""
        return 0

    @property
    def is_replay(self) -> bool:
        """Whether this run stands for one of onnxruntime at given sizes, to prove or to break a claim."""
        return False

    def is_stored(self, tensor: Tensor) -> bool:
        """Whether the file holds this operand as a constant, where a runtime can read it as it loads the model."""
        return False

    def decider(self, tensor: Tensor) -> Kind:
        """What decides those elements of an operand that are not known."""
        return Kind.UNTRACKED

    def has_plain_sizes(self, tensor: Tensor, if_ranked: Tensor | None = None) -> bool:
        """Whether a runtime can tell the operand's sizes as it loads the model, given the rank of `if_ranked`."""
        return True

    def count_of(self, mask: Tensor) -> Dim:
        """How many elements of an operand are set. Every rule that asks it of one tensor gets the same size."""
        return between(0, mask.size, self.decider(mask))

    @property
    def has_fault(self) -> bool:
        return any(requirement.is_fault for requirement in self.requirements)

    def suspect(self, lint: Callable[[Any], None]) -> None:
        """Have `lint` look at each node with these facts, and at its neighbours, once all shapes are known."""
        self.lints.append(lint)

    def declared_dtype(self, output: int = 0) -> str | None:
        declared = self.declared[output] if output < len(self.declared) else None
        return declared.dtype if declared else None

    def role(self, tensor: Tensor) -> str:
        """What the rule calls this operand."""
        for name, value in vars(self.op).items() if self.op else ():
            if value is tensor:
                return name.replace("_", " ").strip()
        return next((f"input {i}" for i, given in enumerate(self.inputs) if given is tensor), "the operand")

    def require_equal(
        self, rule: Rule, a: Axis | Dim, b: Axis | Dim, template: str = "", *more: object, hint: str = ""
    ) -> Dim:
        """Two sizes must agree; `template` takes both, then `more`. Returns the simpler."""
        x, y = size_of(a), size_of(b)
        if x == y:
            return x
        if not template:
            first, second = (
                f"axis {side.position} of {self.role(side.tensor)} is {{}}" if isinstance(side, Axis) else ""
                for side in (a, b)
            )
            template = f"{first or 'the size is {}'}, but {second or 'must be {}'}"
        self.require(equal(x, y), rule, template, x, y, *more, at=(a, b), hint=hint, matched=(x, y))
        return simpler(x, y)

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
        if (value if isinstance(value, int) else min(value, default=least)) < least:
            self.fail(findings.ATTRIBUTE_VALUE, "`{}` is {}, but must be at least {}", name, value, least)

    def require_indices(self, indices: Tensor, axis: Axis, negative: bool = True, unless: Truth = False) -> None:
        """The indices must lie on this axis. Negative ones count from its end."""
        size = axis.size
        template = "index {} is outside axis {}, whose size is {}"
        limits = (-size if negative else 0, size - 1)
        rule = findings.INDEX_OUT_OF_RANGE
        self.require_elements(indices, limits, rule, template, axis.position, size, at=axis, unless=unless)

    def require_elements(
        self,
        tensor: Tensor,
        limits: tuple[Dim, Dim],
        rule: Rule,
        template: str,
        *more: object,
        at: Axis | None = None,
        unless: Truth = False,
    ) -> None:
        """Each element must lie within these limits. `template` takes one that does not, then `more`."""
        least, most = limits
        is_excused = any_of(equal(tensor.size, 0), unless)
        blamed = (tensor,) if at is None else (at, tensor)
        highs, lows = self._deciding_elements(tensor, least, most)
        tests = [*((high, at_most(high, most)) for high in highs), *((low, at_most(least, low)) for low in lows)]
        for element, fits in tests:
            if not self.require(any_of(is_excused, fits), rule, template, element, *more, at=blamed):
                return

    def _deciding_elements(self, tensor: Tensor, least: Dim, most: Dim) -> tuple[list[Dim], list[Dim]]:
        """Stand-ins for all elements, against the upper limit and against the lower."""
        span = tensor.extent() or spans.of_dtype(tensor.dtype) or spans.ANY_INTEGER
        if span.is_fed and is_known(least) and is_known(most) and self._assume_within(span, least, most):
            return [least], []  # No value could be fed unless this one fits.
        known = [value for value in dict.fromkeys(tensor.values or ()) if is_dim(value)]
        if tensor.values and all(map(is_dim, tensor.values)) and not all(isinstance(value, int) for value in known):
            return known, known
        highs = [span.hi] if span.has_hi else known
        lows = [span.lo] if span.has_lo else known
        is_hi_settled = span.has_hi or at_most(span.hi, most) is True
        is_lo_settled = span.has_lo or at_most(least, span.lo) is True
        if is_hi_settled and is_lo_settled:
            return highs, lows
        element = between(span.lo, span.hi, self.decider(tensor))
        return highs if is_hi_settled else [*highs, element], lows if is_lo_settled else [*lows, element]

    def _assume_within(self, span: Span, least: Dim, most: Dim) -> bool:
        """Indices that the caller feeds are the caller's business. Returns whether nothing else is in doubt."""
        assumed = []
        for pick, end in ((max, span.hi), (min, span.lo)):
            atom = None if isinstance(end, int) else end.atom
            for limit in atom.among if isinstance(atom, Extreme) and atom.pick is pick else (end,):
                if (at_most(limit, most) if pick is max else at_most(least, limit)) is True:
                    continue
                shift = limit if isinstance(limit, int) else limit.constant
                fed = getattr(limit - shift, "atom", None)
                if not (isinstance(fed, Symbol) and fed.kind is Kind.FED):
                    return False
                if pick is max:
                    assumed.append(Assumption(fed.name, below=most + 1 - shift))
                else:
                    assumed.append(Assumption(fed.name, least=least - shift))
        self.assumptions += assumed
        return True

    def require_size(self, dim: Dim, what: str = "a size", at: Blamed = ()) -> Dim:
        """A computed size must not be negative. Returns it."""
        self.require(at_most(0, dim), findings.INVALID_SIZE, "{} is {}, which is negative", what, dim, at=at)
        return dim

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
        shapes = [tensor.shape[: -ignore_last or None] for tensor in operands]
        if shapes.count(shapes[0]) == len(shapes):
            return shapes[0]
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
                    arguments = first.shape, second.shape, a, b
                    self.require(can_broadcast(a, b), findings.BROADCAST, template, *arguments, at=axes, matched=(a, b))
                    result[back] = broadcast_size(a, b)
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

    def emit(self, rule: Callable[..., Applicable], **fields: Any) -> Tensor:
        """Apply another rule as part of this one, and return its first output. Findings name this node."""
        return self.emit_all(rule, **fields)[0]

    def emit_all(self, rule: Callable[..., Applicable], **fields: Any) -> tuple[Tensor, ...]:
        return self.apply(rule(**fields))

    def apply(self, op: Applicable) -> tuple[Tensor, ...]:
        """Verify, then infer. Raises `Refused` or `Undecided` if there are no outputs to give."""
        is_verified = False
        try:
            op.verify(self)
            is_verified = True
        except Undecided as reason:
            self.leave_open(str(reason))
        try:
            outputs = op.infer(self)
            return (outputs,) if isinstance(outputs, Tensor) else tuple(outputs)
        except (ArithmeticError, LookupError, ValueError):
            # `infer` counts on the requirements, so it may stumble where one is broken or was never looked at.
            if is_verified and not self.has_fault:
                raise
            raise Refused from None

    def run(self, body: Any, inputs: Iterable[Tensor], when: Truth | None = True) -> Run:
        """Check a subgraph attribute on these inputs. It is entered `when` that holds; with None, say so later."""
        raise Undecided("its subgraphs cannot be entered here")

    def declared_inputs(self, body: Any) -> list[Tensor]:
        """A subgraph's inputs as the file declares them."""
        raise Undecided("its subgraphs cannot be entered here")

    def declared_outputs(self, body: Any) -> list[Tensor]:
        """A subgraph's outputs as the file declares them."""
        raise Undecided("its subgraphs cannot be entered here")
