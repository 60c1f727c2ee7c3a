"""Baselines: the findings that a team has accepted for now, so that only new ones fail."""

from __future__ import annotations

import json
import os
from collections import Counter
from typing import Any

from ...checker import Finding
from ..config.settings import UsageError
from ..results import FATAL, Checked, Results
from .discovery import STDIN
from .identity import Identity, identify
from .patterns import relative_path
from .writing import write_file

FORMAT_KEY, FORMAT_VERSION = "gkcheck-baseline", 1


class Baseline:
    """How often each finding may occur, by the model's path from the baseline's folder."""

    def __init__(self, path: str, may_be_new: bool = False) -> None:
        self.path = path
        self.files: dict[str, Counter[Identity]] = {}
        try:
            with open(path, "rb") as file:
                data = file.read()
            if data or not may_be_new:
                self._load(json.loads(data))
        except FileNotFoundError:
            if not may_be_new:
                raise UsageError(f"the baseline {path} does not exist: make it with --write-baseline") from None
        except OSError as error:
            raise UsageError(f"cannot read the baseline {path}: {error.strerror}") from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            detail = f" (line {error.lineno}: {error.msg})" if isinstance(error, json.JSONDecodeError) else ""
            raise UsageError(f"{path} is no gkcheck baseline, or is damaged{detail}") from None

    def _load(self, document: Any) -> None:
        if (version := document[FORMAT_KEY]) != FORMAT_VERSION:
            raise UsageError(f"the baseline {self.path} has version {version}, but this gkcheck reads {FORMAT_VERSION}")
        for path, entries in document["files"].items():
            counts = self.files[path] = Counter()
            for entry in entries:
                counts[Identity(*(str(entry[field]) for field in Identity._fields))] += int(entry["count"])

    def _key(self, file: Checked) -> str:
        path = file.report.path
        return path if path == STDIN else relative_path(path, os.path.dirname(os.path.abspath(self.path)))

    def record(self, results: Results) -> int:
        """Replace the entries of the files that were checked, keep the others, and save. Returns how many are new."""
        recorded = 0
        for file in results.files:
            if not file.fatal:
                alarms = [f for f in file.report.findings if f.severity != "note" or results.is_failing(f)]
                self.files[self._key(file)] = _counted(alarms)
                recorded += len(alarms)
        files = {
            path: [identity._asdict() | {"count": count} for identity, count in sorted(counts.items())]
            for path, counts in sorted(self.files.items())
            if counts
        }
        write_file(self.path, (json.dumps({FORMAT_KEY: FORMAT_VERSION, "files": files}, indent=2) + "\n").encode())
        return recorded

    def subtract(self, file: Checked) -> Checked:
        allowed, found = self.files.get(self._key(file), Counter()), _counted(list(file.report.findings))
        kept = []
        for finding in file.report.findings:
            identity = identify(finding)
            if finding.rule in FATAL or not allowed[identity]:
                kept.append(finding)
            elif found[identity] > allowed[identity]:
                # Numbers in names are not kept, so there is no telling which of them is the new one.
                note = f"the baseline allows {allowed[identity]} like this, and there are now {found[identity]}"
                kept.append(finding._replace(notes=(*finding.notes, note)))
        return Checked(file.report._replace(findings=tuple(kept)), file.ignored, len(file.report.findings) - len(kept))

    def count_mended(self, results: Results) -> int:
        """How many entries no longer occur, in the files that were checked in full."""
        whole = [file for file in results.files if not file.fatal and not file.ignored]
        return sum(
            len(self.files.get(self._key(file), Counter()) - _counted(list(file.report.findings))) for file in whole
        )


def _counted(findings: list[Finding]) -> Counter[Identity]:
    counts: Counter[Identity] = Counter()
    for finding in findings:
        counts[identify(finding)] += 1 + len(finding.similar)
    return counts
