"""Takes the items through one node, by its axis map."""

from __future__ import annotations

from ...rules import Axis, AxisMap, Dim, Element, Tensor, Trait, product
from ...rules.algebra.dims import Kind
from ...rules.facts.axes import How, Link
from ...rules.facts.tensors import each_of
from .indexing import own_parts, shifts_after, written
from .operands import Operands, Unfollowed, axis_text
from .places import SHARED, Held, Lost, State, quotient
from .regrouping import regrouped

AXIS_HINT = "check the node's axis: an earlier node may have moved the batch, or folded it into this one"
SLICE_HINT = "a Python loop over the batch was probably unrolled at export: compute on the whole batch instead"
SHARED_HINT = "if that axis is the batch too, give it the batch's name with --input-shape"


def moved(operands: Operands, output: int) -> State:
    """The state of an output, if no operand is lost and some are not shared. Raises `Unfollowed`."""
    step, batch = operands.visit.step, operands.batch
    result = each_of(step.outputs[output])
    if Trait.ROWS in operands.traits and operands.held.get(operands.first) == Held(0):
        return Lost(operands.visit, "puts the items into a sequence", suits_output=True)
    if not result.ranked:
        raise operands.undecided("gives a result whose rank is not known, or depends on the sizes")
    if Trait.REGROUPING in operands.traits and operands.held.keys() <= {operands.first}:
        return _regrouped(operands, result)
    links = step.axis_map(output)
    if links is None:
        raise operands.undecided("has a rule that does not say where its axes go")
    if Trait.OWN_SCALE in operands.traits and output and not links and not operands.sizes:
        return SHARED
    addressing = own_parts(operands)
    if addressing and addressing.updates and not operands.sizes:
        return written(operands, addressing, addressing.updates)
    sources = [operands.batch_axis(fact) for fact in operands.held]
    if addressing:
        sources = [source for source in sources if source not in addressing.axes]
    if _picks_among_equals(operands, result):
        return SHARED
    axis = _batch_axis(operands, sources, links, result)
    _check_sizes(operands, links, axis)
    if axis is None:
        return SHARED
    outer = _outer(operands, links[axis], result.shape[axis])
    shifts = () if addressing else shifts_after(operands, sources, result)
    if operands.held and Trait.REPETITION not in operands.traits:
        # By the map the batch has no part in the other axes, so a new size there is steady unless the items decide it.
        batch.steady |= {symbol for symbol in batch.unsteady(result.shape) if symbol.kind is Kind.UNTRACKED}
    if not batch.fits(result, axis):
        raise operands.undecided("gives a result whose shape does not simply grow with the batch")
    return Held(axis, outer, any(held.is_data for held in operands.held.values()), shifts, operands.folded_at)


def _regrouped(operands: Operands, result: Tensor) -> State:
    if operands.held:
        return regrouped(operands, result)
    if operands.state(operands.first) is not SHARED or operands.batch.unsteady(result.shape):
        raise _uses_size(operands, *operands.sizes)
    return SHARED


def _uses_size(operands: Operands, *blamed: Tensor) -> Unfollowed:
    hint = "alone, that size is 1: compute the value from the other axes"
    return operands.undecided("computes with the size of the batch", *blamed, hint=hint)


def _picks_among_equals(operands: Operands, result: Tensor) -> bool:
    """Whether it takes a fixed number of rows from a tensor that only repeats one row for each item."""
    held = operands.held.get(operands.first)
    if Trait.SLICE not in operands.traits or held is None or len(operands.held) > 1 or operands.sizes:
        return False
    is_repeated = held.outer is None or operands.batch_axis(operands.first).size == operands.batch.size
    return is_repeated and not (held.is_data or held.shifts or operands.batch.unsteady(result.shape))


def _batch_axis(operands: Operands, sources: list[Axis], links: AxisMap, result: Tensor) -> int | None:
    """The one axis of the result that gets the items, if any does."""
    places: dict[int, Axis] = {}
    for source in sources:
        found = [axis for axis, link in enumerate(links) if source in link.sources]
        if not found or not all(links[axis].is_kept or _is_rearranged(operands, links[axis]) for axis in found):
            raise _worked_across(operands, source, _is_in_place(source, found, links, result))
        places.update(dict.fromkeys(found, source))
    if len(places) > 1:
        hint = "an operand probably has the batch on another axis than was meant"
        raise operands.broken("pairs each item with every other", *places.values(), hint=hint)
    if places:
        return next(iter(places))
    if not operands.batch.unsteady(result.shape):
        return None
    axes = operands.batch.axes_in(result)
    if Trait.REPETITION not in operands.traits or not axes or not operands.batch.is_multiple(result.shape[axes[0]]):
        raise _uses_size(operands, *operands.sizes)
    return axes[0]


def _is_rearranged(operands: Operands, link: Link) -> bool:
    """Whether the axis may be made of whole batches."""
    if link.how is How.MERGED or operands.traits & (Trait.JOIN | Trait.REPETITION):
        return True
    return link.first is not None and link.sources[0].size != operands.batch.size


