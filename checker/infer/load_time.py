"""What onnxruntime can tell of a tensor as it loads a model. It follows no values, so it knows less than the engine.

It is worked out on demand, in one sweep over the nodes that have run, and errs towards knowing less.
"""

from __future__ import annotations

from collections.abc import Callable

from ...rules import Op, Tensor, Trait
from ...rules.facts.flow import Wiring
from ..graph.model import Declared, Node
from .frames import Frame, Step

NOTHING = 0
RANK = 1
SIZES = 2  # Its rank, and each size as a number.

# The result's sizes follow from those of the operands, whatever they hold.
BY_SIZES = Trait.ELEMENTWISE | Trait.JOIN | Trait.LIKE | Trait.PRODUCT
# They follow from the first operand's, and from what the others hold.
BY_SETTINGS = Trait.SAME_ELEMENTS | Trait.SLICE | Trait.REDUCTION | Trait.REPETITION

Run = Callable[[Frame], Frame]


def known_of(frame: Frame, name: str, run: Run) -> int:
    """`run` propagates a branch that no size takes, which onnxruntime looks into all the same."""
    frame, name = frame.home(name)
    last = min(frame.graph.producers.get(name, -1), len(frame.steps) - 1)
    while (index := frame.loaded) <= last:
        frame.loaded += 1
        node = frame.graph.nodes[index]
        given = [frame.known_at_load.get(operand) or known_of(frame, operand, run) for operand in node.inputs]
        for output, known in zip(node.outputs, _of_outputs(frame, node, frame.steps[index], given, run)):
            frame.known_at_load[output] = max(known, _as_declared(frame.graph.declared.get(output)))
    if name in frame.known_at_load:
        return frame.known_at_load[name]
    if name not in frame.graph.inputs:
        return SIZES
    declared = _as_declared(frame.graph.inputs[name])
    if frame.parent is None or frame.caller is None or frame.is_fed_back:
        return declared
    return max(declared, min(known_of(frame.parent, operand, run) for operand in frame.caller.inputs))


def known_if_ranked(frame: Frame, name: str, ranked: str, run: Run) -> int:
    """What it can tell of one tensor, supposing that it can tell the rank of an earlier one."""
    known, producers = known_of(frame, name, run), frame.graph.producers
    if known == SIZES or known_of(frame, ranked, run):
        return known
    supposed = {ranked: RANK}
    between = slice(producers.get(ranked, -1) + 1, producers.get(name, -1) + 1)
    for node, step in zip(frame.graph.nodes[between], frame.steps[between]):
        if not supposed.keys().isdisjoint(node.inputs):
            given = [max(supposed.get(operand, NOTHING), known_of(frame, operand, run)) for operand in node.inputs]
            supposed.update(zip(node.outputs, _of_outputs(frame, node, step, given, run)))
    return max(supposed.get(name, NOTHING), known)


def knows_outputs(frame: Frame, run: Run) -> bool:
    """Whether it can tell the rank of each output of a subgraph."""
    graph = frame.graph
    return all(_as_declared(graph.declared.get(name)) or known_of(frame, name, run) for name in graph.outputs)


def _as_declared(declared: Declared | None) -> int:
    if declared is None or declared.dims is None:
        return NOTHING
    return SIZES if all(isinstance(dim, int) for dim in declared.dims) else RANK


def _of_outputs(frame: Frame, node: Node, step: Step, given: list[int], run: Run) -> list[int]:
    if step.cases or not all(fact.ranked for fact in step.outputs):
        return [NOTHING] * len(node.outputs)
    if node.call.bodies or step.entries:
        return _of_subgraphs(frame, node, step, run)
    if step.op is None:
        return [NOTHING] * len(node.outputs)
    if Trait.MEASURE in step.op.traits:
        return [RANK if NOTHING in given else SIZES]
    if not _has_rank(frame, node, step, step.op, given):
        return [NOTHING] * len(node.outputs)
    has_sizes = _has_sizes(frame, node, step, step.op, given)
    return [SIZES if has_sizes or not fact.rank else RANK for fact in step.outputs]


