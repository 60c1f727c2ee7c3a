"""Graph-kernel matrix products and convolution."""

from __future__ import annotations

from ... import MINDSPORE, Context, Dim, Tensor, ceil_div, equal, findings, spelled, unknown
from ...facts.layouts import LETTERED, ND
from ...facts.storage import BLOCK
from ...ops import matmul, windows
from .fractal import NZ, block_of, logical_shape
from .primitive import Primitive, common_dtype, common_format, declared_format, dtype_setting, leave_unchecked


class Product(Primitive):
    most_inputs = 3
    a: Tensor
    b: Tensor
    bias: Tensor | None = None
    dst_type: object = None

    def dtype(self, ctx: Context) -> str | None:
        dtype = common_dtype(ctx, self.a, self.b)
        return dtype if self.dst_type is None else dtype_setting(ctx, "dst_type", self.dst_type)


@spelled(MINDSPORE, "MatMul", is_batched=False)
@spelled(MINDSPORE, "BatchMatMul", is_batched=True)
class MatMul(Product):
    """Multiply matrices, plain or in FRACTAL_NZ, and add a bias. BatchMatMul's leading axes broadcast."""

    is_batched: bool
    transpose_a: bool | None = None
    transpose_b: bool | None = None
    transpose_x1: bool = False
    transpose_x2: bool = False
    adj_x1: bool = False
    adj_x2: bool = False

    def result(self, ctx: Context) -> Tensor:
        # GE's names for the flags count only where MindSpore's own are absent.
        flip_a = bool(self.transpose_x1 or self.adj_x1 if self.transpose_a is None else self.transpose_a)
        flip_b = bool(self.transpose_x2 or self.adj_x2 if self.transpose_b is None else self.transpose_b)
        ctx.require_rank(self.bias, 1)
        if NZ in (self.a.format, self.b.format):
            return self.blocked(ctx, flip_a, flip_b)
        format = common_format(ctx, self.a, self.b)
        a, b = self.matrices(ctx, self.a), self.matrices(ctx, self.b)
        result = ctx.emit(matmul.MatMul, a=a, b=b, transpose_a=flip_a, transpose_b=flip_b)
        if self.bias and self.bias.ranked:
            template = "the bias has {} entries, but the product has {} columns"
            ctx.require_equal(findings.DIM_MISMATCH, self.bias.at(0), result.shape[-1], template)
        return result.with_format(format)

    def matrices(self, ctx: Context, x: Tensor) -> Tensor:
        """The operand in its logical shape."""
        if x.format != NZ:
            ctx.require_rank(x, 2, at_least=2 if self.is_batched else None)
            return x if self.is_batched else x.ranked_as(2)
        ctx.require_rank(x, 4, at_least=4 if self.is_batched else None)
        return Tensor(x.dtype, logical_shape(ctx, x))

    def blocked(self, ctx: Context, flip_a: bool, flip_b: bool) -> Tensor:
        """Blocks hide the exact sizes, so these are compared once they are padded alike."""
        if self.a.format != NZ and declared_format(ctx, NZ) != NZ:
            leave_unchecked(ctx, f"its {NZ} operand hides the exact size of the plain result")
        a, b = self.matrices(ctx, self.a), self.matrices(ctx, self.b)
        block = max(size for x in (self.a, self.b) if x.format == NZ for size in block_of([x]))

        def padded(size: Dim) -> Dim:
            return ceil_div(size, block) * block

        a, b = (x.resized(axis, padded(x.shape[axis])) for x, axis in ((a, -1 - flip_a), (b, -2 + flip_b)))
        *batch, rows, columns = ctx.emit(matmul.MatMul, a=a, b=b, transpose_a=flip_a, transpose_b=flip_b).shape
        if self.bias and self.bias.ranked:
            template, entries = "the bias has {} entries, but the product has {} columns", self.bias.at(0)
            fits = equal(padded(entries.size), padded(columns))
            ctx.require(fits, findings.DIM_MISMATCH, template, entries.size, columns, at=entries)
        if block != BLOCK:
            return Tensor(None, (*batch, unknown(), unknown(), unknown(), unknown()), format=NZ)
        return Tensor(None, (*batch, ceil_div(columns, BLOCK), ceil_div(rows, BLOCK), BLOCK, BLOCK), format=NZ)


@spelled(MINDSPORE, "Conv2D")
class Conv2D(Product):
    """Convolve `[N, H, W, C]` with a filter `[O, kh, kw, C]`, whatever `format` says."""

    kernel_size: tuple[int, ...] = ()
    stride: tuple[int, ...] = (1, 1, 1, 1)
    dilation: tuple[int, ...] = (1, 1, 1, 1)
    pad_list: tuple[int, ...] | None = None
    pad_mode: object = "pad"
    format: str = ""
    group: int = 1

    def result(self, ctx: Context) -> Tensor:
        x, filter = self.operands(ctx)
        pads = self.pad_list or (0, 0, 0, 0)
        for name, entries, least in (("stride", self.stride, 1), ("dilation", self.dilation, 1), ("pad_list", pads, 0)):
            if len(entries) != 4:
                ctx.fail(findings.ATTRIBUTE_VALUE, "`{}` must have 4 entries, but is {}", name, entries)
            ctx.require_at_least(name, entries, least)
        if len(self.kernel_size) > 2:
            ctx.fail(findings.ATTRIBUTE_VALUE, "`kernel_size` must have 2 entries, but is {}", self.kernel_size)
        for axis, size in zip((1, 2), self.kernel_size * 2):
            template = "the filter spans {0} on axis {2}, but `kernel_size` says {1}"
            ctx.require_equal(findings.ATTRIBUTE_VALUE, filter.at(axis), size, template, axis)
        # MindSpore numbers the modes pad, same and valid from 0.
        mode = {"1": "same", "2": "valid"}.get(str(self.pad_mode), str(self.pad_mode).lower())
        top, bottom, left, right = pads
        is_ignored = mode == "valid" and top == bottom and left == right
        return ctx.emit(
            windows.Conv,
            x=x,
            weights=filter.with_shape(filter.shape[axis] for axis in (0, 3, 1, 2)),
            bias=self.bias,
            group=self.group,
            strides=self.stride[2:],
            dilations=self.dilation[2:],
            pads=() if is_ignored else (top, left, bottom, right),
            auto_pad="SAME_UPPER" if mode == "same" and not self.pad_list else "NOTSET",
            channels_last=True,
        )

    def operands(self, ctx: Context) -> tuple[Tensor, Tensor]:
        formats = (self.a.format, self.b.format)
        # A compiled kernel in another layout may well run: only the NHWC form is specified.
        if any(format not in (ND, *LETTERED) for format in formats) or (
            ctx.declared and "NHWC" not in (*formats, self.format)
        ):
            leave_unchecked(ctx, "only a Conv2D in NHWC has a rule")
        for operand, role in ((self.a, "input"), (self.b, "filter")):
            if operand.format not in (ND, "NHWC"):
                ctx.fail(
                    findings.FORMAT_UNSUPPORTED, "the {} must be NHWC, but is {}", role, operand.format, at=operand
                )
            if operand.ranked and operand.rank != 4:
                ctx.fail(
                    findings.RANK_MISMATCH, "the {} must have rank 4, but has rank {}", role, operand.rank, at=operand
                )
        return self.a.ranked_as(4), self.b.ranked_as(4)
