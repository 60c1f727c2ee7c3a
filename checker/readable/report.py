"""The report that a check returns."""

from __future__ import annotations

from ..report import Record
from .full import lines
from .results import Checked, Results
from .spans import PIPE_WIDTH, plain


class Report(Record):
    """`str(report)` is what the command line prints for it."""

    __slots__ = ()

    def __str__(self) -> str:
        return plain(lines(Results([Checked(self)]), PIPE_WIDTH)).removesuffix("\n")
