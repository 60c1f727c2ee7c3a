"""`--output-format concise`: one line for each finding, and for each promise that was proved."""

from __future__ import annotations

from collections.abc import Iterator

from ...checker.readable.diagnostic import one_line
from ...checker.readable.results import Results
from ...checker.readable.shapes import table
from ...checker.readable.spans import Line
from ...checker.readable.summary import overall
from ...checker.report import Record


def lines(results: Results, width: int) -> Iterator[Line]:
    for file in results.files:
        if file.report.tensors:
            yield [(f"{file.report.path}:", "bold")]
            yield from table(file.report, width)
        for finding in file.report.findings:
            yield one_line(file.report.path, finding)
        yield from proofs(file.report.path, file.report)
    if len(results.files) != 1 or results.files[0].was_read:
        yield overall(results)


def proofs(path: str, report: Record) -> Iterator[Line]:
    """The promises that hold, and what that takes for granted."""
    for text in report.proved:
        yield [(f"{path}: ", "bold"), ("proved ", "bold green"), (text, "")]
    if report.proved and report.assumes:
        yield [(f"{path}: ", "bold"), ("assumes ", "bold"), ("; ".join(report.assumes), "")]
