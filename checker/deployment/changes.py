"""What differs between two signatures at any size: the names, dtypes and ranks, and which inputs are required."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...rules import Rule, findings
from ...rules.records import NamedTuple
from ..readable.folding import folded
from ..report import Change, Finding, Port

BREAKING = findings.BREAKING_CHANGE
UNDECIDED = findings.UNDECIDED_CHANGE
COMPATIBLE = findings.COMPATIBLE_CHANGE
VALUE_RANGE = re.compile(r"(-?[0-9]{1,19}) <= (.+) < ([0-9]{1,19})")


class Pair(NamedTuple):
    old: Port
    new: Port

    @property
    def is_aligned(self) -> bool:
        """Whether each axis has its counterpart."""
        old, new = self.old.shape, self.new.shape
        return old is not None and new is not None and len(old) == len(new)


class Difference(NamedTuple):
    """A change to one input or output, before it is folded with its like. `words` follow the name."""

    rule: Rule
    words: str
    before: str
    after: str


def paired(old: Sequence[Port], new: Sequence[Port]) -> list[Pair]:
    """By name. One that is gone counts as renamed if a new one of its dtype and rank stands in its place."""
    by_name = {port.name: port for port in new}
    old_names = {port.name for port in old}
    pairs = []
    for index, port in enumerate(old):
        successor = new[index] if index < len(new) else None
        if port.name in by_name:
            pairs.append(Pair(port, by_name[port.name]))
        elif successor and successor.name not in old_names and port.required and successor.required:
            pair = Pair(port, successor)
            if pair.is_aligned and port.dtype == successor.dtype:
                pairs.append(pair)
    return pairs


def port_changes(role: str, old: Sequence[Port], new: Sequence[Port], pairs: list[Pair]) -> list[Finding]:
    kept = {pair.old.name for pair in pairs}
    matched = {pair.new.name for pair in pairs}
    differences = [(pair.old.name, difference) for pair in pairs for difference in _differences(pair)]
    differences += [(port.name, _removal(port)) for port in old if port.name not in kept]
    differences += [(port.name, _addition(role, port)) for port in new if port.name not in matched]
    return folded_changes(role, differences)


def value_changes(old: Sequence[str], new: Sequence[str], inputs: list[Pair]) -> Iterator[Finding]:
    """The limits on fed values, such as token ids, that the old ones do not imply. No replay can bear them out."""
    old_names = {pair.new.name: pair.old.name for pair in inputs}
    old_ranges = {match[2]: match for match in map(VALUE_RANGE.fullmatch, old) if match}
    for line in new:
        after = VALUE_RANGE.fullmatch(line)
        before = after and old_ranges.get(old_names.get(after[2], ""))
        if line in old or (after and after[2] not in old_names):
            continue
        if after and before and int(after[1]) <= int(before[1]) and int(before[3]) <= int(after[3]):
            continue
        had = before[0] if before else "no such limit"
        message = f"the model assumes {line}, where the old one had {had}"
        finding = change_finding(UNDECIDED, message, Change("values", had, line))
        yield finding._replace(hint="make sure that no caller feeds other values")


def folded_changes(role: str, differences: list[tuple[str, Difference]]) -> list[Finding]:
    """One finding for each run of ports that changed alike, such as the layers of a cache."""
    names: dict[Difference, list[str]] = {}
    for name, difference in differences:
        names.setdefault(difference, []).append(name)
    return [
        change_finding(rule, f"{role} `{label}` {words}", Change(f"{role} {label}", before, after))
        for (rule, words, before, after), alike in names.items()
        for label, _ in folded((name, None) for name in alike)
    ]


def change_finding(rule: Rule, message: str, change: Change | None = None) -> Finding:
    return Finding(rule.name, rule.severity, message, hint=rule.hint, change=change)


def _differences(pair: Pair) -> Iterator[Difference]:
    old, new = pair
    if old.name != new.name:
        yield Difference(BREAKING, f"is now called `{new.name}`", old.name, new.name)
    words = f"was {old.text}, and is now {new.text}"
    is_retyped = old.dtype and new.dtype and old.dtype != new.dtype
    if is_retyped or (old.shape is not None and new.shape is not None and not pair.is_aligned):
        yield Difference(BREAKING, words, old.text, new.text)
    elif not (old.dtype and new.dtype and (pair.is_aligned or "(" in old.dtype)):
        yield Difference(UNDECIDED, f"could not be compared: it {words}", old.text, new.text)
    if new.required and not old.required:
        yield Difference(BREAKING, "was optional, and is now required", "optional", "required")
    if old.required and not new.required:
        yield Difference(COMPATIBLE, "is now optional", "required", "optional")


def _removal(port: Port) -> Difference:
    return Difference(BREAKING, "is gone" if port.required else "is gone; it was optional", port.text, "")


def _addition(role: str, port: Port) -> Difference:
    if role == "output":
        return Difference(COMPATIBLE, "is new", "", port.text)
    if port.required:
        return Difference(BREAKING, "is new, and required", "", port.text)
    return Difference(COMPATIBLE, "is new, and optional", "", f"{port.text}, optional")
