"""Reshape and Flatten: the same elements in another shape."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations
from math import prod

from .. import (
    AxisMap,
    Context,
    Dim,
    Element,
    Op,
    Shape,
    Tensor,
    Trait,
    Undecided,
    all_of,
    any_of,
    at_most,
    axes,
    bounds,
    choose,
    divides,
    equal,
    findings,
    implies,
    negate,
    product,
    untracked,
)
from ..algebra.dims import INT64_MAX, floor_div, is_known

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# How many computed entries of a target are followed through each being -1.
MAX_DOUBTFUL = 3


class Reshape(Op):
    """Give the elements another shape. A -1 is solved for, and a 0 copies the input's size unless `allowzero`."""

    traits = Trait.REGROUPING | Trait.SAME_ELEMENTS
    data: Tensor
    target: Tensor
    allowzero: int = 0
    refuses_ambiguity: bool = False  # Under `allowzero`, no runtime takes a -1 beside a 0.

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.target, 1)
        self.require_entries(ctx)
        sizes = self.sizes(ctx)
        have, want, shared = _cancel(self.data.shape, [size for size in sizes if size is not None])
        if None in sizes:
            self.require_multiple(ctx, have, want, shared)
        else:
            self.require_count(ctx, have, want, shared)
        if not ctx.requirements:
            self.suspect_scramble(ctx, sizes, have, want)
        if self.target.elements()[:2] == (1, -1) and self.data.rank > 1 and not isinstance(self.data.shape[0], int):
            from ..lints.batches import swallowed_batch

            ctx.suspect(swallowed_batch)

    def require_entries(self, ctx: Context) -> None:
        data, target, rule = self.data, self.target, findings.RESHAPE_TARGET
        entries = target.dims()
        if entries.count(-1) > 1:
            ctx.fail(rule, "the target {} has more than one -1", entries, at=target)
        if self.refuses_ambiguity and self.allowzero and -1 in entries and 0 in entries:
            ctx.fail(rule, "the -1 in {} is ambiguous beside a size of 0", entries, at=target)
        for position, entry in enumerate(entries):
            if bounds(entry)[1] < -1:
                ctx.fail(rule, "the target {} holds {}", entries, entry, at=target)
            if entry == 0 and not self.allowzero and data.ranked and position >= data.rank:
                template = "the 0 at position {} of {} copies an axis that the rank-{} input lacks"
                hint = "set allowzero=1 if 0 is meant as a size"
                ctx.fail(rule, template, position, entries, data.rank, at=target, hint=hint)
            if self.is_computed(position, entry):
                template = "entry {} of the target is {}, which is no size here"
                is_usable = at_most(self.least_size, entry)
                if not ctx.takes_as_given(is_usable):
                    may_be_zero = bool(self.allowzero) or position < data.rank
                    is_usable = all_of(at_most(-1 + (-1 in entries), entry), may_be_zero or negate(equal(entry, 0)))
                ctx.require(is_usable, rule, template, position, entry, at=target)
        if prod(entry for entry in entries if isinstance(entry, int) and entry > 0) > INT64_MAX:
            ctx.fail(rule, "the target {} overflows 64 bits", entries, at=target)
        doubtful = self.maybe_minus_one(ctx, entries)
        if _are_too_many(entries, doubtful):
            raise Undecided("the entries of its target are not known")
        for first, second in combinations(doubtful, 2):
            are_both = all_of(equal(entries[first], -1), equal(entries[second], -1))
            ctx.require(negate(are_both), rule, "the target {} has more than one -1", entries, at=target)
        for position in doubtful:
            others = self.stated_sizes(ctx, entries)
            del others[position]
            is_solvable = implies(equal(entries[position], -1), negate(equal(product(others), 0)))
            ctx.require(is_solvable, rule, "the -1 in {} is ambiguous beside a size of 0", entries, at=target)

    @property
    def least_size(self) -> int:
        return 0 if self.allowzero else 1

    def is_computed(self, position: int, entry: Dim) -> bool:
        """Whether the entry depends on sizes, and may thus be a 0 or a -1 that means something else."""
        if isinstance(entry, int) or bounds(entry)[0] >= self.least_size:
            return False
        return not (self.data.ranked and self.data.shape[position : position + 1] == (entry,))

    def is_doubtful(self, ctx: Context, position: int, entry: Dim) -> bool:
        return self.is_computed(position, entry) and not ctx.takes_as_given(at_most(self.least_size, entry))

    def maybe_minus_one(self, ctx: Context, entries: Shape) -> list[int]:
        if -1 in entries:
            return []
        return [i for i, entry in enumerate(entries) if self.is_doubtful(ctx, i, entry) and bounds(entry)[0] < 0]

    def stated_sizes(self, ctx: Context, entries: Shape) -> list[Dim]:
        """The entries, with each 0 replaced by the size that it copies."""
        sizes = list(entries)
        for position, entry in enumerate(entries if not self.allowzero else ()):
            if entry != 0 and not self.is_doubtful(ctx, position, entry):
                continue
            if not self.data.ranked:
                sizes[position] = untracked()
            elif position < self.data.rank:
                sizes[position] = choose(equal(entry, 0), self.data.shape[position], entry)
        return sizes

    def sizes(self, ctx: Context) -> list[Dim | None]:
        """What each entry of the target asks for, or None for the -1."""
        entries = self.target.dims()
        stated = self.stated_sizes(ctx, entries)
        sizes: list[Dim | None] = [None if entry == -1 else size for entry, size in zip(entries, stated)]
        doubtful = self.maybe_minus_one(ctx, entries)
        for position in doubtful:
            if not self.data.ranked:
                sizes[position] = untracked()
            elif _are_too_many(entries, doubtful):
                least, most = bounds(self.data.size)
                sizes[position] = untracked(1, most) if least > 0 else untracked()
            else:
                rest = floor_div(self.data.size, product(stated[:position] + stated[position + 1 :]))
                sizes[position] = choose(equal(entries[position], -1), rest, stated[position])
        return sizes

    def require_count(self, ctx: Context, have: Dim, want: Dim, shared: list[Dim]) -> None:
        same = equal(have, want)
        if same is True:
            return
        common = product(shared)
        ctx.require(
            any_of(same, *(equal(size, 0) for size in shared)),
            findings.RESHAPE_SIZE,
            "cannot reshape {} elements into {}",
            have * common,
            want * common,
            at=(self.data, self.target),
            hint=self.advice(have, want),
            matched=(have, want),
        )

    def require_multiple(self, ctx: Context, have: Dim, want: Dim, shared: list[Dim]) -> None:
        entries, blamed = self.target.elements(), (self.data, self.target)
        if 0 in (want, *shared) and self.allowzero and equal(self.data.size, 0) is not False:
            template = "the target {} has both a 0 and a -1 under allowzero"
            ctx.report(findings.SPEC_VIOLATION, template, entries, at=blamed)
            raise Undecided("what a -1 beside a size of 0 means is up to the runtime")
        nonzero = all_of(*(at_most(1, size) for size in (want, *shared)))
        template = "the -1 in {} is ambiguous beside a size of 0"
        if not ctx.require(nonzero, findings.RESHAPE_TARGET, template, entries, at=blamed):
            return
        if (whole := divides(want, have)) is not True:
            template = "cannot reshape {} elements into {}: they are no multiple of {}"
            common = product(shared)
            ctx.require(whole, findings.RESHAPE_SIZE, template, have * common, entries, want * common, at=blamed)

    def suspect_scramble(self, ctx: Context, sizes: list[Dim | None], have: Dim, want: Dim) -> None:
        before, after = _differing(self.data.shape, (have // want if size is None else size for size in sizes))
        if len(before) > 1 and len(after) > 1 and any(size in after for size in before):
            from ..lints.scrambles import reshape_scramble

            ctx.suspect(reshape_scramble)

    def infer(self, ctx: Context) -> Tensor:
        data, sizes = self.data, self.sizes(ctx)
        if not data.ranked:
            return data.with_shape(untracked() if size is None else size for size in sizes)
        # Whatever one unsure entry holds, only one size there keeps the count.
        unsure = [i for i, entry in enumerate(self.target.dims()) if entry == -1 or self.is_doubtful(ctx, i, entry)]
        if None in sizes or len(unsure) == 1:
            solved = sizes.index(None) if None in sizes else unsure[0]
            others = [size for i, size in enumerate(sizes) if i != solved and size is not None]
            have, want, shared = _cancel(data.shape, others)
            if sizes[solved] is None:
                sizes[solved] = untracked() if 0 in others else have // want
            elif all(bounds(size)[0] > 0 for size in (want, *shared)) and divides(want, have) is True:
                sizes[solved] = have // want
        return data.viewed(size for size in sizes if size is not None)

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        links = axes.regrouped(self.data, shape)
        is_all_kept = all(link.how is axes.How.KEPT for link, size in zip(links, shape) if size != 1)
        if is_all_kept and equal(self.data.size, product(shape)) is False:
            return None  # An axis is missing from the target, and any size may have to absorb it.
        for position, entry in enumerate(self.target.elements()):
            if entry == 0 and not self.allowzero and shape[position] == 1:
                links[position] = axes.kept(self.data.at(position))
            elif (entry != -1 or not links[position].sources) and (entry != 0 or self.allowzero):
                links[position] = links[position]._replace(stated_by=Element(self.target, position))
        return links

    def advice(self, have: Dim, want: Dim) -> str:
        """Says which part of the target is off."""
        data, target = (part or (1,) for part in _differing(self.data.shape, self.target.elements()))
        if not all(isinstance(size, int) and size > 0 for size in (have, want, *data, *target)):
            return ""
        assert isinstance(have, int) and isinstance(want, int)
        times, rest = divmod(max(have, want), min(have, want))
        ratio = "" if rest else f", which is {times} times too {'few' if have > want else 'many'} elements"
        return f"the target has {'x'.join(map(str, target))} where the data has {'x'.join(map(str, data))}{ratio}"


def _are_too_many(entries: Shape, doubtful: list[int]) -> bool:
    """Whether it is no use to follow each of these entries through being the -1."""
    return len(doubtful) > MAX_DOUBTFUL or sum(not is_known(entries[position]) for position in doubtful) > 1


def _differing(data: Iterable[Any], target: Iterable[Any]) -> tuple[Shape, Shape]:
    """The two shapes without axes of 1, and without the axes that agree at either end."""
    before, after = [size for size in data if size != 1], [size for size in target if size != 1]
    for end in (0, -1):
        while before and after and before[end] == after[end]:
            del before[end], after[end]
    return tuple(before), tuple(after)


def _cancel(have: Shape, want: list[Dim]) -> tuple[Dim, Dim, list[Dim]]:
    """The two element counts without the symbolic sizes that both hold, and those sizes."""
    left, right = list(have), []
    shared: list[Dim] = []
    for size in want:
        if not isinstance(size, int) and size in left:
            left.remove(size)
            shared.append(size)
        else:
            right.append(size)
    return product(left), product(right), shared


class Flatten(Op):
    """Merge the axes before `axis`, and those from it on, into a matrix."""

    traits = Trait.SAME_ELEMENTS
    x: Tensor
    axis: int = 1

    def verify(self, ctx: Context) -> None:
        if self.axis != self.x.rank:
            ctx.axis(self.x, self.axis)

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        if not x.ranked:
            return x.with_shape((1 if self.axis == 0 else untracked(), untracked()))
        return x.viewed((product(x.shape[: self.axis]), product(x.shape[self.axis :])))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        every = self.x.each_axis()
        return [axes.merged(*every[: self.axis]), axes.merged(*every[self.axis :])]
