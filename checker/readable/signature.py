"""The `takes` and `gives` lines."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..report import Port, Record
from .spans import Line

MAX_LINES = 12
MAX_ALIGNED = 40
MAX_OPTIONAL = 3


def lines(report: Record) -> Iterator[Line]:
    takes = _rows([port for port in report.inputs if port.required])
    optional = _rows([port for port in report.inputs if not port.required])
    if len(optional) > MAX_OPTIONAL:  # Old exporters list every weight as an input.
        takes.append((f"and {sum(not port.required for port in report.inputs):,} optional inputs", ""))
    else:
        takes += [(name, f"{kind}, optional") for name, kind in optional]
    gives = _rows(report.outputs)
    column = max((len(name) for name, kind in (*takes, *gives) if kind and len(name) <= MAX_ALIGNED), default=0)
    for title, rows in (("takes", takes), ("gives", gives)):
        for index, (name, kind) in enumerate(rows):
            yield [(f"  {'' if index else title:8}", "bold"), (f"{name:{column}} ", ""), (kind, "cyan")]


def _rows(ports: Sequence[Port]) -> list[tuple[str, str]]:
    kinds = {port.name: port.text for port in ports}
    runs = _runs(ports)
    rows = []
    for label, names in runs[:MAX_LINES]:
        is_uniform = len({kinds[name] for name in names}) == 1
        rows.append((label, kinds[names[0]] + ("" if is_uniform else " and alike")))
    if rest := sum(len(names) for _, names in runs[MAX_LINES:]):
        rows.append((f"and {rest:,} more", ""))
    return rows


def _runs(ports: Sequence[Port]) -> list[tuple[str, list[str]]]:
    if not any(character.isdigit() for port in ports for character in port.name):
        return [(port.name, [port.name]) for port in ports]
    from .folding import folded_ports

    return folded_ports(ports)
