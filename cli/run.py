"""One run, from its settings to its exit code. It needs no click, which is slow to import."""

from __future__ import annotations

import os
from importlib import import_module

from ..checker import Report
from .config.selection import Selection
from .config.settings import Settings, UsageError
from .files.discovery import GRAPH_SUFFIXES, Target, find_targets
from .jobs import Job, failure, perform, plan, settle_unfit
from .output.terminal import PIPE_WIDTH, Screen, plain, tell, write
from .results import Checked, Results

DOCUMENTS = {"json": "json_report", "sarif": "sarif", "github": "github", "junit": "junit", "markdown": "markdown"}


def run(settings: Settings) -> int:
    if settings.shapes and settings.output_format in ("sarif", "github", "junit"):
        raise UsageError(f"{settings.output_format} has no place for --shapes: use full, concise, json or markdown")
    targets = _apart_from_outputs(find_targets(settings), settings)
    if settings.annotate and (len(targets) != 1 or targets[0].folder):
        raise UsageError("--annotate takes exactly one model")
    baseline = None
    if path := settings.write_baseline or settings.baseline:
        from .files.baseline import Baseline

        baseline = Baseline(path, may_be_new=bool(settings.write_baseline))
    results = _check([plan(target, settings) for target in targets], settings)
    messages = []
    if baseline:
        if settings.write_baseline:
            messages.append(f"{baseline.path}: recorded {_findings(baseline.record(results))}")
        elif mended := baseline.count_mended(results):
            messages.append(f"{baseline.path}: {_findings(mended)} no longer found; prune it with --write-baseline")
        results = results._replace(files=[baseline.subtract(file) for file in results.files])
    _report(results, settings)
    for message in messages:
        tell(message)
    if settings.annotate and results.files[0].was_read:
        _annotate(targets[0], results.files[0].report, settings.annotate)
    return results.exit_code


def _findings(count: int) -> str:
    return f"{count} finding{'s' * (count != 1)}"


def _apart_from_outputs(targets: list[Target], settings: Settings) -> list[Target]:
    """A run neither writes over a model nor checks its own output."""
    outputs = [path for path in (settings.output_file, settings.write_baseline, settings.annotate) if path]
    if not outputs:
        return targets
    from .files.writing import is_same_file

    if settings.output_file and settings.output_file.lower().endswith(GRAPH_SUFFIXES):
        raise UsageError(f"--output-file takes the report's path, but {settings.output_file} is named like a model")
    others = [path for path in (settings.config, settings.write_baseline or settings.baseline) if path]
    for path in filter(None, (settings.output_file, settings.annotate)):
        if any(is_same_file(path, other) for other in others):
            raise UsageError(f"{path} has another use in this run, so it is not written over")
        others.append(path)
    kept = [target for target in targets if not any(is_same_file(target.path, path) for path in outputs)]
    for target in set(targets).difference(kept):
        if not target.may_be_other:
            raise UsageError(f"{target.path} is to be checked, so it is not written over")
    return kept


def _check(jobs: list[Job], settings: Settings) -> Results:
    if len(jobs) > 1:
        from .workers import perform_all

        outcomes = perform_all(jobs, settings)
    else:
        outcomes = list(map(perform, jobs))
    graphs = [
        (job, report)
        for job, report in zip(jobs, settle_unfit(outcomes))
        if report.holds_graph or not job.target.may_be_other
    ]
    files = [Selection(settings, job.tables).apply(report) for job, report in graphs]
    if folders := [path for path in dict.fromkeys(settings.paths) if path != "-" and os.path.isdir(path)]:
        from .files.folders import empty_folders, lapsed_tables

        files += [
            Checked(failure(folder, "unreadable", "the folder holds no graph"))
            for folder in empty_folders(folders, [job.target.path for job, _ in graphs], settings)
        ]
        for table in lapsed_tables(folders, jobs, settings):
            tell(f'warning: {settings.config}: no file matches "{table.pattern}", so its sizes were not applied')
    return Results(files, settings.fail_on, settings.shapes, len(jobs) - len(graphs))


def _report(results: Results, settings: Settings) -> None:
    name = settings.output_format
    module = import_module(f"{__package__}.output.{DOCUMENTS.get(name, name)}")
    if settings.output_file and settings.output_file != "-":
        from .files.writing import write_file
        from .output.summary import overall

        text = module.render(results) if name in DOCUMENTS else plain(module.lines(results, PIPE_WIDTH))
        write_file(settings.output_file, text.encode())
        _tell_fatal(results)
        tell(plain([overall(results)]).rstrip())
    elif name in DOCUMENTS:
        write(module.render(results))
        if name != "github":  # The others are mostly redirected, and exit code 2 should not come without a word.
            _tell_fatal(results)
    else:
        screen = Screen(settings.color)
        screen.show(module.lines(results, screen.width))


def _tell_fatal(results: Results) -> None:
    for file in results.files:
        for finding in file.fatal[:1]:
            tell(f"{file.report.path}: error[{finding.rule}]: {finding.message}")


def _annotate(target: Target, report: Report, out: str) -> None:
    from ..checker.rewrite.annotate import CannotAnnotate, annotated
    from .files.writing import write_file

    try:
        write_file(out, annotated(target.path if target.data is None else target.data, report.findings, out))
    except CannotAnnotate as error:
        raise UsageError(f"cannot annotate {target.path}: {error}") from None
    tell(f"{out}: written with the shapes and findings")
