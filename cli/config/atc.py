"""Reads the flags that tell Huawei's ATC a model's input sizes, and holds them to ATC's own rules."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ...checker.graph.model import axis_name
from ...checker.promise import SIZE, is_range
from ...rules.facts.layouts import LETTERED, ND
from .settings import InputOptions, UsageError
from .values import by_name, parse_shape

Shapes = dict[str, list[int | str]]
GEAR_FLAGS = ("dynamic_batch_size", "dynamic_image_size", "dynamic_dims")
GEAR_EXAMPLES = dict(zip(GEAR_FLAGS, ("1,2,4,8", "416,416;832,832", "1,128;2,256")))
# Ascend 950 takes this many, and the other chips 100.
MAX_GEARS = 256


def atc_inputs(flags: Mapping[str, str]) -> InputOptions:
    """`flags` holds those of ATC's flags that were given, without their dashes."""
    layout = flags.get("input_format", ND).strip().upper()
    if layout not in (ND, *LETTERED):
        raise UsageError(f"--input_format takes one format for all inputs, like NCHW or ND, but got `{layout}`")
    shapes: Shapes = {}
    if "input_shape" in flags:
        shapes = by_name("--input_shape", [flags["input_shape"]], ":", _shape, "images:1,3,224,224")
    gears: list[dict[str, int]] = []
    gear_flags = [flag for flag in GEAR_FLAGS if flag in flags]
    if len(gear_flags) > 1:
        raise UsageError(f"--{gear_flags[0]} and --{gear_flags[1]} exclude each other")
    for flag in gear_flags:
        names = _name_open_axes(flag, shapes, flags.get("input_format", "NCHW").strip().upper())
        gears = [dict(zip(names, sizes)) for sizes in _gears(flag, flags[flag], names)]
    for name, shape in shapes.items():
        shapes[name] = [axis_name(name, axis) if size == -1 else size for axis, size in enumerate(shape)]
    formats = {} if layout == ND else {"*": layout}
    return InputOptions(shapes, formats=formats, gears=gears, compiler="atc" if shapes else None)


def _shape(text: str) -> list[int | str]:
    shape = parse_shape(text)
    if names := [size for size in shape if isinstance(size, str) and not is_range(size)]:
        raise ValueError(f"ATC takes sizes, -1 and ranges like 1~8, but not `{names[0]}`")
    if 0 in shape:
        raise ValueError("ATC takes no size of 0")
    return shape


def _name_open_axes(flag: str, shapes: Shapes, layout: str) -> list[str]:
    """Puts a dim's name in place of each -1, and gives the names in the order of a gear's sizes."""
    if any(isinstance(size, str) for shape in shapes.values() for size in shape):
        raise UsageError(f"--{flag} cannot stand beside a range in --input_shape: write -1 there")
    names: list[str] = []
    for name, shape in shapes.items():
        for axis in [axis for axis, size in enumerate(shape) if size == -1]:
            label = shape[axis] = _gear_dim(flag, name, axis, len(shape), layout)
            names.append(label)
    if not names:
        raise UsageError(f"--{flag} needs an --input_shape with a -1 for each axis that it fills")
    if flag == "dynamic_image_size":
        if halves := [name for name, shape in shapes.items() if ("height" in shape) != ("width" in shape)]:
            raise UsageError(f"--{flag} fills both the height and the width, but `{halves[0]}` has a -1 for only one")
        return ["height", "width"]
    return list(dict.fromkeys(names))


def _gear_dim(flag: str, name: str, axis: int, rank: int, layout: str) -> str:
    if flag == "dynamic_dims":
        return axis_name(name, axis)
    if flag == "dynamic_batch_size":
        if axis:
            raise UsageError(f"--{flag} fills only axis 0, but `{name}` has a -1 at axis {axis}: use --dynamic_dims")
        return "batch"
    if layout not in ("NCHW", "NHWC"):
        raise UsageError(f"--{flag} needs an --input_format of NCHW or NHWC, but that is {layout}")
    if rank != 4 or layout[axis] not in "HW":
        raise UsageError(f"--{flag} fills only H and W of an {layout} input, but `{name}` has a -1 at axis {axis}")
    return "height" if layout[axis] == "H" else "width"


def _gears(flag: str, text: str, names: list[str]) -> list[tuple[int, ...]]:
    separator = "," if flag == "dynamic_batch_size" else ";"
    gears: list[tuple[int, ...]] = []
    for gear in text.strip().removesuffix(separator).split(separator):
        if not re.fullmatch(f"{SIZE}(,{SIZE})*", gear) or 0 in (sizes := tuple(map(int, gear.split(",")))):
            raise UsageError(f'--{flag} takes positive sizes, like "{GEAR_EXAMPLES[flag]}", but has the gear `{gear}`')
        if len(sizes) != len(names):
            raise UsageError(f"--{flag}: the gear `{gear}` must have one size for each of {', '.join(names)}")
        if sizes in gears:
            raise UsageError(f"--{flag} has the gear `{gear}` twice")
        gears.append(sizes)
    if not 2 <= len(gears) <= MAX_GEARS:
        raise UsageError(f"--{flag} takes 2 to 100 gears ({MAX_GEARS} on Ascend 950), but has {len(gears)}")
    return gears
