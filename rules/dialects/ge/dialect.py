"""How GE differs from the other dialects: its formats, and how a rule is held against its node's descriptors.

In a compiled graph a node reads its inputs as its own descriptors have them. Otherwise its producers decide.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ... import Context, Op, Rule, Tensor, Undecided, Unranked, bounds, equal, findings
from ...algebra.dims import is_known
from ...authoring.context import Excuse
from ...authoring.op import Spelling
from ...facts.layouts import ND, Port, Ports
from .. import Dialect
from ..format_rule import FormatRule
from .descriptors import Descriptor, NodeDescriptors, count, descriptor_fault
from .notation import GeOp

ON_TRUST = "so its declared outputs are taken on trust"
REWRITTEN = f"the compiler may have rewritten it, {ON_TRUST}"
OTHER_RELEASE = f"it may follow another release, {ON_TRUST}"
# Lists of dtypes grow with each release, so in a file that GE wrote one proves nothing.
BY_RELEASE = frozenset({findings.DTYPE_UNSUPPORTED})
# The compiler rewrites these, and has accepted the result.
BY_COMPILER = BY_RELEASE | {
    *(findings.ARITY, findings.ATTRIBUTE_MISSING, findings.ATTRIBUTE_TYPE, findings.ATTRIBUTE_VALUE),
    *(findings.DTYPE_MISMATCH, findings.RANK_MISMATCH, findings.AXIS_OUT_OF_RANGE),
}
EVERY_RULE = frozenset(findings.RULES.values()) - set(findings.UNJUDGED)
USUAL_EXCUSE = Excuse(BY_RELEASE, OTHER_RELEASE)


class GeDialect(Dialect):
    name = "ge"
    format_policy = "ports"
    has_descriptors = True

    def replaces_input_shapes(self, descriptors: Iterable[NodeDescriptors]) -> bool:
        # ATC infers every shape again, but a compiled model and a single operator are built for those that they state.
        return not any(own.is_compiled or own.stands_alone for own in descriptors)

    def without_shapes(self, descriptors: NodeDescriptors) -> NodeDescriptors:
        return descriptors.without_shapes()

    def descriptor_faults(self, descriptors: NodeDescriptors) -> Iterator[tuple[Rule, str]]:
        inputs, outputs, producers = descriptors.inputs, descriptors.outputs, descriptors.producers
        # A descriptor that only repeats the one before it is reported there.
        before = (None,) * len(inputs) if descriptors.stands_alone else producers
        for position, (own, other) in enumerate(zip(inputs, before)):
            if own != other and (fault := descriptor_fault(own)):
                yield fault[0], f"input {position} {fault[1]}"
        for position, own in enumerate(outputs):
            if own not in inputs[: len(producers)] and (fault := descriptor_fault(own)):
                yield fault[0], f"output {position} {fault[1]}"

    def enter(self, ctx: Context, descriptors: NodeDescriptors, spelling: Spelling | None) -> None:
        given = ctx.inputs
        ctx.declared = tuple(map(Descriptor.fact, descriptors.outputs)) or (None,)
        ctx.inputs = tuple([fact and _input(descriptors, own, fact) for fact, own in zip(given, descriptors.inputs)])
        if spelling is None:
            return
        if not descriptors.has_subgraphs:
            if descriptors.is_bare:
                raise Undecided("the dump holds no descriptors: set DUMP_GE_GRAPH to 1 or 2")
            if descriptors.is_fused:
                raise Undecided(f"it is a fused operator, {ON_TRUST}")
            _report_stale_inputs(ctx, descriptors, given)
        for fact, own in zip(ctx.inputs, descriptors.inputs):
            if fact and not fact.ranked and own.stored:
                ctx.leave_open("an input has a storage shape, but no origin shape to check")
                break
        signature = spelling.signature
        if signature and (len(given) > signature.max_inputs or ctx.output_count > signature.max_outputs):
            raise Undecided(f"it has more ports than gkcheck knows this operator to have, {ON_TRUST}")
        ctx.excuse = _excuse(descriptors, spelling)

    def leave(
        self, ctx: Context, descriptors: NodeDescriptors, spelling: Spelling | None, outputs: list[Tensor]
    ) -> list[Tensor]:
        declared = [stated or Unranked() for stated in ctx.declared]
        declared += [Unranked()] * (len(outputs) - len(declared))
        if descriptors.is_compiled:
            ctx.lints.clear()  # They look for a person's slips.
            clashing = [(fact, stated) for fact, stated in zip(outputs, declared) if clash(fact, stated)]
            if any(_may_be_reshaped(*pair) or _may_count_in_storage(descriptors, spelling) for pair in clashing):
                ctx.leave_open(REWRITTEN)
                outputs = [Unranked()] * len(outputs)
        has_fault = ctx.has_fault
        return [_output(ctx, descriptors, i, *pair, has_fault) for i, pair in enumerate(zip(outputs, declared))]

    def with_formats(self, ctx: Context, spelling: Spelling, adapter: Op, outputs: list[Tensor]) -> list[Tensor]:
        if spelling.signature is None or not outputs:  # A plug-in gives the formats that it means.
            return outputs
        if not isinstance(adapter, GeOp) and all(fact.format == ND for fact in (*ctx.inputs, *outputs) if fact):
            return outputs
        rule = self.format_rule(spelling, adapter)
        ports = Ports([Port(fact, ND) for fact in ctx.inputs], [Port(fact, ND) for fact in outputs], bool(ctx.declared))
        for port in ports.inputs:
            if port.tensor and (ctx.declared or port.rank >= rule.min_rank):
                port.format = port.tensor.format
        rule.anchor(ports)
        if any(port.format != ND for port in ports.inputs):
            rule.infer(ports)
        return [t if t.format == p.format else t.with_format(p.format) for t, p in zip(outputs, ports.outputs)]

    def format_rule(self, spelling: Spelling, adapter: Op) -> FormatRule:
        min_rank = spelling.bindings.get("min_format_rank", 1)
        if isinstance(adapter, GeOp):
            return FormatRule(adapter.infer_format, adapter.anchor_formats, min_rank)
        is_plugins_own = spelling.signature is None and type(adapter).infer_format is not Op.infer_format
        return FormatRule(adapter.infer_format) if is_plugins_own else FormatRule(min_rank=min_rank)


DIALECT = GeDialect()


def closes_loop(producer: str, consumer: str) -> bool:
    """Whether an edge between these operators is the back edge of a loop, at which the graph is cut."""
    return producer in ("NextIteration", "RefNextIteration") and consumer.endswith("Merge")


def _excuse(descriptors: NodeDescriptors, spelling: Spelling) -> Excuse:
    if _may_count_in_storage(descriptors, spelling):
        return Excuse(EVERY_RULE, REWRITTEN)
    if descriptors.is_compiled:
        return Excuse(BY_COMPILER, REWRITTEN)
    if descriptors.may_lack_attributes:
        return Excuse(BY_RELEASE | {findings.ATTRIBUTE_MISSING}, OTHER_RELEASE)
    return USUAL_EXCUSE


def _may_count_in_storage(descriptors: NodeDescriptors, spelling: Spelling | None) -> bool:
    """Whether the compiler blocked the operands, and may have made the node's axes follow."""
    if not descriptors.is_compiled or (spelling and spelling.bindings.get("reads_origin")):
        return False
    return any(port.stored != port.dims for port in (*descriptors.inputs, *descriptors.outputs))


