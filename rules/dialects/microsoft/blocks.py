"""onnxruntime's operators on weights that are quantised in blocks."""

from __future__ import annotations

from ... import (
    MICROSOFT,
    Attr,
    AxisMap,
    Context,
    Dim,
    Input,
    Op,
    Shape,
    Tensor,
    Trait,
    Undecided,
    at_most,
    axes,
    ceil_div,
    equal,
    findings,
    spelled,
)
from ...ops.operands import axes_of, ranked, require_count, require_vectors, tolerate
from .operands import require_between, tolerate_elsewhere

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar

SIZES: dict[str, Any] = {"inputs": Attr("K"), "outputs": Attr("N")}


def is_block_size(size: int) -> bool:
    return size >= 16 and not size & (size - 1)


def require_block_size(ctx: Context, block_size: int) -> None:
    if not is_block_size(block_size):
        ctx.fail(findings.ATTRIBUTE_VALUE, "`block_size` is {}, but must be a power of two from 16 up", block_size)


class PackedMatMul(Op):
    """A product with weights that are packed, and have a scale for each block."""

    traits = Trait.PRODUCT
    features_source: ClassVar[str] = "`K` is"
    a: Tensor
    weights: Tensor
    scales: Tensor

    def sizes(self) -> tuple[Dim, Dim]:
        """How many features go in, and how many come out."""
        raise NotImplementedError

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.a, at_least=1)
        template = "the input has {0} features, but {2} {1}"
        ctx.require_equal(findings.DIM_MISMATCH, self.a.at(-1), self.sizes()[0], template, self.features_source)

    def infer(self, ctx: Context) -> Tensor:
        return self.a.resized(-1, self.sizes()[1])

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [*axes.along(self.a)[:-1], axes.new()]


