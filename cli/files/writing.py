"""Writes the files that a run is asked for. None replaces a file that gkcheck did not write itself."""

from __future__ import annotations

import mmap
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from ...rules.records import NamedTuple
from ..config.settings import UsageError

STANDARD_STREAMS = (1, 2)
LOCK_SECONDS = 60
COPIED_AT_ONCE = 1 << 20


class Output(NamedTuple):
    """A file to write, and how to tell an earlier one of its kind, which is all that it may replace."""

    option: str
    path: str
    kind: str  # Such as "a report".
    is_own: Callable[[mmap.mmap], bool]  # Mapped, as it may be asked about gigabytes of weights.

    @property
    def real_path(self) -> str:
        """The file that is replaced. `a.json/` and `gone/../a.json` do not exist, and yet lead to `a.json`."""
        return os.path.realpath(self.path)

    @property
    def has_content(self) -> bool:
        return os.path.isfile(self.real_path) and os.path.getsize(self.real_path) > 0

    @property
    def is_stream(self) -> bool:
        """Whether it is a pipe, a terminal or the like, where writing replaces nothing."""
        if not os.path.exists(self.path):
            return False
        mode = os.stat(self.path).st_mode
        return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode) or self._descriptor() is not None

    def require_replaceable(self) -> None:
        with self._explaining_errors():
            if self.is_stream or not os.path.lexists(self.real_path):
                return
            if not os.path.isfile(self.real_path):
                raise self.refusal("is no regular file")
            if not self.has_content:
                return
            with open(self.real_path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                if not self.is_own(content):
                    raise self.refusal(f"is not {self.kind}", ", or first remove that file if you do not need it")

    def refusal(self, reason: str, other_step: str = "") -> UsageError:
        step = f"give {self.option} another path to write to{other_step}"
        return UsageError(f"{self.path} {reason}, so it is not written over: {step}")

    def write(self, *pieces: bytes) -> None:
        self._write(pieces)

    def copy_from(self, original: str) -> None:
        """Piece by piece, as weights may be larger than the memory."""
        with open(original, "rb") as file:
            self._write(iter(partial(file.read, COPIED_AT_ONCE), b""))

    def _write(self, pieces: Iterable[bytes]) -> None:
        """A reader, or a run that is cut short, sees the old file or the new one and never a part."""
        self.require_replaceable()  # Once more, as a long check leaves time for a file to appear.
        with self._explaining_errors():
            if not self.is_stream:
                _replace(self.real_path, pieces)
                return
            # Opening /dev/stdout anew would empty the file that the shell has sent it to.
            descriptor = self._descriptor()
            with open(self.path if descriptor is None else os.dup(descriptor), "wb") as stream:
                stream.writelines(pieces)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other runs waiting, for one that reads the file and then writes it."""
        from filelock import SoftFileLock, Timeout

        # The soft lock removes its file again, and takes over from a run that was killed.
        lock = f"{self.real_path}.gkcheck-lock"
        with self._explaining_errors():
            try:
                with SoftFileLock(lock, timeout=LOCK_SECONDS):
                    yield
            except Timeout:
                raise UsageError(f"another run is writing {self.path}: if none is, remove {lock}") from None

    def _descriptor(self) -> int | None:
        """Standard output or error, if the path leads there."""
        for descriptor in STANDARD_STREAMS:
            with suppress(OSError):  # It is closed.
                if os.path.samestat(os.stat(self.path), os.fstat(descriptor)):
                    return descriptor
        return None

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UsageError(f"cannot write {self.path}: {error.strerror}") from None


def _replace(path: str, pieces: Iterable[bytes]) -> None:
    draft = f"{path}.{os.urandom(8).hex()}.tmp"
    os.makedirs(os.path.dirname(path), exist_ok=True)
    try:
        with open(draft, "xb") as file:
            file.writelines(pieces)
        if os.path.exists(path):
            os.chmod(draft, os.stat(path).st_mode)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)
