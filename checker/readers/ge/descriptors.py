"""Holds a GE node's rule against the descriptors of its own ports."""

from __future__ import annotations

from ....rules import GE, Context, Tensor, Undecided, Unranked, bounds, equal, findings
from ....rules.algebra.dims import is_known
from ....rules.authoring import registry
from ....rules.dialects.ge.prototype import Prototype
from ....rules.facts.layouts import ND
from .tensors import Descriptor

# Lists of dtypes grow with each release, so in a file that GE wrote one proves nothing.
RELEASE_DEPENDENT = (findings.DTYPE_UNSUPPORTED,)
# The compiler rewrites these, and has accepted the result.
REWRITTEN = (
    *(*RELEASE_DEPENDENT, findings.ARITY, findings.ATTRIBUTE_MISSING, findings.ATTRIBUTE_TYPE),
    *(findings.ATTRIBUTE_VALUE, findings.DTYPE_MISMATCH, findings.RANK_MISMATCH, findings.AXIS_OUT_OF_RANGE),
)
ON_TRUST = "so its declared outputs are taken on trust"


class NodeDescriptors:
    """In a compiled graph a node reads its inputs as its own descriptors have them. Otherwise its producers decide."""

    def __init__(self, operator: str, inputs: list[Descriptor], outputs: list[Descriptor], is_compiled: bool) -> None:
        self.inputs, self.outputs, self.is_compiled = inputs, outputs, is_compiled
        spelling = registry.find(GE, operator, 1)
        self.has_rule = spelling is not None
        self.prototype: Prototype | None = getattr(spelling and spelling.op, "prototype", None)
        self.doubted: tuple[findings.Rule, ...] = REWRITTEN if is_compiled else RELEASE_DEPENDENT
        self.excuse = ""  # Why the rule does not apply, if it does not.
        self.stands_alone = False  # A single operator has no producers, and promises nothing about its dynamic dims.
        self.is_format_locked = False
        self.default_format = ND  # For a graph input that no format reaches.
        self.disputed: set[int] = set()  # The inputs that their producers describe otherwise.

    def enter(self, ctx: Context) -> None:
        given = ctx.inputs
        ctx.declared = tuple(output.fact() for output in self.outputs) or (None,)
        ctx.inputs = tuple(fact and self._input(position, fact) for position, fact in enumerate(given))
        for position in sorted(self.disputed) if not self.excuse and self.has_rule else ():
            fact, stated = given[position], self.inputs[position].fact()
            if fact is not None and clash(fact, stated):
                template = "input {} is described as {}, but its producer gives {}"
                shown = position, stated.shape, fact.shape
                ctx.report(findings.STALE_SHAPE, template, *shown, hint="infer the graph's shapes again")
        if any(fact and not fact.ranked and own.stored for fact, own in zip(ctx.inputs, self.inputs)):
            ctx.leave_open("an input has a storage shape, but no origin shape to check")
        excuse = self.excuse
        if not excuse and self.prototype and not self.prototype.has_room(len(given), ctx.output_count):
            excuse = f"it has more ports than gkcheck knows this operator to have, {ON_TRUST}"
        if excuse and self.has_rule:
            raise Undecided(excuse)

    def _input(self, position: int, fact: Tensor) -> Tensor:
        stated = self.inputs[position].fact()
        format = stated.format if stated.format != ND or self.is_format_locked else fact.format
        if self.stands_alone:
            return fact if fact.values and not _is_fed(fact) else stated
        if not self.is_compiled:
            return _joined(fact, fact if clash(fact, stated) else stated).with_format(format)
        if not stated.ranked:
            # An origin shape that is lost says that the producer's may no longer hold.
            fact = fact if self.inputs[position].stored is None else fact.unranked()
        elif fact.ranked and (fact.rank != stated.rank or clash(fact, stated)):
            fact = fact.viewed(stated.shape)
        if stated.dtype and stated.dtype != fact.dtype:
            fact = fact.with_dtype(stated.dtype)
        return _joined(fact, stated).with_format(format)

    def leave(self, ctx: Context, outputs: list[Tensor]) -> list[Tensor]:
        declared = [*ctx.declared, *[None] * len(outputs)]
        pairs = [(fact, stated or Unranked()) for fact, stated in zip(outputs, declared)]
        if self._is_doubtful(ctx, pairs):
            ctx.requirements[:] = [stated for stated in ctx.requirements if stated.rule is findings.STALE_SHAPE]
            changed = "the compiler may have rewritten it" if self.is_compiled else "it may follow another release"
            ctx.leave_open(f"{changed}, {ON_TRUST}")
            pairs = [(Unranked(), stated) for _, stated in pairs]
        if self.is_compiled:
            ctx.lints.clear()
        has_failed = ctx.has_fault
        is_stale = any(fact and _differs(fact, own.fact()) for fact, own in zip(ctx.inputs, self.inputs))
        return [self._output(ctx, i, *pair, has_failed or is_stale) for i, pair in enumerate(pairs)]

    def _is_doubtful(self, ctx: Context, pairs: list[tuple[Tensor, Tensor]]) -> bool:
        """Whether the rule objects to something that the file's stage or release may explain."""
        faults = [s.rule for s in ctx.requirements if s.condition is False and s.rule is not findings.STALE_SHAPE]
        if any(rule in self.doubted for rule in faults):
            return True
        if not self.is_compiled:
            return False
        clashing = [(fact, stated) for fact, stated in pairs if clash(fact, stated)]
        is_blocked = any(port.stored != port.dims for port in (*self.inputs, *self.outputs))
        if ctx.op is None or (is_blocked and not (self.prototype and self.prototype.reads_origin)):
            # Its axes may now count in the storage shape.
            return bool(faults or clashing)
        # A Reshape next to the node may have been folded into it.
        return any(equal(fact.size, stated.size) is not False or not stated.shape for fact, stated in clashing)

    def _output(self, ctx: Context, position: int, fact: Tensor, stated: Tensor, is_excused: bool) -> Tensor:
        format = stated.format if stated.format != ND or self.is_format_locked else fact.format
        if self.is_compiled and stated.dtype and stated.dtype != fact.dtype:
            fact = fact.with_dtype(stated.dtype)  # The compiler lowers precision as it sees fit.
        if not _differs(fact, stated):
            return _joined(fact, stated).with_format(format)
        if is_excused:
            return fact.with_format(format)
        template = "output {} is declared as {}, but the operator gives {}"
        ctx.report(findings.DESCRIPTOR_MISMATCH, template, position, stated, fact)
        return Unranked(None, format)


