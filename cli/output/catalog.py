"""`--explain`, `--list-rules` and `--list-ops`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from ...checker.readable.diagnostic import COLORS
from ...checker.readable.spans import Line
from ...rules.authoring.plugins import load_entry_points
from ...rules.authoring.registry import all_spellings
from ...rules.explanations import explain as explanation_of
from ...rules.findings import RULES, Rule
from ...rules.records import NamedTuple
from ..config.rule_names import find_rule


class Operator(NamedTuple):
    domain: str
    name: str
    opsets: list[int]  # Those at which its definition starts or changes.
    summary: str


def operators() -> Iterator[Operator]:
    for (domain, name), group in groupby(all_spellings(), lambda spelling: (spelling.domain, spelling.name)):
        versions = list(group)
        summary = (versions[-1].op.__doc__ or "").strip().partition("\n")[0]
        yield Operator(domain, name, sorted({spelling.since for spelling in versions}), summary)


def answer(explain: str | None = None, list_rules: bool = False, list_ops: bool = False) -> list[Line]:
    load_entry_points()
    if explain is not None:
        return list(_explained(find_rule(explain)))
    return list(_operator_lines() if list_ops else _rule_lines())


def _rule_lines() -> Iterator[Line]:
    width = max(map(len, RULES))
    for name, rule in sorted(RULES.items()):
        severity = f"{rule.severity:9}", COLORS[rule.severity]
        yield [(f"{name:{width}}  ", "bold"), severity, (explanation_of(rule).summary, "")]


def _operator_lines() -> Iterator[Line]:
    found = list(operators())
    domain_width = max(len(op.domain) for op in found)
    name_width = max(len(op.name) for op in found)
    for op in found:
        yield [(f"{op.domain:{domain_width}}  ", "dim"), (f"{op.name:{name_width}}  ", "bold"), (op.summary, "")]


def _explained(rule: Rule) -> Iterator[Line]:
    explanation = explanation_of(rule)
    yield [(rule.name, "bold"), (f" ({rule.severity})", COLORS[rule.severity])]
    title = f"Example, checked with {explanation.options}" if explanation.options else "Example"
    sections = {
        "What it is": explanation.summary,
        "Why it matters": explanation.why,
        title: explanation.example,
        "Fix": explanation.fix,
    }
    for heading, text in sections.items():
        if text:
            style = "cyan" if heading == title else ""
            yield []
            yield [(heading, "bold")]
            yield from ([("  ", ""), (line, style)] for line in text.splitlines())
