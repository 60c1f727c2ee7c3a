"""Traces a finding's operands back to the nodes, inputs and constants that made them what they are."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import count, islice

from ...rules import Axis, AxisMap, Element, Tensor
from ...rules.algebra.notation import shape_text, value_text
from ...rules.authoring.binding import input_roles
from ...rules.dialects import Dialect
from ...rules.dialects.onnx.schemas import find_schema
from ...rules.facts.axes import How
from ...rules.records import NamedTuple
from ..graph.model import Node
from ..infer.frames import Frame, Step
from ..infer.origins import deciding_source, element_origins
from ..infer.trace import Visit
from ..report import Hop, Operand

MAX_WALK = 120
MAX_FOLLOWED = 12
MAX_HOPS = 5
MAX_OPERANDS = 6
# Attributes that explain a shape, with the entry at which they say nothing.
TELLING = {"perm": None, "strides": 1, "kernel_shape": 1, "pads": 0, "dilations": 1, "axis": None, "axes": None}


class Stop(NamedTuple):
    """A hop of a walk, and the node that it passes, if any."""

    hop: Hop
    node: Node | None = None


def source_line(node: Node | None, dialect: Dialect) -> str | None:
    return dialect.source_line(node.notes.decode(errors="replace")) if node and node.notes else None


def type_text(fact: Tensor, format: str = "ND") -> str:
    """With the elements of a short tensor, unless they are stored floats: weights do not belong in a log."""
    if fact.values and fact.rank <= 1 and len(fact.values) <= 12 and not any(type(v) is float for v in fact.values):
        return f"{fact.dtype} = {shape_text(fact.values) if fact.rank else value_text(fact.values[0])}"
    return repr(fact) + ("" if format == "ND" else f" {format}")


def operands(
    visit: Visit,
    blamed: tuple[tuple[int, int | None], ...],
    format_of: Callable[[Frame, str], str],
    dialect: Dialect,
    element: tuple[int, int] | None = None,
) -> tuple[Operand, ...]:
    """The node's inputs: all of a few, or else the blamed ones. Only the blamed are traced far."""
    node, step, frame = visit.node, visit.step, visit.frame
    axes = dict(reversed(blamed))
    given = [(i, name, fact) for i, (name, fact) in enumerate(zip(node.inputs, step.inputs)) if fact is not None]
    if len(given) > 3 and axes:
        given = [item for item in given if item[0] in axes]
    found = []
    for position, name, fact in given[:MAX_OPERANDS]:
        axis, traced = axes.get(position), ""
        if element and element[0] == position:
            walk, traced = trace_size(frame, name, Element(fact, element[1])), str(fact.elements()[element[1]])
        elif axis is not None and _looks(frame.facts.get(name) or fact) == _looks(fact):
            walk, traced = trace_size(frame, name, fact.at(axis)), f"{value_text(fact.shape[axis])} at axis {axis}"
        else:
            walk = islice(trace_shape(frame, name), None if position in axes or not axes else 1)
        hops = _with_new_lines(_shortened(walk), node, dialect)
        found.append(Operand(_role(node, step, position), name, type_text(fact, format_of(frame, name)), hops, traced))
    return tuple(found)


def _role(node: Node, step: Step, position: int) -> str:
    if step.spelling is not None:
        return input_roles(step.spelling, len(node.inputs))[position]
    schema = find_schema(node.call.domain, node.call.name, node.call.opset)
    return schema.inputs[position].name if schema and position < len(schema.inputs) else f"input {position}"


def _stop_at(node: Node, change: str = "") -> Stop:
    if not node.inputs and not node.call.bodies:
        return Stop(Hop(node.label, "constant"))
    attributes = node.call.attributes
    shown = [
        f"{name}={value_text(value)}"
        for name, plain in TELLING.items()
        if (value := attributes.get(name)) is not None and not (isinstance(value, tuple) and set(value) <= {plain})
    ]
    return Stop(Hop(node.label, node.call.name, " ".join([*shown, change] if change else shown)), node)


def _leaf(frame: Frame, name: str, with_shape: bool) -> Stop | None:
    fact = frame.facts.get(name)
    if fact is None:
        return None
    shape = shape_text(fact.shape) if with_shape and fact.ranked else ""
    return Stop(Hop(name, "input" if name in frame.graph.inputs else "constant", shape))


