"""`--compatible-with`: reads OLD, and gives each job the model to compare with."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..checker import Report, check
from ..checker.deployment.changes import UNDECIDED, change_finding
from ..checker.deployment.compatibility import Earlier, with_comparison
from ..checker.deployment.stored_reports import is_stored_report, stored_records
from ..checker.errors import MAX_TEXT_BYTES, Unreadable
from ..checker.report import Record
from .config.settings import Settings, UsageError
from .jobs import Job

BEFORE_JSON = b" \t\r\n\0\xef\xbb\xbf\xff\xfe"  # Blanks, and the marks of UTF-8 and UTF-16.


def with_earlier(jobs: list[Job], path: str, settings: Settings) -> list[Job]:
    if settings.fix:
        raise UsageError("--compatible-with and --fix are two runs: write the copy, and then compare it")
    try:
        # A pipe, as from `git show`, can be read only once.
        source = path if os.path.isfile(path) else Path(path).read_bytes()
        document = _document(source)
        if is_stored_report(document):
            return _from_report(jobs, path, stored_records(document))
        if len(jobs) != 1:
            raise Unreadable("a model is compared with one model; for several, give a JSON report of the old ones")
        report = check(source)
        if not report.outputs:
            raise Unreadable(report.errors[0].message if report.errors else "it has no outputs")
    except (OSError, Unreadable) as error:
        raise UsageError(f"cannot compare with {path}: {getattr(error, 'strerror', error)}") from None
    return [jobs[0]._replace(compare=partial(with_comparison, earlier=Earlier(path, report, source)))]


def _document(source: str | bytes) -> Any:
    """What it holds, if that is JSON."""
    if isinstance(source, str):
        with open(source, "rb") as file:
            if not file.peek().lstrip(BEFORE_JSON).startswith(b"{"):
                return None
            source = file.read(MAX_TEXT_BYTES)
    with suppress(ValueError, RecursionError):
        return json.loads(source)
    return None


def _from_report(jobs: list[Job], path: str, records: dict[str, Record]) -> list[Job]:
    """Models match by path, unless there is just one on each side."""
    by_path = {_normal(name): record for name, record in records.items() if record.outputs}
    if len(jobs) == len(records) == len(by_path) == 1:
        by_path = {_normal(jobs[0].target.path): by_path.popitem()[1]}
    if jobs and not any(_normal(job.target.path) in by_path for job in jobs):
        raise Unreadable(f"it has no signature for {jobs[0].target.path}: check the old models under the same paths")
    compared = []
    for job in jobs:
        if record := by_path.get(_normal(job.target.path)):
            compared.append(
                job._replace(compare=partial(with_comparison, earlier=Earlier(f"the model in {path}", record)))
            )
        else:
            compared.append(job._replace(compare=partial(_not_compared, path)))
    return compared


def _normal(path: str) -> str:
    """A report may come from another system."""
    return os.path.normpath(path.replace("\\", "/"))


def _not_compared(path: str, report: Report, source: str | bytes) -> Report:
    finding = change_finding(UNDECIDED, f"{path} has no signature under this path, so the model was not compared")
    return report._replace(findings=(*report.findings, finding._replace(hint="if it is new, write that report again")))
