"""`--shapes`: every tensor, as a table."""

from __future__ import annotations

from collections.abc import Iterator

from ..report import Record
from .spans import Line

HEADINGS = ("tensor", "from", "dtype", "format", "shape")
STYLES = ("", "dim", "", "magenta", "cyan")


def rows(report: Record) -> list[tuple[str, ...]]:
    return [(name, info.op, info.dtype or "?", info.format, info.text) for name, info in report.tensors.items()]


def table(report: Record, width: int) -> Iterator[Line]:
    """No name is cut short: one that is too long for its column gets a line of its own."""
    cells = [HEADINGS, *rows(report)]
    limits = (width // 2, 24, 24, 24, 0)
    widths = [_widest(column, limit) for column, limit in zip(zip(*cells), limits)]
    for row in cells:
        if len(row[0]) > limits[0]:
            yield [("  ", ""), (row[0], "")]
            row = ("", *row[1:])
        styles = ("bold",) * len(row) if row is HEADINGS else STYLES
        yield [("  ", ""), *((f"{cell:<{size or 1}}  ", style) for cell, size, style in zip(row, widths, styles))]
    if largest := report.largest:
        at = " ".join(f"{name}={size}" for name, size in largest.sizes.items())
        amount = f"{largest.dtype or '?'}{list(largest.shape)}, {largest.elements:,} elements{at and f' at {at}'}"
        yield [("  largest computed tensor: ", "bold"), (f"{largest.name} ", ""), (amount, "cyan")]


def _widest(column: tuple[str, ...], limit: int) -> int:
    return max((len(cell) for cell in column if len(cell) <= limit), default=0)
