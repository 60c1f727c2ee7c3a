"""Operators that resample a tensor to other sizes."""

from __future__ import annotations

from .. import Context, Dim, Op, Tensor, Truth, Undecided, equal, findings, implies, less, unknown
from ..facts import scalars
from ..facts.scalars import Value

COORDINATE_MODES = (
    *("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"),
    *("tf_half_pixel_for_nn", "tf_crop_and_resize"),
)


def _is_given(operand: Tensor | None) -> Truth | None:
    """Exporters write an omitted operand as an empty one. None if its shape is not known."""
    return False if operand is None else less(0, operand.size) if operand.ranked else None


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

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("mode", self.mode, ("nearest", "linear", "cubic"))
        roundings = "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"
        if self.mode == "nearest":
            ctx.require_one_of("nearest_mode", self.nearest_mode or "floor", roundings)
        ctx.require_one_of("coordinate_transformation_mode", self.coordinate_transformation_mode, COORDINATE_MODES)
        policies = "stretch", "not_larger", "not_smaller"
        ctx.require_one_of("keep_aspect_ratio_policy", self.keep_aspect_ratio_policy, policies)
        given = _is_given(self.scales), _is_given(self.sizes)
        if given in ((True, True), (False, False)):
            ctx.fail(findings.ARITY, "takes either scales or sizes, but has {}", "both" if given[0] else "neither")
        ctx.require_rank(self.x, at_least=1)

    def infer(self, ctx: Context) -> Tensor:
        by_sizes = _is_given(self.sizes) is True or _is_given(self.scales) is False
        target = self.sizes if by_sizes else self.scales
        assert target is not None
        try:
            entries = target.elements()
        except Undecided:
            entries = (None,) * (len(self.axes) or self.x.rank)
        x = self.x = self.x if self.axes else self.x.ranked_as(len(entries))
        axes = ctx.axes(x, self.axes) or tuple(range(x.rank))
        if len(entries) != len(axes):
            template = "there are {} axes to resize, but {} {}"
            ctx.fail(findings.RANK_MISMATCH, template, len(axes), len(entries), ctx.role(target), at=(x, target))
        if self.coordinate_transformation_mode == "tf_crop_and_resize":
            self.require_region(ctx, len(axes))
        if by_sizes:
            sizes = self.requested(ctx, target, axes, entries)
        else:
            sizes = [self.scaled(ctx, target, axis, scale) for axis, scale in zip(axes, entries)]
        resized = dict(zip(axes, sizes))
        if x.rank >= 4 and resized.get(0, x.shape[0]) != x.shape[0]:
            from ..lints.axes import resize_batch

            resize_batch(ctx, x, resized[0])
        return x.with_shape(resized.get(axis, size) for axis, size in enumerate(x.shape))

    def require_region(self, ctx: Context, count: int) -> None:
        if self.roi is None or self.roi.ranked:
            entries, template = self.roi.size if self.roi else 0, "cropping {} axes needs a `roi` of {}, but it has {}"
            rule = findings.SPEC_VIOLATION if entries == 0 else findings.DIM_MISMATCH
            ctx.require(equal(entries, 2 * count), rule, template, count, 2 * count, entries)

    def scaled(self, ctx: Context, scales: Tensor, axis: int, scale: Value) -> Dim:
        if isinstance(scale, float) and not (scale >= 1 if self.only_grows else scale > 0):
            wanted = "at least 1" if self.only_grows else "positive"
            ctx.report(findings.OPERAND_VALUE, "axis {} has scale {}, which must be {}", axis, scale, wanted, at=scales)
            return unknown()
        size = scalars.scaled(self.x.shape[axis], scale)
        return unknown() if size is None else size

    def requested(self, ctx: Context, target: Tensor, axes: tuple[int, ...], entries: tuple[Value, ...]) -> list[Dim]:
        olds = [self.x.shape[axis] for axis in axes]
        news = [ctx.require_size(size, "a requested size", at=target) for size in Tensor.vector(entries).dims()]
        for axis, old, new in zip(axes, olds, news):
            was_empty, is_empty = equal(old, 0), equal(new, 0)
            template, blamed = "cannot resize axis {} from {} to {}", (self.x.at(axis), target)
            ctx.require(implies(was_empty, is_empty), findings.INVALID_SIZE, template, axis, old, new, at=blamed)
            if self.keep_aspect_ratio_policy != "not_smaller":
                ctx.require(implies(is_empty, was_empty), findings.INVALID_SIZE, template, axis, old, new, at=blamed)
        return news if self.keep_aspect_ratio_policy == "stretch" else self.proportional(olds, news)

    def proportional(self, olds: list[Dim], news: list[Dim]) -> list[Dim]:
        """One scale for all axes, in float32, with the sizes rounded to the nearest."""
        pairs = [(old, new) for old, new in zip(olds, news) if isinstance(old, int) and isinstance(new, int) and old]
        if len(pairs) < len(olds):
            return [unknown() for _ in olds]
        pick = min if self.keep_aspect_ratio_policy == "not_larger" else max
        scale = scalars.single(pick(new / old for old, new in pairs))
        return [int(scalars.single(scale * old) + 0.5) for old, _ in pairs]
