"""Tells where a traced length or resolution may live on in something other than a shape.

A freed batch has a proof. Other axes have none, so whatever looks like their traced size stops the repair.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from math import isclose, log, sqrt

from ...rules import Axis, Dim, Tensor, Trait
from ...rules.algebra.dims import Expr, Kind, by_age, product
from ...rules.algebra.notation import value_text
from ...rules.facts.axes import How, Link
from ...rules.ops.resize import Resize
from ...rules.ops.slicing import FAR, Pad, Slice
from ..infer.lineage import DATA, lineage
from .edits import Stretch
from .held import Held
from .site import Site

# Below this, a number that equals a size is far more often a constant of some formula.
LEAST_TELLING = 3
# A halving pool is common. One that shrinks more was mostly fitted to its input.
MAX_SHRINKING = 2
HALF_PRECISION = 1e-3
SINGLE_PRECISION = 1e-6  # For the entries of a vector, which are mostly weights.
MAX_SCALES = 6


class Doubts:
    """Keeps the traced values of the freed sizes that the run has met."""

    def __init__(self, held: Held) -> None:
        self.held = held
        self.met: dict[int, Dim] = {}
        self.counts: dict[int, Dim] = {}  # Those of the inputs, and those that something was summed over.
        for symbol in sorted(held.others, key=by_age):
            self._note(symbol.dim, self.counts, self.met)

    def about(self, site: Site) -> Iterator[str]:
        operands = [fact for fact in site.step.inputs if fact and fact.ranked]
        freed = [axis for fact in operands for axis in fact.each_axis() if self.held.has_others(axis.size)]
        for axis in freed:
            self._note(axis.size, self.met)
        yield from self._about_scalars(site, freed)
        yield from self._about_new_axes(site)
        if freed:
            yield from self._about_work(site, freed)

    def _note(self, size: Dim, *tables: dict[int, Dim]) -> None:
        traced = self.held.traced(size)
        is_freed = self.held.has_others(size) and not self.held.has_batch(size)
        if is_freed and isinstance(traced, int) and traced >= LEAST_TELLING:
            for table in tables:
                table.setdefault(traced, size)

    def _about_scalars(self, site: Site, freed: list[Axis]) -> Iterator[str]:
        op = site.step.op
        if op and not op.traits & (Trait.ELEMENTWISE | Trait.COMPOSITE | Trait.PRODUCT):
            return
        if all(fact.values for fact in site.step.outputs) and not site.node.call.bodies:
            yield from self._about_arithmetic(site)
            return
        own: dict[int, Dim] = {}
        for axis in freed:
            self._note(axis.size, own)
        factors = [value for value in site.node.call.attributes.values() if isinstance(value, float)]
        scalars = [*_numbers(site), *(factors if op and Trait.PRODUCT in op.traits else ())]
        for numbers, tolerance in ((scalars, HALF_PRECISION), (list(_scales(site)), SINGLE_PRECISION)):
            for number, (traced, size) in itertools.product(numbers, self.met.items()):
                if _is_made_of(number, traced, traced in own, traced in self.counts, tolerance):
                    yield f"it computes with {number:g}, which may come from the traced {size} = {traced}"

    def _about_arithmetic(self, site: Site) -> Iterator[str]:
        """Sizes are divided by strides and the like, so only a number that meets its own equal tells anything."""
        values = (value for fact in site.step.inputs if fact for value in fact.values or ())
        for size in (value for value in values if isinstance(value, Expr) and self.held.has_others(value)):
            traced = self.held.traced(size)
            if isinstance(traced, int) and traced >= LEAST_TELLING and traced in _numbers(site):
                yield f"it sets {size} against {traced}, which may or may not be its traced size"

    def _about_new_axes(self, site: Site) -> Iterator[str]:
        op = site.step.op
        if op is None or op.traits & (Trait.REGROUPING | Trait.SLICE):
            return
        is_repetition = Trait.REPETITION in op.traits
        if is_repetition and site.step.outputs[0].is_short:
            return  # Exporters fill a vector as long as a shape.
        for link in site.links():
            is_new = link.how is How.NEW or (is_repetition and link.how is How.ACROSS)
            entry = link.stated_by.tensor.elements()[link.stated_by.position] if link.stated_by else None
            if is_new and type(entry) is int and entry in self.met:
                yield f"it makes {entry} positions, which may or may not be the traced {self.met[entry]}"

    def _about_work(self, site: Site, freed: list[Axis]) -> Iterator[str]:
        step, op = site.step, site.step.op
        if step.entries:
            return
        if op is None or step.is_unjudged or not all(fact.ranked for fact in step.outputs):
            yield f"gkcheck cannot tell what it does with the size {freed[0].size}"
            return
        for size in step.outputs[0].shape:
            if self.held.has_others(size) and self.held.traced(size) == 1:
                yield f"its result has {size} = 1 as traced, which cannot be told from an axis that broadcasts"
            if not isinstance(size, int) and any(symbol.kind is Kind.UNTRACKED for symbol in size.symbols):
                yield "gkcheck cannot follow how the size of its result depends on the inputs"
        links = site.links()
        kept = {source for link in links if link.how is How.KEPT for source in link.sources}
        worked = [axis for axis in freed if axis not in kept]
        if op.traits & (Trait.REDUCTION | Trait.PRODUCT):
            summed = [axis.size for axis in op.tensors()[0].each_axis() if axis not in kept] if worked else []
            for size in (*(axis.size for axis in worked), product(summed)):
                self._note(size, self.counts, self.met)
        if op.traits & Trait.SAME_ELEMENTS or step.outputs[0].values:
            return
        for axis in worked:
            yield from self._about_axis(site, axis)
        for link, size in zip(links, step.outputs[0].shape):
            if link.how is How.ACROSS and any(source in worked for source in link.sources):
                yield from self._about_link(site, link, size)

    def _about_axis(self, site: Site, axis: Axis) -> Iterator[str]:
        op = site.step.op
        where = f"along {axis.size}, which was traced at {self.held.traced(axis.size)}"
        if isinstance(op, Slice):
            for named, start, end in zip(op.named_axes(), op.starts.dims(), op.ends.dims()):
                for bound in (start, end) if op.x.at(named) == axis else ():
                    if not self._is_at_edge(bound, axis):
                        yield f"it cuts at {bound} {where}, and that may be counted from either end"
        elif op and (addressing := op.addressing()):
            if axis in addressing.axes and self._are_fixed(site, addressing.indices, axis):
                yield f"it addresses fixed positions {where}"
        elif isinstance(op, Pad):
            for padded, before, after in op.amounts():
                if op.x.at(padded) == axis and isinstance(before, int) and isinstance(after, int) and after > before:
                    yield f"it pads by {after} {where}, and that amount may have been computed from it"
        elif any(number == self.held.traced(axis.size) for number in _numbers(site)):
            yield f"it is given a length or a count {where}, and that is the same number"

    def _are_fixed(self, site: Site, indices: Tensor, axis: Axis) -> bool:
        span = indices.extent()
        if any(map(self.held.has_others, indices.shape)) or (span and self.held.has_others(span.hi)):
            return False
        if indices.size == 1 and indices.values and self._is_at_edge(indices.dim(), axis):
            return False
        return not lineage(site.frame, [site.node.inputs[site.position_of(indices)]]) & DATA

    def _is_at_edge(self, index: Dim, axis: Axis) -> bool:
        """Whether an index means the same at every size: it is live, or it is at the very start or end."""
        traced = self.held.traced(axis.size)
        if not isinstance(index, int) or index == 0 or abs(index) >= FAR:
            return True
        return abs(index) == 1 and isinstance(traced, int) and traced > LEAST_TELLING

    def _about_link(self, site: Site, link: Link, size: Dim) -> Iterator[str]:
        op, held = site.step.op, self.held
        assert op is not None
        source = next(source for source in link.sources if held.has_others(source.size))
        before, after = held.traced(source.size), held.traced(size)
        if op.traits & (Trait.SLICE | Trait.REDUCTION) or not (isinstance(before, int) and isinstance(after, int)):
            return
        entry = link.stated_by and link.stated_by.tensor.elements()[link.stated_by.position]
        is_window = len(op.tensors()) == 1 and not isinstance(size, int)
        if isinstance(op, Resize) and isinstance(size, int):
            yield f"it resizes {source.size} = {before} to {size}, which may be a fixed size or a multiple"
        elif entry == before and isinstance(entry, int) and before >= LEAST_TELLING:
            yield f"it is given {value_text(entry)}, which may or may not be the traced {source.size}"
        elif is_window and before > MAX_SHRINKING * after + 1:
            yield f"its window takes {source.size} = {before} down to {after}, and may have been fitted to that size"
        elif before >= LEAST_TELLING and any(other.size == before for other in link.sources):
            yield f"it joins {source.size} with {before} more, which may or may not be the traced size"


def _numbers(site: Site) -> Iterator[float]:
    """The operands that are one fixed number throughout, without its sign."""
    for position, fact in enumerate(site.step.inputs):
        if isinstance(site.edits.get(position), Stretch):
            fact = site.traced.inputs[position]
        span = fact and fact.span
        values = {span.lo} if span and span.is_uniform else set((fact and fact.values) or ())
        if len(values) == 1 and isinstance(value := values.pop(), (int, float)):
            yield abs(value)


def _scales(site: Site) -> Iterator[float]:
    """The entries of short operands, such as the width and the height that boxes are scaled by."""
    for fact in site.step.inputs:
        if fact and fact.values and len(fact.values) <= MAX_SCALES:
            yield from (abs(value) for value in fact.values if isinstance(value, (int, float)))


def _is_made_of(number: float, size: int, is_own: bool, is_count: bool, tolerance: float) -> bool:
    """Means divide by a count, coordinates are scaled by a size or by its last index, and sums by a root or a log."""
    if not (is_own or is_count):
        return isclose(number, 1 / size, rel_tol=tolerance)
    forms: list[float] = [size]
    if size > LEAST_TELLING + 1:
        forms += [size - 1, (size - 1) / 2] if size % 2 == 0 else [size - 1]
    if is_count and size > LEAST_TELLING + 1:
        forms += [sqrt(size), log(size)]
    return any(isclose(number, value, rel_tol=tolerance) for form in forms for value in (form, 1 / form))
