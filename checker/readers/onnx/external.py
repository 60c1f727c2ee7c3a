"""The files that hold a model's external tensors."""

from __future__ import annotations

import os
import stat

from ....rules.records import NamedTuple

LFS_POINTER = b"version https://git-lfs"
MAX_POINTER_SIZE = 1024
MAX_DIGITS = 30


class Unavailable(Exception):
    """The data cannot be had, which is no fault of the model. The message is the reason."""


class Misfit(Exception):
    """The data file is there, but does not hold the tensor as described. The message follows the tensor's name."""


class DataFile(NamedTuple):
    location: str  # As the model names it.
    path: str
    size: int


class Extent(NamedTuple):
    """Where a tensor's bytes lie."""

    file: DataFile
    offset: int
    length: int

    def read(self) -> bytes:
        try:
            with open(self.file.path, "rb") as file:
                file.seek(self.offset)
                data = file.read(self.length)
        except OSError as error:
            raise Unavailable(_cannot_open(self.file.location, error)) from None
        if len(data) < self.length:
            raise Unavailable(f"its data in `{self.file.location}` changed during the check")
        return data


class DataFiles:
    """Finds data in or below the model's folder or, if the model is a link, that of its target, and nowhere else.

    A model names any path that it likes, so without this bound it could put a private file's bytes into a report.
    """

    def __init__(self, model_path: str | None) -> None:
        self.model_path = model_path
        self.files: dict[str, DataFile] = {}
        self.unavailable: dict[str, str] = {}

    def extent(self, entries: dict[str, str], needed: int) -> Extent:
        """`entries` are a tensor's `external_data`, and `needed` is its size in bytes."""
        file = self.file(entries.get("location", ""))
        offset = _byte_count(entries, "offset")
        length = _byte_count(entries, "length") or needed  # onnxruntime takes a length of 0 as none.
        if length != needed:
            raise Misfit(f"has a length of {length:,} bytes in `{file.location}`, but its shape needs {needed:,}")
        if offset + length > file.size:
            raise Misfit(f"ends at byte {offset + length:,} of `{file.location}`, which has only {file.size:,}")
        return Extent(file, offset, length)

    def file(self, location: str) -> DataFile:
        if location not in self.files and location not in self.unavailable:
            try:
                self.files[location] = self._find(location)
            except Unavailable as reason:
                self.unavailable[location] = str(reason)
            except (OSError, ValueError) as error:
                self.unavailable[location] = _cannot_open(location, error)
        if location in self.unavailable:
            raise Unavailable(self.unavailable[location])
        return self.files[location]

    def _find(self, location: str) -> DataFile:
        if self.model_path is None:
            raise Unavailable(f"its data is in `{location}`, and the model was not given by its path")
        own_folder = os.path.realpath(os.path.dirname(self.model_path))
        target_folder = os.path.dirname(os.path.realpath(self.model_path))
        folders = dict.fromkeys((own_folder, target_folder))
        prefixes = tuple(os.path.join(folder, "") for folder in folders)
        for folder in folders:
            path = os.path.realpath(os.path.join(folder, location))
            if not os.path.join(path, "").startswith(prefixes):
                raise Unavailable(f"its data in `{location}` lies outside the model's folder")
            try:
                status = os.stat(path)
            except FileNotFoundError:
                continue
            if not stat.S_ISREG(status.st_mode):
                raise Unavailable(f"its data is in `{location}`, which is no regular file")
            if status.st_size < MAX_POINTER_SIZE and _is_lfs_pointer(path):
                raise Unavailable(f"its data in `{location}` is a Git LFS pointer")
            return DataFile(location, path, status.st_size)
        raise Unavailable(f"its data in `{location}` is missing")


def _byte_count(entries: dict[str, str], key: str) -> int:
    text = entries.get(key, "0")
    if not (text.isascii() and text.isdigit() and len(text) <= MAX_DIGITS):
        raise Misfit(f"has the {key} {text[:MAX_DIGITS]!r}, which is no number of bytes")
    return int(text)


def _is_lfs_pointer(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(len(LFS_POINTER)) == LFS_POINTER


def _cannot_open(location: str, error: Exception) -> str:
    return f"its data in `{location}` cannot be opened: {getattr(error, 'strerror', None) or error}"
