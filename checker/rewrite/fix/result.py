"""What a repair returns, and how it reads."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Literal

from ....rules.records import NamedTuple
from ...readable.full import Report
from ...readable.summary import counted

Kind = Literal["input", "constant", "axes", "branch", "declaration", "order"]
# A noun, and what is said of one and of several.
PHRASES: dict[Kind, tuple[str, str, str]] = {
    "constant": ("constant", "now follows the input sizes", "now follow the input sizes"),
    "axes": ("node", "now names the axes to drop", "now name the axes to drop"),
    "branch": ("node", "gave way to the branch that it always takes", "gave way to the branches that they always take"),
    "declaration": ("declared shape", "is brought up to date", "are brought up to date"),
    "order": ("graph", "has its nodes sorted", "have their nodes sorted"),
}


class Change(NamedTuple):
    """`name` is that of the input, node, tensor or graph. `detail` is a node's operator, or an input's new shape."""

    kind: Kind
    name: str
    detail: str = ""


class Repair(NamedTuple):
    """`model` is the serialised copy, and `report` its check. Without a copy, `report` says what stands in the way.

    `data_files` are the files that hold its external weights: each as the copy names it, with its present path.
    """

    model: bytes | None
    report: Report
    changes: tuple[Change, ...] = ()
    unproved: tuple[str, ...] = ()  # What the copy rests on that has no proof.
    data_files: Mapping[str, str] = {}

    def summary(self) -> list[str]:
        """What changed, and what is not proved, a line for each."""
        lines = [f"input {change.name} is now {change.detail}" for change in self.changes if change.kind == "input"]
        for kind, (noun, singular, plural) in PHRASES.items():
            if changes := [change for change in self.changes if change.kind == kind]:
                operators = Counter(change.detail for change in changes if change.detail)
                tally = ", ".join(f"{count} {operator}" for operator, count in operators.most_common())
                phrase = singular if len(changes) == 1 else plural
                lines.append(f"{counted(len(changes), noun)} {phrase}" + (f" ({tally})" if tally else ""))
        return [*(lines or ["nothing needed a change"]), *(f"not proved: {text}" for text in self.unproved)]

    def __str__(self) -> str:
        return "\n".join([*(self.summary() if self.model else ()), str(self.report)])

    def __repr__(self) -> str:
        return f"<Repair: {counted(len(self.changes), 'change') if self.model else 'refused'}>"
