"""Baselines: the findings that a team has accepted for now, so that only new ones fail."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from mmap import mmap
from typing import Any, TypeAlias

from ...checker import Finding, Report
from ...checker.readable.results import FATAL, Checked
from ..config.selection import Selection
from ..config.settings import UsageError
from ..discovery import STDIN
from .identity import Identity, identify, is_former_rule
from .paths import relative_path
from .writing import Output

VERSION_KEY = "gkcheck-baseline"
VERSION = 2
# Version 1 also told entries apart by their message. Reading it adds up those that differ in nothing else.
READABLE_VERSIONS = (1, VERSION)
# One finding of these stands for many nodes, whose names its entry does not hold.
GROUPED_NOTES = ("unchecked-operator", "unknown-operand")
Entries: TypeAlias = Counter[Identity]


class Baseline:
    """How often each finding may occur, by the model's path from the baseline's folder."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.files: dict[str, Entries] = {}

    def load(self, data: bytes) -> None:
        try:
            self.files = self._entries_by_path(json.loads(data))
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            detail = f" (line {error.lineno}: {error.msg})" if isinstance(error, json.JSONDecodeError) else ""
            raise UsageError(f"{self.path} is no gkcheck baseline, or is damaged{detail}") from None

    def dump(self) -> bytes:
        files = {
            path: [identity._asdict() | {"count": count} for identity, count in sorted(entries.items())]
            for path, entries in sorted(self.files.items())
            if entries
        }
        return (json.dumps({VERSION_KEY: VERSION, "files": files}, indent=2) + "\n").encode()

    def record(self, report: Report, selection: Selection) -> int:
        """Replace the file's entries, but for rules that this run does not report. Returns how many it accepted."""
        if _is_unchecked(report):
            return 0
        allowed = self._allowed(report)
        accepted = [
            finding
            for finding in selection.apply(report).report.findings
            # A note is worth an entry only to a run that fails on notes, which may be another one than this.
            if finding.severity != "note" or selection.settings.fail_on == "note" or allowed[identify(finding)]
        ]
        kept = Counter({entry: count for entry, count in allowed.items() if not selection.includes(entry.rule)})
        self.files[self._key(report)] = kept + _counted(accepted)
        return len(accepted)

    def subtract(self, report: Report, selection: Selection) -> Checked:
        file = selection.apply(report)
        allowed = self._allowed(report)
        found = _counted(file.report.findings)
        new = []
        for finding in file.report.findings:
            identity = identify(finding)
            if finding.rule in FATAL or not allowed[identity]:
                new.append(finding)
            elif found[identity] > allowed[identity]:
                # Numbers in names are not kept, so there is no telling which of them is the new one.
                note = f"the baseline allows {allowed[identity]} like this, and there are now {found[identity]}"
                new.append(finding._replace(notes=(*finding.notes, note)))
        baselined = len(file.report.findings) - len(new)
        return file._replace(report=file.report._replace(findings=tuple(new)), baselined=baselined)

    def count_mended(self, report: Report, selection: Selection) -> int:
        """How many of the file's entries no longer occur, and would be pruned."""
        if _is_unchecked(report):
            return 0
        unused = self._allowed(report) - _counted(report.findings)
        return sum(selection.includes(entry.rule) for entry in unused)

    def _allowed(self, report: Report) -> Entries:
        return _under_present_rules(self.files.get(self._key(report), Counter()), report.findings)

    def _key(self, report: Report) -> str:
        if report.path == STDIN:
            return STDIN
        return relative_path(report.path, os.path.dirname(os.path.abspath(self.path)))

    def _entries_by_path(self, document: Any) -> dict[str, Entries]:
        version = document[VERSION_KEY]
        if version not in READABLE_VERSIONS:
            raise UsageError(f"the baseline {self.path} has version {version}, but this gkcheck reads up to {VERSION}")
        files: dict[str, Entries] = {}
        for path, entries in document["files"].items():
            files[path] = Counter()
            for entry in entries:
                identity = Identity(*(str(entry[field]) for field in Identity._fields))
                files[path][identity] += int(entry["count"])
        return files


def read_baseline(path: str) -> Baseline:
    baseline = Baseline(path)
    try:
        with open(path, "rb") as file:
            baseline.load(file.read())
    except FileNotFoundError:
        raise UsageError(f"the baseline {path} does not exist: make it with --write-baseline") from None
    except OSError as error:
        raise UsageError(f"cannot read the baseline {path}: {error.strerror}") from None
    return baseline


def update_baseline(output: Output, reports: Iterable[tuple[Report, Selection]]) -> tuple[Baseline, int]:
    """The baseline as it was saved, and how many findings this run recorded."""

    def save(baseline: Baseline) -> tuple[Baseline, int]:
        recorded = sum(baseline.record(report, selection) for report, selection in reports)
        output.write(baseline.dump())
        return baseline, recorded

    if output.is_stream:
        return save(Baseline(output.path))
    # It is read under the lock, so that what another run has recorded in the meantime is kept.
    with output.locked():
        return save(read_baseline(output.path) if output.has_content else Baseline(output.path))


def is_baseline(path: str, content: mmap) -> bool:
    """One that is damaged, or from a later release, raises an error that says so."""
    if content.find(f'"{VERSION_KEY}"'.encode()) < 0:
        return False
    Baseline(path).load(content[:])
    return True


def _is_unchecked(report: Report) -> bool:
    return any(finding.rule in FATAL for finding in report.findings)


def _counted(findings: Iterable[Finding]) -> Entries:
    counts: Entries = Counter()
    for finding in findings:
        counts[identify(finding)] += 1 + len(finding.similar)
    return counts


def _under_present_rules(entries: Entries, findings: Sequence[Finding]) -> Entries:
    """An entry that its own rule has no use for passes to the finding that took its place under another rule."""
    found = _counted(findings)
    spare = entries - found
    lacking = found - entries
    allowed = entries.copy()

    def hand_over(entry: Identity, identity: Identity) -> None:
        if is_former_rule(entry.rule, identity.rule):
            count = min(spare[entry], lacking[identity])
            spare[entry] -= count
            allowed[entry] -= count
            lacking[identity] -= count
            allowed[identity] += count

    for finding in findings:
        nodes = {identify(finding._replace(node=node)).node for node in (finding.node, *finding.similar)}
        for entry in spare:
            if entry.op == (finding.op or "") and entry.node in nodes:
                hand_over(entry, identify(finding))
    for entry in spare:
        # If the one node that the entry names is still at fault, the rest of its count is for those it stood for.
        is_in_use = spare[entry] < entries[entry]
        if entry.rule in GROUPED_NOTES and is_in_use:
            for identity in lacking:
                hand_over(entry, identity)
    return +allowed
