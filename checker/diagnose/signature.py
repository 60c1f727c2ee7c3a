"""What a model takes and gives, read off the facts that the check has anyway."""

from __future__ import annotations

from math import inf

from ...rules import Dim, Tensor, Unranked, bounds
from ...rules.algebra.dims import is_known
from ...rules.algebra.notation import shape_text
from ...rules.facts.tensors import Either
from ..graph.model import Declared
from ..infer.frames import Frame
from ..infer.inputs import Inputs
from ..report import Port


def signature(top: Frame, inputs: Inputs) -> tuple[tuple[Port, ...], tuple[Port, ...]]:
    """The inputs and the outputs."""
    graph = top.graph
    taken = []
    for name, fact in inputs.facts.items():
        declared = graph.inputs[name]
        is_required = name not in inputs.defaults and not (declared.dtype or "").startswith("optional(")
        taken.append(_port(name, fact, declared, is_required))
    given = [
        _port(name, top.facts.get(name) or Unranked(), graph.declared.get(name, Declared()), True)
        for name in dict.fromkeys(graph.outputs)
    ]
    return tuple(taken), tuple(given)


def _port(name: str, fact: Tensor, declared: Declared, is_required: bool) -> Port:
    if isinstance(fact, Either):
        fact = fact.merged()
    dtype = fact.dtype or declared.dtype
    if not fact.ranked:
        text = dtype if dtype and "(" in dtype else f"{dtype or '?'}[...]"
        return Port(name, dtype, None, None, is_required, text, declared.dims)
    text = f"{dtype or '?'}{shape_text(fact.shape)}"
    ranges = tuple(map(size_range, fact.shape))
    return Port(name, dtype, tuple(map(_size, fact.shape)), ranges, is_required, text, declared.dims)


def _size(dim: Dim) -> int | str | None:
    if isinstance(dim, int):
        return dim
    return str(dim) if is_known(dim) else None


def size_range(dim: Dim) -> tuple[int, int | None]:
    lo, hi = bounds(dim)
    return int(max(lo, 0)), None if hi == inf else int(hi)