def _may_be_reshaped(fact: Tensor, stated: Tensor) -> bool:
    """A Reshape next to a compiled node may have been folded into it."""
    return equal(fact.size, stated.size) is not False or not stated.shape


def _report_stale_inputs(ctx: Context, descriptors: NodeDescriptors, given: tuple[Tensor | None, ...]) -> None:
    for position, (fact, own, other) in enumerate(zip(given, descriptors.inputs, descriptors.producers)):
        if fact and _may_disagree(other, own, descriptors.is_compiled) and clash(fact, stated := own.fact()):
            template = "input {} is described as {}, but its producer gives {}"
            shown = position, stated.shape, fact.shape
            ctx.report(findings.STALE_SHAPE, template, *shown, hint="infer the graph's shapes again")


def _may_disagree(given: Descriptor | None, own: Descriptor, is_compiled: bool) -> bool:
    """Whether the two ends of an edge may be at odds. The compiler drops Reshapes, but keeps the elements."""
    if given is None:
        return not is_compiled
    if given == own and given.dims is not None:
        return False
    if not is_compiled:
        return given.dims is None or clash(given.fact(), own.fact())
    counts = [(count(given.dims), count(own.dims)), (count(given.stored), count(own.stored))]
    return all(a != b and None not in (a, b) for a, b in counts) and bool(given.dims and own.dims)


