"""The repository that a run is in. CI services know a file only by its path from the root."""

from __future__ import annotations

import os

from ...checker import Finding
from ...checker.report import Location
from ..discovery import STDIN
from .paths import is_outside, relative_path


class Checkout:
    def __init__(self) -> None:
        self.root = _root()

    def name(self, path: str) -> str:
        """The path from the root, or as it was given if it lies outside."""
        relative = relative_path(path, self.root)
        return path if path == STDIN or is_outside(relative) else relative

    def rooted(self, finding: Finding) -> Finding:
        """The finding, with its config named from the root."""
        if not finding.config:
            return finding
        return finding._replace(config=Location(self.name(finding.config.path), finding.config.line))

    def place_to_edit(self, model: str, finding: Finding) -> Location | None:
        """Where to mend a finding, if not in the model. As with any path, `name` gives it from the root."""
        if finding.config or not finding.source:
            return finding.config
        from .exporter_lines import exporter_line

        return exporter_line(finding.source, model, self.root)


def _root() -> str:
    around = [os.path.realpath(os.curdir)]
    while (parent := os.path.dirname(around[-1])) != around[-1]:
        around.append(parent)
    for candidate in around:
        if os.path.exists(os.path.join(candidate, ".git")):
            return candidate
    # Where git is not installed, GitHub's checkout unpacks an archive and leaves no `.git`.
    workspace = os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or os.curdir)
    return workspace if workspace in around else around[0]
