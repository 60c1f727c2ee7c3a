"""Traces a finding's operands back to the nodes, inputs and constants that made them what they are."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ..rules import MINDSPORE, Dim, Tensor
from ..rules.binding import input_roles
from ..rules.notation import shape_text, value_text
from ..rules.schema import find_schema
from .frames import Frame, Step
from .graph import Node
from .report import Hop, Operand
from .survey import Place

MAX_WALK = 300
MAX_HOPS = 5
MAX_OPERANDS = 6
# Attributes that explain a shape, with the entry at which they say nothing.
TELLING = {"perm": None, "strides": 1, "kernel_shape": 1, "pads": 0, "dilations": 1, "axis": None, "axes": None}
STACK_FRAME = r'File "([^"\n]+)", line (\d+)|^(\S[^\n(]*\.py)\((\d+)\)'


def source_line(node: Node) -> str | None:
    """The innermost line of the exporter's stack trace that is not PyTorch's own."""
    if not node.notes:
        return None
    if node.call.domain == MINDSPORE:  # It records a scope path instead.
        return node.notes.decode(errors="replace")
    matches = re.findall(STACK_FRAME, node.notes.decode(errors="replace"), re.MULTILINE)
    # Python prints the innermost frame last, and TorchScript first.
    frames = [(a, b) for a, b, _, _ in reversed(matches) if a] or [(c, d) for _, _, c, d in matches]
    own = [frame for frame in frames if not re.search(r"(^|[/\\])torch[/\\]", frame[0])]
    return next((f"{file}:{line}" for file, line in own or frames), None)


def type_text(fact: Tensor, format: str = "ND") -> str:
    if fact.values is not None and fact.rank <= 1 and len(fact.values) <= 12:
        return f"{fact.dtype} = {shape_text(fact.values) if fact.rank else value_text(fact.values[0])}"
    return repr(fact) + ("" if format == "ND" else f" {format}")


def operands(
    place: Place,
    blamed: tuple[tuple[int, int | None], ...],
    format_of: Callable[[Frame, str], str],
    element: tuple[int, int] | None = None,
) -> tuple[Operand, ...]:
    """The node's inputs: all of a few, or else the blamed ones. Only the blamed are traced far."""
    node, step, frame = place.node, place.step, place.frame
    axes = dict(reversed(blamed))
    given = [(i, name, fact) for i, (name, fact) in enumerate(zip(node.inputs, step.inputs)) if fact is not None]
    if len(given) > 3 and axes:
        given = [item for item in given if item[0] in axes]
    found = []
    for position, name, fact in given[:MAX_OPERANDS]:
        if element and element[0] == position:
            hops, traced = trace_size(frame, name, element[1], None), str(element[1])
        elif (axis := axes.get(position)) is not None and repr(frame.facts.get(name)) == repr(fact):
            hops, traced = (
                trace_size(frame, name, fact.shape[axis], axis),
                f"{value_text(fact.shape[axis])} at axis {axis}",
            )
        else:
            hops, traced = trace_shape(frame, name)[: None if position in axes or not axes else 1], ""
        found.append(Operand(_role(node, step, position), name, type_text(fact, format_of(frame, name)), hops, traced))
    return tuple(found)


def _role(node: Node, step: Step, position: int) -> str:
    if step.spelling is not None:
        return input_roles(step.spelling, len(node.inputs))[position]
    schema = find_schema(node.call.domain, node.call.name, node.call.opset)
    return schema.inputs[position].name if schema and position < len(schema.inputs) else f"input {position}"


def _hop(node: Node, change: str = "") -> Hop:
    if not node.inputs and not node.call.bodies:
        return Hop(node.label, "constant")
    attributes = node.call.attributes
    shown = [
        f"{name}={value_text(value)}"
        for name, plain in TELLING.items()
        if (value := attributes.get(name)) is not None and not (isinstance(value, tuple) and set(value) <= {plain})
    ]
    return Hop(node.label, node.call.name, " ".join([*shown, change] if change else shown))


