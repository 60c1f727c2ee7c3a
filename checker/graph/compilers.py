"""Reads the user's shapes and formats as the tool does that they were written for."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TypeVar

from ...rules.facts.layouts import LETTERED
from ..errors import OptionError
from ..infer.inputs import Promise
from ..promise import split_ranges
from .input_shapes import replace_input_shapes
from .model import Model

Value = TypeVar("Value")
Shapes = Mapping[str, Sequence[int | str]]


def fit_to_inputs(
    model: Model,
    shapes: Shapes,
    formats: Mapping[str, str],
    promises: dict[str, Promise],
    gears: Sequence[Mapping[str, int]],
    compiler: str | None,
) -> tuple[Shapes, Mapping[str, str], dict[str, Promise]]:
    """The shapes and formats input by input, and the promises with those that ranges in the shapes make.

    The model's inputs are declared anew where its compiler would do that.
    """
    shapes, ranges = split_ranges(_expanded(model, shapes, lambda name, shape: True))
    if both := [name for name, promise in ranges.items() if promises.get(name, promise) != promise]:
        raise OptionError(f"`{both[0]}` is promised, and also has a range in an input shape")
    if compiler == "atc" and shapes:
        _declare_as_atc(model, shapes, ranges, {name for gear in gears for name in gear})
    else:
        replace_input_shapes(model, shapes)
    return shapes, _formats_by_input(model, formats), ranges | promises


def _formats_by_input(model: Model, formats: Mapping[str, str]) -> dict[str, str]:
    """A name with a `*` covers only the inputs of its format's rank, and `*` alone may cover none."""

    def has_rank(name: str, format: str) -> bool:
        return format.upper() not in LETTERED or len(model.graph.inputs[name].dims or ()) == len(format)

    return {name: format for name, format in _expanded(model, formats, has_rank).items() if name != "*"}


def _expanded(model: Model, values: Mapping[str, Value], fits: Callable[[str, Value], bool]) -> dict[str, Value]:
    """A `*` in a name stands for any text. A name without one comes first."""
    graph = model.graph
    found: dict[str, Value] = {}
    for pattern, value in values.items():
        names = []
        if "*" in pattern and pattern not in graph.inputs:
            matches = re.compile(".*".join(map(re.escape, pattern.split("*")))).fullmatch
            names = [name for name in graph.inputs if name not in graph.constants and matches(name)]
        # A pattern that matches nothing stays, and is reported as an input that the model lacks.
        found |= (
            {name: value for name in names if name not in values and fits(name, value)} if names else {pattern: value}
        )
    return found


def _declare_as_atc(model: Model, shapes: Shapes, ranged: Collection[str], geared: Collection[str]) -> None:
    """ATC puts its shapes in place of the file's, and ties no two axes by their name. Only a range has to fit."""
    graph = model.graph
    for name, kind in graph.inputs.items():
        is_open = kind.dims is None or not all(isinstance(dim, int) for dim in kind.dims)
        if name not in shapes and name not in graph.constants and is_open and shapes.keys() <= graph.inputs.keys():
            raise OptionError(f"ATC needs a shape for each input with open dims, and `{name}` is given none")
        if name in shapes and kind.dims is not None and len(kind.dims) == len(shapes[name]):
            is_set = [size in geared or (isinstance(size, int) and size >= 0) for size in shapes[name]]
            dims = (None if flag and isinstance(dim, str) else dim for dim, flag in zip(kind.dims, is_set))
            graph.inputs[name] = kind._replace(dims=tuple(dims))
    unranged = {name: [-1 if size in ranged else size for size in shape] for name, shape in shapes.items()}
    replace_input_shapes(model, unranged, is_forced=True)
