"""Bounds what an elementwise choice gives, case by case.

In `where(n < 8, n, 8 + log(n / 8))` the logarithm has no bounds, though it is only taken where it has. If the condition
and both sides are elementwise functions of one tensor, its range is cut at the constants that they hold, and the nodes
are applied to each piece.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

from ...rules import Dim, Tensor, Trait, bounds
from ...rules.facts import spans
from ...rules.facts.spans import Span
from ..graph.model import Node
from .frames import Frame, Step

MAX_NODES = 32
MAX_CUTS = 6

Apply = Callable[[Node, tuple[Tensor | None, ...]], Tensor]


def narrowed(frame: Frame, node: Node, step: Step, apply: Apply) -> Tensor | None:
    """The node's result with a span that its rule could not find, if there is one."""
    result = step.outputs[0]
    if not result.ranked or (result.values and None not in result.values):
        return None
    found = _function_of_one_tensor(frame, node)
    if found is None:
        return None
    root_name, nodes = found
    root = frame.facts[root_name]
    whole = root and root.ranked and root.extent()
    if not root or not whole or whole.is_fed:
        return None
    constants = [frame.facts[name] for member in nodes for name in member.inputs]
    cuts = sorted({span.lo for fact in constants if fact and (span := _uniform(fact)) and isinstance(span.lo, int)})
    results = []
    for piece in _pieces(whole, cuts[:MAX_CUTS]):
        facts = {root_name: Tensor(root.dtype, root.shape, span=piece)}
        for member in nodes:
            facts[member.outputs[0]] = apply(
                member, tuple(facts.get(name) or frame.facts[name] for name in member.inputs)
            )
        results.append(facts[node.outputs[0]].extent())
    span = spans.joined(results)
    return span and Tensor(result.dtype, result.shape, result.values, span, result.format)


def _uniform(fact: Tensor) -> Span | None:
    """The span of a tensor whose elements are all one number."""
    span = fact.extent() if fact.ranked else None
    return span if span and (span.is_uniform or fact.size == 1) else None


def _function_of_one_tensor(frame: Frame, node: Node) -> tuple[str, list[Node]] | None:
    """The nearest tensor from which all that varies in the node's operands follows, and the nodes from there on."""
    order = frame.graph.producers
    nodes = [node]
    varying: set[str] = set()
    while len(nodes) <= MAX_NODES:
        varying.update(name for name in nodes[0].inputs if (fact := frame.facts[name]) and not _uniform(fact))
        if len(varying) < 2:
            return (varying.pop(), nodes) if varying else None
        latest = max(varying, key=lambda name: order.get(name, -1))
        made = frame.producer(latest)
        if made is None or made[1].op is None or Trait.ELEMENTWISE not in made[1].op.traits:
            return None
        if made[0].outputs[0] != latest:
            return None
        varying.remove(latest)
        nodes.insert(0, made[0])
    return None


def _pieces(whole: Span, cuts: list[int]) -> list[Span]:
    """Each cut by itself, and the ranges between them."""
    least, most = bounds(whole.lo)[0], bounds(whole.hi)[1]
    starts: list[Dim] = [start for start in sorted({*cuts, *(cut + 1 for cut in cuts)}) if least < start <= most]
    return [spans.limits(lo, end - 1) for lo, end in pairwise([whole.lo, *starts, whole.hi + 1])]
