"""`--output-format markdown`: for a job summary or a pull request. Text from a model stands only in code."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ...checker import Finding
from ...checker.readable import shapes, summary
from ...checker.readable.diagnostic import in_full, position
from ...checker.readable.results import Checked, Results
from ...checker.readable.spans import inert, plain

WIDTH = 100
# GitHub cuts a comment at 65,536 characters.
MAX_FINDINGS = 25
MAX_FILES = 100
MAX_CHANGES = 50
CHANGE_HEADINGS = ("What", "Before", "After", "Effect", "Example")
EFFECTS = {"breaking-change": "**breaks callers**", "undecided-change": "undecided", "compatible-change": "gained"}
# Mermaid reads HTML and Markdown in a label. An underscore inside a word is neither.
UNSAFE_IN_LABEL = r"[^A-Za-z0-9_ ,./=()\[\]+-]|(?<![A-Za-z0-9])_"


def render(results: Results) -> str:
    files = results.files
    blocks = [f"## gkcheck {summary.verdict(results, files)[0]}"]
    shown = sorted(files, key=results.passes)[:MAX_FILES]
    blocks.append(_table(("File", "Result", "Findings", "Nodes", "Sizes"), [_row(results, file) for file in shown]))
    if len(files) != 1:
        blocks.append(plain([summary.overall(results)]).rstrip() + ".")
    for file in shown:
        blocks += _changes(file)
    findings = [(file.report.path, finding) for file in files for finding in results.listed(file)]
    # A change to the signature has all that there is to say in its row.
    findings = [(path, finding) for path, finding in findings if not finding.change or finding.fails]
    findings.sort(key=lambda pair: not results.is_failing(pair[1]))
    for path, finding in findings[:MAX_FINDINGS]:
        blocks.append(f"### {finding.severity} {_code(finding.rule)} in {_code(position(path, finding))}")
        blocks.append(_fenced(plain(in_full(path, finding, WIDTH)), "text"))
        if any(operand.origin for operand in finding.operands):
            blocks.append(_fenced("".join(f"{line}\n" for line in _flowchart(finding)), "mermaid"))
    if len(findings) > MAX_FINDINGS:
        blocks.append(f"And {summary.counted(len(findings) - MAX_FINDINGS, 'more finding')}: run gkcheck to see all.")
    for file in files:
        if file.report.tensors:
            blocks.append(f"### Tensors of {_code(file.report.path)}")
            blocks.append(_table(shapes.HEADINGS, [map(_code, row) for row in shapes.rows(file.report)]))
    return "\n\n".join(blocks) + "\n"


def _row(results: Results, file: Checked) -> tuple[str, ...]:
    report = file.report
    sizes = [
        *(f"accepts {_code(text)}" for text in report.accepts),
        *(f"assumes {_code(text)}" for text in report.assumes),
        *(f"proved {_code(text)}" for text in report.proved),
    ]
    verdict, _ = summary.verdict(results, [file])
    return _code(report.path), verdict, summary.tally(results, [file]), summary.coverage([file]), "; ".join(sizes)


def _changes(file: Checked) -> list[str]:
    """What differs from the model that it was compared with."""
    rows = []
    for finding in file.report.findings:
        if finding.change:
            cells = [_code(text) if text else "none" for text in finding.change]
            example = _code(str(finding.fails)) if finding.fails and finding.fails.sizes else ""
            rows.append((*cells, EFFECTS[finding.rule], example))
    if not rows:
        return []
    blocks = [f"### Changes in {_code(file.report.path)}", _table(CHANGE_HEADINGS, rows[:MAX_CHANGES])]
    if len(rows) > MAX_CHANGES:
        blocks.append(f"And {summary.counted(len(rows) - MAX_CHANGES, 'more change')}: run gkcheck to see all.")
    return blocks


def _table(headings: tuple[str, ...], rows: Iterable[Iterable[str]]) -> str:
    lines = (headings, ["---"] * len(headings), *rows)
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def _ticks(text: str, least: int) -> str:
    """More backticks than the text has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    ticks = _ticks(text, 1)
    gap = " " if len(ticks) > 1 or not text else ""
    return f"{ticks}{gap}{inert(text)}{gap}{ticks}"


def _fenced(text: str, language: str) -> str:
    return f"{_ticks(text, 3)}{language}\n{text}{_ticks(text, 3)}"


def _flowchart(finding: Finding) -> Iterator[str]:
    """The path from each cause to the node that fails. Operands that share an origin share its box."""
    yield "flowchart LR"
    yield f"  failure[{_label(f'{finding.node} ({finding.op})')}]"
    boxes: dict[object, str] = {}
    edges: dict[str, None] = {}
    for operand in finding.operands:
        after = "failure"
        caption = f"|{_label(f'{operand.role} {operand.type}')}|"
        for hop in operand.origin:
            key = (after, hop) if hop.op == "..." else hop[:2]
            if key not in boxes:
                boxes[key] = f"n{len(boxes)}"
                yield f"  {boxes[key]}[{_label(str(hop))}]"
            edges[f"  {boxes[key]} -->{caption} {after}"] = None
            after = boxes[key]
            caption = ""
    yield from edges
    yield "  style failure stroke:#d1242f,stroke-width:3px"


def _label(text: str) -> str:
    return '"' + re.sub(UNSAFE_IN_LABEL, lambda char: f"#{ord(char[0])};", inert(text)) + '"'
