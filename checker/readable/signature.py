"""The `takes` and `gives` lines."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from ..report import Port, Record
from .spans import Line

MAX_LINES = 12
MAX_ALIGNED = 40
MIN_RUN = 3
NUMBERS = "([0-9]{1,9})"
# Exporters number the dims that they make up, so each input of a cache may have names of its own.
NUMBER_IN_NAME = r"(?<=[A-Za-z_.])[0-9]+(?![0-9]*\[[^0-9])"


def lines(report: Record) -> Iterator[Line]:
    takes = _rows([port for port in report.inputs if port.required])
    optional = _rows([port for port in report.inputs if not port.required])
    if len(optional) > MIN_RUN:  # Old exporters list every weight as an input.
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
    if len(ports) < MIN_RUN:
        return list(kinds.items())
    runs = folded((port.name, (port.dtype, re.sub(NUMBER_IN_NAME, "", port.text))) for port in ports)
    rows = []
    for label, names in runs[:MAX_LINES]:
        is_uniform = len({kinds[name] for name in names}) == 1
        rows.append((label, kinds[names[0]] + ("" if is_uniform else " and alike")))
    if rest := sum(len(names) for _, names in runs[MAX_LINES:]):
        rows.append((f"and {rest:,} more", ""))
    return rows


def folded(entries: Iterable[tuple[str, object]]) -> list[tuple[str, list[str]]]:
    """Names of one kind that differ only in a number that counts up, each run under a label like `past.{0..31}.key`."""
    entries = list(entries)
    groups: dict[object, list[str]] = {}
    for name, kind in entries:
        groups.setdefault((*re.split(NUMBERS, name)[::2], kind), []).append(name)
    runs: dict[str, tuple[str, list[str]]] = {}
    for names in groups.values():
        if label := _label(names):
            runs[names[0]] = label, names
        else:
            runs.update((name, (name, [name])) for name in names)
    return [runs[name] for name, _ in entries if name in runs]


def _label(names: list[str]) -> str:
    if len(names) < MIN_RUN:
        return ""
    columns = list(zip(*(re.split(NUMBERS, name) for name in names)))
    varying = [column for column in columns if len(set(column)) > 1]
    if len(varying) != 1:
        return ""
    numbers = sorted(varying[0], key=int)
    is_unbroken = int(numbers[-1]) - int(numbers[0]) == len(numbers) - 1
    among = f"{numbers[0]}..{numbers[-1]}" if is_unbroken else ",".join(numbers)
    return "".join(f"{{{among}}}" if column is varying[0] else column[0] for column in columns)
