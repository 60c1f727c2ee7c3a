"""Tells a feature axis that is left symbolic on purpose from a dim that tracing has fixed."""

from __future__ import annotations

from ...rules import findings
from ...rules.algebra.dims import Symbol
from ...rules.facts.axes import How
from ..infer.inputs import Inputs
from ..infer.origins import axis_origin
from ..infer.trace import Obligation


def is_feature_axis(symbol: Symbol, cause: Obligation, inputs: Inputs) -> bool:
    """Whether it is the channels or the last axis of float inputs, and weights or an operator's heads fix it."""
    requirement, visit = cause
    axes = [(position, axis) for position, axis in requirement.blamed if axis is not None]
    sizes = {pair: fact.shape[pair[1]] for pair in axes if (fact := visit.step.inputs[pair[0]])}
    own = next((pair for pair, size in sizes.items() if size == symbol.dim), None)
    holders = [inputs.facts[name] for name in inputs.owners[symbol]]
    if own is None or not all("float" in (fact.dtype or "") and fact.rank > 1 for fact in holders):
        return False
    if requirement.rule is findings.CHANNEL_MISMATCH:
        return all(fact.shape.index(symbol.dim) == own[1] for fact in holders)
    operand = visit.step.inputs[own[0]]
    is_last = operand is not None and own[1] == operand.rank - 1
    if not is_last or any(fact.shape.index(symbol.dim) != fact.rank - 1 for fact in holders):
        return False
    if requirement.rule not in (findings.DIM_MISMATCH, findings.BROADCAST):
        return False
    is_broadcast = requirement.rule is findings.BROADCAST
    return all(_is_of_weights(cause, *pair, is_broadcast) for pair in sizes if pair != own)


def _is_of_weights(cause: Obligation, position: int, axis: int, is_broadcast: bool) -> bool:
    """Whether the other size is a side of a weight matrix, the length of a scale, or the width of a head."""
    frame, node = cause.visit.frame, cause.visit.node
    origin = axis_origin(frame, node.inputs[position], axis)
    if origin.made is not None:
        return origin.link is None or origin.link.how is How.SPLIT
    stored = origin.frame.facts.get(origin.name)
    if stored is None or not origin.frame.is_constant(origin.name) or "float" not in (stored.dtype or ""):
        return False
    is_direct = frame.home(node.inputs[position]) == (origin.frame, origin.name)
    return stored.rank <= (1 if is_broadcast and is_direct else 2)