def clash(a: Tensor, b: Tensor) -> bool:
    """Whether the two shapes cannot be one. Files write a scalar as `[]` or as `[1]`, and their ranges are loose."""
    if not (a.ranked and b.ranked) or {a.shape, b.shape} <= {(), (1,)}:
        return False
    return a.rank != b.rank or any(isinstance(y, int) and equal(x, y) is False for x, y in zip(a.shape, b.shape))


def _differs(fact: Tensor, stated: Tensor) -> bool:
    return clash(fact, stated) or bool(fact.dtype and stated.dtype and fact.dtype != stated.dtype)


def _joined(fact: Tensor, stated: Tensor) -> Tensor:
    """The fact, with what it leaves open taken from a descriptor that agrees with it."""
    dtype = fact.dtype or stated.dtype
    if not (fact.ranked and stated.ranked and fact.rank == stated.rank):
        best = fact if fact.ranked else stated
        return best if best.dtype == dtype else best.with_dtype(dtype)
    shape = [
        own if is_known(own) or (not isinstance(other, int) and bounds(own)[1] <= bounds(other)[1]) else other
        for own, other in zip(fact.shape, stated.shape)
    ]
    if stated.values and (_is_fed(fact) or not fact.values):
        return Tensor(dtype, shape, stated.values)
    return Tensor(dtype, shape, fact.values, fact.span)


def _is_fed(fact: Tensor) -> bool:
    return bool(fact.span and fact.span.is_fed)
