"""Which dim of a model is its batch."""

from __future__ import annotations

from ...rules import findings
from ...rules.algebra.dims import Symbol
from ..errors import OptionError
from ..graph.model import Fault
from ..infer.inputs import Inputs
from ..promise import Promise

FIX_HINT = "write a copy whose batch is free: add --fix FILE"


def batch_name(inputs: Inputs) -> str | None:
    """The dim called `batch`, or else axis 0 of the first input. None if that axis has a fixed size."""
    if any(symbol.name == "batch" for symbol in inputs.axes):
        return "batch"
    name = _first_input(inputs)
    size = inputs.facts[name].shape[0]
    if isinstance(size, int):
        if isinstance(inputs.named.get("batch"), int):
            raise OptionError("the batch is promised, and also set by an input shape")
        return None
    if not isinstance(size.atom, Symbol):
        raise OptionError(f"axis 0 of input `{name}` is {size}: name the batch dim `batch` with an input shape")
    return size.atom.name


def _first_input(inputs: Inputs) -> str:
    for name, fact in inputs.facts.items():
        if name in inputs.defaults or (fact.ranked and not fact.rank):
            continue
        if not fact.ranked:
            raise OptionError(f"input `{name}` has no shape in which to find the batch: give it one")
        return name
    raise OptionError("the model has no input with an axis, and so no batch")


def static_fault(inputs: Inputs, promise: Promise, may_be_fixed: bool) -> Fault | None:
    """What is wrong with a promise on a batch of fixed size. A batch of one item keeps it."""
    name = _first_input(inputs)
    size = inputs.facts[name].shape[0]
    promised, hint = promise.text("batch"), FIX_HINT if may_be_fixed else findings.INPUT_SHAPE.hint
    if not promise.lo == promise.hi == size:
        return Fault(findings.BROKEN_PROMISE, f"promised {promised}, but axis 0 of input `{name}` is {size}", hint=hint)
    if size == 1:
        return None
    message = f"could not decide {promised}: axis 0 of input `{name}` is always {size}, so no item can run alone"
    return Fault(findings.UNDECIDED_PROMISE, message, hint=hint)
