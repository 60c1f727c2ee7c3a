"""How two paths stand to each other."""

from __future__ import annotations

import os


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


def is_outside(relative: str) -> bool:
    """Whether a result of `relative_path` leaves its folder."""
    return relative.partition("/")[0] == os.pardir or os.path.isabs(relative)


def is_within(path: str, folder: str) -> bool:
    return os.path.join(os.path.abspath(path), "").startswith(os.path.join(os.path.abspath(folder), ""))


def is_same_file(a: str, b: str) -> bool:
    """Links of either kind count, and neither file has to exist."""
    try:
        return os.path.samefile(a, b)
    except OSError:
        return os.path.realpath(a) == os.path.realpath(b)