def _leaf(frame: Frame, name: str, with_shape: bool) -> Hop:
    fact = frame.facts.get(name)
    shape = shape_text(fact.shape) if with_shape and fact and fact.ranked else ""
    return Hop(name, "input" if name in frame.graph.inputs else "constant", shape)


def _shortened(hops: list[Hop]) -> tuple[Hop, ...]:
    if len(hops) <= MAX_HOPS:
        return tuple(hops)
    return (*hops[: MAX_HOPS - 1], Hop(f"{len(hops) - MAX_HOPS} more", "..."), hops[-1])


def trace_shape(frame: Frame, name: str) -> tuple[Hop, ...]:
    """The producer, then each earlier node that changed the shape or the dtype."""
    hops: list[Hop] = []
    for _ in range(MAX_WALK):
        frame, name = frame.home(name)
        if name not in frame.producers:
            hops += [_leaf(frame, name, bool(hops))] if name in frame.facts and name else []
            break
        node, step = frame.producers[name]
        fact = frame.facts[name]
        sources = [(source, given) for source, given in zip(node.inputs, step.inputs) if given is not None]
        if fact is None or not sources or fact.values is not None:
            hops.append(_hop(node))
            break
        alike = [pair for pair in sources if repr(pair[1]) == repr(fact)]
        name, before = (
            alike or [pair for pair in sources if frame.home(pair[0])[1] not in frame.graph.constants] or sources
        )[0]
        if not alike or not hops or "perm" in node.call.attributes:
            was = (
                ""
                if alike
                else f"from {shape_text(before.shape) if before.ranked and before.dtype == fact.dtype else before}"
            )
            hops.append(_hop(node, was))
    return _shortened(hops)


def trace_size(frame: Frame, name: str, size: Dim, axis: int | None) -> tuple[Hop, ...]:
    """Follows one size, which is on `axis` or else among the tensor's elements, through what moved or changed it."""
    hops: list[Hop] = []
    for _ in range(MAX_WALK):
        frame, name = frame.home(name)
        if name not in frame.producers:
            hops += [_leaf(frame, name, bool(hops))] if name in frame.facts and name else []
            break
        node, step = frame.producers[name]
        fact, first = frame.facts[name], step.inputs[0] if step.inputs else None
        # A node's descriptors may give an operand another shape than its producer did.
        if fact is None or (axis is not None and not (fact.ranked and axis < fact.rank)):
            hops.append(_hop(node))
            break
        moved = step.op.source_axis(axis) if step.op and axis is not None else None
        if moved is not None:
            hops.append(_hop(node, f"from axis {moved}" if moved != axis else ""))
            name, axis = node.inputs[0], moved
        elif (source := _holder(step, fact, size, axis)) is not None:
            position, new_axis = source
            if not hops or (axis is not None and new_axis is None):
                hops.append(_hop(node))
            name, axis = node.inputs[position], new_axis
        elif axis is not None and first is not None and first.ranked and first.rank == fact.rank:
            size = first.shape[axis]
            hops.append(_hop(node, f"from {value_text(size)}"))
            name = node.inputs[0]
        else:
            made_of = [
                type_text(f).partition(" = ")[2] or shape_text(f.shape) for f in step.inputs[:2] if f and f.ranked
            ]
            hops.append(_hop(node, f"of {' and '.join(made_of)}" if made_of else ""))
            break
    return _shortened(hops)


def _holder(step: Step, output: Tensor, size: Dim, axis: int | None) -> tuple[int, int | None] | None:
    """The input that already has this size, and its axis there: the same axis is likeliest, then an element."""
    ranked: list[Any] = [(position, fact) for position, fact in enumerate(step.inputs) if fact and fact.ranked]
    for position, fact in ranked:
        if axis is None:
            break
        for candidate in (axis + fact.rank - output.rank, axis if position == 0 else -1):
            if 0 <= candidate < fact.rank and fact.shape[candidate] == size and not (fact.values and not output.values):
                return position, candidate
    for position, fact in ranked:
        if size in (fact.values or ()):
            return position, None
    for position, fact in ranked:
        is_resized = position == 0 and axis is not None and fact.rank == output.rank
        if size in fact.shape and size != 1 and not is_resized:
            return position, fact.shape.index(size)
    return None
