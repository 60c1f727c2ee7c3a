"""Finds a model's place in a Triton repository: `NAME/VERSION/model.onnx` beside `NAME/config.pbtxt`."""

from __future__ import annotations

import os

from ...rules.records import NamedTuple

CONFIG_NAME = "config.pbtxt"
MODEL_NAME = "model.onnx"


class Placement(NamedTuple):
    folder: str
    version: str
    filename: str  # Of the model, or of the folder that holds it with its weights.

    @property
    def config(self) -> str:
        return os.path.normpath(os.path.join(self.folder, CONFIG_NAME))

    @property
    def versions(self) -> list[int]:
        return _versions_in(self.folder)


def is_config(path: str) -> bool:
    folder, name = os.path.split(path)
    return name == CONFIG_NAME and os.path.isfile(path) and bool(_versions_in(folder or os.curdir))


def placement_of(path: str) -> Placement | None:
    *folders, filename = os.path.abspath(path).split(os.sep)
    steps = [os.pardir, os.pardir]
    if filename == MODEL_NAME and not _is_version(folders[-1]):
        filename = folders.pop()
        steps.append(os.pardir)
    if not folders or not _is_version(folders[-1]):
        return None
    placement = Placement(os.path.normpath(os.path.join(path, *steps)), folders[-1], filename)
    return placement if os.path.isfile(placement.config) else None


def _versions_in(folder: str) -> list[int]:
    return [int(entry.name) for entry in os.scandir(folder) if _is_version(entry.name) and entry.is_dir()]


def _is_version(name: str) -> bool:
    """Triton passes over a number with a leading zero."""
    return name.isascii() and name.isdigit() and name == str(int(name))
