"""`--output-format concise`: one line for each finding."""

from __future__ import annotations

from collections.abc import Iterator

from ..results import Results
from .diagnostic import one_line
from .shapes import table
from .summary import overall
from .terminal import Line


def lines(results: Results, width: int) -> Iterator[Line]:
    for file in results.files:
        if file.report.tensors:
            yield [(f"{file.report.path}:", "bold")]
            yield from table(file.report, width)
        for finding in file.report.findings:
            yield one_line(file.report.path, finding)
    if len(results.files) != 1 or results.files[0].was_read:
        yield overall(results)
