"""Checks one file, under the flags and the config's tables that apply to it."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from ..checker import Finding, OptionError, Promise, Report, check
from ..checker.errors import describe_exception
from ..rules.records import NamedTuple
from .config.settings import InputOptions, PerFile, Settings
from .discovery import Target

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Value = TypeVar("Value")


class Job(NamedTuple):
    target: Target
    flags: InputOptions
    tables: list[PerFile]
    shapes: bool
    default_batch: Promise | None = None
    compare: Callable[[Report, str | bytes], Report] | None = None  # Adds what changed since an earlier model.


class Outcome(NamedTuple):
    """`unfit` holds the flags' names that the model lacks, by kind and name, each with the checker's complaint."""

    report: Report
    unfit: Mapping[tuple[str, str], str] = {}


def plan(target: Target, settings: Settings) -> Job:
    tables = []
    if settings.per_file:
        from .files.tables import tables_for

        tables = tables_for(target, settings)
    return Job(target, settings.inputs, tables, settings.shapes, settings.default_batch)


def failure(path: str, rule: str, message: str) -> Report:
    return Report(path, (Finding(rule, "error", message),))


def perform(job: Job) -> Outcome:
    """Whatever goes wrong becomes a finding, so that one bad file spares the rest."""
    path = job.target.path
    try:
        outcome = _fitted(job)
        return outcome._replace(report=_deployed(outcome.report, job))
    except MemoryError:
        return Outcome(failure(path, "unreadable", "there is not enough memory to check it"))
    except Exception as error:
        return Outcome(failure(path, "internal-error", f"the check raised {describe_exception(error)}"))


def _deployed(report: Report, job: Job) -> Report:
    """The report, with all else that the model has to fit."""
    path, _, data = job.target
    if report.outputs and job.target.may_be_served:
        report = _served(report, path)
    if report.outputs and job.compare:
        report = job.compare(report, path if data is None else data)
    return report


def _served(report: Report, path: str) -> Report:
    from ..checker.deployment.repository import placement_of

    placement = placement_of(path)
    if placement is None:
        return report
    from ..checker.deployment.triton import with_triton

    return with_triton(report, path, placement)


def _fitted(job: Job) -> Outcome:
    """A flag speaks of all files, so a name that this one lacks is left out. A table's names have to fit."""
    path = job.target.path
    source = path if job.target.data is None else job.target.data
    flags = job.flags
    configured = InputOptions(batch=job.default_batch)
    for table in job.tables:
        configured = configured.updated(table.inputs)
    unfit: dict[tuple[str, str], str] = {}
    notes: list[Finding] = []
    while True:
        options = configured.updated(flags)
        try:
            report = check(source, **options.arguments, shapes=job.shapes)
            return Outcome(report._replace(path=path, findings=(*report.findings, *notes)), unfit)
        except OptionError as error:
            is_about_names = error.unknown_inputs or error.unknown_dims or error.unknown_relations
            if lacked := _lacked(flags, error):
                unfit |= dict.fromkeys(lacked, str(error))
                flags = _fitting(flags, error)
            elif not is_about_names and flags.has_sizes and configured.has_sizes:
                configured = InputOptions(formats=configured.formats, values=configured.values)
                notes.append(Finding("unused-option", "note", f"the config's sizes gave way to the flags: {error}"))
            else:
                return Outcome(failure(path, "invalid-option", str(error)), unfit)


def _lacked(flags: InputOptions, error: OptionError) -> list[tuple[str, str]]:
    """The names in the flags that the model lacks, each after its kind."""
    inputs = [
        ("input", name) for name in error.unknown_inputs if name in {*flags.shapes, *flags.formats, *flags.values}
    ]
    dims = [("dynamic dim", name) for name in error.unknown_dims if name in flags.dims]
    relations = [("dim for", text) for text in error.unknown_relations if text in flags.relations]
    return inputs + dims + relations


def _fitting(flags: InputOptions, error: OptionError) -> InputOptions:
    """The flags without those names. Gears fill shapes, and go when the last of those does."""
    fitting = flags._replace(
        shapes=_without(flags.shapes, error.unknown_inputs),
        dims=_without(flags.dims, error.unknown_dims),
        formats=_without(flags.formats, error.unknown_inputs),
        values=_without(flags.values, error.unknown_inputs),
        relations=[text for text in flags.relations if text not in error.unknown_relations],
    )
    return fitting if fitting.shapes else fitting._replace(gears=(), compiler=None)


def _without(values: Mapping[str, Value], names: tuple[str, ...]) -> dict[str, Value]:
    return {name: value for name, value in values.items() if name not in names}


def settle_unfit(outcomes: list[Outcome]) -> list[Report]:
    """A name that fits no file is an error. One that fits other files is noted, so that no promise lapses unseen."""
    read = [set(unfit) for report, unfit in outcomes if all(f.rule != "unreadable" for f in report.findings)]
    fitting_none = set.intersection(*read) if read else set()
    return [_settled(outcome, fitting_none) for outcome in outcomes]


def _settled(outcome: Outcome, fitting_none: set[tuple[str, str]]) -> Report:
    report, unfit = outcome
    for (kind, name), complaint in unfit.items():
        if (kind, name) in fitting_none:
            # The checker's complaint is about the first name that it missed, which may fit another file.
            message = complaint if f"`{name}`:" in complaint else f"no model has the {kind} `{name}`; {complaint}"
            return failure(report.path, "invalid-option", message)
    if not unfit:
        return report
    names = ", ".join(f"{kind} `{name}`" for kind, name in unfit)
    note = Finding("unused-option", "note", f"the model has no {names}, so that option was not applied")
    return report._replace(findings=(*report.findings, note))
