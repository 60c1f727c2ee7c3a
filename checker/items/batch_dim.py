"""Which dim of a model is its batch."""

from __future__ import annotations

import re

from ...rules.algebra.dims import Symbol
from ..errors import OptionError
from ..infer.inputs import Inputs

# What people call a batch, and what exporters call a dim that they were given no name for.
BATCH_NAMES = r"(?i).*batch.*|n|b|bs|unk__\d+|s\d+|.*\[0\]"


def batch_name(inputs: Inputs) -> str | None:
    """The dim called `batch`, or else axis 0 of the first input. None if that axis has a fixed size."""
    if "batch" in inputs.named:
        return "batch"
    name = first_input(inputs)
    size = inputs.facts[name].shape[0]
    if isinstance(size, int):
        return None
    if not isinstance(size.atom, Symbol):
        raise OptionError(f"axis 0 of input `{name}` is {size}: name the batch dim `batch` with an input shape")
    return size.atom.name


def first_input(inputs: Inputs) -> str:
    for name, fact in inputs.facts.items():
        if name in inputs.defaults or (fact.ranked and not fact.rank):
            continue
        if not fact.ranked:
            raise OptionError(f"input `{name}` has no shape in which to find the batch: give it one")
        return name
    raise OptionError("the model has no input with an axis, and so no batch")


def likely_batch(inputs: Inputs) -> Symbol | None:
    """Where nobody promised one: the first dim that leads an input, and is named like a batch or stacks images."""
    for symbol, (name, axis) in inputs.axes.items():
        rank = inputs.facts[name].rank
        if axis == 0 and rank > 1 and (rank == 4 or re.fullmatch(BATCH_NAMES, symbol.name)):
            return symbol
    return None
