"""Where a fixed axis has to match a freed one, finds the constant that fixed it, and has that follow."""

from __future__ import annotations

from collections.abc import Iterator

from ...rules import Axis, Dim, Element, Trait, divides
from ...rules.algebra.dims import product
from ...rules.facts.axes import How, Link
from ...rules.records import NamedTuple
from ..graph.model import Node
from ..infer.frames import Frame, Step
from ..infer.origins import deciding_source, element_origins
from .edits import Blocked, Extension, Place
from .factors import Factors, plain_factors
from .site import Site, place_of


class Wish(NamedTuple):
    """An entry of a node's operand is to have a value, or an axis of it is to be made of these factors."""

    position: int
    at: int
    value: Dim | None = None
    factors: Factors = ()


Wishes = dict[Place, dict[Wish, None]]


def meet_demands(site: Site, wishes: Wishes) -> None:
    """The wishes take effect in the next run. This one goes on as if they had."""
    for position, axis, factors in list(_demands(site)):
        operand = site.step.inputs[position]
        assert operand is not None
        if _is_one_item(site, factors):
            _extend(site, Wish(position, axis, factors=factors))
            continue
        try:
            place, wish = _holder(site.frame, site.node, Wish(position, axis, factors=factors))
            wishes.setdefault(place, {})[wish] = None
        finally:
            site.replace(position, operand.resized(axis, product(factors)))


def demand_first_states(site: Site, wishes: Wishes) -> None:
    """What a loop carries has to start out in the shape that its body hands on."""
    held = site.held
    wiring = site.step.op and site.step.op.wiring()
    if not (wiring and wiring.repeats and site.step.entries):
        return
    body = site.step.entries[0].frame
    for first, name in zip(wiring.arguments, body.graph.outputs[wiring.flags :]):
        later, position = body.facts.get(name), site.step.position_of(first)
        if position is None or not (later and later.ranked and first.ranked and later.rank == first.rank):
            continue
        for axis, (size, grown) in enumerate(zip(first.shape, later.shape)):
            if held.moves(grown) and held.traced(grown) == size:
                place, wish = site.place, Wish(position, axis, factors=plain_factors(grown, held))
                if not _is_one_item(site, wish.factors):
                    place, wish = _holder(site.frame, site.node, wish)
                wishes.setdefault(place, {})[wish] = None


def _is_one_item(site: Site, factors: Factors) -> bool:
    """What has the size of a single item can be repeated on the spot, wherever it comes from."""
    return site.held.traced_batch == 1 and not any(map(site.held.has_others, factors))


def grant(site: Site, wish: Wish) -> None:
    operand = site.inputs[wish.position]
    assert operand is not None
    if wish.value is None:
        _extend(site, wish)
    elif isinstance(operand.dims()[wish.at], int):
        entries = list(operand.dims())
        entries[wish.at] = wish.value
        site.restate(site.step.inputs[wish.position] or operand, entries)


def _demands(site: Site) -> Iterator[tuple[int, int, Factors]]:
    """Each operand's axis that has the traced size where another operand has the freed one."""
    held = site.held
    for link, size in zip(site.links(), site.step.outputs[0].shape):
        freed = next((source for source in link.sources if held.moves(source.size)), None)
        if link.how is not How.KEPT or freed is None:
            continue
        is_broadcast = size == freed.size and not any(site.pinning())
        for source in link.sources:
            position = site.step.position_of(source.tensor)
            is_traced = source.size == held.traced(freed.size)
            if position is not None and is_traced and not (source.size == 1 and is_broadcast):
                yield position, source.position, site.factors(freed)


def _extend(site: Site, wish: Wish) -> None:
    held, operand = site.held, site.inputs[wish.position]
    assert operand is not None
    if held.moves(operand.shape[wish.at]):
        return
    size = product(wish.factors)
    is_batch = held.has_batch(size)
    times = wish.factors[0] if is_batch else size
    period, traced_times = size // times, held.traced(times)
    if not (isinstance(period, int) and isinstance(traced_times, int)) or (is_batch and held.has_others(size)):
        raise Blocked(f"`{site.node.inputs[wish.position]}` would have to grow along a merged axis, to {size}")
    stretch = site.stretch_of(wish.position)
    extension = Extension(wish.at, site.live.size(times), period, traced_times, is_batch)
    site.edits[wish.position] = stretch._replace(extensions=(*stretch.extensions, extension))
    site.replace(wish.position, operand.resized(wish.at, size))


def _holder(frame: Frame, node: Node, wish: Wish) -> tuple[Place, Wish]:
    """Follows an axis back to the node that reads it from a constant, or that is told its size."""
    while True:
        home, name = frame.home(node.inputs[wish.position])
        made = home.producer(name)
        if made is None and name in home.graph.inputs:
            size = product(wish.factors)
            raise Blocked(f"axis {wish.at} of input `{name}` has to be {size} too, but is declared with a fixed size")
        if made is None or home.is_constant(name):
            return place_of(frame, node), wish
        frame = home
        node, step = made
        output = node.outputs.index(name)
        links = step.axis_map(output) if step.outputs[output].ranked else None
        size = step.outputs[output].shape[wish.at] if links else 0
        source = _passed_on(links[wish.at], size) if links else None
        position = source and step.position_of(source.tensor)
        if source and position is not None:
            wish = wish._replace(position=position, at=source.position)
        elif links and (stated := _stating(step, links[wish.at], size, product(wish.factors))):
            return place_of(frame, node), stated
        elif links and (measure := _measured(frame, node, step, links[wish.at].stated_by)):
            frame, node, position, axis = measure
            wish = wish._replace(position=position, at=axis)
        else:
            raise Blocked(f"an operand has the traced size from {node.label} ({node.call.name}), which cannot follow")


def _measured(frame: Frame, node: Node, step: Step, part: Axis | Element | None) -> tuple[Frame, Node, int, int] | None:
    """If an entry was read from a shape: the node that read it, and the position and the axis of that operand."""
    while part and (position := step.position_of(part.tensor)) is not None:
        if isinstance(part, Axis):
            return frame, node, position, part.position
        frame, name = frame.home(node.inputs[position])
        if (made := frame.producer(name)) is None:
            break
        node, step = made
        origins = element_origins(step, node.outputs.index(name), part.position)
        part = next((origin.source for origin in origins if origin.is_copy), None)
    return None


def _passed_on(link: Link, size: Dim) -> Axis | None:
    if link.how is How.KEPT:
        return deciding_source(link, size)
    is_as_long = link.how is How.ACROSS and len(link.sources) == 1 and link.sources[0].size == size
    return link.sources[0] if is_as_long and link.stated_by is None else None


def _stating(step: Step, link: Link, size: Dim, wanted: Dim) -> Wish | None:
    """The entry that states a size, or the number of repeats that give it."""
    if link.stated_by is None or step.op is None or Trait.REGROUPING in step.op.traits:
        return None
    operand, index = link.stated_by
    position, entry = step.position_of(operand), operand.elements()[index]
    if position is None or type(entry) is not int or entry < 1:
        return None
    unit = size // entry
    is_repeated = [source.size for source in link.sources] == [unit] and Trait.SLICE not in step.op.traits
    if entry == size or (is_repeated and unit * entry == size and divides(unit, wanted) is True):
        return Wish(position, index, wanted // unit)
    return None
