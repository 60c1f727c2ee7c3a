"""Checks one file, under the flags and the config's tables that apply to it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from ..checker import Finding, OptionError, Report, check
from ..checker.errors import describe_exception
from .config.settings import InputOptions, PerFile, Settings
from .files.discovery import Target

Value = TypeVar("Value")


class Job(NamedTuple):
    target: Target
    flags: InputOptions
    tables: list[PerFile]
    shapes: bool


class Outcome(NamedTuple):
    """`unfit` holds the flags' names that the model lacks, by kind and name, each with the checker's complaint."""

    report: Report
    unfit: Mapping[tuple[str, str], str] = {}


def plan(target: Target, settings: Settings) -> Job:
    tables = []
    if settings.config and settings.per_file and target.data is None:
        from .files.patterns import matches

        folder = os.path.abspath(os.path.dirname(settings.config))
        tables = [table for table in settings.per_file if matches(target.path, table.pattern, folder)]
    return Job(target, settings.inputs, tables, settings.shapes)


def failure(path: str, rule: str, message: str) -> Report:
    return Report(path, (Finding(rule, "error", message),))


def perform(job: Job) -> Outcome:
    """Whatever goes wrong becomes a finding, so that one bad file spares the rest."""
    path = job.target.path
    try:
        return _fitted(job)
    except MemoryError:
        return Outcome(failure(path, "unreadable", "there is not enough memory to check it"))
    except Exception as error:
        return Outcome(failure(path, "internal-error", f"the check raised {describe_exception(error)}"))


def _fitted(job: Job) -> Outcome:
    """A flag speaks of all files, so a name that this one lacks is left out. A table's names have to fit."""
    (path, _, data), flags = job.target, job.flags
    configured = InputOptions()
    for table in job.tables:
        configured = configured.updated(table.inputs)
    unfit: dict[tuple[str, str], str] = {}
    notes: list[Finding] = []
    while True:
        shapes, dims, formats = configured.updated(flags)
        try:
            source = path if data is None else data
            report = check(source, input_shapes=shapes, dims=dims, input_formats=formats, shapes=job.shapes)
            return Outcome(report._replace(path=path, findings=(*report.findings, *notes)), unfit)
        except OptionError as error:
            inputs, promises = error.unknown_inputs, error.unknown_dims
            lacked = [("input", name) for name in inputs if name in flags.shapes or name in flags.formats]
            lacked += [("dynamic dim", name) for name in promises if name in flags.dims]
            if lacked:
                unfit |= dict.fromkeys(lacked, str(error))
                flags = InputOptions(
                    _without(flags.shapes, inputs), _without(flags.dims, promises), _without(flags.formats, inputs)
                )
            elif not (inputs or promises) and (flags.shapes or flags.dims) and (configured.shapes or configured.dims):
                configured = InputOptions(formats=configured.formats)
                notes.append(Finding("unused-option", "note", f"the config's sizes gave way to the flags: {error}"))
            else:
                return Outcome(failure(path, "invalid-option", str(error)), unfit)


def _without(values: Mapping[str, Value], names: tuple[str, ...]) -> dict[str, Value]:
    return {name: value for name, value in values.items() if name not in names}


def settle_unfit(outcomes: list[Outcome]) -> list[Report]:
    """A name that fits no file is an error. One that fits other files is noted, so that no promise lapses unseen."""
    read = [set(unfit) for report, unfit in outcomes if all(f.rule != "unreadable" for f in report.findings)]
    fitting_none = set.intersection(*read) if read else set()
    reports = []
    for report, unfit in outcomes:
        added = []
        if wrong := [key for key in unfit if key in fitting_none]:
            # The checker's complaint is about the first name that it missed, which may fit another file.
            (kind, name), complaint = wrong[0], unfit[wrong[0]]
            message = complaint if f"`{name}`:" in complaint else f"no model has the {kind} `{name}`; {complaint}"
            added = [Finding("invalid-option", "error", message)]
        elif unfit:
            names = ", ".join(f"{kind} `{name}`" for kind, name in unfit)
            added = [Finding("unused-option", "note", f"the model has no {names}, so that option was not applied")]
        reports.append(
            Report(report.path, tuple(added)) if wrong else report._replace(findings=(*report.findings, *added))
        )
    return reports
