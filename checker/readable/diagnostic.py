"""One finding as text, in full or on one line."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..report import Finding, Operand
from .results import node_path
from .spans import Line, Span

COLORS = {"error": "bold red", "warning": "bold yellow", "note": "bold cyan"}
MARGIN = "bold blue"
BAR: Span = ("   | ", MARGIN)


def label(finding: Finding) -> Span:
    return f"{finding.severity}[{finding.rule}]", COLORS[finding.severity]


def position(path: str, finding: Finding) -> str:
    path, line = finding.config or (path, finding.line)
    return f"{path}:{line}" if line else path


def place(finding: Finding) -> str:
    """The node, its operator, where the exporter made it, and how many others it stands for."""
    parts = [
        node_path(finding) + (f" ({finding.op})" if finding.op else ""),
        f"from {finding.source}" if finding.source else "",
        f"and {len(finding.similar):,} more like it" if finding.similar else "",
    ]
    return ", ".join(filter(None, parts))


def examples(finding: Finding) -> str:
    pairs = (("works", finding.works), ("fails", finding.fails))
    return "; ".join(f"{word} at {example}" for word, example in pairs if example and example.sizes)


def sentence(finding: Finding) -> str:
    """The node, the message and the examples."""
    text = finding.message
    if where := place(finding):
        text = f"{where}: {text}"
    if sizes := examples(finding):
        text = f"{text} ({sizes})"
    return text


def one_line(path: str, finding: Finding) -> Line:
    return [
        (f"{position(path, finding)}: ", "bold"),
        label(finding),
        (f": {sentence(finding)}{' [fixable]' * finding.fixable}", ""),
    ]


def in_full(path: str, finding: Finding, width: int) -> Iterator[Line]:
    where = place(finding)
    yield [label(finding), (f": {finding.message}", "bold")]
    yield [("  --> ", MARGIN), (position(path, finding), ""), (where and f": {where}", "")]
    yield from _operands(finding.operands, width)
    is_said = not finding.works and any(note.startswith(f"at {finding.fails}:") for note in finding.notes)
    notes = finding.notes if is_said else (*finding.notes, examples(finding))
    for note in filter(None, notes):
        yield [("   = ", MARGIN), (note, "")]
    if finding.hint:
        yield [("   = ", MARGIN), ("help: ", "bold"), (finding.hint, "")]
    if finding.fixable:
        yield [("   = ", MARGIN), ("fixable: ", "bold"), ("--fix FILE writes a mended copy", "")]


def _operands(operands: Sequence[Operand], width: int) -> Iterator[Line]:
    role_width = max((len(operand.role) for operand in operands), default=0)
    type_width = max((len(operand.type) for operand in operands if len(operand.type) <= width // 2), default=0)
    for operand in operands:
        start = [BAR, (f"{operand.role:{role_width}} ", ""), (f"{operand.type:{type_width}}  ", "cyan")]
        if operand.traced:
            start.append((f" {operand.traced}", "bold"))
        hops = [[(" <- ", MARGIN), (str(hop), "")] for hop in operand.origin]
        whole = [*start, *(span for hop in hops for span in hop)]
        if sum(len(text) for text, _ in whole) <= width:
            yield whole
        else:
            yield start
            yield from ([(f"{BAR[0]}{' ' * role_width}  <- ", MARGIN), hop] for _, hop in hops)
