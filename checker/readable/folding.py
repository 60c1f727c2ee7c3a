"""Lets one label stand for many numbered names."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..report import Port

MIN_RUN = 3
NUMBERS = "([0-9]{1,9})"
# Exporters number the dims that they make up, so each input of a cache may have names of its own.
NUMBER_IN_NAME = r"(?<=[A-Za-z_.])[0-9]+(?![0-9]*\[[^0-9])"


def folded_ports(ports: Iterable[Port]) -> list[tuple[str, list[str]]]:
    return folded((port.name, (port.dtype, re.sub(NUMBER_IN_NAME, "", port.text))) for port in ports)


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
