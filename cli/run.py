"""One run, from its settings to its exit code. It needs no click, which is slow to import."""

from __future__ import annotations

from collections.abc import Iterator

from ..checker import Finding, Report
from ..checker.readable import full
from ..checker.readable.results import Checked, Results
from ..checker.readable.spans import PIPE_WIDTH, plain
from ..checker.readable.summary import counted, overall
from ..checker.report import Record
from .config.selection import Selection
from .config.settings import Settings, UsageError
from .discovery import Target, find_targets, named_folders
from .jobs import Job, failure, perform, plan, settle_unfit
from .terminal import Screen, tell, write_document

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import TypeAlias

    from .files.baseline import Baseline
    from .files.writing import Output

# The output formats that render one text, each with its module. The others give lines for a terminal.
DOCUMENTS = {"json": "json_report", "sarif": "sarif", "github": "github", "junit": "junit", "markdown": "markdown"}
Reports: TypeAlias = list[tuple[Report, Selection]]


def run(settings: Settings) -> int:
    if settings.shapes and settings.output_format in ("sarif", "github", "junit"):
        raise UsageError(f"{settings.output_format} has no place for --shapes: use full, concise, json or markdown")
    targets = find_targets(settings)
    outputs = _outputs(settings, targets)
    # What the last run wrote may lie in a folder that this one checks.
    for output in outputs.values():
        from .files.paths import is_same_file

        targets = [target for target in targets if not is_same_file(target.path, output.path)]
    baseline = _baseline(settings)

    jobs = [plan(target, settings) for target in targets]
    if settings.compatible_with:
        from .comparing import with_earlier

        jobs = with_earlier(jobs, settings.compatible_with, settings)
    is_refused = False
    if "--fix" in outputs:
        reports, is_refused = _fix(jobs[0], outputs["--fix"], settings)
        passed_over = 0
    else:
        reports, passed_over = _check(jobs, settings)
    files, remark = _sifted(reports, baseline, outputs.get("--write-baseline"))
    results = Results(files, settings.fail_on, settings.shapes, passed_over)

    _report(results, settings, outputs.get("--output-file"))
    if remark:
        tell(remark)
    if "--annotate" in outputs and files[0].was_read:
        _annotate(targets[0], files[0].report, outputs["--annotate"])
    return max(results.exit_code, int(is_refused))


def _outputs(settings: Settings, targets: list[Target]) -> dict[str, Output]:
    if not (settings.output_file or settings.write_baseline or settings.annotate or settings.fix):
        return {}
    from .destinations import guarded_outputs

    return guarded_outputs(settings, targets)


def _baseline(settings: Settings) -> Baseline | None:
    if settings.write_baseline or not settings.baseline:
        return None
    from .files.baseline import read_baseline

    return read_baseline(settings.baseline)


def _check(jobs: list[Job], settings: Settings) -> tuple[Reports, int]:
    """The reports, and how many files were passed over as they hold no graph."""
    if len(jobs) > 1:
        from .workers import perform_all

        outcomes = perform_all(jobs, settings)
    else:
        outcomes = list(map(perform, jobs))
    reports: Reports = []
    passed_over = []
    for job, report in zip(jobs, settle_unfit(outcomes)):
        if report.holds_graph or not job.target.may_be_other:
            reports.append((report, Selection(settings, job.tables)))
        else:
            passed_over.append(report.path)
    # A run that was meant to cover more than it did is no pass.
    misses = [*_empty_folders(reports, settings), *_lapsed_tables(reports, passed_over, settings)]
    return reports + [(miss, Selection(settings)) for miss in misses], len(passed_over)