def _format(descriptors: NodeDescriptors, fact: Tensor, stated: str) -> str:
    return stated if stated != ND or descriptors.is_format_locked else fact.format


def _input(descriptors: NodeDescriptors, own: Descriptor, fact: Tensor) -> Tensor:
    if descriptors.stands_alone:
        return fact if fact.values and not _is_fed(fact) else own.fact()
    format = _format(descriptors, fact, own.origin_format)
    if format == fact.format and own.is_exactly(fact):
        return fact
    stated = own.fact()
    if not descriptors.is_compiled:
        return _joined(fact, fact if clash(fact, stated) else stated).with_format(format)
    if not stated.ranked:
        # An origin shape that is lost says that the producer's may no longer hold.
        fact = fact if own.stored is None else fact.unranked()
    elif fact.ranked and (fact.rank != stated.rank or clash(fact, stated)):
        fact = fact.viewed(stated.shape)
    if stated.dtype and stated.dtype != fact.dtype:
        fact = fact.with_dtype(stated.dtype)
    return _joined(fact, stated).with_format(format)


def _output(
    ctx: Context, descriptors: NodeDescriptors, position: int, fact: Tensor, stated: Tensor, has_fault: bool
) -> Tensor:
    format = _format(descriptors, fact, stated.format)
    if descriptors.is_compiled and stated.dtype and stated.dtype != fact.dtype:
        fact = fact.with_dtype(stated.dtype)  # The compiler lowers precision as it sees fit.
    if not _differs(fact, stated):
        return _joined(fact, stated).with_format(format)
    # The mismatch may only echo a fault, or an input that is not as described.
    if has_fault or any(given and _differs(given, own.fact()) for given, own in zip(ctx.inputs, descriptors.inputs)):
        return fact.with_format(format)
    template = "output {} is declared as {}, but the operator gives {}"
    ctx.report(findings.DESCRIPTOR_MISMATCH, template, position, stated, fact)
    return Unranked(None, format)


def clash(a: Tensor, b: Tensor) -> bool:
    """Whether the two shapes cannot be one. Files write a scalar as `[]` or as `[1]`, and their ranges are loose."""
    if not (a.ranked and b.ranked) or a.shape == b.shape or {a.shape, b.shape} <= {(), (1,)}:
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
    if fact.shape == stated.shape and fact.dtype == dtype and not stated.values:
        return fact
    shape = [
        own if is_known(own) or (not isinstance(other, int) and bounds(own)[1] <= bounds(other)[1]) else other
        for own, other in zip(fact.shape, stated.shape)
    ]
    if stated.values and (_is_fed(fact) or not fact.values):
        return Tensor(dtype, shape, stated.values)
    return Tensor(dtype, shape, fact.values, fact.span)


def _is_fed(fact: Tensor) -> bool:
    return bool(fact.span and fact.span.is_fed)
