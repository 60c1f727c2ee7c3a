"""The repository that a run is in. CI services know a file only by its path from the root."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from ...checker import Finding
from ...checker.report import Location
from .discovery import STDIN
from .paths import is_outside, relative_path

SOURCE_LINE = re.compile(r"(.{1,1000}\.py):([1-9][0-9]{0,8})")
INSTALLED = {"site-packages", "dist-packages"}


class Checkout:
    def __init__(self) -> None:
        self.root = _root()

    def name(self, path: str) -> str:
        """The path from the root, or as it was given if it lies outside."""
        relative = relative_path(path, str(self.root))
        return path if path == STDIN or is_outside(relative) else relative

    def rooted(self, finding: Finding) -> Finding:
        """The finding, with its config named from the root."""
        if not finding.config:
            return finding
        return finding._replace(config=Location(self.name(finding.config.path), finding.config.line))

    def place_to_edit(self, model: str, finding: Finding) -> Location | None:
        """Where to mend a finding, if not in the model. As with any path, `name` gives it from the root."""
        return finding.config or self._exporter_line(model, finding)

    def _exporter_line(self, model: str, finding: Finding) -> Location | None:
        """The line that made the finding's node, if exactly one file in the checkout can be meant."""
        match = SOURCE_LINE.fullmatch(finding.source or "")
        if not match:
            return None
        recorded = PureWindowsPath(match[1])  # It splits at either kind of slash.
        if INSTALLED.intersection(recorded.parts) or os.pardir in recorded.parts:
            return None
        files = {os.path.realpath(path) for path in self._candidates(recorded, model) if os.path.isfile(path)}
        if len(files) != 1:
            return None
        file = Path(files.pop())
        line = int(match[2])
        if not file.is_relative_to(self.root) or not _has_line(file, line):
            return None
        return Location(str(file), line)

    def _candidates(self, recorded: PureWindowsPath, model: str) -> Iterator[Path]:
        """The model's text is only ever joined to a folder of ours: even a look at `//host/share` would connect."""
        names = recorded.parts[1:] if recorded.anchor else recorded.parts
        if not recorded.anchor:
            for folder in (self.root, Path.cwd(), Path(model).parent):
                yield folder.joinpath(*names)
        elif recorded.is_relative_to(self.root):
            yield self.root.joinpath(*recorded.relative_to(self.root).parts)
        else:
            # It was exported from another clone. A file's name alone says too little, so its folder must agree too.
            for start in range(len(names) - 1):
                yield self.root.joinpath(*names[start:])
                if names[start] == self.root.name:
                    yield self.root.joinpath(*names[start + 1 :])


def _root() -> Path:
    folder = Path.cwd().resolve()
    # Where git is not installed, GitHub's checkout unpacks an archive and leaves no `.git`.
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or folder).resolve()
    around = (folder, *folder.parents)
    for candidate in around:
        if os.path.exists(candidate / ".git"):
            return candidate
    return workspace if workspace in around else folder


def _has_line(file: Path, line: int) -> bool:
    with suppress(OSError), file.open("rb") as lines:
        return any(number == line for number, _ in enumerate(lines, 1))
    return False
