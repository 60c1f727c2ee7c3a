"""Turns the paths on the command line into the files to check."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence

from ..rules.records import NamedTuple
from .config.settings import Settings, UsageError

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

    @property
    def may_be_served(self) -> bool:
        """A server's repository keeps each model under the number of its version."""
        return self.data is None and any(map(str.isdigit, os.path.abspath(self.path).split(os.sep)))


class Walk:
    """The search of one folder on the command line. Links to folders are not followed, so no loop of them is either."""

    def __init__(self, root: str, exclude: Sequence[tuple[str, str]]) -> None:
        self.root = root
        # The user asked for the root by name, which beats a pattern that excludes it.
        self.exclude = [entry for entry in exclude if not _is_excluded(root, [entry], is_folder=True)]

    def files(self) -> Iterator[str]:
        pending = [self.root]
        while pending:
            folder = pending.pop()
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError:
                yield folder  # Opening it fails again, and is reported as for a file.
                continue
            inner = []
            for entry in entries:
                path = entry.path.removeprefix(os.curdir + os.sep)
                if entry.is_dir(follow_symlinks=False):
                    if self.enters(path):
                        inner.append(path)
                elif may_hold_graph(path) and not _is_excluded(path, self.exclude):
                    yield path
            pending += reversed(inner)

    def enters(self, folder: str) -> bool:
        """Whether the walk goes into this folder, once it has come to the one around it."""
        name = os.path.basename(folder)
        if name.startswith(".") or name in SKIPPED_FOLDERS or os.path.islink(folder):
            return False
        if any(os.path.lexists(os.path.join(folder, mark)) for mark in ENVIRONMENT_MARKS):
            return False
        return not _is_excluded(folder, self.exclude, is_folder=True)


def find_targets(settings: Settings) -> list[Target]:
    targets: dict[str, Target] = {}
    for path in _wanted_paths(settings):
        if path == "-":
            if sys.stdin is None:
                raise UsageError("standard input is closed")
            targets[path] = Target(STDIN, data=sys.stdin.buffer.read())
        elif os.path.isdir(path):
            for found in Walk(path, settings.exclude).files():
                targets.setdefault(os.path.abspath(found), Target(found, path))
        else:
            targets[os.path.abspath(path)] = Target(path)
    return list(targets.values())


def named_folders(settings: Settings) -> list[str]:
    return [path for path in _wanted_paths(settings) if path != "-" and os.path.isdir(path)]


def may_hold_graph(path: str) -> bool:
    name = os.path.basename(path).lower()
    if name.startswith("._"):  # What macOS leaves beside each file on a foreign disk.
        return False
    if _is_server_config(path):  # It is read with the model that it serves.
        return False
    if name.endswith(GRAPH_SUFFIXES):  # A broken link to a model is an error, but a pipe would never end.
        return os.path.isfile(path) or not os.path.exists(path)
    return name.endswith(SHARED_SUFFIXES) and os.path.isfile(path)


def _wanted_paths(settings: Settings) -> Iterator[str]:
    exclude = settings.exclude if settings.force_exclude else ()
    for path in dict.fromkeys(path for given in settings.paths for path in _expanded(given)):
        if _is_server_config(path):
            path = os.path.dirname(path) or os.curdir  # It stands for the models that it serves.
        if path == "-" or not _is_excluded(path, exclude, is_folder=os.path.isdir(path)):
            yield path


def _is_server_config(path: str) -> bool:
    if not path.endswith(".pbtxt"):
        return False
    from ..checker.deployment.repository import is_config

    return is_config(path)


def _expanded(path: str) -> list[str]:
    """The shells of Windows leave wildcards to the program. A pattern without a match stays, and is a missing file."""
    if not ("*" in path or "?" in path) or os.path.lexists(path):
        return [path]
    from glob import glob

    # Brackets are no wildcards there, and are common in names.
    return sorted(glob(path.replace("[", "[[]"), recursive=True)) or [path]


def _is_excluded(path: str, exclude: Sequence[tuple[str, str]], *, is_folder: bool = False) -> bool:
    if not exclude:
        return False
    from .files.patterns import matches

    return any(matches(path, pattern, folder, is_folder=is_folder) for pattern, folder in exclude)
