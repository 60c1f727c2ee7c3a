"""Operators that read an image at given coordinates or regions."""

from __future__ import annotations

from .. import Context, Op, Tensor, findings, unknown
from .views import requested_shape


class GridSample(Op):
    """Interpolate the input at each point of a grid of shape [batch, *sizes, spatial axes]."""

    layout = "channels-first"
    x: Tensor
    grid: Tensor
    mode: str = "nearest"
    padding_mode: str = "zeros"
    modes: str = "linear nearest cubic"
    is_planar: bool = False

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("mode", self.mode, self.modes.split())
        ctx.require_one_of("padding_mode", self.padding_mode, ("zeros", "border", "reflection"))
        ctx.require_rank(self.x, at_least=3)
        if self.is_planar and self.x.ranked and self.x.rank != 4:
            template = "before opset 20 the input must have rank 4, but has rank {}"
            ctx.report(findings.SPEC_VIOLATION, template, self.x.rank, at=self.x)
        ctx.require_rank(self.grid, at_least=3)

    def infer(self, ctx: Context) -> Tensor:
        rank = (self.x if self.x.ranked else self.grid).rank
        ctx.require_rank(self.grid, rank)
        x, grid = self.x.ranked_as(rank), self.grid.ranked_as(rank)
        template = "a point of the grid has {} coordinates, but the input has {} spatial axes"
        ctx.require_equal(findings.DIM_MISMATCH, grid.at(-1), rank - 2, template)
        batch = ctx.require_equal(findings.DIM_MISMATCH, x.at(0), grid.at(0))
        return x.with_shape((batch, x.shape[1], *grid.shape[1:-1]))


class AffineGrid(Op):
    """The grid of sampling points that affine matrices make of an image of the given size."""

    theta: Tensor
    size: Tensor

    def infer(self, ctx: Context) -> Tensor:
        image = requested_shape(ctx, self.size).shape
        if len(image) not in (4, 5):
            ctx.fail(findings.DIM_MISMATCH, "the size must have 4 or 5 entries, but has {}", len(image), at=self.size)
        count = len(image) - 2
        ctx.require_shape(self.theta, image[0], count, count + 1)
        return Tensor(self.theta.dtype, (image[0], *image[2:], count))


class RegionPool(Op):
    layout = "channels-first"
    x: Tensor
    regions: Tensor

    def pooled(self, ctx: Context, entries: int, sizes: tuple[int, ...]) -> Tensor:
        """One image of these sizes for each region, which is a row of so many entries."""
        ctx.require_rank(self.x, 4)
        ctx.require_rank(self.regions, 2)
        self.x, self.regions = self.x.ranked_as(4), self.regions.ranked_as(2)
        ctx.require_equal(findings.DIM_MISMATCH, self.regions.at(1), entries, "a region has {} entries, but needs {}")
        return self.x.with_shape((self.regions.shape[0], self.x.shape[1], *sizes))


class RoiAlign(RegionPool):
    """Interpolate each region of an image to a fixed size."""

    batch_indices: Tensor
    mode: str = "avg"
    output_height: int = 1
    output_width: int = 1
    sampling_ratio: int = 0

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("mode", self.mode.lower(), ("avg", "max"))
        ctx.require_at_least("sampling_ratio", self.sampling_ratio, 0)
        ctx.require_at_least("output_height", self.output_height, 0)
        ctx.require_at_least("output_width", self.output_width, 0)

    def infer(self, ctx: Context) -> Tensor:
        result = self.pooled(ctx, 4, (self.output_height, self.output_width))
        ctx.require_rank(self.batch_indices, 1)
        ctx.require_indices(self.batch_indices, self.x.at(0), negative=False)
        indices, template = self.batch_indices.ranked_as(1), "there are {} regions, but {} batch indices"
        return result.resized(0, ctx.require_equal(findings.DIM_MISMATCH, self.regions.at(0), indices.at(0), template))


class MaxRoiPool(RegionPool):
    """Pool each region of an image to a fixed size."""

    pooled_shape: tuple[int, ...]

    def infer(self, ctx: Context) -> Tensor:
        if len(self.pooled_shape) != 2:
            ctx.fail(findings.ATTRIBUTE_VALUE, "`pooled_shape` has {} entries, but needs 2", len(self.pooled_shape))
        ctx.require_at_least("pooled_shape", self.pooled_shape, 1)
        return self.pooled(ctx, 5, self.pooled_shape)


class CenterCropPad(Op):
    """Crop or pad the named axes to the given sizes, around their middle."""

    layout = "keeps"
    x: Tensor
    shape: Tensor
    axes: tuple[int, ...] = ()

    def infer(self, ctx: Context) -> Tensor:
        x, sizes = self.x, requested_shape(ctx, self.shape).shape
        axes = ctx.axes(x, self.axes) or range(x.rank)
        if len(sizes) != len(axes):
            template = "there are {} axes to crop or pad, but {} sizes"
            ctx.fail(findings.RANK_MISMATCH, template, len(axes), len(sizes), at=(x, self.shape))
        for axis, size in zip(axes, sizes):
            x = x.resized(axis, size)
        return x


class ImageDecoder(Op):
    """Decode the bytes of an image file to [height, width, channels]."""

    encoded: Tensor
    pixel_format: str = "RGB"

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_one_of("pixel_format", self.pixel_format, ("RGB", "BGR", "Grayscale"))
        ctx.require_rank(self.encoded, 1)
        return Tensor("uint8", (unknown(1), unknown(1), 1 if self.pixel_format == "Grayscale" else 3))
