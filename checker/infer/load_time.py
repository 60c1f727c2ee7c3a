"""What onnxruntime can tell of a tensor as it loads a model. It follows no values, so it knows less than the engine.

It is worked out on demand, in one sweep over the nodes that have run, and errs towards knowing less.
"""

from __future__ import annotations

from collections.abc import Callable

from ...rules import Op, Trait
from ...rules.facts.flow import Wiring
from ..graph.model import Node
from .frames import Frame, Step

NOTHING = 0
RANK = 1  # It is a shape of unknown length.
ENOUGH = 2  # Its rank and, if it is a shape, its length.

Run = Callable[[Frame], Frame]


def known_of(frame: Frame, name: str, run: Run) -> int:
    """`run` propagates a branch that no size takes, which onnxruntime looks into all the same."""
    frame, name = frame.home(name)
    last = min(frame.graph.producers.get(name, -1), len(frame.steps) - 1)
    while (index := frame.loaded) <= last:
        frame.loaded += 1
        node = frame.graph.nodes[index]
        frame.known_at_load.update(zip(node.outputs, _of_outputs(frame, node, frame.steps[index], run)))
    if name in frame.known_at_load:
        return frame.known_at_load[name]
    if name not in frame.graph.inputs:
        return ENOUGH
    if frame.parent is None or frame.caller is None or frame.is_fed_back:
        return NOTHING if frame.graph.inputs[name].dims is None else ENOUGH
    return _passed_on([known_of(frame.parent, operand, run) for operand in frame.caller.inputs])


def _of_outputs(frame: Frame, node: Node, step: Step, run: Run) -> list[int]:
    if step.cases or not all(fact.ranked for fact in step.outputs):
        return [NOTHING] * len(node.outputs)
    if node.call.bodies or step.entries:
        return _of_subgraphs(frame, node, step, run)
    if step.op is None:
        return [NOTHING] * len(node.outputs)
    return [_of_result(frame, node, step, step.op, run)] * len(node.outputs)


def _of_result(frame: Frame, node: Node, step: Step, op: Op, run: Run) -> int:
    given = [frame.known_at_load.get(name) or known_of(frame, name, run) for name in node.inputs]
    traits = op.traits
    if Trait.MEASURE in traits:
        return RANK if NOTHING in given else ENOUGH
    if given == [RANK, ENOUGH] and Trait.SLICE in traits and op.addressing():
        return ENOUGH  # Some entries of a shape have the shape of their indices.
    has_computed_parts = len(node.outputs) > 1 and len(given) > 1 and Trait.SLICE in traits
    if has_computed_parts or Trait.COMPOSITE in traits:
        return NOTHING
    positions = [step.position_of(fact) for fact in op.rank_operands() if fact]
    if not all(position is None or frame.is_constant(node.inputs[position]) for position in positions):
        return NOTHING
    return _passed_on(given)


def _of_subgraphs(frame: Frame, node: Node, step: Step, run: Run) -> list[int]:
    inner = {entry.frame.graph: entry.frame for entry in reversed(step.entries)}
    for body in node.call.bodies:
        if body not in inner and not body.inputs:
            inner[body] = run(Frame(body, frame, node))
    wiring = (step.op and step.op.wiring()) or Wiring()
    is_loop = any(body.is_fed_back for body in inner.values())
    found = []
    for position, fact in enumerate(step.outputs):
        # What a loop carries has no shape there, and what it stacks has no length.
        is_lost = is_loop and (position < len(wiring.arguments) or fact.is_short)
        if is_lost or len(inner) < len(node.call.bodies):
            found.append(NOTHING)
        else:
            found.append(_in_common(list(inner.values()), wiring.flags + position, run))
    return found


def _in_common(bodies: list[Frame], position: int, run: Run) -> int:
    """Of one output of several subgraphs, which has to have the same rank in each."""
    if any(body.fails or position >= len(body.graph.outputs) for body in bodies):
        return NOTHING
    results = [(body, body.graph.outputs[position]) for body in bodies]
    if len({_load_shape(body, name) for body, name in results}) != 1:
        return NOTHING
    return _passed_on([known_of(body, name, run) for body, name in results])


def _load_shape(frame: Frame, name: str) -> object:
    """As much of a shape as has to agree between two branches."""
    fact = frame.facts.get(name)
    if fact is None or not fact.ranked:
        return frame
    return fact.shape if fact.is_short else fact.rank


def _passed_on(given: list[int]) -> int:
    return ENOUGH if given.count(ENOUGH) == len(given) else NOTHING
