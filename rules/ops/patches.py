"""The rarer sliding windows: those that put patches back, and those that move them."""

from __future__ import annotations

from collections.abc import Iterable

from .. import AxisMap, Context, Dim, Element, Shape, Tensor, at_most, axes, divides, findings, product
from ..algebra.dims import floor_div
from .operands import axes_of, ranked
from .views import requested_shape
from .windows import Conv, Windowed


class DeformConv(Conv):
    """Convolve at positions that an offset moves, for each tap of each window."""

    offsets: Tensor
    mask: Tensor | None = None
    offset_group: int = 1

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        ctx.require_at_least("offset_group", self.offset_group, 1)
        batch, channels = self.image.each_axis()[:2]
        template = "{} channels cannot be shared among {} offset groups"
        fits = divides(self.offset_group, channels.size)
        ctx.require(fits, findings.NOT_DIVISIBLE, template, channels.size, self.offset_group, at=channels)
        taps = self.offset_group * product(self.kernel)
        sizes = self.output_sizes()
        ctx.require_shape(self.offsets, batch, taps * len(sizes), *sizes)
        ctx.require_shape(self.mask, batch, taps, *sizes)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.kept(*axes_of(0, self.image, self.offsets, self.mask)), *super().map_axes(output, shape)[1:]]


class MaxUnpool(Windowed):
    """Put each element back where MaxPool found it."""

    indices: Tensor
    output_shape: Tensor | None = None

    def rank_operands(self) -> Iterable[Tensor | None]:
        return (self.x,) if self.output_shape else ()

    def least_shape(self) -> Shape:
        sizes = [window.reach(axis.size) - window.padding for axis, window in self.windows()]
        return self.result(self.image.shape[1], sizes).shape

    def verify(self, ctx: Context) -> None:
        self.verify_kernel(ctx)
        x, least = self.image, self.least_shape()
        ctx.require_shape(self.indices, *x.each_axis())
        for axis in self.spatial_axes():
            self.require_remainder(ctx, axis, least[axis.position])
        if self.output_shape is None:
            return
        ctx.require_shape(self.output_shape, x.rank)
        shape = requested_shape(ctx, self.output_shape).shape
        for position, size in enumerate(shape[:2]):
            template = "axis {2} is {0}, but the output shape has {1}"
            ctx.require_equal(findings.DIM_MISMATCH, x.at(position), size, template, position)
        template = "the output shape {} is too small for {}"
        fits = at_most(product(least), product(shape))
        ctx.require(fits, findings.DIM_MISMATCH, template, shape, least, at=self.output_shape)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_shape(self.output_shape.dims() if self.output_shape else self.least_shape())

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        # An index counts from the start of the whole tensor, so an element may land anywhere.
        links = [axes.across(axis) for axis in self.x.each_axis()]
        if self.output_shape is None:
            return links
        return [link._replace(stated_by=Element(self.output_shape, place)) for place, link in enumerate(links)]


class Col2Im(Windowed):
    """Sum columns of shape [batch, channels * block, blocks] into the image that they were cut from."""

    image_shape: Tensor
    block_shape: Tensor

    @property
    def image(self) -> Tensor:
        return self.x.ranked_as(3)

    def verify(self, ctx: Context) -> None:
        x = ranked(ctx, self.x, 3)
        image, block = (requested_shape(ctx, operand).shape for operand in (self.image_shape, self.block_shape))
        if len(image) != len(block) or not image:
            template = "the image has {} axes, but a block has {}"
            ctx.fail(findings.RANK_MISMATCH, template, len(image), len(block), at=(self.image_shape, self.block_shape))
        self.verify_window(ctx, len(image))
        counts: list[Dim] = []
        for index, (size, kernel) in enumerate(zip(image, block)):
            window = self.window(index, kernel)
            padded = size + window.padding
            template = "a block spans {}, but the padded image only {}"
            ctx.require(at_most(window.extent, padded), findings.WINDOW_SIZE, template, window.extent, padded)
            counts.append(window.places(size))
        ctx.require_equal(findings.DIM_MISMATCH, x.at(2), product(counts), "there are {} columns, but {} blocks")
        area = product(block)
        template = "a column has {} entries, which is no multiple of a block's {}"
        ctx.require(divides(area, x.shape[1]), findings.NOT_DIVISIBLE, template, x.shape[1], area, at=x.at(1))

    def infer(self, ctx: Context) -> Tensor:
        channels = floor_div(self.image.shape[1], product(self.block_shape.dims()))
        return self.result(channels, list(self.image_shape.dims()))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        batch, entries, columns = self.x.each_axis()
        sizes = [Element(self.image_shape, position) for position in range(len(shape) - 2)]
        spatial = [axes.across(columns, stated_by=size) for size in sizes]
        return [axes.kept(batch), axes.across(entries), *spatial]
