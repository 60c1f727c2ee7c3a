"""Warns of valid ONNX that TensorRT refuses to build."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from ...rules import Tensor, equal, findings
from ...rules.algebra.dims import Symbol
from ...rules.algebra.notation import shape_text
from ...rules.findings import Requirement
from ...rules.ops.control import If
from ..infer.engine import Engine
from ..infer.trace import Trace, Visit
from ..report import Finding
from ..solver.search import Point
from .describe import Describer
from .largest import Peak, peak, peak_at
from .relations import farthest
from .settling import PROMISE_BUDGET, search_within

MAX_ELEMENTS = 2**31 - 1
MAX_LOWERED = 6


def tensorrt_findings(engine: Engine, trace: Trace, describe: Describer) -> Iterator[Finding]:
    for frame, scope in trace.frames.items():
        for node, step in frame.notable:
            if isinstance(step.op, If) and not frame.is_constant(node.inputs[0]):
                yield from _unlike_ranks(Visit(node, step, frame, scope), engine, describe)
    largest = peak(engine, trace)
    if largest and largest.elements > MAX_ELEMENTS:
        yield _too_large(largest, engine, describe)


def _unlike_ranks(visit: Visit, engine: Engine, describe: Describer) -> Iterator[Finding]:
    """TensorRT builds both branches, also where the sizes leave one of them untaken."""
    either_way = engine.apply(visit.frame, visit.node, (Tensor("bool", ()), *visit.step.inputs[1:]))
    branches = [[entry.frame.facts.get(name) for name in entry.frame.graph.outputs] for entry in either_way.entries]
    for name, (then, otherwise) in zip(visit.node.outputs, zip(*branches)) if len(branches) == 2 else ():
        if then and otherwise and then.ranked and otherwise.ranked and then.rank != otherwise.rank:
            template = "`{}` has rank {} in one branch and rank {} in the other, which TensorRT refuses"
            arguments = name, then.rank, otherwise.rank
            yield describe.finding(visit, Requirement(False, findings.BRANCH_RANKS, template, arguments))
            return


def _too_large(largest: Peak, engine: Engine, describe: Describer) -> Finding:
    template = "`{}` has {} elements at the greatest sizes, and some TensorRT releases take at most 2^31 - 1"
    requirement = Requirement(False, findings.LARGE_TENSOR, template, (largest.name, f"{largest.elements:,}"))
    at = _sizes_text(largest.point)
    notes = [f"{at and f'at {at} '}it is {shape_text(largest.fact.shape)}"]
    fitting = (_greatest_fitting(symbol, largest, engine) for symbol in list(engine.inputs.promised)[:MAX_LOWERED])
    changes = [
        {symbol: size for symbol, size in point.items() if size != largest.point[symbol]} for point in fitting if point
    ]
    if limits := list(dict.fromkeys(map(_sizes_text, changes))):
        others = ", with the other dims as they are" if len(largest.point) > 1 else ""
        notes.append(f"every tensor fits at {' or at '.join(limits)}{others}")
    return describe.finding(largest.visit, requirement)._replace(notes=tuple(notes))


def _sizes_text(point: Point) -> str:
    return " ".join(f"{symbol.name}={size}" for symbol, size in point.items())


def _greatest_fitting(symbol: Symbol, largest: Peak, engine: Engine) -> Point | None:
    """Lowers one dim, and with it those that a relation makes follow."""
    inputs = engine.inputs
    sizes = inputs.promised[symbol].sizes
    search = search_within(inputs, PROMISE_BUDGET)

    @cache
    def fitting(index: int) -> Point | None:
        found = search.attempt([equal(symbol.dim, sizes[index])], largest.point)
        point = {other: (found or {}).get(other, size) for other, size in largest.point.items()}
        there = peak_at(engine, point) if found else None
        return point if there and there.elements <= MAX_ELEMENTS else None

    return fitting(0) and fitting(farthest(0, len(sizes) - 1, lambda index: fitting(index) is not None))
