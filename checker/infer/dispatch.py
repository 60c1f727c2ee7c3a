"""Takes one node through its signature and its rule, or through whatever stands in for a rule."""

from __future__ import annotations

from ...rules import Context, Tensor, Undecided, Unranked, findings
from ...rules.algebra.dims import INT64_MAX
from ...rules.authoring import registry
from ...rules.authoring.binding import Binder
from ...rules.authoring.context import Excused, Refused
from ...rules.authoring.op import Spelling
from ...rules.authoring.signature import Dtypes, Signature
from ...rules.dialects import Dialect
from ...rules.dialects.onnx.schemas import find_schema, newest_opset
from ...rules.facts.tensors import MAX_RANK, UNKNOWN_RANK
from ...rules.records import NamedTuple
from ..graph.model import Call, Function, Model
from .context import NodeContext
from .frames import Step


class Target(NamedTuple):
    """What an operator's name stands for: a rule, a function of the model, or neither."""

    dialect: Dialect
    opset: int
    signature: Signature | None = None
    spelling: Spelling | None = None
    function: Function | None = None


def resolve(call: Call, model: Model) -> Target:
    opset = call.opset or newest_opset(call.domain) or 1
    schema = find_schema(call.domain, call.name, opset)
    function = model.functions.get((call.domain, call.name, call.overload))
    if function and not schema:
        return Target(model.dialect, opset, function=function)
    spelling = registry.find(call.domain, call.name, opset)
    if spelling and _is_current(call, schema, spelling):
        return Target(model.dialect, opset, spelling.signature or schema, spelling)
    return Target(model.dialect, opset)


def infer(target: Target, call: Call, step: Step, ctx: NodeContext) -> list[Tensor]:
    """One fact for each of the node's outputs. The step gets its rule."""
    dialect, _, signature, spelling, function = target
    outputs: list[Tensor] = []
    dtypes: Dtypes = {}
    try:
        if call.descriptors:
            dialect.enter(ctx, call.descriptors, spelling)
            step.inputs = ctx.inputs
        if spelling:
            step.spelling = spelling
            dtypes, binder = _verified(spelling, signature, call, ctx)
            adapter = step.adapter = ctx.op = binder.bind(ctx)
            for fact in ctx.inputs:
                if fact and not (fact.ranked or fact.is_described):
                    ctx.leave_open(UNKNOWN_RANK)
            op = step.op = adapter.lower(ctx)
            outputs = list(ctx.apply(op))
        elif function:
            outputs = ctx.call_function(function)
        else:
            from .fallback import without_rule

            outputs = without_rule(call, step, ctx)
    except Undecided as reason:
        ctx.leave_open(str(reason))
    except Excused:
        signature = None  # Its dtypes are in doubt too.
    except Refused:
        pass
    finally:
        ctx.excuse = None
    if len(outputs) != call.output_count:
        outputs = (outputs + [Unranked()] * call.output_count)[: call.output_count]
    for position, fact in enumerate(outputs):
        outputs[position] = _within_limits(ctx, signature.typed(ctx, position, fact, dtypes) if signature else fact)
    if spelling and step.adapter:
        outputs = dialect.with_formats(ctx, spelling, step.adapter, outputs)
    return dialect.leave(ctx, call.descriptors, spelling, outputs) if call.descriptors else outputs


def _verified(spelling: Spelling, signature: Signature | None, call: Call, ctx: NodeContext) -> tuple[Dtypes, Binder]:
    """A call that fits its signature fits it again wherever its operands have the same dtypes."""
    case = call, *[fact and (fact.dtype or "") for fact in ctx.inputs]
    if known := ctx.engine.fitting.get(case):
        return known
    dtypes = signature.verify(ctx, call.attributes) if signature else {}
    verified = dtypes, Binder(spelling, call.attributes)
    if not (ctx.requirements or (signature and signature.chooses_dtypes)):
        ctx.engine.fitting[case] = verified
    return verified


def _is_current(call: Call, schema: Signature | None, spelling: Spelling) -> bool:
    """Whether the rule was written for the operator as this opset has it."""
    newest = newest_opset(call.domain)
    if newest is None or not spelling.module.startswith("gkcheck."):
        return True
    if schema is None or call.opset <= newest:
        return schema is not None
    from .fallback import is_unchanged

    return is_unchanged(call, newest)


def _within_limits(ctx: Context, fact: Tensor) -> Tensor:
    if not fact.ranked:
        return fact
    count = 1
    for dim in fact.shape:
        if type(dim) is int:
            count *= dim or 1
    if count > INT64_MAX:
        ctx.report(findings.INVALID_SIZE, "the result {} has more elements than 64 bits can count", fact.shape)
    return fact if count <= INT64_MAX and len(fact.shape) <= MAX_RANK else fact.unranked()
