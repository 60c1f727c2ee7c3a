"""Operators that bring tensors into a graph, pass them on, or make them from shapes."""

from __future__ import annotations

from typing import Any

from ... import Attr, Context, Op, Tensor, Undecided, Unranked, bounds, findings, maximum, unknown
from ...ops.creation import Range, ShapeOf, Size, filled
from ...ops.views import Identity, requested_shape
from .dtypes import dtype_attribute, index_dtype
from .operands import as_vector, require_one_element, stated_shape
from .prototype import ge

MAX_GE_RANK = 8

ge("PlaceHolder End Identity Snapshot StopGradient PreventGradient GuaranteeConst", "x", reads_origin=True)(Identity)
ge("Enter RefEnter Exit RefExit NextIteration RefNextIteration LoopCond MemcpyAsync", "x")(Identity)
ge("Range", "start:T limit:T delta:T")(Range)


@ge("Data RefData AippData Variable VariableV2", "?x -> ?")
class Data(Op):
    """A graph input or a variable, as it is fed or declared."""

    x: Tensor | None = None

    def infer(self, ctx: Context) -> Tensor:
        source = self.x or next(iter(ctx.declared), None)
        if source is None:
            raise Undecided("too little is known of its operands")
        return source


@ge("Const Constant", "?x -> ?", value=Attr("value"))
class Const(Data):
    """The tensor in `value`."""

    value: Tensor | None = None

    def infer(self, ctx: Context) -> Tensor:
        return self.value or super().infer(ctx)


@ge("ReadVariableOp", "x")
class ReadVariable(Identity):
    """The contents of a variable."""

    def infer(self, ctx: Context) -> Tensor:
        # A resource is a handle, whose own shape says nothing of the variable.
        return Unranked() if self.x.dtype == "resource" else self.x


@ge("IdentityN", "*values -> *?")
class IdentityN(Op):
    """Pass each value on unchanged."""

    values: tuple[Tensor, ...]

    def infer(self, ctx: Context) -> tuple[Tensor, ...]:
        _require_output_for_each(ctx)
        return self.values


def _require_output_for_each(ctx: Context) -> None:
    if ctx.output_count > len(ctx.inputs):
        ctx.fail(findings.ARITY, "has {} outputs, but only {} inputs", ctx.output_count, len(ctx.inputs))


@ge("PlaceholderWithDefault", "x", shape=Attr("shape"))
class PlaceholderWithDefault(Op):
    """A default for an input, which has to fit `shape`."""

    x: Tensor
    shape: Tensor

    def verify(self, ctx: Context) -> None:
        if self.shape.values != (-2,):
            ctx.require_shape(self.x, *stated_shape(ctx, self.shape).shape)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()


@ge("Assign AssignAdd AssignSub", "ref:T value:T")
class Assign(Op):
    """Update a variable."""

    ref: Tensor
    value: Tensor

    def infer(self, ctx: Context) -> Tensor:
        return self.ref.alike()


@ge("NetOutput NoOp Send Recv StreamActive AtomicAddrClean MemSet", "*values -> *?")
class Sink(Op):
    """The graph's results, or a helper that makes no tensor."""

    def infer(self, ctx: Context) -> tuple[Tensor, ...]:
        return ()


@ge("Rank", "x -> int32")
class Rank(Op):
    """The number of axes."""

    x: Tensor

    def infer(self, ctx: Context) -> Tensor:
        return Tensor.scalar(self.x.rank if self.x.ranked else unknown(0, MAX_GE_RANK), "int32")


@ge("Size", "x -> ?")
class SizeOf(Op):
    """The number of elements."""

    x: Tensor
    dtype: Any = None

    def infer(self, ctx: Context) -> Tensor:
        return ctx.emit(Size, x=self.x, result_dtype=index_dtype(ctx, "dtype", self.dtype, "int32"))


@ge("Shape", "x -> ?")
@ge("ShapeN", "*x -> *?")
class Shapes(Op):
    """The sizes of each input."""

    dtype: Any = None

    def infer(self, ctx: Context) -> list[Tensor]:
        _require_output_for_each(ctx)
        dtype = index_dtype(ctx, "dtype", self.dtype, "int32")
        return [
            ctx.emit(ShapeOf, x=x, result_dtype=dtype) if x and x.ranked else Tensor(dtype, [unknown(0, MAX_GE_RANK)])
            for x in ctx.inputs
        ]


@ge("Empty", "shape:int32 -> ?")
class Empty(Op):
    """A tensor of the given shape, without contents."""

    shape: Tensor
    dtype: Any = None

    def infer(self, ctx: Context) -> Tensor:
        dtype = dtype_attribute(ctx, "dtype", self.dtype, "int32")
        try:
            return requested_shape(ctx, self.shape).with_dtype(dtype)
        except Undecided:
            return Unranked(dtype)


@ge("Fill(D)", "<dims:index> value -> value")
class Fill(Op):
    """A tensor of the given shape, filled with one value."""

    dims: Tensor
    value: Tensor

    def infer(self, ctx: Context) -> Tensor:
        require_one_element(ctx, self.value)
        return filled(requested_shape(ctx, self.dims), self.value.item(), self.value.dtype)


@ge("BroadcastArgs", "x1:T|index x2:T|index")
class BroadcastArgs(Op):
    """The shape that two shapes broadcast to."""

    x1: Tensor
    x2: Tensor

    def infer(self, ctx: Context) -> Tensor:
        a, b = as_vector(ctx, self.x1), as_vector(ctx, self.x2)
        try:
            return Tensor.vector(ctx.broadcast(stated_shape(ctx, a), stated_shape(ctx, b)), a.dtype)
        except Undecided:
            return a.with_shape([maximum(a.ranked_as(1).size, b.ranked_as(1).size)])


@ge("BroadcastGradientArgs", "x1:T|index x2:T|index -> x1 x2")
class BroadcastGradientArgs(Op):
    """For each of two shapes, the axes along which it is broadcast."""

    x1: Tensor
    x2: Tensor

    def infer(self, ctx: Context) -> list[Tensor]:
        longest = bounds(ctx.emit(BroadcastArgs, x1=self.x1, x2=self.x2).size)[1]
        return [x.with_shape([unknown(0, longest)]) for x in (self.x1, self.x2)]
