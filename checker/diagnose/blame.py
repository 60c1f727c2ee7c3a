"""Traces a finding's operands back to the nodes, inputs and constants that made them what they are."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any

from ...rules import MINDSPORE, Dim, Op, Tensor
from ...rules.algebra.notation import shape_text, value_text
from ...rules.authoring.binding import input_roles
from ...rules.authoring.schema import find_schema
from ..graph.model import Node
from ..infer.frames import Frame, Step
from ..infer.trace import Place
from ..report import Hop, Operand

MAX_WALK = 120
MAX_FOLLOWED = 12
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
        axis, traced = axes.get(position), ""
        if element and element[0] == position:
            walk, traced = trace_size(frame, name, element[1], None), str(element[1])
        elif axis is not None and _looks(frame.facts.get(name) or fact) == _looks(fact):
            size = fact.shape[axis]
            walk, traced = trace_size(frame, name, size, axis), f"{value_text(size)} at axis {axis}"
        else:
            walk = islice(trace_shape(frame, name), None if position in axes or not axes else 1)
        hops = _shortened(walk)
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


def _leaf(frame: Frame, name: str, with_shape: bool) -> Hop | None:
    fact = frame.facts.get(name)
    if fact is None:
        return None
    shape = shape_text(fact.shape) if with_shape and fact.ranked else ""
    return Hop(name, "input" if name in frame.graph.inputs else "constant", shape)


def _shortened(walk: Iterator[Hop | None]) -> tuple[Hop, ...]:
    """The first few hops, and the last if the walk gets there. None stands for a node that changed nothing."""
    hops = list(islice(filter(None, islice(walk, MAX_WALK)), MAX_FOLLOWED))
    if len(hops) <= MAX_HOPS:
        return tuple(hops)
    if hops[-1].op not in ("input", "constant"):
        return (*hops[:MAX_HOPS], Hop("and more", "..."))
    return (*hops[: MAX_HOPS - 1], Hop(f"{len(hops) - MAX_HOPS} more", "..."), hops[-1])


def _looks(fact: Tensor) -> object:
    return fact.dtype, fact.ranked and fact.shape


def trace_shape(frame: Frame, name: str) -> Iterator[Hop | None]:
    """The producer, then each earlier node that changed the shape or the dtype."""
    for distance in count():
        frame, name = frame.home(name)
        if name not in frame.producers:
            yield _leaf(frame, name, distance > 0)
            return
        node, step = frame.producers[name]
        fact = frame.facts[name]
        sources = [(source, given) for source, given in zip(node.inputs, step.inputs) if given is not None]
        if fact is None or not sources or fact.values is not None:
            yield _hop(node)
            return
        alike = [pair for pair in sources if _looks(pair[1]) == _looks(fact)]
        name, before = (alike or [pair for pair in sources if pair[0] not in frame.graph.constants] or sources)[0]
        if alike:
            yield _hop(node) if not distance or "perm" in node.call.attributes else None
        else:
            yield _hop(
                node, f"from {shape_text(before.shape) if before.ranked and before.dtype == fact.dtype else before}"
            )


def trace_size(frame: Frame, name: str, size: Dim, axis: int | None) -> Iterator[Hop | None]:
    """Follows one size, which is on `axis` or else among the tensor's elements, through what moved or changed it."""
    for distance in count():
        frame, name = frame.home(name)
        if name not in frame.producers:
            yield _leaf(frame, name, distance > 0)
            return
        node, step = frame.producers[name]
        fact, first = frame.facts[name], step.inputs[0] if step.inputs else None
        # A node's descriptors may give an operand another shape than its producer did.
        if fact is None or (axis is not None and not (fact.ranked and axis < fact.rank)):
            yield _hop(node)
            return
        moved = None
        if step.op and axis is not None and type(step.op).source_axis is not Op.source_axis:
            with frame.guarding(node):
                moved = step.op.source_axis(axis)
        if moved is not None:
            yield _hop(node, f"from axis {moved}" if moved != axis else "")
            name, axis = node.inputs[0], moved
        elif (source := _holder(step, fact, size, axis)) is not None:
            yield (
                _hop(node)
                if not distance or (isinstance(size, int) and axis is not None and source[1] is None)
                else None
            )
            name, axis = node.inputs[source[0]], source[1]
        elif axis is not None and first is not None and first.ranked and first.rank == fact.rank:
            name, size = node.inputs[0], first.shape[axis]
            yield _hop(node, f"from {value_text(size)}")
        else:
            parts = [type_text(f).partition(" = ")[2] or shape_text(f.shape) for f in step.inputs[:2] if f and f.ranked]
            yield _hop(node, f"of {' and '.join(parts)}" if parts else "")
            return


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
