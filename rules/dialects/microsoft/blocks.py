"""onnxruntime's operators on weights that are quantised in blocks."""

from __future__ import annotations

from typing import Any

from ... import MICROSOFT, Attr, Context, Dim, Op, Tensor, Undecided, at_most, ceil_div, equal, findings, spelled
from ...ops.operands import require_count, require_vectors, tolerate

SIZES: dict[str, Any] = {"inputs": Attr("K"), "outputs": Attr("N")}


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
        require_vectors(ctx, self.outputs, self.bias)
        # Empty weights stand for a projection that is left out, and prepacked ones are in a GPU's own layout.
        if self.weight_prepacked or (self.weights.ranked and self.weights.size == 0):
            return
        blocks = ceil_div(self.inputs, self.block_size)
        ctx.require_shape(self.weights, self.outputs, blocks, self.block_size * self.bits // 8)
        self.require_table(ctx, self.scales, blocks)
        if self.zero_points and self.zero_points.dtype:
            is_packed = self.zero_points.dtype == "uint8"
            self.require_table(ctx, self.zero_points, ceil_div(blocks * self.bits, 8) if is_packed else blocks)
        ctx.require_rank(self.group_indices, 1)
        require_count(ctx, self.group_indices, self.inputs, blocks * self.block_size)

    def require_table(self, ctx: Context, table: Tensor, columns: Dim) -> None:
        """One row for each output feature. Older quantizers store it flat."""
        is_flat = table.ranked and table.rank == 1
        ctx.require_shape(table, *((self.outputs * columns,) if is_flat else (self.outputs, columns)))


@spelled(MICROSOFT, "MatMulBnb4", transposed=Attr("transB"), **SIZES)
class MatMulBnb4(PackedMatMul):
    """Multiply by a matrix in bitsandbytes' 4-bit form, stored flat."""

    quant_type: int
    transposed: int = 1

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("quant_type", self.quant_type, (0, 1))
        require_block_size(ctx, self.block_size)
        for tensor, per_entry in ((self.weights, 2), (self.scales, self.block_size)):
            needed = ceil_div(self.inputs * self.outputs, per_entry)
            if tensor.ranked:
                template, shown = (
                    "the number of elements of {} is {}, but `K` and `N` need {}",
                    (ctx.role(tensor), tensor.size, needed),
                )
                if ctx.require(at_most(needed, tensor.size), findings.DIM_MISMATCH, template, *shown, at=tensor):
                    tolerate(ctx, equal(needed, tensor.size), template, *shown, at=tensor)
        if not self.transposed:
            self.inputs, self.outputs = self.outputs, self.inputs


@spelled(MICROSOFT, "GatherBlockQuantized")
class GatherBlockQuantized(Op):
    """Gather from a table that is quantised in blocks, and dequantise. An index outside the table gives zeros."""

    data: Tensor
    indices: Tensor
    scales: Tensor
    zero_points: Tensor | None = None
    gather_axis: int = 0
    quantize_axis: int = 1
    block_size: int = 128
    bits: int = 4

    def infer(self, ctx: Context) -> Tensor:
        data = self.data
        if data.dtype is None:
            raise Undecided("too little is known of its operands")
        is_float, is_bytes = data.dtype.startswith("float"), data.dtype == "uint8"
        if self.block_size or not is_float:
            require_block_size(ctx, self.block_size)
        ctx.require_rank(self.scales, data.rank)
        gathered, blocked = ctx.axis(data, self.gather_axis), ctx.axis(data, self.quantize_axis)
        if is_bytes:
            ctx.require_one_of("bits", self.bits, (2, 4, 8))
            ctx.require_one_of("gather_axis", gathered, (0,))
        per_byte = 8 // self.bits if is_bytes else 1
        if per_byte > 1 and blocked == gathered:
            ctx.fail(
                findings.ATTRIBUTE_VALUE, "`gather_axis` and `quantize_axis` are both {}, but must differ", blocked
            )
        if per_byte > 1 and blocked != data.rank - 1:
            raise Undecided("too little is known of its operands")
        table = data.resized(-1, data.shape[-1] * per_byte)
        blocks = ceil_div(table.shape[blocked], self.block_size) if self.block_size else 1
        shape = table.resized(blocked, blocks).shape
        if is_float:
            ctx.require_shape(self.scales, *(blocks if axis == blocked else None for axis in range(data.rank)))
            ctx.broadcast_to(self.scales, shape)
        else:
            ctx.require_shape(self.scales, *shape)
        ctx.require_shape(self.zero_points, *table.resized(blocked, ceil_div(blocks, per_byte)).shape)
        return Tensor(self.scales.dtype, (*table.shape[:gathered], *self.indices.shape, *table.shape[gathered + 1 :]))
