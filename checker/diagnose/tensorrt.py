"""Warns of valid ONNX that TensorRT refuses to build."""

from __future__ import annotations

from collections.abc import Iterator

from ...rules import Tensor, findings
from ...rules.algebra.dims import Symbol
from ...rules.algebra.notation import shape_text
from ...rules.findings import Requirement
from ...rules.ops.control import If
from ..infer.engine import Engine
from ..infer.trace import Trace, Visit
from ..report import Finding
from .describe import Describer
from .largest import Peak, peak, peak_at
from .relations import farthest, is_promised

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
    at = " ".join(f"{symbol.name}={size}" for symbol, size in largest.point.items())
    notes = [f"{at and f'at {at} '}it is {shape_text(largest.fact.shape)}"]
    lowered = list(engine.inputs.promised)[:MAX_LOWERED]
    if limits := [f"{s.name}={size}" for s in lowered if (size := _greatest_fitting(s, largest, engine)) is not None]:
        others = ", with the other dims as they are" if len(largest.point) > 1 else ""
        notes.append(f"every tensor fits at {' or at '.join(limits)}{others}")
    return describe.finding(largest.visit, requirement)._replace(notes=tuple(notes))


def _greatest_fitting(symbol: Symbol, largest: Peak, engine: Engine) -> int | None:
    sizes = engine.inputs.promised[symbol].sizes

    def fits(index: int) -> bool:
        found = peak_at(engine, largest.point | {symbol: sizes[index]})
        return found is not None and found.elements <= MAX_ELEMENTS

    if not fits(0):
        return None
    size = sizes[farthest(0, len(sizes) - 1, fits)]
    return size if is_promised(largest.point | {symbol: size}, engine.inputs) is True else None
