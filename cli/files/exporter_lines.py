"""Finds the line of Python in the checkout that made a node."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from ...checker.report import Location

SOURCE_LINE = re.compile(r"(.{1,1000}\.py):([1-9][0-9]{0,8})")
INSTALLED = {"site-packages", "dist-packages"}


def exporter_line(source: str, model: str, checkout: str) -> Location | None:
    """The line that a finding's `source` names, if exactly one file in the checkout can be meant."""
    root = Path(checkout)
    match = SOURCE_LINE.fullmatch(source)
    if not match:
        return None
    recorded = PureWindowsPath(match[1])  # It splits at either kind of slash.
    if INSTALLED.intersection(recorded.parts) or os.pardir in recorded.parts:
        return None
    files = {os.path.realpath(path) for path in _candidates(recorded, model, root) if os.path.isfile(path)}
    if len(files) != 1:
        return None
    file = Path(files.pop())
    line = int(match[2])
    if not file.is_relative_to(root) or not _has_line(file, line):
        return None
    return Location(str(file), line)


def _candidates(recorded: PureWindowsPath, model: str, root: Path) -> Iterator[Path]:
    """The model's text is only ever joined to a folder of ours: even a look at `//host/share` would connect."""
    names = recorded.parts[1:] if recorded.anchor else recorded.parts
    if not recorded.anchor:
        for folder in (root, Path.cwd(), Path(model).parent):
            yield folder.joinpath(*names)
    elif recorded.is_relative_to(root):
        yield root.joinpath(*recorded.relative_to(root).parts)
    else:
        # It was exported from another clone. A file's name alone says too little, so its folder must agree too.
        for start in range(len(names) - 1):
            yield root.joinpath(*names[start:])
            if names[start] == root.name:
                yield root.joinpath(*names[start + 1 :])


def _has_line(file: Path, line: int) -> bool:
    with suppress(OSError), file.open("rb") as lines:
        return any(number == line for number, _ in enumerate(lines, 1))
    return False
