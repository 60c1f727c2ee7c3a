"""The sizes that a user promises for a dim."""

from __future__ import annotations

import re
from operator import index
from typing import TypeAlias

from ..rules.algebra.dims import INT64_MAX
from ..rules.records import NamedTuple
from .errors import OptionError

Promised: TypeAlias = "int | str | range | tuple[int, ...]"
SIZE = r"\s*([0-9]{1,19})\s*"


class Promise(NamedTuple):
    """The sizes `lo`, `lo + step`, ... up to `hi`, at each of which the model has to work."""

    lo: int
    hi: int
    step: int = 1

    @property
    def sizes(self) -> range:
        return range(self.lo, min(self.hi + 1, INT64_MAX), self.step)

    def text(self, name: str) -> str:
        """As `--dim` takes it."""
        steps = f":{self.step}" if self.step > 1 else ""
        return f"{name}={self.lo}..{self.hi}{steps}" if self.hi > self.lo else f"{name}={self.lo}"


def parse_promise(text: str) -> Promise:
    """`8`, `1..64` or `32..1024:32`. Raises `ValueError`."""
    match = re.fullmatch(rf"{SIZE}(?:\.\.{SIZE}(?::{SIZE})?)?", text)
    if not match:
        raise ValueError(f"`{text}` is no size or range: write it like 8, 1..64 or 32..1024:32")
    return _checked(Promise(int(match[1]), int(match[2] or match[1]), int(match[3] or 1)), f"`{text}`")


def promise_of(name: str, sizes: Promised) -> Promise:
    """A promise as the Python API takes it."""
    try:
        if isinstance(sizes, str):
            return parse_promise(sizes)
        if isinstance(sizes, range):
            last = sizes[-1] if sizes else sizes.start - 1
            return _checked(Promise(sizes.start, last, sizes.step if len(sizes) > 1 else 1), str(sizes))
        numbers = list(map(index, sizes)) if isinstance(sizes, (tuple, list)) else [index(sizes)] * 2
        return _checked(Promise(*numbers), str(sizes))
    except TypeError:
        forms = 'a size, (lo, hi), (lo, hi, step), a range, or a string like "1..64"'
        raise OptionError(f"the promise for `{name}` must be {forms}, not {sizes!r}") from None
    except ValueError as error:
        raise OptionError(f"the promise for `{name}`: {error}") from None


def _checked(promise: Promise, shown: str) -> Promise:
    lo, hi, step = promise
    if not 0 <= lo <= hi <= INT64_MAX or step < 1:
        raise ValueError(f"the range {shown} must run upward from 0 or more, in steps of 1 or more")
    if step > hi - lo > 0:
        raise ValueError(f"the range {shown} has a step of {step}, which goes past its end, so it holds only {lo}")
    return Promise(lo, hi - (hi - lo) % step, step)