def _shortened(walk: Iterator[Stop | None]) -> list[Stop]:
    """The first few stops, and the last if the walk gets there. None stands for a node that changed nothing."""
    stops = list(islice(filter(None, islice(walk, MAX_WALK)), MAX_FOLLOWED))
    if len(stops) <= MAX_HOPS:
        return stops
    if stops[-1].hop.op not in ("input", "constant"):
        return [*stops[:MAX_HOPS], Stop(Hop("and more", "..."))]
    return [*stops[: MAX_HOPS - 1], Stop(Hop(f"{len(stops) - MAX_HOPS} more", "...")), stops[-1]]


def _with_new_lines(stops: list[Stop], start: Node, dialect: Dialect) -> tuple[Hop, ...]:
    """A source line is given once, at the first hop that has it."""
    seen = {source_line(start, dialect)}
    hops = []
    for hop, node in stops:
        line = source_line(node, dialect)
        hops.append(hop if line in seen else hop._replace(source=line))
        seen.add(line)
    return tuple(hops)


def _looks(fact: Tensor) -> tuple[object, object]:
    return fact.dtype, fact.ranked and fact.shape


def trace_shape(frame: Frame, name: str) -> Iterator[Stop | None]:
    """The producer, then each earlier node that changed the shape or the dtype."""
    for distance in count():
        frame, name = frame.home(name)
        if (made := frame.producer(name)) is None:
            yield _leaf(frame, name, distance > 0)
            return
        node, step = made
        fact = frame.facts[name]
        sources = [(source, given) for source, given in zip(node.inputs, step.inputs) if given is not None]
        if fact is None or not sources or fact.values is not None:
            yield _stop_at(node)
            return
        alike = [pair for pair in sources if _looks(pair[1]) == _looks(fact)]
        name, before = (alike or [pair for pair in sources if pair[0] not in frame.graph.constants] or sources)[0]
        if alike:
            yield _stop_at(node) if not distance or "perm" in node.call.attributes else None
        else:
            yield _stop_at(
                node, f"from {shape_text(before.shape) if before.ranked and before.dtype == fact.dtype else before}"
            )


def trace_size(frame: Frame, name: str, part: Axis | Element) -> Iterator[Stop | None]:
    """Follows one axis or element of a tensor back through what moved or changed it, as the rules tell."""
    for distance in count():
        frame, name = frame.home(name)
        if (made := frame.producer(name)) is None:
            yield _leaf(frame, name, distance > 0)
            return
        node, step = made
        output = node.outputs.index(name)
        source, change = None, None
        # A node's descriptors may give an operand another shape than its producer did.
        if _looks(step.outputs[output])[1] == _looks(part.tensor)[1]:
            with frame.guarding(node):
                follow = _axis_source if isinstance(part, Axis) else _element_source
                source, change = follow(step, output, part.position)
        position = step.position_of(source.tensor) if source else None
        if source is None or position is None:
            yield _stop_at(node, _operands_text(step))
            return
        yield _stop_at(node, change or "") if change is not None or not distance else None
        name, part = node.inputs[position], source


def _axis_source(step: Step, output: int, axis: int) -> tuple[Axis | Element | None, str | None]:
    """Where an axis gets its size, and what to say of the node on the way. None says nothing."""
    links = step.axis_map(output)
    if links is None:
        return None, None
    link, size = links[axis], step.outputs[output].shape[axis]
    if link.how is How.KEPT and (source := deciding_source(link, size)):
        return source, _move_text(links, axis, source)
    if link.stated_by:
        return link.stated_by, "" if isinstance(size, int) else None
    if len(link.sources) != 1:
        return None, None
    (source,) = link.sources
    return source, None if source.size == size else f"from {value_text(source.size)}"


def _move_text(links: AxisMap, axis: int, source: Axis) -> str | None:
    order = [other.position for link in links for other in link.sources if other.tensor is source.tensor]
    if order == sorted(order):
        return None
    return f"from axis {source.position}" if source.position != axis else ""


def _element_source(step: Step, output: int, index: int) -> tuple[Axis | Element | None, str | None]:
    origins = element_origins(step, output, index)
    if copies := [origin.source for origin in origins if origin.is_copy]:
        return copies[0], None
    # Of what a size is computed from, the part that varies leads to the cause.
    varying = [origin.source for origin in origins if not isinstance(_value_of(origin.source), int)]
    return varying[0] if varying else None, _operands_text(step)


def _value_of(part: Axis | Element) -> object:
    return part.size if isinstance(part, Axis) else part.tensor.elements()[part.position]


def _operands_text(step: Step) -> str:
    operands = [fact for fact in step.inputs[:2] if fact and fact.ranked]
    parts = [type_text(fact).partition(" = ")[2] or shape_text(fact.shape) for fact in operands]
    return f"of {' and '.join(parts)}" if parts else ""