@spelled(MICROSOFT, "MatMulNBits", **SIZES)
class MatMulNBits(PackedMatMul):
    """Multiply by a [K, N] matrix of 2, 4 or 8 bits, stored as [N, blocks, bytes of a block]."""

    zero_points: Tensor | None = None
    group_indices: Tensor | None = None
    bias: Tensor | None = None
    inputs: int
    outputs: int
    block_size: int
    bits: int = 4
    weight_prepacked: int = 0

    def sizes(self) -> tuple[Dim, Dim]:
        return self.inputs, self.outputs

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("bits", self.bits, (2, 4, 8))
        require_vectors(ctx, self.outputs, self.bias)
        if self.outputs > 1 and self.block_size == self.inputs * self.outputs and self.scales.size == 1:
            if require_count(ctx, self.weights, self.block_size * self.bits // 8):
                template = "one block holds all the weights, but each output should have its own"
                tolerate_elsewhere(ctx, template, at=self.weights)
        else:
            require_block_size(ctx, self.block_size)
            if self.weights.size != 0:  # Empty weights stand for a projection that is left out.
                self.require_blocks(ctx, ceil_div(self.inputs, self.block_size))
        super().verify(ctx)

    def require_blocks(self, ctx: Context, blocks: Dim) -> None:
        weights, block_bytes = self.weights, self.block_size * self.bits // 8
        shape = self.outputs, blocks, block_bytes
        if self.weight_prepacked:  # They are in a GPU's own layout.
            ctx.leave_open("the layout of prepacked weights is not known")
            return
        if weights.shape == (self.outputs, blocks * block_bytes):
            tolerate_elsewhere(ctx, "weights should have shape {}, but has shape {}", shape, weights.shape, at=weights)
        else:
            ctx.require_shape(weights, *shape)
        self.require_table(ctx, self.scales, blocks)
        if self.zero_points and self.zero_points.dtype is None:
            ctx.leave_open("the dtype of its zero points is not known")
        elif self.zero_points:
            is_packed = self.zero_points.dtype == "uint8"
            self.require_table(ctx, self.zero_points, ceil_div(blocks * self.bits, 8) if is_packed else blocks)
        ctx.require_rank(self.group_indices, 1)
        require_count(ctx, self.group_indices, self.inputs, blocks * self.block_size)
        require_between(ctx, self.group_indices, 0, blocks - 1)

    def require_table(self, ctx: Context, table: Tensor, columns: Dim) -> None:
        """One row for each output feature. Older quantizers store it flat."""
        is_flat = table.ranked and table.rank == 1
        ctx.require_shape(table, *((self.outputs * columns,) if is_flat else (self.outputs, columns)))


@spelled(MICROSOFT, "MatMulBlockQuantizedFp8Weight")
class Fp8MatMul(PackedMatMul):
    """Multiply by the transpose of an [N, K] matrix of 8-bit floats."""

    features_source = "the weights are for"
    per_element: ClassVar[int] = 1
    input_scale: Tensor | None = None
    bias: Tensor | None = None
    block_size: int = 128

    def sizes(self) -> tuple[Dim, Dim]:
        outputs, stored = self.weights.ranked_as(2).shape
        return stored * self.per_element, outputs

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("block_size", self.block_size, 1)
        outputs = ranked(ctx, self.weights, 2).at(0)
        ctx.require_shape(self.scales, outputs, ceil_div(self.sizes()[0], self.block_size))
        ctx.require_single(self.input_scale)
        require_vectors(ctx, outputs, self.bias)
        super().verify(ctx)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [*axes.along(self.a)[:-1], axes.kept(*axes_of(0, self.weights, self.scales, self.bias))]


@spelled(MICROSOFT, "MatMulBlockQuantizedFp4Weight", input_scale=Input(4), global_scale=Input(3))
class Fp4MatMul(Fp8MatMul):
    """Multiply by the transpose of an [N, K] matrix of 4-bit floats, stored two to a byte."""

    per_element = 2
    global_scale: Tensor
    block_size: int = 16

    def verify(self, ctx: Context) -> None:
        ctx.require_single(self.global_scale)
        super().verify(ctx)


@spelled(MICROSOFT, "MatMulBnb4", transposed=Attr("transB"), **SIZES)
class MatMulBnb4(PackedMatMul):
    """Multiply by a matrix in bitsandbytes' 4-bit form, stored flat."""

    inputs: int
    outputs: int
    block_size: int
    quant_type: int
    transposed: int = 1

    def sizes(self) -> tuple[Dim, Dim]:
        return (self.inputs, self.outputs) if self.transposed else (self.outputs, self.inputs)

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("quant_type", self.quant_type, (0, 1))
        require_block_size(ctx, self.block_size)
        for tensor, per_entry in ((self.weights, 2), (self.scales, self.block_size)):
            needed = ceil_div(self.inputs * self.outputs, per_entry)
            template = "the number of elements of {} is {}, but `K` and `N` need {}"
            shown = ctx.role(tensor), tensor.size, needed
            if ctx.require(at_most(needed, tensor.size), findings.DIM_MISMATCH, template, *shown, at=tensor):
                tolerate(ctx, equal(needed, tensor.size), template, *shown, at=tensor)
        super().verify(ctx)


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

    @property
    def per_byte(self) -> int:
        """How many entries of the table each element of the data holds."""
        if self.data.dtype is None:
            raise Undecided("the dtype of its table is not known")
        return 8 // self.bits if self.data.dtype == "uint8" else 1

    def table(self) -> Tensor:
        if self.per_byte > 1 and (self.quantize_axis + 1) % self.data.rank:
            raise Undecided("its table is packed along an axis other than the last")
        return self.data.resized(-1, self.data.shape[-1] * self.per_byte)

    def verify(self, ctx: Context) -> None:
        data = self.data
        is_float = (data.dtype or "").startswith("float")
        if self.block_size or not is_float:
            require_block_size(ctx, self.block_size)
        ctx.require_rank(self.scales, data.rank)
        gathered, blocked = ctx.axis(data, self.gather_axis), ctx.axis(data, self.quantize_axis)
        if data.dtype == "uint8":
            ctx.require_one_of("bits", self.bits, (2, 4, 8))
            ctx.require_one_of("gather_axis", gathered, (0,))
        if self.per_byte > 1 and blocked == gathered:
            ctx.fail(
                findings.ATTRIBUTE_VALUE, "`gather_axis` and `quantize_axis` are both {}, but must differ", blocked
            )
        table = self.table()
        blocks = ceil_div(table.shape[blocked], self.block_size) if self.block_size else 1
        shape = table.shape_with(blocked, blocks)
        if is_float:
            ctx.require_shape(self.scales, *(blocks if axis == blocked else None for axis in range(data.rank)))
            ctx.broadcast_to(self.scales, shape)
        else:
            ctx.require_shape(self.scales, *shape)
        ctx.require_shape(self.zero_points, *table.shape_with(blocked, ceil_div(blocks, self.per_byte)))

    def infer(self, ctx: Context) -> Tensor:
        shape = list(self.table().shape)
        gathered = self.gather_axis % self.data.rank
        shape[gathered : gathered + 1] = self.indices.shape
        return Tensor(self.scales.dtype, shape)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = [axes.across(axis) for axis in self.data.each_axis()]
        gathered = self.gather_axis % self.data.rank
        links[gathered : gathered + 1] = axes.along(self.indices)
        return links
