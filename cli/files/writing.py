"""Writes the files that a run is asked for."""

from __future__ import annotations

import os
from contextlib import suppress

from ..config.settings import UsageError


def write_file(path: str, data: bytes) -> None:
    """A reader, or a run that is cut short, sees the old file or the new one and never a part."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device cannot be replaced.
            with open(path, "wb") as stream:
                stream.write(data)
        else:
            _replace(os.path.realpath(path), data)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def _replace(path: str, data: bytes) -> None:
    draft = f"{path}.{os.getpid()}.tmp"
    os.makedirs(os.path.dirname(path), exist_ok=True)
    try:
        with open(draft, "xb") as file:
            file.write(data)
        if os.path.exists(path):
            os.chmod(draft, os.stat(path).st_mode)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)


def is_same_file(a: str, b: str) -> bool:
    try:
        return os.path.samefile(a, b)
    except OSError:
        return os.path.realpath(a) == os.path.realpath(b)
