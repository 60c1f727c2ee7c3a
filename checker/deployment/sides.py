"""One of two models that are compared: its report, and a replay of it at given input shapes."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from math import inf

from ...rules import Dim, Truth
from ...rules.algebra.dims import Symbol
from ..infer.dim_names import parse_dim
from ..infer.relation_text import Reader
from ..pipeline import check
from ..readers.detect import Source
from ..report import Limitation, Port, Record

Shapes = Mapping[str, list[int]]


class Side:
    """Without a `source`, only a stored report is left of the model.

    `named` gives each of its dim names a size. The two sides share these, by input and axis.
    """

    def __init__(self, report: Record, source: Source | None) -> None:
        self.report = report
        self.source = source
        self.named: dict[str, Dim] = {}
        self._replays: dict[str, Record] = {}

    def replay(self, shapes: Shapes) -> Record | None:
        if self.source is None:
            return None
        key = repr(shapes)
        if key not in self._replays:
            self._replays[key] = check(self.source, input_shapes=shapes)
        return self._replays[key]

    def make_symbols(self) -> list[Symbol]:
        """A symbol for each dim of the inputs. A name like `past + sequence` is made of the others."""
        axes = [axis for port in self.report.inputs for axis in zip(port.shape or (), ranges_of(port))]
        labelled = [(label, limits) for label, limits in axes if isinstance(label, str)]
        symbols = []
        for label, (lo, hi) in sorted(labelled, key=lambda axis: not is_plain(axis[0])):
            if label in self.named or (not is_plain(label) and parse_dim(label, self.named) is not None):
                continue
            symbols.append(Symbol(label, lo, inf if hi is None else hi))
            self.named[label] = symbols[-1].dim
        return symbols

    def size(self, dim: int | str | None) -> Dim | None:
        """None if the input sizes do not tell it."""
        if not isinstance(dim, str):
            return dim
        if dim in self.named:
            return self.named[dim]
        reader = Reader(self.named)
        with suppress(ValueError):
            size = reader.read_size(dim)
            return None if reader.unknown else size
        return None

    def truth(self, term: Limitation) -> Truth | None:
        """What the term says where it applies. None if it cannot be read, or is about a dim that has no size."""
        reader = Reader(self.named)
        with suppress(ValueError):
            truth = reader.read(term.formula)
            return None if reader.unknown else truth
        return None


def is_plain(label: str) -> bool:
    return not any(sign in label for sign in "+-*/")


def ranges_of(port: Port) -> tuple[tuple[int, int | None], ...]:
    return port.range or ((1, None),) * len(port.shape or ())
