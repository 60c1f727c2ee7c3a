"""Operators that read an image at given coordinates or regions."""

from __future__ import annotations

from collections.abc import Iterable

from .. import AxisMap, Context, Element, Op, Shape, Tensor, axes, findings, unknown
from ..algebra.dims import simpler
from ..facts.scalars import convert
from .operands import axes_of, ranked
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
        rank = self.rank
        x, grid = self.x.ranked_as(rank), ranked(ctx, self.grid, rank)
        template = "a point of the grid has {} coordinates, but the input has {} spatial axes"
        ctx.require_equal(findings.DIM_MISMATCH, grid.at(-1), rank - 2, template)
        ctx.require_equal(findings.DIM_MISMATCH, x.at(0), grid.at(0))

    @property
    def rank(self) -> int:
        return (self.x if self.x.ranked else self.grid).rank

    def infer(self, ctx: Context) -> Tensor:
        x, grid = self.x.ranked_as(self.rank), self.grid.ranked_as(self.rank)
        return x.with_shape((simpler(x.shape[0], grid.shape[0]), x.shape[1], *grid.shape[1:-1]))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        points = axes.along(self.grid)[1:-1]
        return [axes.kept(self.x.at(0), self.grid.at(0)), axes.kept(self.x.at(1)), *points]


class AffineGrid(Op):
    """The grid of sampling points that affine matrices make of an image of the given size."""

    theta: Tensor
    size: Tensor

    def verify(self, ctx: Context) -> None:
        image = requested_shape(ctx, self.size).shape
        if len(image) not in (4, 5):
            ctx.fail(findings.DIM_MISMATCH, "the size must have 4 or 5 entries, but has {}", len(image), at=self.size)
        count = len(image) - 2
        ctx.require_shape(self.theta, image[0], count, count + 1)

    def infer(self, ctx: Context) -> Tensor:
        batch, _, *sizes = self.size.dims()
        return Tensor(self.theta.dtype, (batch, *sizes, len(sizes)))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        batch = axes.kept(self.theta.at(0))._replace(stated_by=Element(self.size, 0))
        return [batch, *axes.stated(self.size, len(shape))[2:], axes.kept(self.theta.at(1))]


class RegionPool(Op):
    layout = "channels-first"
    x: Tensor
    regions: Tensor

    def require_regions(self, ctx: Context, entries: int) -> None:
        """Each region is a row of so many entries."""
        ctx.require_rank(self.x, 4)
        row = ranked(ctx, self.regions, 2).at(1)
        ctx.require_equal(findings.DIM_MISMATCH, row, entries, "a region has {} entries, but needs {}")

    def pooled(self, sizes: tuple[int, ...]) -> Tensor:
        """One image of these sizes for each region."""
        return self.x.with_shape((self.regions.ranked_as(2).shape[0], self.x.ranked_as(4).shape[1], *sizes))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        regions = axes.kept(*axes_of(0, *(operand for operand in self.tensors() if operand is not self.x)))
        return [regions, *axes.along(self.x, 2, 3)[1:]]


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
        self.require_regions(ctx, 4)
        indices = ranked(ctx, self.batch_indices, 1)
        ctx.require_indices(indices, self.x.ranked_as(4).at(0), negative=False)
        template = "there are {} regions, but {} batch indices"
        ctx.require_equal(findings.DIM_MISMATCH, self.regions.ranked_as(2).at(0), indices.at(0), template)

    def infer(self, ctx: Context) -> Tensor:
        result = self.pooled((self.output_height, self.output_width))
        return result.resized(0, simpler(result.shape[0], self.batch_indices.ranked_as(1).shape[0]))


class MaxRoiPool(RegionPool):
    """Pool each region of an image to a fixed size."""

    pooled_shape: tuple[int, ...]

    def verify(self, ctx: Context) -> None:
        if len(self.pooled_shape) != 2:
            ctx.fail(findings.ATTRIBUTE_VALUE, "`pooled_shape` has {} entries, but needs 2", len(self.pooled_shape))
        ctx.require_at_least("pooled_shape", self.pooled_shape, 1)
        self.require_regions(ctx, 5)
        # The first entry of a region is the index of its image, as a float.
        images = self.x.ranked_as(4).at(0)
        given = self.regions.values or ()
        indices = Tensor("int64", self.regions.shape[:1], [convert(value, "int64") for value in given[::5]] or None)
        if not ctx.has_fault:
            ctx.require_indices(indices, images, negative=False)

    def infer(self, ctx: Context) -> Tensor:
        return self.pooled(self.pooled_shape)


class CenterCropPad(Op):
    """Crop or pad the named axes to the given sizes, around their middle."""

    layout = "keeps"
    x: Tensor
    shape: Tensor
    axes: tuple[int, ...] = ()

    def rank_operands(self) -> Iterable[Tensor | None]:
        return (self.shape,)

    def verify(self, ctx: Context) -> None:
        count = requested_shape(ctx, self.shape).rank
        named = ctx.axes(self.x, self.axes) or range(self.x.rank)
        if count != len(named):
            template = "there are {} axes to crop or pad, but {} sizes"
            ctx.fail(findings.RANK_MISMATCH, template, len(named), count, at=(self.x, self.shape))

    def infer(self, ctx: Context) -> Tensor:
        shape = list(self.x.shape)
        for axis, size in zip(self.axes or range(len(shape)), self.shape.dims()):
            shape[axis] = size
        return self.x.with_shape(shape)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.along(self.x)
        for position, axis in enumerate(self.axes or range(len(shape))):
            if shape[axis] != self.x.shape[axis]:
                links[axis] = axes.across(self.x.at(axis), stated_by=Element(self.shape, position))
        return links


class ImageDecoder(Op):
    """Decode the bytes of an image file to [height, width, channels]."""

    encoded: Tensor
    pixel_format: str = "RGB"

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("pixel_format", self.pixel_format, ("RGB", "BGR", "Grayscale"))
        ctx.require_rank(self.encoded, 1)

    def infer(self, ctx: Context) -> Tensor:
        return Tensor("uint8", (unknown(1), unknown(1), 1 if self.pixel_format == "Grayscale" else 3))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.across(*axes_of(0, self.encoded)) for _ in shape]
