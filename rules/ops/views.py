"""Operators that add, drop, move or repeat axes."""

from __future__ import annotations

from collections.abc import Iterable

from .. import (
    Axis,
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
    axes,
    choose,
    equal,
    findings,
    untracked,
)
from ..algebra.dims import is_known
from ..facts.broadcasting import broadcast_shape
from ..facts.contents import pick, repeated, small
from ..facts.layouts import ND, Ports
from ..facts.tensors import MAX_CASES, MAX_RANK, either
from .estimate import Estimate, any_axis_of

BETWEEN_LAYOUTS = ((0, 2, 3, 1), (0, 3, 1, 2), (0, 2, 3, 4, 1), (0, 4, 1, 2, 3))


class Identity(Op):
    """Pass a value on unchanged."""

    layout = "keeps"
    traits = Trait.ELEMENTWISE | Trait.SAME_ELEMENTS
    x: Tensor

    def infer(self, ctx: Context) -> Tensor:
        return self.x


class Squeeze(Op):
    """Remove the named axes, or every axis of size 1 if none is named."""

    traits = Trait.SAME_ELEMENTS
    x: Tensor
    axes_input: Tensor | None = None
    axes: tuple[int, ...] = ()

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.axes_input, 1)
        for axis in ctx.axes(self.x, self.axes, repeats=True):
            template = f"cannot squeeze axis {axis}, whose size is {{}} and not {{}}"
            ctx.require_equal(findings.SQUEEZE_NOT_ONE, self.x.at(axis), 1, template)
        if not self.axes and (doubtful := self.doubtful_axes()):
            from ..lints.axes import rank_varies

            rank_varies(ctx, self.x, doubtful)

    def rank_operands(self) -> Iterable[Tensor | None]:
        return (self.axes_input if self.axes else self.x,)

    def doubtful_axes(self) -> list[int]:
        return [axis for axis, size in enumerate(self.x.shape) if not isinstance(equal(size, 1), bool)]

    def dropped(self) -> set[int]:
        """The axes that go at every size."""
        named = {axis % self.x.rank for axis in self.axes}
        return named or {axis for axis, size in enumerate(self.x.shape) if equal(size, 1) is True}

    def infer(self, ctx: Context) -> Tensor:
        doubtful = [] if self.axes else self.doubtful_axes()
        return self.by_cases(self.dropped(), doubtful) if 2 ** len(doubtful) <= MAX_CASES else self.x.unranked()

    def by_cases(self, dropped: set[int], doubtful: list[int]) -> Tensor:
        if not doubtful:
            return self.x.without(dropped)
        axis, *others = doubtful
        is_one = equal(self.x.shape[axis], 1)
        return either(self.by_cases(dropped | {axis}, others), self.by_cases(dropped, others), is_one)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        dropped = self.dropped()
        return [axes.kept(axis) for axis in self.x.each_axis() if axis.position not in dropped]


class Unsqueeze(Op):
    """Insert axes of size 1, at positions counted in the result."""

    traits = Trait.SAME_ELEMENTS
    x: Tensor
    axes_input: Tensor | None = None
    axes: tuple[int, ...]

    def rank_operands(self) -> Iterable[Tensor | None]:
        return (self.axes_input,)

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.axes_input, 0, 1)
        rank = self.x.rank + len(self.axes)
        for axis in self.axes:
            if not -rank <= axis < rank:
                template = "cannot insert axis {} into a rank-{} tensor: the result's axes run from {} to {}"
                ctx.fail(findings.AXIS_OUT_OF_RANGE, template, axis, self.x.rank, -rank, rank - 1, at=self.x)
        ctx.axes(rank, self.axes)

    def sources(self) -> list[Axis | None]:
        rank = self.x.rank + len(self.axes)
        inserted = {axis % rank for axis in self.axes}
        old = self.x.each_axis()
        return [None if axis in inserted else old.pop(0) for axis in range(rank)]

    def infer(self, ctx: Context) -> Tensor:
        return self.x.viewed([source.size if source else 1 for source in self.sources()])

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.kept(source) if source else axes.new() for source in self.sources()]


