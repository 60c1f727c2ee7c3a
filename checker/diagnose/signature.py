"""What a model takes and gives, read off the facts that the check has anyway."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf

from ...rules import Dim, Shape, Tensor, Unranked, bounds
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
    described: dict[object, Port] = {}  # The tensors of a cache are alike, and writing their shapes out takes time.

    def port(name: str, fact: Tensor, declared: Declared, is_required: bool) -> Port:
        if isinstance(fact, Either):
            fact = fact.merged()
        kind = fact.dtype or declared.dtype, fact.shape if fact.ranked else None
        if kind not in described:
            described[kind] = _nameless(*kind)
        return described[kind]._replace(name=name, required=is_required, declared=declared.dims)

    taken = []
    for name, fact in inputs.facts.items():
        declared = graph.inputs[name]
        is_required = name not in inputs.defaults and not (declared.dtype or "").startswith("optional(")
        taken.append(port(name, fact, declared, is_required))
    given = [
        port(name, top.facts.get(name) or Unranked(), graph.declared.get(name, Declared()), True)
        for name in dict.fromkeys(graph.outputs)
    ]
    return tuple(taken), tuple(given)


def _nameless(dtype: str | None, shape: Shape | None) -> Port:
    text = type_text(dtype, shape)
    if shape is None:
        return Port("", dtype, None, text=text)
    return Port("", dtype, tuple(map(_size, shape)), tuple(map(size_range, shape)), text=text)


def type_text(dtype: str | None, shape: Iterable[object] | None) -> str:
    if shape is not None:
        return f"{dtype or '?'}{shape_text(shape)}"
    return dtype if dtype and "(" in dtype else f"{dtype or '?'}[...]"


def _size(dim: Dim) -> int | str | None:
    if isinstance(dim, int):
        return dim
    return str(dim) if is_known(dim) else None


def size_range(dim: Dim) -> tuple[int, int | None]:
    lo, hi = bounds(dim)
    return int(max(lo, 0)), None if hi == inf else int(hi)
