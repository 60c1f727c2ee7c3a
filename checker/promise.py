"""Reads a promise in any of the forms that users write."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from operator import index

from ..rules.algebra.dims import INT64_MAX
from .errors import OptionError
from .graph.model import axis_name
from .infer.inputs import Promise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

Promised: TypeAlias = "int | str | range | tuple[int, ...] | set[int] | frozenset[int] | Promise"
SIZE = r"\s*([0-9]{1,19})\s*"


def parse_promise(text: str) -> Promise:
    """`8`, `1..64`, `32..1024:32` or `1,2,4,8`. Raises `ValueError`."""
    if re.fullmatch(rf"{SIZE}(,{SIZE})+", text):
        return _listed(list(map(int, text.split(","))))
    match = re.fullmatch(rf"{SIZE}(?:\.\.{SIZE}(?::{SIZE})?)?", text)
    if not match:
        raise ValueError(f"`{text}` is no size or range: write it like 8, 1..64, 32..1024:32 or 1,2,4,8")
    return _checked(Promise(int(match[1]), int(match[2] or match[1]), int(match[3] or 1)), f"`{text}`")


def promise_of(name: str, sizes: Promised) -> Promise:
    """A promise as the Python API takes it."""
    try:
        if isinstance(sizes, str):
            return parse_promise(sizes)
        if isinstance(sizes, Promise):
            return _listed(sizes.members) if sizes.members else _checked(sizes, str(sizes[:3]))
        if isinstance(sizes, (set, frozenset)):
            return _listed(sorted(sizes))
        if isinstance(sizes, range):
            last = sizes[-1] if sizes else sizes.start - 1
            return _checked(Promise(sizes.start, last, sizes.step if len(sizes) > 1 else 1), str(sizes))
        numbers = [sizes, sizes] if not isinstance(sizes, (tuple, list)) else list(sizes)
        return _checked(_stepped(*numbers), str(sizes))
    except TypeError:
        forms = 'a size, (lo, hi), (lo, hi, step), a range, a set, or a string like "1..64"'
        raise OptionError(f"the promise for `{name}` must be {forms}, not {sizes!r}") from None
    except ValueError as error:
        raise OptionError(f"the promise for `{name}`: {error}") from None


def split_ranges(
    shapes: Mapping[str, Sequence[int | str]],
) -> tuple[dict[str, list[int | str]], dict[str, Promise]]:
    """A range in a shape, like `1..8` or `1~8`, becomes the name of its axis and a promise on that name."""
    plain = {name: list(shape) for name, shape in shapes.items()}
    promises = {}
    for name, shape in plain.items():
        for axis, entry in enumerate(shape):
            if isinstance(entry, str) and is_range(entry):
                label = axis_name(name, axis)
                promises[label] = promise_of(label, entry.replace("~", ".."))
                shape[axis] = label
    return plain, promises


def is_range(text: str) -> bool:
    return bool(re.fullmatch(rf"{SIZE}(\.\.|~){SIZE}(:{SIZE})?", text))


def _stepped(lo: Any, hi: Any, step: Any = 1) -> Promise:
    return Promise(index(lo), index(hi), index(step))


def _listed(sizes: Sequence[int]) -> Promise:
    members = tuple(sorted(set(map(index, sizes))))
    if not members or not 0 <= members[0] <= members[-1] <= INT64_MAX:
        raise ValueError("a list must hold one or more sizes, each of 0 or more")
    return Promise(members[0], members[-1], 1, members if len(members) > 1 else ())


def _checked(promise: Promise, shown: str) -> Promise:
    lo, hi, step, _ = promise
    if not 0 <= lo <= hi <= INT64_MAX or step < 1:
        raise ValueError(f"the range {shown} must run upward from 0 or more, in steps of 1 or more")
    if step > hi - lo > 0:
        raise ValueError(f"the range {shown} has a step of {step}, which goes past its end, so it holds only {lo}")
    return Promise(lo, hi - (hi - lo) % step, step)
