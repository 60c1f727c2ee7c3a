"""Lists every tensor of a checked model, for `--shapes`."""

from __future__ import annotations

import re
from keyword import iskeyword

from ...rules import Dim, Tensor
from ...rules.algebra.dims import Kind, Symbol, dim_text, plain_name
from ...rules.algebra.notation import full_text
from ...rules.facts.tensors import Either
from ..graph.structure import UNUSED
from ..infer.engine import Engine
from ..infer.trace import Trace
from ..report import SymbolInfo, TensorInfo
from .describe import Describer
from .floors import from_floors
from .ledger import Ledger
from .signature import size_range


class Identifiers:
    """A distinct Python identifier for each symbol, as near to its name as can be."""

    def __init__(self, symbols: list[Symbol]) -> None:
        self.of: dict[Symbol, str] = {}
        self.taken = {"min", "max"}
        for symbol in sorted(symbols, key=lambda symbol: not symbol.name.isidentifier()):
            self(symbol)

    def __call__(self, symbol: Symbol) -> str:
        if symbol not in self.of:
            name = re.sub(r"[^A-Za-z0-9_]+", "_", plain_name(symbol)).strip("_") or "size"
            name = f"dim_{name}" if name[0].isdigit() else name
            while name in self.taken or iskeyword(name):
                name += "_"
            self.taken.add(name)
            self.of[symbol] = name
        return self.of[symbol]


def list_tensors(
    engine: Engine, trace: Trace, ledger: Ledger | None
) -> tuple[dict[str, TensorInfo], dict[str, SymbolInfo]]:
    """A tensor of a subgraph or function is named by its path. One that differs between runs of it is left out.

    Given a ledger, the shapes are those at the sizes that its contract admits.
    """
    raised = ledger and from_floors(engine, ledger)
    trace, twins = (raised.trace, raised.twins) if raised else (trace, {})
    axes = {twins.get(symbol, symbol): axis for symbol, axis in engine.inputs.axes.items()}
    describe = Describer(engine.inputs)
    identifiers = Identifiers(list(axes))
    described: dict[Tensor, TensorInfo] = {}
    tensors: dict[str, TensorInfo] = {}
    varying = set()
    for frame, scope in trace.frames.items():
        graph = frame.graph
        makers = dict.fromkeys(graph.constants, "constant") | dict.fromkeys(graph.inputs, "input")
        makers = (
            dict.fromkeys(graph.inputs, "") | makers | {n: node.call.name for node in graph.nodes for n in node.outputs}
        )
        for name, op in makers.items():
            fact = frame.facts.get(name)
            if fact is None or name == UNUSED:
                continue
            if fact not in described:
                described[fact] = _info(fact, identifiers)
            path = "/".join((*scope, name))
            dtype, _, shape, ranges, text, _ = described[fact]
            info = TensorInfo(dtype, describe.format_of(frame, name), shape, ranges, text, op)
            if tensors.setdefault(path, info) != info:
                varying.add(path)
    for path in varying:
        if path not in trace.top.facts:
            del tensors[path]
    return tensors, {
        identifier: _symbol_info(symbol, identifier, axes) for symbol, identifier in identifiers.of.items()
    }


def _symbol_info(symbol: Symbol, identifier: str, axes: dict[Symbol, tuple[str, int]]) -> SymbolInfo:
    if symbol in axes:
        return SymbolInfo(*axes[symbol], symbol.name)
    return SymbolInfo(None, None, identifier, symbol.origin and symbol.origin.label)


def _info(fact: Tensor, identifiers: Identifiers) -> TensorInfo:
    if isinstance(fact, Either):
        fact = fact.merged()
    if not fact.ranked:
        return TensorInfo(fact.dtype, fact.format, None, None, "[...]", "")

    def expression(dim: Dim) -> int | str | None:
        if isinstance(dim, int):
            return dim
        return (
            None
            if any(symbol.kind in (Kind.UNTRACKED, Kind.DISPUTED) for symbol in dim.symbols)
            else dim_text(dim, identifiers)
        )

    ranges = tuple(map(size_range, fact.shape))
    return TensorInfo(
        fact.dtype,
        fact.format,
        tuple(map(expression, fact.shape)),
        ranges,
        f"[{', '.join(map(full_text, fact.shape))}]",
        "",
    )