class Transpose(Op):
    """Permute the axes, or reverse them if no permutation is given."""

    traits = Trait.SAME_ELEMENTS
    x: Tensor
    perm: tuple[int, ...] | None = None

    @property
    def order(self) -> tuple[int, ...]:
        return tuple(reversed(range(self.x.rank))) if self.perm is None else self.perm

    def verify(self, ctx: Context) -> None:
        order = self.order
        if sorted(order) != list(range(len(order))):
            ctx.fail(findings.ATTRIBUTE_VALUE, "`perm` {} is no permutation of 0..{}", order, len(order) - 1)
        if len(order) != self.x.rank:
            template = "`perm` {} is for rank {}, but the input has rank {}"
            ctx.fail(findings.RANK_MISMATCH, template, order, len(order), self.x.rank, at=self.x)
        if order in BETWEEN_LAYOUTS and self.x.format == ND:
            from ..lints.layouts import format_conflicts

            ctx.suspect(format_conflicts)

    def infer(self, ctx: Context) -> Tensor:
        x, order = self.x, self.order
        shape = [x.shape[axis] for axis in order]
        if x.span and sum(size != 1 for size in shape) == 1:
            return x.viewed(shape)
        values = x.values and pick(x, [range(size) for size in small(x.shape)], order)
        return x.rearranged(shape, values, {axis: place for place, axis in enumerate(order)})

    def infer_format(self, ports: Ports) -> None:
        data, result = ports.inputs[0], ports.outputs[0]
        if data.rank == result.rank > 0:
            inverse = tuple(self.order.index(axis) for axis in range(data.rank))
            for source, target, order in ((data, result, self.order), (result, data, inverse)):
                if (format := source.permuted(order)) != ND:
                    target.format = format
                    return

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.kept(self.x.at(axis)) for axis in self.order]


def permutation(perm: Tensor) -> tuple[int, ...] | None:
    """The order that an operand spells, in which a negative entry counts from the end. None unless it is constant."""
    try:
        order = perm.ints()
    except Undecided:
        return None
    return tuple(axis + len(order) if -len(order) <= axis < 0 else axis for axis in order)


def transpose_by(ctx: Context, x: Tensor, perm: Tensor) -> Op:
    """The rule for a Transpose whose permutation is an operand."""
    order = permutation(perm)
    if order is not None:
        return Transpose(x=x.ranked_as(len(order)), perm=order)
    ctx.require_shape(perm, x.rank)
    return Estimate(results=[x.with_shape([any_axis_of(x) for _ in x.shape])], reason="the permutation is not known")


def spelled_shape(operand: Tensor) -> Shape:
    """The shape that an operand spells out."""
    shape = operand.dims()
    if len(shape) > MAX_RANK:
        raise Undecided(f"the result has more than {MAX_RANK} axes")
    return shape


def requested_shape(ctx: Context, operand: Tensor) -> Tensor:
    """Require that the operand spells out a shape. Returns a tensor of that shape."""
    ctx.require_rank(operand, 1)
    shape = spelled_shape(operand)
    for position, size in enumerate(shape):
        if not isinstance(size, int) or size < 0:
            ctx.require_size(size, f"entry {position} of {ctx.role(operand)}", at=operand)
    return Tensor(None, shape)


def _repeated(x: Tensor, shape: Shape) -> Tensor:
    sizes = small(shape)
    if x.values and sizes and 0 not in x.shape:
        return x.rearranged(shape, repeated(x, sizes))
    added = len(shape) - x.rank
    places = {axis: axis + added for axis, size in enumerate(x.shape) if size == shape[axis + added]}
    return x.rearranged(shape, places=places)