def _is_in_place(source: Axis, found: list[int], links: AxisMap, result: Tensor) -> bool:
    """Whether the map singles this axis out, as that of a softmax does. One that keeps no axis may just be cautious."""
    if len(found) != 1 or result.shape[found[0]] != source.size:
        return False
    return len(links) == 1 or any(link.is_kept for link in links)


def _worked_across(operands: Operands, source: Axis, is_in_place: bool) -> Unfollowed:
    """A node that works across a folded axis may well keep to each item's own part of it, unless it reduces it."""
    traits, where = operands.traits, axis_text(source)
    is_own = source.size == operands.batch.size
    addressing = operands.op.addressing() if operands.op else None
    if addressing and source in addressing.axes and operands.state(addressing.indices) is not SHARED:
        return operands.undecided(f"indexes {where}, and an item may reach another's part of it", source)
    if addressing and is_own and source in addressing.axes and addressing.updates:
        return operands.broken(f"writes to only some of the items on {where}", source, hint=SLICE_HINT)
    if is_own and (Trait.SLICE in traits or (addressing and source in addressing.axes)) and not operands.sizes:
        return operands.broken(f"picks items by their positions on {where}", source, hint=SLICE_HINT, is_pick=True)
    if traits & (Trait.REDUCTION | Trait.PRODUCT) or (is_in_place and is_own):
        return operands.broken(f"works across the items on {where}", source, hint=AXIS_HINT)
    return operands.undecided(f"may work across the items on {where}", source, hint=AXIS_HINT)


def _check_sizes(operands: Operands, links: AxisMap, axis: int | None) -> None:
    """The size of the batch may say how large the result is, but not what is in it."""
    batch = operands.batch
    for fact in operands.sizes:
        if Trait.REPETITION in operands.traits and any(
            link.stated_by and link.stated_by.tensor is fact for link in links
        ):
            continue
        if Trait.SLICE in operands.traits and fact is not operands.first and _is_cut_known(operands, links, axis):
            continue
        stated_by = None if axis is None else links[axis].stated_by
        if any(Element(fact, index) != stated_by for index, value in enumerate(fact.elements()) if batch.is_in(value)):
            raise _uses_size(operands, fact)


def _is_cut_known(operands: Operands, links: AxisMap, batch_axis: int | None) -> bool:
    """Whether the map alone says which positions are taken from the other axes."""
    if [link.sources for link in links] != [(axis,) for axis in operands.first.each_axis()]:
        return False
    cuts = [link.first for axis, link in enumerate(links) if not link.is_kept and axis != batch_axis]
    return None not in cuts and not operands.batch.unsteady(cuts)


def _outer(operands: Operands, link: Link, size: Dim) -> Dim | None:
    """How often the batch recurs along the axis that this link makes."""
    if link.is_kept:
        return _kept(operands, link)
    if not link.sources:
        return None
    if link.how is How.MERGED:
        index, held = next((index, held) for index, axis in enumerate(link.sources) if (held := operands.on(axis)))
        return product(axis.size for axis in link.sources[:index]) * (held.outer or 1)
    if not operands.held:
        return 1  # A shared tensor, repeated a number of times for each item.
    inners = {_inner(operands, source) for source in link.sources}
    inner = inners.pop()
    whole = None if inners or inner is None else inner * operands.batch.size
    if whole is not None and quotient(link.first or 0, whole) is not None:
        outer = quotient(size, whole)
        if outer is not None and not operands.batch.unsteady([outer, quotient(link.first or 0, whole)]):
            return outer
    source = next(source for source in link.sources if operands.on(source))
    if not all(map(operands.on, link.sources)):
        raise operands.undecided(f"joins other rows to the items on {axis_text(source)}", source, hint=AXIS_HINT)
    raise operands.undecided(f"may work across the items on {axis_text(source)}", source, hint=AXIS_HINT)


def _inner(operands: Operands, axis: Axis) -> Dim | None:
    """How many positions in a row belong to one item."""
    held = operands.on(axis)
    return quotient(operands.batch.alone(axis.size), held.outer or 1) if held else None


def _kept(operands: Operands, link: Link) -> Dim | None:
    """Position i comes from position i of each source, so all have to agree on whose it is."""
    outers: dict[Dim, Axis] = {}
    for source in link.sources:
        held = operands.on(source)
        if held is None and source.size != 1:
            reason = f"lines the items up with {axis_text(source)}, which is not the batch"
            raise operands.undecided(reason, source, hint=SHARED_HINT)
        if held and held.outer is not None:
            outers[held.outer] = source
    if len(outers) > 1:
        if all(isinstance(outer, int) for outer in outers):
            reason = "lines up operands that have the items in different orders"
            raise operands.broken(reason, *outers.values(), hint="fold the batch into both in the same way")
        raise operands.undecided("lines up operands that may have the items in different orders", *outers.values())
    return next(iter(outers), None)
