"""onnxruntime's operators on weights that are quantised in blocks."""

from __future__ import annotations

from .. import MICROSOFT, Attr, Context, Dim, Op, Tensor, ceil_div, findings, spelled
from ..ops.operands import require_count, require_vectors

SIZES = {"inputs": Attr("K"), "outputs": Attr("N")}


def require_block_size(ctx: Context, block_size: int) -> None:
    if block_size < 16 or block_size & (block_size - 1):
        ctx.fail(findings.ATTRIBUTE_VALUE, "`block_size` is {}, but must be a power of two from 16 up", block_size)


class PackedMatMul(Op):
    """A product with packed weights, whose sizes are attributes."""

    a: Tensor
    weights: Tensor
    scales: Tensor
    inputs: int
    outputs: int
    block_size: int

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_rank(self.a, at_least=1)
        template = "the input has {} features, but `K` is {}"
        ctx.require_equal(findings.DIM_MISMATCH, self.a.at(-1), self.inputs, template)
        return self.a.resized(-1, self.outputs)


@spelled(MICROSOFT, "MatMulNBits", **SIZES)
class MatMulNBits(PackedMatMul):
    """Multiply by a [K, N] matrix of 2, 4 or 8 bits, stored as [N, blocks, bytes of a block]."""

    zero_points: Tensor | None = None
    group_indices: Tensor | None = None
    bias: Tensor | None = None
    bits: int = 4
    weight_prepacked: int = 0

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("bits", self.bits, (2, 4, 8))
        require_block_size(ctx, self.block_size)
        blocks = ceil_div(self.inputs, self.block_size)
        ctx.require_shape(self.weights, self.outputs, blocks, self.block_size * self.bits // 8)
        self.require_table(ctx, self.scales, blocks)
        if self.zero_points and self.zero_points.dtype:
            is_packed = self.zero_points.dtype == "uint8"
            self.require_table(ctx, self.zero_points, ceil_div(blocks * self.bits, 8) if is_packed else blocks)
        ctx.require_rank(self.group_indices, 1)
        require_count(ctx, self.group_indices, self.inputs, blocks * self.block_size)
        require_vectors(ctx, self.outputs, self.bias)

    def require_table(self, ctx: Context, table: Tensor, columns: Dim) -> None:
        """One row for each output feature. Older quantizers store it flat."""
        is_flat = table.ranked and table.rank == 1
        ctx.require_shape(table, *((self.outputs * columns,) if is_flat else (self.outputs, columns)))
