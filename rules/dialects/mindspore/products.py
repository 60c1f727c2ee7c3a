"""Graph-kernel matrix products and convolution."""

from __future__ import annotations

from ... import AxisMap, Context, Dim, Op, Shape, Tensor, Undecided, axes, ceil_div, equal, findings, untracked
from ...facts.layouts import ND, Ports
from ...facts.storage import BLOCK
from ...ops import matmul, windows
from ...ops.storage import Relayout
from .formats import PLAIN, pass_common_format, require_one_format
from .fractal import NZ, block_of, logical_shape
from .notation import Primitive, declared_output, kernel

PRODUCT = "a:T b:T ?bias -> attribute(dst_type,a)"
BIAS_LENGTH = "the bias has {} entries, but the product has {} columns"


def _padded(size: Dim, block: int) -> Dim:
    return ceil_div(size, block) * block


class BlockedMatMul(matmul.BiasedMatMul):
    """A product of logical shapes that is stored in FRACTAL_NZ."""

    block: int

    def require_bias(self, ctx: Context, bias: Tensor) -> None:
        columns = self.product_shape()[-1]
        fits = equal(_padded(bias.size, self.block), _padded(columns, self.block))
        ctx.require(fits, findings.DIM_MISMATCH, BIAS_LENGTH, bias.size, columns, at=bias.at(0))

    def infer(self, ctx: Context) -> Tensor:
        result = super().infer(ctx)
        if self.block != BLOCK:
            return Tensor(result.dtype, (*result.shape[:-2], *(untracked() for _ in range(4))), format=NZ)
        return Relayout(x=result, source=ND, target=NZ).infer(ctx)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        batch = super().map_axes(output, shape)[:-2]
        return [*batch, *(axes.across(*self.outer_axes(self.a, self.b)) for _ in range(4))]


@kernel("MatMul", PRODUCT, is_batched=False)
@kernel("BatchMatMul", PRODUCT, is_batched=True)
class MatMul(Primitive):
    """Multiply matrices, plain or in FRACTAL_NZ, and add a bias. BatchMatMul's leading axes broadcast."""

    a: Tensor
    b: Tensor
    bias: Tensor | None = None
    is_batched: bool
    transpose_a: bool | None = None
    transpose_b: bool | None = None
    transpose_x1: bool = False
    transpose_x2: bool = False
    adj_x1: bool = False
    adj_x2: bool = False

    @property
    def is_blocked(self) -> bool:
        return NZ in (self.a.format, self.b.format)

    def lower(self, ctx: Context) -> Op:
        # GE's names for the flags count only where MindSpore's own are absent.
        flip_a = bool(self.transpose_x1 or self.adj_x1 if self.transpose_a is None else self.transpose_a)
        flip_b = bool(self.transpose_x2 or self.adj_x2 if self.transpose_b is None else self.transpose_b)
        ctx.require_rank(self.bias, 1)
        if self.is_blocked:
            return self.blocked(ctx, flip_a, flip_b)
        require_one_format(ctx, self.a, self.b)
        a, b = self.matrices(ctx, self.a), self.matrices(ctx, self.b)
        if self.bias and self.bias.ranked:
            ctx.require_equal(findings.DIM_MISMATCH, self.bias.at(0), b.at(-2 if flip_b else -1), BIAS_LENGTH)
        return matmul.BiasedMatMul(a=a, b=b, bias=self.bias, transpose_a=flip_a, transpose_b=flip_b)

    def matrices(self, ctx: Context, x: Tensor) -> Tensor:
        """The operand in its logical shape."""
        if x.format != NZ:
            ctx.require_rank(x, 2, at_least=2 if self.is_batched else None)
            return x if self.is_batched else x.ranked_as(2)
        ctx.require_rank(x, 4, at_least=4 if self.is_batched else None)
        return Tensor(x.dtype, logical_shape(ctx, x))

    def blocked(self, ctx: Context, flip_a: bool, flip_b: bool) -> Op:
        """Blocks hide the exact sizes, so these are compared once they are padded alike."""
        declared = declared_output(ctx)
        if self.a.format != NZ and declared and declared.format != NZ:
            raise Undecided(f"its {NZ} operand hides the exact size of the plain result")
        a, b = self.matrices(ctx, self.a), self.matrices(ctx, self.b)
        block = max(size for x in (self.a, self.b) if x.format == NZ for size in block_of([x]))
        a, b = (x.resized(axis, _padded(x.shape[axis], block)) for x, axis in ((a, -1 - flip_a), (b, -2 + flip_b)))
        return BlockedMatMul(a=a, b=b, bias=self.bias, transpose_a=flip_a, transpose_b=flip_b, block=block)

    def infer_format(self, ports: Ports) -> None:
        if not self.is_blocked:
            pass_common_format(ports, 2)


@kernel("Conv2D", PRODUCT)
class Conv2D(Op):
    """Convolve `[N, H, W, C]` with a filter `[O, kh, kw, C]`, whatever `format` says."""

    a: Tensor
    b: Tensor
    bias: Tensor | None = None
    kernel_size: tuple[int, ...] = ()
    stride: tuple[int, ...] = (1, 1, 1, 1)
    dilation: tuple[int, ...] = (1, 1, 1, 1)
    pad_list: tuple[int, ...] | None = None
    pad_mode: object = "pad"
    format: str = ""
    group: int = 1

    def lower(self, ctx: Context) -> Op:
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
        return windows.Conv(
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
        if any(format not in PLAIN for format in formats) or (ctx.declared and "NHWC" not in (*formats, self.format)):
            raise Undecided("only a Conv2D in NHWC has a rule")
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