def _has_rank(frame: Frame, node: Node, step: Step, op: Op, given: list[int]) -> bool:
    is_split = len(node.outputs) > 1 and Trait.SLICE in op.traits
    has_computed_parts = is_split and not all(map(frame.is_constant, node.inputs[1:]))
    if NOTHING in given or has_computed_parts or Trait.COMPOSITE in op.traits:
        return False
    positions = [step.position_of(fact) for fact in op.rank_operands() if fact]
    if not all(position is None or frame.is_constant(node.inputs[position]) for position in positions):
        return False
    if op.traits & BY_SIZES or op.addressing():
        return True
    # The length of a shape is the rank of whatever gets that shape.
    return all(given[position] == SIZES for position in _settings(node, op) if _may_be_shape(step.inputs[position]))


def _has_sizes(frame: Frame, node: Node, step: Step, op: Op, given: list[int]) -> bool:
    addressing = op.addressing()
    if addressing and addressing.updates is None and addressing.axes[0].tensor.rank == 1:
        return given[1] == SIZES  # Some entries of a vector have the shape of their indices.
    if RANK in given:
        # A size other than 1 is what any unknown one broadcasts to.
        shape = step.outputs[0].shape
        sized = [fact.shape for fact, known in zip(step.inputs, given) if fact and fact.ranked and known == SIZES]
        return Trait.ELEMENTWISE in op.traits and shape in sized and 1 not in shape
    is_followed = not given or addressing or op.traits & (BY_SIZES | BY_SETTINGS)
    return bool(is_followed) and has_all_settings(frame, node, op)


def has_all_settings(frame: Frame, node: Node, op: Op) -> bool:
    """Whether it knows the elements of every operand whose elements may bear on the result's shape."""
    if op.addressing() or op.traits & BY_SIZES:
        return True
    settings = [node.inputs[position] for position in _settings(node, op)]
    return all(_is_told(frame, name) for name in settings if name)


def _is_told(frame: Frame, name: str) -> bool:
    """Whether it knows the elements: they are stored, or the shape of a tensor whose sizes it knows."""
    node, step = frame.producer(name) or (None, None)
    if node and step and step.op and Trait.MEASURE in step.op.traits:
        return frame.known_at_load.get(node.inputs[0]) == SIZES or frame.is_constant(node.inputs[0])
    return frame.is_constant(name)


def _settings(node: Node, op: Op) -> range:
    """The positions of the operands whose elements may bear on the result's shape."""
    has_data = len(node.inputs) > 1 or Trait.REPETITION not in op.traits
    return range(int(has_data), len(node.inputs))


def _may_be_shape(fact: Tensor | None) -> bool:
    return fact is not None and fact.ranked and fact.rank == 1 and fact.dtype in ("int32", "int64")


def _of_subgraphs(frame: Frame, node: Node, step: Step, run: Run) -> list[int]:
    inner = {entry.frame.graph: entry.frame for entry in reversed(step.entries)}
    for body in node.call.bodies:
        if body not in inner and not body.inputs:
            inner[body] = run(Frame(body, frame, node))
    wiring = (step.op and step.op.wiring()) or Wiring()
    is_loop = any(body.is_fed_back for body in inner.values())
    found = []
    for position in range(len(step.outputs)):
        is_carried = is_loop and position < len(wiring.arguments)
        if is_carried or len(inner) < len(node.call.bodies):
            found.append(NOTHING)
        else:
            found.append(_in_common(list(inner.values()), wiring.flags + position, run))
    # What is stacked has no length there.
    return [min(known, RANK) for known in found] if wiring.repeats else found


def _in_common(bodies: list[Frame], position: int, run: Run) -> int:
    """Of one output of several subgraphs, which has to have the same rank in each."""
    if any(body.fails or position >= len(body.graph.outputs) for body in bodies):
        return NOTHING
    results = [(body, body.graph.outputs[position]) for body in bodies]
    facts = [body.facts.get(name) for body, name in results]
    shapes = {fact.shape if fact and fact.ranked else None for fact in facts}
    if None in shapes or len({len(shape or ()) for shape in shapes}) > 1:
        return NOTHING
    return min(SIZES if len(shapes) == 1 else RANK, *(known_of(body, name, run) for body, name in results))
