"""Reads the verdict on a batch off the states of the model's outputs."""

from __future__ import annotations

from ...rules import Tensor, findings
from ...rules.algebra.dims import Symbol
from ...rules.algebra.notation import value_text
from ...rules.findings import Requirement
from ...rules.records import NamedTuple
from ..graph.model import Fault
from ..infer.frames import Frame
from ..infer.trace import Visit
from ..items.places import SHARED, SIZES, Batch, Held, Lost, State, shape_of
from ..items.walk import Walk
from ..report import Finding
from .describe import Describer, fault_finding
from .wording import listed

APART = "each item gives what it gives alone"
FOLD_HINT = "keep the batch as an axis of its own: start the target with 0, or with x.shape[0]"
UNDECIDED_HINT = "compare a batch with its single items in a runtime; --dim promises only the sizes"
MAX_NAMED = 3


class Proof(NamedTuple):
    """Without findings, the `claim` holds. It takes for granted that the `shared` inputs are the same for all items."""

    findings: list[Finding]
    claim: str = APART
    shared: tuple[str, ...] = ()


def prove(top: Frame, describe: Describer, symbol: Symbol, promised: str) -> Proof:
    """`top` is a propagation that is known to run at each size of the batch dim, from 1."""
    batch, inputs = Batch(symbol), describe.inputs
    given: dict[str, State] = {}
    for name, fact in inputs.facts.items():
        axes = batch.axes_in(fact) if fact.ranked else []
        if axes and (len(axes) > 1 or fact.shape[axes[0]] != batch.size):
            why = f"input `{name}` is {value_text(fact.shape)}, where the items have no clear place"
            message = f"could not decide {promised}: {why}"
            return Proof([fault_finding(Fault(findings.UNDECIDED_PROMISE, message, hint=UNDECIDED_HINT))])
        given[name] = Held(axes[0]) if axes else SHARED
    walk = Walk(batch)
    losses: dict[object, tuple[Lost, list[str]]] = {}
    for name, state in zip(top.graph.outputs, walk.through(top, given)):
        if loss := _loss_at(top, name, state, batch):
            losses.setdefault((loss.visit.node, loss.reason), (loss, []))[1].append(name)
    found = [_finding(loss, names, describe, promised) for loss, names in losses.values()]
    if walk.doubts and not found:
        found.append(_finding(walk.doubts[0], [], describe, promised))
    shared = tuple(name for name, state in given.items() if state is SHARED and name not in inputs.defaults)
    return Proof(found, _claim(walk), shared)


def _loss_at(top: Frame, name: str, state: State, batch: Batch) -> Lost | None:
    """An output has to be shared, or to have the items along an axis of their own."""
    made, fact = top.producer(name), top.facts.get(name)
    if isinstance(state, Lost):
        return None if state.suits_output else state
    if made is None or fact is None:
        return None
    visit = Visit(*made, top)
    if state is SIZES or (isinstance(state, Held) and state.shifts):
        what = "the size of the batch" if state is SIZES else "each item's position in the batch"
        return Lost(visit, f"gives values that depend on {what}", True, hint="leave this output out of the model")
    if isinstance(state, Held) and state.folded_at:
        return _folded(state.folded_at, fact, state.axis, batch)
    return None


def _folded(visit: Visit, output: Tensor, axis: int, batch: Batch) -> Lost:
    reason = f"folds the batch into another axis, and it is still in axis {axis} of {value_text(shape_of(output))}"
    size = batch.alone(shape_of(output)[axis])
    return Lost(visit, reason, isinstance(size, int) or size.depth == 1, ((0, None),), FOLD_HINT)


def _finding(loss: Lost, outputs: list[str], describe: Describer, promised: str) -> Finding:
    operator = loss.visit.node.call.name
    if loss.is_broken:
        rule, message = findings.BROKEN_PROMISE, f"promised {promised}, but {operator} {loss.reason}"
    else:
        rule, message = findings.UNDECIDED_PROMISE, f"could not decide {promised}: {operator} {loss.reason}"
    requirement = Requirement(False, rule, message, blamed=loss.blamed, hint=loss.hint or UNDECIDED_HINT)
    notes = []
    if (fold := loss.folded_at) and fold.node is not loss.visit.node:
        notes.append(f"the batch has had no axis of its own since {fold.node.label} ({fold.node.call.name})")
    if outputs:
        reached = some([f"`{name}`" for name in outputs])
        notes.append(f"the sizes work, but this reaches the output{'s' * (len(outputs) > 1)} {reached}")
    return describe.finding(loss.visit, requirement)._replace(notes=tuple(notes))


def _claim(walk: Walk) -> str:
    exceptions = []
    if walk.scaled:
        exceptions.append("the scale that dynamic quantisation takes from the whole batch")
    if walk.random:
        exceptions.append(f"the random draws of {some([visit.node.label for visit in walk.random])}")
    return f"{APART}, but for {' and for '.join(exceptions)}" if exceptions else APART


def some(names: list[str]) -> str:
    return listed(list(dict.fromkeys(names)), MAX_NAMED)
