"""The lines that end a report: the verdict, how much was checked, and which sizes work."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...rules.findings import SEVERITIES
from ..report import Coverage, Finding
from . import signature
from .results import Checked, Results
from .spans import Line, Span

MAX_ALIGNED = 40
MAX_ASSUMED = 8
MAX_CHAIN = 12
MARGIN = " " * len("  accepts ")
SEPARATORS = str.maketrans("()*/%,-", " " * 7)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def verdict(results: Results, files: Sequence[Checked]) -> Span:
    if not all(map(results.passes, files)):
        return "failed", "bold red"
    if all(file.report.is_unchecked for file in files):
        return "undecided", "bold yellow"
    return "passed", "bold green"


def tally(results: Results, files: Sequence[Checked]) -> str:
    severities = [finding.severity for file in files for finding in results.listed(file)]
    parts = [counted(severities.count(name), name) for name in reversed(SEVERITIES) if name in severities]
    hidden = {"baselined": sum(file.baselined for file in files), "ignored": sum(file.ignored for file in files)}
    return ", ".join([*parts, *(f"{count:,} {word}" for word, count in hidden.items() if count)])


def coverage(files: Sequence[Checked]) -> str:
    nodes = Coverage(*map(sum, zip(*(file.report.coverage for file in files))))
    borrowed = f" ({nodes.borrowed:,} through onnx's own definitions)" if nodes.borrowed else ""
    unreached = f", {nodes.unreached:,} never reached" if nodes.unreached else ""
    return (
        f"{counted(nodes.checked + nodes.borrowed, 'node')} checked{borrowed}, {nodes.unchecked:,} unchecked{unreached}"
    )


def _line(title: str, results: Results, files: Sequence[Checked]) -> Line:
    found = tally(results, files)
    return [(f"{title}: ", "bold"), verdict(results, files), (f"{found and f' ({found})'}; {coverage(files)}", "")]


def overall(results: Results) -> Line:
    files = results.files
    if not files:
        return [("nothing was checked: every path is excluded", "")]
    line = _line(files[0].report.path if len(files) == 1 else counted(len(files), "file"), results, files)
    if len(files) > 1 and (failed := sum(not results.passes(file) for file in files)):
        line[1] = (f"{failed:,} failed", line[1][1])
    if results.passed_over:
        line.append((f"; {counted(results.passed_over, 'file')} without a graph passed over", ""))
    return line


def contract(results: Results, file: Checked, width: int) -> Iterator[Line]:
    """What the model accepts, each with a size that it refuses, and the promises that hold."""
    report = file.report
    notes = {finding.message: finding for finding in report.findings if results.is_contract(finding)}
    column = max((len(text) for text in report.accepts if len(text) <= MAX_ALIGNED), default=0)
    for index, text in enumerate(report.accepts):
        start = [(MARGIN if index else "  accepts ", "bold"), (_folded(text).ljust(column), "cyan")]
        refusal = _refusal(notes[text]) if text in notes else ""
        if refusal and len(MARGIN) + len(start[1][0]) + 3 + len(refusal) > width:
            yield from (start, [(MARGIN + "  ", ""), (refusal, "dim")])
        else:
            yield [*start, ("   " + refusal, "dim")]
    if report.accepts and report.coverage.unchecked:
        yield [
            (MARGIN, ""),
            (f"and whatever the {counted(report.coverage.unchecked, 'unchecked node')} may need", "dim"),
        ]
    for index, text in enumerate(report.assumes[:MAX_ASSUMED]):
        yield [(MARGIN if index else "  assumes ", "bold"), (text, "cyan")]
    if len(report.assumes) > MAX_ASSUMED:
        yield [(MARGIN, ""), (f"and {len(report.assumes) - MAX_ASSUMED:,} more such limits", "dim")]
    for index, text in enumerate(report.proved):
        yield [(MARGIN if index else "  proved  ", "bold"), (_folded(text), "green")]


def _folded(text: str) -> str:
    """A long chain of equal dims, by its ends. JSON has all of it."""
    if text.count(" == ") <= MAX_CHAIN:
        return text
    pieces = []
    for piece in text.split(" and "):
        sides = piece.split(" == ")
        is_long = len(sides) > MAX_CHAIN and " or " not in piece
        pieces.append(" == ".join([*sides[:2], f"({len(sides) - 3:,} more)", sides[-1]]) if is_long else piece)
    return " and ".join(pieces)


def _refusal(note: Finding) -> str:
    """Of the failing example, only the sizes that the condition is about."""
    if note.fails is None:
        return ""
    words = note.message.translate(SEPARATORS).split()
    sizes = {
        name: size
        for name, size in note.fails.sizes.items()
        if name in words or (not name.isidentifier() and name in note.message)
    }
    example = note.fails._replace(sizes=sizes or note.fails.sizes)
    return f"fails at {example}" + (f" in {note.node} ({note.op})" if note.node else "")


def of_file(results: Results, file: Checked, width: int) -> Iterator[Line]:
    """Among many files, one with nothing to say is only counted."""
    report = file.report
    if file.was_read and len(results.files) == 1:
        yield overall(results)
        yield from signature.lines(report)
    elif file.was_read and (report.findings or report.accepts or report.proved or report.tensors):
        yield _line(report.path, results, [file])
    else:
        return
    yield from contract(results, file, width)


def of_run(results: Results) -> Iterator[Line]:
    if len(results.files) != 1:
        yield overall(results)
