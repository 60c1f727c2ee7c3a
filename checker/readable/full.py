"""The default format, which is also the text of a `Report`: each finding with its operands and their origins."""

from __future__ import annotations

from collections.abc import Iterator

from ..report import Record
from . import summary
from .results import Checked, Results
from .spans import PIPE_WIDTH, Line, plain


class Report(Record):
    """What a check returns. `str(report)` is what the command line prints for it."""

    __slots__ = ()

    def __str__(self) -> str:
        return plain(lines(Results([Checked(self)]), PIPE_WIDTH)).removesuffix("\n")


def lines(results: Results, width: int) -> Iterator[Line]:
    was_long = False
    is_started = False
    for file in results.files:
        details = list(_details(results, file, width))
        block = [*details, *summary.of_file(results, file, width)]
        is_long = len(details) > 1
        if block:
            if is_started and (is_long or was_long):
                yield []
            yield from block
            was_long = is_long
            is_started = True
    if is_started and len(results.files) > 1:
        yield []
    yield from summary.of_run(results)


def _details(results: Results, file: Checked, width: int) -> Iterator[Line]:
    report = file.report
    if report.tensors:
        from .shapes import table

        yield from table(report, width)
        yield []
    for finding in results.listed(file):
        from .diagnostic import in_full, one_line

        if file.was_read:
            yield from in_full(report.path, finding, width)
            yield []
        else:
            yield one_line(report.path, finding)
