"""Path patterns, as in `.gitignore`."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase


def matches(path: str, pattern: str, folder: str) -> bool:
    """Whether the pattern names this path or a folder around it. One with a slash inside starts at `folder`."""
    pattern = pattern.replace("\\", "/").rstrip("/")
    names = relative_path(path, folder).split("/")
    if "/" not in pattern:
        return any(_is_named(name, pattern) for name in (names[-1:] if names[0] == ".." else names))
    return _starts_with(names, [part for part in pattern.split("/") if part not in ("", ".")])


def relative_path(path: str, folder: str) -> str:
    """The path from `folder`, with forward slashes, however either was reached. A linked file keeps its own name."""
    parent, name = os.path.split(os.path.abspath(path))
    try:
        relative = os.path.relpath(os.path.join(parent, name), folder)
        if relative.startswith(os.pardir + os.sep):
            relative = os.path.relpath(os.path.join(os.path.realpath(parent), name), os.path.realpath(folder))
    except ValueError:  # It is on another drive.
        relative = os.path.join(parent, name)
    return relative.replace(os.sep, "/")


def _starts_with(names: list[str], parts: list[str]) -> bool:
    if not parts:
        return True
    if parts[0] == "**":
        return any(_starts_with(names[skipped:], parts[1:]) for skipped in range(len(names)))
    return bool(names) and _is_named(names[0], parts[0]) and _starts_with(names[1:], parts[1:])


def _is_named(name: str, part: str) -> bool:
    return name == part or (name != ".." and fnmatchcase(name, part))


def matches_node(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)
