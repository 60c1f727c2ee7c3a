"""Reshape and Flatten: the same elements in another shape."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .. import (
    Context,
    Dim,
    Op,
    Shape,
    Tensor,
    all_of,
    any_of,
    at_most,
    bounds,
    divides,
    equal,
    findings,
    product,
    unknown,
)
from ..algebra.dims import INT64_MAX, is_known
from ..facts.tensors import is_dim


class Reshape(Op):
    """Give the elements another shape. A -1 is solved for, and a 0 copies the input's size unless `allowzero`."""

    data: Tensor
    target: Tensor
    allowzero: int = 0

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.target, 1)

    def infer(self, ctx: Context) -> Tensor:
        data, entries = self.data, self.target.elements()
        if entries.count(-1) > 1:
            ctx.fail(findings.RESHAPE_TARGET, "the target {} has more than one -1", entries, at=self.target)
        sizes = [self.size(ctx, position) for position in range(len(entries))]
        stated = [size for size in sizes if size is not None]
        if product(size for size in stated if isinstance(size, int)) > INT64_MAX:  # type: ignore[operator]
            ctx.fail(findings.RESHAPE_TARGET, "the target {} overflows 64 bits", entries, at=self.target)
        if not data.ranked:
            return data.with_shape(unknown() if size is None else size for size in sizes)
        have, want, shared = _cancel(data.shape, stated)
        solved = (
            self.solve(ctx, have, want, shared) if None in sizes else 0 if self.fits(ctx, have, want, shared) else None
        )
        if solved is None:
            return data.with_shape(_undisputed(data.shape, sizes))
        shape = [solved if size is None else size for size in sizes]
        doubtful = [position for position, value in enumerate(entries) if not is_dim(value)]
        if len(doubtful) == 1 and None not in sizes:
            # Whatever the entry holds, only one size keeps the count.
            have, want, shared = _cancel(data.shape, [s for i, s in enumerate(shape) if i != doubtful[0]])
            if all(bounds(size)[0] > 0 for size in (want, *shared)) and divides(want, have) is True:
                shape[doubtful[0]] = have // want
        before, after = _differing(data.shape, shape)
        if len(before) > 1 and len(after) > 1 and not ctx.requirements and any(size in after for size in before):
            from ..lints.scrambles import suspect_scramble

            suspect_scramble(ctx, before, after)
        return data.viewed(shape)

    def size(self, ctx: Context, position: int) -> Dim | None:
        """What one entry of the target asks for, or None for the -1."""
        entries, data = self.target.elements(), self.data
        entry = entries[position]
        if entry == -1 or not is_dim(entry):
            return None if entry == -1 else unknown()
        if bounds(entry)[1] < -1:
            ctx.fail(findings.RESHAPE_TARGET, "the target {} holds {}", entries, entry, at=self.target)
        if entry == 0 and not self.allowzero:
            if data.ranked and position >= data.rank:
                template = "the 0 at position {} of {} copies an axis that the rank-{} input lacks"
                hint = "set allowzero=1 if 0 is meant as a size"
                ctx.fail(findings.RESHAPE_TARGET, template, position, entries, data.rank, at=self.target, hint=hint)
            return data.shape[position] if data.ranked else unknown()
        if isinstance(entry, int) or bounds(entry)[0] > 0:
            return entry
        if not is_known(entry) and bounds(entry)[0] < 0:
            return unknown()
        if not (data.ranked and data.shape[position : position + 1] == (entry,)) and is_known(entry):
            template = "entry {} of the target is {}, which is no size here"
            least = 0 if self.allowzero else 1
            ctx.require(at_most(least, entry), findings.RESHAPE_TARGET, template, position, entry, at=self.target)
        return entry

    def fits(self, ctx: Context, have: Dim, want: Dim, shared: list[Dim]) -> bool:
        same = equal(have, want)
        if same is True:
            return True
        common = product(shared)
        return ctx.require(
            any_of(same, *(equal(size, 0) for size in shared)),
            findings.RESHAPE_SIZE,
            "cannot reshape {} elements into {}",
            have * common,
            want * common,
            at=(self.data, self.target),
            hint=self.advice(have, want),
            matched=(have, want),
        )

    def solve(self, ctx: Context, have: Dim, want: Dim, shared: list[Dim]) -> Dim | None:
        """The size of the -1, or None if there is none."""
        entries, blamed = self.target.elements(), (self.data, self.target)
        if 0 in (want, *shared) and self.allowzero and equal(self.data.size, 0) is not False:
            ctx.report(
                findings.SPEC_VIOLATION, "the target {} has both a 0 and a -1 under allowzero", entries, at=blamed
            )
            return None
        nonzero = all_of(*(at_most(1, size) for size in (want, *shared)))
        template = "the -1 in {} is ambiguous beside a size of 0"
        if not ctx.require(nonzero, findings.RESHAPE_TARGET, template, entries, at=blamed):
            return None
        whole = divides(want, have)
        if whole is not True:
            template, common = "cannot reshape {} elements into {}: they are no multiple of {}", product(shared)
            if not ctx.require(
                whole, findings.RESHAPE_SIZE, template, have * common, entries, want * common, at=blamed
            ):
                return None
        return have // want

    def advice(self, have: Dim, want: Dim) -> str:
        """Says which part of the target is off."""
        data, target = (part or (1,) for part in _differing(self.data.shape, self.target.elements()))
        if not all(isinstance(size, int) and size > 0 for size in (have, want, *data, *target)):
            return ""
        assert isinstance(have, int) and isinstance(want, int)
        times, rest = divmod(max(have, want), min(have, want))
        ratio = "" if rest else f", which is {times} times too {'few' if have > want else 'many'} elements"
        return f"the target has {'x'.join(map(str, target))} where the data has {'x'.join(map(str, data))}{ratio}"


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


def _undisputed(data: Shape, sizes: list[Dim | None]) -> list[Dim]:
    """After a fault either side may be the wrong one, so only what they agree on at each end is kept."""
    shape = [unknown() for _ in sizes]
    for positions in (range(min(len(data), len(sizes))), range(-1, -min(len(data), len(sizes)) - 1, -1)):
        for position in positions:
            if data[position] != sizes[position]:
                break
            shape[position] = data[position]
    # If they agree on every size of the target, an axis is missing from it, and any size may have to absorb that.
    return [unknown() for _ in sizes] if shape == sizes else shape


class Flatten(Op):
    """Merge the axes before `axis`, and those from it on, into a matrix."""

    x: Tensor
    axis: int = 1

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        if not x.ranked:
            return x.with_shape((1 if self.axis == 0 else unknown(), unknown()))
        axis = self.axis if self.axis == x.rank else ctx.axis(x, self.axis)
        return x.viewed((product(x.shape[:axis]), product(x.shape[axis:])))
