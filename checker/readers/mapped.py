"""A large file, mapped so that its weights are never read."""

from __future__ import annotations

import mmap

RELEASE_AFTER = 16 << 20


class MappedFile(mmap.mmap):
    """The system maps whole runs of pages around each header that is read. Left mapped, they count as our memory."""

    skipped = 0

    @classmethod
    def view(cls, descriptor: int) -> memoryview:
        return memoryview(cls(descriptor, 0, access=mmap.ACCESS_READ))

    def step_over(self, size: int) -> None:
        self.skipped += size
        if self.skipped > RELEASE_AFTER and hasattr(self, "madvise"):
            self.madvise(mmap.MADV_DONTNEED)
            self.skipped = 0
