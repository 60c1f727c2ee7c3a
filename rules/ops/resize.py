"""Operators that resample a tensor to other sizes."""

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
    Truth,
    Undecided,
    at_most,
    axes,
    equal,
    findings,
    implies,
    less,
    untracked,
)
from ..authoring.context import Refused
from ..facts import scalars
from ..facts.scalars import Ratio, Value

COORDINATE_MODES = (
    *("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"),
    *("tf_half_pixel_for_nn", "tf_crop_and_resize"),
)
ROUNDINGS = ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
POLICIES = ("stretch", "not_larger", "not_smaller")


def _is_given(operand: Tensor | None) -> Truth | None:
    """Exporters write an omitted operand as an empty one. None if its shape is not known."""
    if operand is None:
        return False
    return less(0, operand.size) if operand.ranked else None


class Resize(Op):
    """Resample to the given sizes, or by scales, rounding down."""

    layout = "keeps"
    x: Tensor
    roi: Tensor | None = None
    scales: Tensor | None = None
    sizes: Tensor | None = None
    axes: tuple[int, ...] = ()
    mode: str = "nearest"
    nearest_mode: str = "floor"
    coordinate_transformation_mode: str = "half_pixel"
    keep_aspect_ratio_policy: str = "stretch"
    only_grows: bool = False

    @property
    def is_by_sizes(self) -> bool:
        return _is_given(self.sizes) is True or _is_given(self.scales) is False

    @property
    def target(self) -> Tensor:
        """The sizes or the scales, whichever is in use."""
        target = self.sizes if self.is_by_sizes else self.scales
        if target is None:
            raise ValueError("it has neither scales nor sizes")
        return target

    def entries(self) -> tuple[Value, ...]:
        try:
            return self.target.elements()
        except Undecided:
            return (None,) * (len(self.axes) or self.x.rank)

    def image(self) -> Tensor:
        return self.x if self.axes else self.x.ranked_as(len(self.entries()))

    def resized_axes(self, rank: int) -> list[int]:
        return [axis % rank for axis in self.axes] or list(range(rank))

    def verify(self, ctx: Context) -> None:
        self.verify_modes(ctx)
        has_scales, has_sizes = _is_given(self.scales), _is_given(self.sizes)
        if isinstance(has_scales, bool) and has_scales == has_sizes:
            # Only a run tells that a computed operand is empty, so a branch may avoid that fault.
            given = [operand for operand in (self.scales, self.sizes) if operand in ctx.inputs and operand]
            rule = findings.ARITY if has_scales or all(map(ctx.is_stored, given)) else findings.OPERAND_VALUE
            ctx.fail(rule, "takes either scales or sizes, but has {}", "both" if has_scales else "neither")
        if not (isinstance(has_scales, bool) and isinstance(has_sizes, bool)):
            ctx.leave_open("it is not known which of its scales and sizes is empty")
        ctx.require_rank(self.x, at_least=1)
        x, target = self.image(), self.target
        named = ctx.axes(x, self.axes) or tuple(range(x.rank))
        template = "there are {} axes to resize, but {} {}"
        count = target.size if target.ranked else len(named)
        shown = len(named), count, ctx.role(target)
        if not ctx.require(equal(count, len(named)), findings.RANK_MISMATCH, template, *shown, at=(x, target)):
            raise Refused
        if self.coordinate_transformation_mode == "tf_crop_and_resize":
            self.require_region(ctx, len(named))
        if self.is_by_sizes:
            for axis, size in zip(named, self.requested()):
                self.require_request(ctx, x.at(axis), size)
        else:
            for axis, scale in zip(named, self.entries()):
                self.require_scale(ctx, axis, scale)
        if x.rank >= 4 and not ctx.has_fault and (batch := self.result_shape(x)[0]) != x.shape[0]:
            from ..lints.axes import resize_batch

            resize_batch(ctx, x, batch)

    def verify_modes(self, ctx: Context) -> None:
        ctx.require_one_of("mode", self.mode, ("nearest", "linear", "cubic"))
        if self.mode == "nearest":
            ctx.require_one_of("nearest_mode", self.nearest_mode or "floor", ROUNDINGS)
        ctx.require_one_of("coordinate_transformation_mode", self.coordinate_transformation_mode, COORDINATE_MODES)
        ctx.require_one_of("keep_aspect_ratio_policy", self.keep_aspect_ratio_policy, POLICIES)

    def require_region(self, ctx: Context, count: int) -> None:
        if self.roi is None or self.roi.ranked:
            entries = self.roi.size if self.roi else 0
            template = "cropping {} axes needs a `roi` of {}, but it has {}"
            rule = findings.SPEC_VIOLATION if entries == 0 else findings.DIM_MISMATCH
            ctx.require(equal(entries, 2 * count), rule, template, count, 2 * count, entries)

    def require_scale(self, ctx: Context, axis: int, scale: Value) -> None:
        fits: Truth
        if isinstance(scale, float):
            fits = scale >= 1 if self.only_grows else scale > 0
        elif isinstance(scale, Ratio):
            fits = at_most(scale.bottom if self.only_grows else 1, scale.top)
        else:
            ctx.leave_open("its scales are not known")
            return
        wanted = "at least 1" if self.only_grows else "positive"
        template = "axis {} has scale {}, which must be {}"
        ctx.require(fits, findings.OPERAND_VALUE, template, axis, scale, wanted, at=self.target)

    def require_request(self, ctx: Context, axis: Axis, size: Dim) -> None:
        ctx.require_size(size, "a requested size", at=self.target)
        was_empty, is_empty = equal(axis.size, 0), equal(size, 0)
        conditions = [implies(was_empty, is_empty)]
        if self.keep_aspect_ratio_policy != "not_smaller":
            conditions.append(implies(is_empty, was_empty))
        template = "cannot resize axis {} from {} to {}"
        for fits in conditions:
            ctx.require(fits, findings.INVALID_SIZE, template, axis.position, axis.size, size, at=(axis, self.target))

    def requested(self) -> Shape:
        return Tensor.vector(self.entries()).dims()

    def infer(self, ctx: Context) -> Tensor:
        x = self.image()
        return x.with_shape(self.result_shape(x))

    def result_shape(self, x: Tensor) -> Shape:
        named = self.resized_axes(x.rank)
        olds = [x.shape[axis] for axis in named]
        news: Iterable[Dim | None]
        if not self.is_by_sizes:
            news = map(scalars.scaled, olds, self.entries())
        elif self.keep_aspect_ratio_policy == "stretch":
            news = self.requested()
        else:
            news = self.proportional(olds, self.requested())
        shape = list(x.shape)
        for axis, size in zip(named, news):
            shape[axis] = untracked() if size is None else size
        return tuple(shape)

    def proportional(self, olds: list[Dim], news: Shape) -> list[Dim | None]:
        """One scale for all axes, in float32, with the sizes rounded to the nearest."""
        pairs = [(old, new) for old, new in zip(olds, news) if isinstance(old, int) and isinstance(new, int)]
        # onnxruntime leaves a negative axis as it is, and the spec does not.
        if len(pairs) < len(olds) or min(self.axes, default=0) < 0:
            return [None] * len(olds)
        single = scalars.single
        pick = min if self.keep_aspect_ratio_policy == "not_larger" else max
        scale = pick(single(single(new) / single(old)) if old else 1.0 for old, new in pairs)
        return [int(single(scale * single(old)) + 0.5) for old, _ in pairs]

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.along(self.x)
        for position, (axis, entry) in enumerate(zip(self.resized_axes(self.x.rank), self.entries())):
            is_whole = shape[axis] == self.x.shape[axis] and (self.is_by_sizes or entry == 1)
            if not (is_whole and self.keeps_positions):
                links[axis] = axes.across(self.x.at(axis), stated_by=Element(self.target, position))
            elif not isinstance(shape[axis], int) and self.is_by_sizes:
                links[axis] = links[axis]._replace(stated_by=Element(self.target, position))
        return links

    @property
    def keeps_positions(self) -> bool:
        """Whether a scale of 1 leaves each element of an axis in its place."""
        is_shifted = self.coordinate_transformation_mode.startswith("tf_")
        return not is_shifted and self.keep_aspect_ratio_policy == "stretch"