class Expand(Op):
    """Broadcast the input together with a shape."""

    layout = "keeps"
    traits = Trait.REPETITION
    x: Tensor
    shape: Tensor

    def verify(self, ctx: Context) -> None:
        if -1 in (self.shape.values or ()):
            hint = "unlike torch's expand, Expand has no -1: a 1 keeps the input's size"
            ctx.fail(findings.INVALID_SIZE, "cannot expand to {}", self.shape.values, at=self.shape, hint=hint)
        ctx.broadcast(self.x, requested_shape(ctx, self.shape), stand_in=self.shape)

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        shape = broadcast_shape(x.shape, spelled_shape(self.shape))
        return x.viewed(shape) if shape == (1,) * (len(shape) - x.rank) + x.shape else _repeated(x, shape)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        count = len(self.shape.elements())
        links = []
        for back in range(-len(shape), 0):
            entry = Element(self.shape, count + back) if count >= -back else None
            own = self.x.shape[back] if self.x.rank >= -back else None
            if own is None or own == 1 != shape[back] or equal(own, shape[back]) is False:
                links.append(axes.new(entry))
            else:
                links.append(axes.kept(self.x.at(back))._replace(stated_by=entry))
        return links


class BroadcastTo(Expand):
    """Broadcast the input one way, to a shape in which -1 keeps a size."""

    has_open_sizes: bool = False  # Where the input has no size but 1 to keep, -1 is one that is not known yet.

    def entries(self) -> list[tuple[Dim, Axis | None]]:
        """Each entry of the shape, with the input's axis that lines up with it."""
        sizes = spelled_shape(self.shape)
        own = self.x.each_axis() if self.x.ranked else []
        return [(sizes[back], own[back] if len(own) >= -back else None) for back in range(-len(sizes), 0)]

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.shape, 1)
        x, entries = self.x, self.entries()
        template = "cannot broadcast {} {} to {}"
        shown = ctx.role(x), x.shape, tuple(entry for entry, _ in entries)
        if x.rank > len(entries):
            ctx.fail(findings.BROADCAST, template, *shown, at=x)
        for position, (entry, axis) in enumerate(entries):
            keeps = all_of(equal(entry, -1), bool(axis) or self.has_open_sizes)
            ctx.require_size(choose(keeps, 0, entry), f"entry {position} of `shape`", at=self.shape)
            if axis:
                fits = any_of(keeps, equal(axis.size, entry), equal(axis.size, 1))
                ctx.require(fits, findings.BROADCAST, template, *shown, at=axis, matched=(axis.size, entry))

    def size(self, entry: Dim, axis: Axis | None) -> Dim:
        if axis and equal(axis.size, 1) is False and (isinstance(axis.size, int) or not is_known(entry)):
            return axis.size
        if equal(entry, -1) is False:
            return entry
        if axis is None or (self.has_open_sizes and axis.size == 1) or not is_known(entry):
            return untracked()
        return choose(equal(entry, -1), axis.size, entry)

    def infer(self, ctx: Context) -> Tensor:
        shape = tuple(self.size(entry, axis) for entry, axis in self.entries())
        return _repeated(self.x, shape) if self.x.ranked else self.x.with_shape(shape)


class Tile(Op):
    """Repeat the input along each axis."""

    layout = "keeps"
    traits = Trait.REPETITION
    x: Tensor
    repeats: Tensor
    aligns_ranks: bool = False  # The shorter of the shape and the repeats is filled with leading 1s.

    def verify(self, ctx: Context) -> None:
        count = requested_shape(ctx, self.repeats).rank
        if count != self.x.rank and not self.aligns_ranks:
            template = "a rank-{} input needs as many repeats, but {} are given"
            ctx.fail(findings.RANK_MISMATCH, template, self.x.rank, count, at=(self.x, self.repeats))

    def infer(self, ctx: Context) -> Tensor:
        times = self.repeats.dims()
        missing = len(times) - self.x.rank if self.aligns_ranks else 0
        pairs = zip((1,) * missing + self.x.shape, (1,) * -missing + times)
        return _repeated(self.x, tuple(size * count for size, count in pairs))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        times = self.repeats.elements()
        links = []
        for back in range(-len(shape), 0):
            axis = self.x.at(back) if self.x.rank >= -back else None
            entry = Element(self.repeats, len(times) + back)
            if axis and (len(times) < -back or times[back] == 1):
                links.append(axes.kept(axis))
            elif axis and axis.size != 1:
                links.append(axes.across(axis, stated_by=entry))
            else:
                links.append(axes.new(entry))
        return links
