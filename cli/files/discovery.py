"""Turns the paths on the command line into the files to check."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import NamedTuple

from ..config.settings import Settings, UsageError

STDIN = "<stdin>"
GRAPH_SUFFIXES = (".onnx", ".air", ".onnxtxt", ".onnxtext", ".onnxjson")
SHARED_SUFFIXES = (".json", ".info", ".txt", ".pb", ".pbtxt", ".textproto", ".prototxt", ".txtpb")
SKIPPED_FOLDERS = ("node_modules", "site-packages", "__pycache__")
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


class Target(NamedTuple):
    path: str
    folder: str | None = None  # The folder on the command line that it was found in.
    data: bytes | None = None  # What standard input held.

    @property
    def may_be_other(self) -> bool:
        """Whether it is passed over if it holds no graph."""
        return self.folder is not None and self.path.lower().endswith(SHARED_SUFFIXES)


def find_targets(settings: Settings) -> list[Target]:
    targets: dict[str, Target] = {}
    for path in settings.paths:
        if path == "-":
            if sys.stdin is None:
                raise UsageError("standard input is closed")
            targets[path] = targets.get(path) or Target(STDIN, data=sys.stdin.buffer.read())
        elif settings.force_exclude and is_excluded(path, settings):
            continue
        elif os.path.isdir(path):
            for found in _walk(path, settings):
                targets.setdefault(os.path.abspath(found), Target(found, path))
        else:
            targets[os.path.abspath(path)] = Target(path)
    return list(targets.values())


def is_excluded(path: str, settings: Settings) -> bool:
    if not settings.exclude:
        return False
    from .patterns import matches

    return any(matches(path, pattern, folder) for pattern, folder in settings.exclude)


def _walk(root: str, settings: Settings) -> Iterator[str]:
    """Links to folders are not followed, so no loop of them is either."""
    if is_excluded(root, settings):  # The user asked for it by name.
        kept = [entry for entry in settings.exclude if not is_excluded(root, Settings(exclude=[entry]))]
        settings = settings._replace(exclude=kept)
    pending = [root]
    while pending:
        folder = pending.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            yield folder  # Opening it fails again, and is reported as for a file.
            continue
        if folder != root and any(entry.name in ENVIRONMENT_MARKS for entry in entries):
            continue
        inner = []
        for entry in entries:
            path = entry.path.removeprefix(os.curdir + os.sep)
            if entry.is_dir(follow_symlinks=False):
                if not (entry.name.startswith(".") or entry.name in SKIPPED_FOLDERS or is_excluded(path, settings)):
                    inner.append(path)
            elif _may_hold_graph(path) and not is_excluded(path, settings):
                yield path
        pending += reversed(inner)


def _may_hold_graph(path: str) -> bool:
    name = os.path.basename(path).lower()
    if name.startswith("._"):  # What macOS leaves beside each file on a foreign disk.
        return False
    if name.endswith(GRAPH_SUFFIXES):  # A broken link to a model is an error, but a pipe would never end.
        return os.path.isfile(path) or not os.path.exists(path)
    return name.endswith(SHARED_SUFFIXES) and os.path.isfile(path)
