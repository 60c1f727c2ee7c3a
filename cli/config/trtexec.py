"""Reads a TensorRT profile, as trtexec's flags give it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import pairwise

from ...checker.promise import SIZE
from .settings import InputOptions, UsageError

Shapes = dict[str, list[int]]


def trtexec_inputs(flags: Mapping[str, str]) -> InputOptions:
    """`flags` holds those of the three flags that were given, without their dashes, from the least to the greatest."""
    given = {flag: _shapes(flag, text) for flag, text in flags.items()}
    if list(given) != ["optShapes"] and (missing := [f for f in ("minShapes", "maxShapes") if f not in given]):
        raise UsageError(f"a profile needs --{missing[0]} too: only --optShapes may stand alone")
    ordered = list(given.items())
    for lower, upper in pairwise(ordered):
        _require_ordered(*lower, *upper)
    least, greatest = ordered[0][1], ordered[-1][1]
    shapes = {name: list(map(_sizes, least[name], greatest[name])) for name in least}
    return InputOptions(shapes, compiler="tensorrt")


def _sizes(lo: int, hi: int) -> int | str:
    return lo if lo == hi else f"{lo}..{hi}"


def _shapes(flag: str, text: str) -> Shapes:
    shapes: Shapes = {}
    for item in text.strip().removesuffix(",").split(","):
        name, _, shape = (part.strip() for part in item.rpartition(":"))
        name = re.sub(r"^'(.*)'$", r"\1", name)
        if not name or not re.fullmatch(f"scalar|{SIZE}(x{SIZE})*", shape):
            raise UsageError(f"--{flag} takes shapes like ids:1x128,mask:1x128, but got `{item}`")
        if name in shapes:
            raise UsageError(f"--{flag} gives `{name}` two shapes")
        shapes[name] = [] if shape == "scalar" else list(map(int, shape.split("x")))
    return shapes


def _require_ordered(low_flag: str, lower: Shapes, high_flag: str, upper: Shapes) -> None:
    if alone := lower.keys() ^ upper.keys():
        raise UsageError(f"`{min(alone)}` is in only one of --{low_flag} and --{high_flag}")
    for name, shape in lower.items():
        if len(shape) != len(upper[name]):
            raise UsageError(f"`{name}` has {len(shape)} axes in --{low_flag}, but {len(upper[name])} in --{high_flag}")
        for axis, (lo, hi) in enumerate(zip(shape, upper[name])):
            if lo > hi:
                raise UsageError(f"axis {axis} of `{name}` is {lo} in --{low_flag}, but only {hi} in --{high_flag}")
