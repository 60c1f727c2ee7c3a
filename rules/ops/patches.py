"""The rarer sliding windows: those that put patches back, and those that move them."""

from __future__ import annotations

from .. import Context, Tensor, at_most, divides, findings, product, unknown
from .views import requested_shape
from .windows import Conv, Windowed


class DeformConv(Conv):
    """Convolve at positions that an offset moves, for each tap of each window."""

    offsets: Tensor
    mask: Tensor | None = None
    offset_group: int = 1

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_at_least("offset_group", self.offset_group, 1)
        result, channels = super().infer(ctx), self.x.at(1)
        template, shown = "{} channels cannot be shared among {} offset groups", (channels.size, self.offset_group)
        ctx.require(divides(self.offset_group, channels.size), findings.NOT_DIVISIBLE, template, *shown, at=channels)
        taps, sizes = self.offset_group * product(self.kernel), result.shape[2:]
        ctx.require_shape(self.offsets, self.x.at(0), taps * len(sizes), *sizes)
        ctx.require_shape(self.mask, self.x.at(0), taps, *sizes)
        return result


class MaxUnpool(Windowed):
    """Put each element back where MaxPool found it."""

    indices: Tensor
    output_shape: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        self.verify_kernel(ctx)
        ctx.require_shape(self.indices, *self.x.each_axis())

    def infer(self, ctx: Context) -> Tensor:
        sizes = []
        for index, axis in enumerate(self.spatial_axes()):
            extent, stride, before, after = self.window(index, self.kernel_shape[index])
            size = (axis.size - 1) * stride + extent - before - after
            sizes.append(self.unpadded(ctx, axis, size))
        least = self.result(self.x.shape[1], sizes)
        if self.output_shape is None:
            return least
        ctx.require_shape(self.output_shape, self.x.rank)
        result = least.with_shape(requested_shape(ctx, self.output_shape).shape)
        for position, size in enumerate(result.shape[:2]):
            template = "axis {2} is {0}, but the output shape has {1}"
            ctx.require_equal(findings.DIM_MISMATCH, self.x.at(position), size, template, position)
        template, shown = "the output shape {} is too small for {}", (result.shape, least.shape)
        ctx.require(at_most(least.size, result.size), findings.DIM_MISMATCH, template, *shown, at=self.output_shape)
        return result


class Col2Im(Windowed):
    """Sum columns of shape [batch, channels * block, blocks] into the image that they were cut from."""

    image_shape: Tensor
    block_shape: Tensor

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_rank(self.x, 3)
        x = self.x = self.x.ranked_as(3)
        image, block = (requested_shape(ctx, operand).shape for operand in (self.image_shape, self.block_shape))
        if len(image) != len(block) or not image:
            template = "the image has {} axes, but a block has {}"
            ctx.fail(findings.RANK_MISMATCH, template, len(image), len(block), at=(self.image_shape, self.block_shape))
        self.verify_window(ctx, len(image))
        counts = []
        for index, (size, kernel) in enumerate(zip(image, block)):
            extent, stride, before, after = self.window(index, kernel)
            padded, template = size + before + after, "a block spans {}, but the padded image only {}"
            fits = ctx.require(at_most(extent, padded), findings.WINDOW_SIZE, template, extent, padded)
            counts.append((padded - extent) // stride + 1 if fits else unknown())
        ctx.require_equal(findings.DIM_MISMATCH, x.at(2), product(counts), "there are {} columns, but {} blocks")
        area, template = product(block), "a column has {} entries, which is no multiple of a block's {}"
        fits = ctx.require(divides(area, x.shape[1]), findings.NOT_DIVISIBLE, template, x.shape[1], area, at=x.at(1))
        return self.result(x.shape[1] // area if fits else unknown(), list(image))