def _fix(job: Job, output: Output, settings: Settings) -> tuple[Reports, bool]:
    """The report, and whether the repair was refused."""
    from .fixing import fixed

    if output.is_stream:
        raise UsageError(f"--fix takes the path of a file, but {output.path} is a stream")
    report, remarks, is_written = fixed(job, output)
    for remark in remarks:
        if settings.output_format in DOCUMENTS or settings.output_file:
            tell(f"{output.path}: {remark}")
        else:
            Screen(settings.color).show([[(f"{output.path}: ", "bold"), (remark, "")]], [output.path])
    return [(report, Selection(settings, job.tables))], not is_written


def _empty_folders(reports: Reports, settings: Settings) -> list[Report]:
    folders = named_folders(settings)
    if not folders:
        return []
    from .files.paths import is_within

    return [
        failure(folder, "unreadable", "the folder holds no graph")
        for folder in folders
        if not any(is_within(report.path, folder) for report, _ in reports)
    ]


def _lapsed_tables(reports: Reports, passed_over: list[str], settings: Settings) -> list[Report]:
    if not (settings.config and settings.per_file):
        return []
    from .files.tables import lapsed_tables

    used = {table.pattern for _, selection in reports for table in selection.tables}
    step = "mend its pattern, or remove the table"
    findings = tuple(
        Finding("invalid-option", "error", f'no file matches the table per-file."{table.pattern}": {step}')
        for table in lapsed_tables(settings, used, passed_over)
    )
    return [Report(settings.config, findings)] if findings else []


def _sifted(reports: Reports, baseline: Baseline | None, new_baseline: Output | None) -> tuple[list[Checked], str]:
    """The findings that are neither ignored nor accepted, and what there is to say of the baseline."""
    remark = ""
    if new_baseline:
        from .files.baseline import update_baseline

        baseline, recorded = update_baseline(new_baseline, reports)
        remark = f"{baseline.path}: recorded {counted(recorded, 'finding')}"
    elif baseline is None:
        return [selection.apply(report) for report, selection in reports], remark
    elif mended := sum(baseline.count_mended(report, selection) for report, selection in reports):
        remark = f"{baseline.path}: {counted(mended, 'finding')} no longer found; prune it with --write-baseline"
    return [baseline.subtract(report, selection) for report, selection in reports], remark


def _report(results: Results, settings: Settings, output: Output | None) -> None:
    name = settings.output_format
    module = _formatter(name)
    if output:
        text = module.render(results) if name in DOCUMENTS else plain(module.lines(results, PIPE_WIDTH))
        output.write(text.encode())
        _tell_fatal(results)
        tell(plain([overall(results)]).rstrip())
    elif name in DOCUMENTS:
        write_document(module.render(results))
        if name != "github":  # The others are mostly redirected, and exit code 2 should not come without a word.
            _tell_fatal(results)
    else:
        screen = Screen(settings.color)
        screen.show(module.lines(results, screen.width), _paths(results))


def _formatter(name: str) -> ModuleType:
    if name == "full":
        return full
    from importlib import import_module

    return import_module(f"{__package__}.output.{DOCUMENTS.get(name, name)}")


def _paths(results: Results) -> Iterator[str]:
    """Those that a report may show: the models', their configs' and their exporters'."""
    for file in results.files:
        yield file.report.path
        for finding in file.report.findings:
            if finding.config:
                yield finding.config.path
            hops = [hop for operand in finding.operands for hop in operand.origin]
            yield from filter(None, [finding.source, *(hop.source for hop in hops)])


def _tell_fatal(results: Results) -> None:
    for file in results.files:
        for finding in file.fatal[:1]:
            tell(f"{file.report.path}: error[{finding.rule}]: {finding.message}")


def _annotate(target: Target, report: Record, output: Output) -> None:
    from ..checker.rewrite.annotate import annotated
    from ..checker.rewrite.protos import CannotCopy

    source = target.path if target.data is None else target.data
    try:
        output.write(annotated(source, report.findings, output.path))
    except CannotCopy as error:
        raise UsageError(f"cannot annotate {target.path}: {error}") from None
    tell(f"{output.path}: written with the shapes and findings")
