"""Gives the unknown elements of short integer tensors symbols of their own, so that all uses of one count agree."""

from __future__ import annotations

from ...rules import Dim, Tensor
from ...rules.algebra.dims import INT64_MIN, Symbol, between
from ...rules.facts import spans
from .context import NodeContext


def with_named_elements(fact: Tensor, ctx: NodeContext) -> Tensor:
    if (fact.values and None not in fact.values) or not fact.is_short:
        return fact
    if (ramp := fact.span) and ramp.is_ramp and not ramp.is_fed and ramp.hi - ramp.lo + 1 == fact.size:
        return Tensor(fact.dtype, fact.shape, [ramp.lo + i for i, _ in enumerate(fact.elements())], ramp, fact.format)
    kind = ctx.decider()
    span = spans.of_dtype("bool") if fact.dtype == "bool" and not fact.span else fact.span

    def element() -> Dim:
        if span is None or span.is_fed:
            return Symbol("", INT64_MIN, float("inf"), kind).dim
        return between(span.lo, span.hi, kind)

    values = [element() if value is None else value for value in fact.elements()]
    return Tensor(fact.dtype, fact.shape, values, fact.span, fact.format)
