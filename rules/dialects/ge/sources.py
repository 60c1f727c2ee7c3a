"""Operators that bring tensors into a graph, pass them on, or make them from shapes."""

from __future__ import annotations

from ... import (
    Attr,
    AxisMap,
    Context,
    Inputs,
    Op,
    Shape,
    Tensor,
    Trait,
    Undecided,
    Unranked,
    axes,
    bounds,
    findings,
    maximum,
    untracked,
)
from ...facts.broadcasting import broadcast_shape
from ...ops import creation
from ...ops.elementwise import Unary
from ...ops.views import Identity, spelled_shape
from .notation import ge
from .operands import require_stated_shape, with_open_sizes

MAX_GE_RANK = 8

ge("PlaceHolder End Identity Snapshot StopGradient PreventGradient GuaranteeConst", "x", reads_origin=True)(Identity)
ge("Enter RefEnter Exit RefExit NextIteration RefNextIteration LoopCond MemcpyAsync TensorMove", "x")(Identity)
ge("Size", "x -> index(dtype,int32)")(creation.Size)
ge("Fill(D)", "<shape=dims:index[]> value -> value")(creation.Fill)
ge("Empty", "shape:index -> attribute(dtype,int32)", value=Tensor(None, ()))(creation.Fill)
ge("LinSpace", "start stop shape=num:index[]", value=Tensor(None, ()))(creation.Fill)


@ge("Range", "start limit delta -> ?")
class Range(Op):
    """The numbers from `start` up to `limit`, `delta` apart. Operands of mixed dtypes give float32."""

    start: Tensor
    limit: Tensor
    delta: Tensor

    def lower(self, ctx: Context) -> Op:
        dtypes = {operand.dtype for operand in self.tensors()} - {None}
        dtype = (ctx.declared_dtype() or "float32") if len(dtypes) > 1 else next(iter(dtypes), None)
        return creation.Range(start=self.start, limit=self.limit, delta=self.delta, result_dtype=dtype)


RANDOM = "shape:index[] key counter alg -> attribute(dtype,float32)"


@ge("StatelessRandomUniformV2 StatelessRandomNormalV2", RANDOM, value=Tensor(None, ()))
class Random(creation.Fill):
    """Random numbers in the given shape."""

    traits = Trait.RANDOM


@ge("Data RefData AippData Variable VariableV2", "?x -> ?")
class Data(Op):
    """A graph input or a variable, as it is fed or declared."""

    x: Tensor | None = None

    def lower(self, ctx: Context) -> Op:
        source = self.x or next(iter(ctx.declared), None)
        if source is None:
            raise Undecided("nothing feeds it, and no descriptor says what it holds")
        return Identity(x=source)


@ge("Const Constant", "?x -> ?", value=Attr("value"))
class Const(Data):
    """The tensor in `value`."""

    value: Tensor | None = None

    def lower(self, ctx: Context) -> Op:
        return creation.Constant(value=self.value) if self.value else super().lower(ctx)


@ge("ReadVariableOp", "x -> ?")
class ReadVariable(Identity):
    """The contents of a variable."""

    def infer(self, ctx: Context) -> Tensor:
        # A resource is a handle, whose own shape says nothing of the variable.
        return Unranked() if self.x.dtype == "resource" else self.x


@ge("IdentityN", "*?values -> *?")
class IdentityN(Op):
    """Pass each value on unchanged."""

    values: tuple[Tensor, ...]

    def verify(self, ctx: Context) -> None:
        if ctx.output_count > len(ctx.inputs):
            ctx.fail(findings.ARITY, "has {} outputs, but only {} inputs", ctx.output_count, len(ctx.inputs))

    def infer(self, ctx: Context) -> tuple[Tensor, ...]:
        return self.values

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        return axes.along(self.values[output])


@ge("Shape", "x -> index(dtype,int32)", values=Inputs())
@ge("ShapeN", "*?values -> *index(dtype,int32)")
class Shapes(IdentityN):
    """The sizes of each input."""

    def infer(self, ctx: Context) -> tuple[Tensor, ...]:
        return tuple(
            creation.ShapeOf(x=x).infer(ctx) if x.ranked else Tensor("int64", [untracked(0, MAX_GE_RANK)])
            for x in self.values
        )

    def map_axes(self, output: int, shape: Shape) -> None:
        return None


@ge("Rank", "x -> int32")
class Rank(Op):
    """The number of axes."""

    x: Tensor

    def infer(self, ctx: Context) -> Tensor:
        return Tensor.scalar(self.x.rank if self.x.ranked else untracked(0, MAX_GE_RANK), "int32")


@ge("PlaceholderWithDefault", "x; shape")
class PlaceholderWithDefault(Op):
    """A default for an input, which has to fit `shape`."""

    x: Tensor
    shape: Tensor

    def lower(self, ctx: Context) -> Op:
        if self.shape.values != (-2,):
            sizes = require_stated_shape(ctx, self.shape).shape
            ctx.require_shape(self.x, *(None if e == -1 else size for e, size in zip(self.shape.elements(), sizes)))
        return Unary(x=self.x)


@ge("Assign AssignAdd AssignSub", "ref:T value:T")
class Assign(Op):
    """Update a variable."""

    traits = Trait.IN_PLACE
    ref: Tensor
    value: Tensor

    def verify(self, ctx: Context) -> None:
        if (self.ref.shape or (1,)) != (self.value.shape or (1,)):
            ctx.leave_open("the value is not known to have the shape of the variable")

    def infer(self, ctx: Context) -> Tensor:
        return self.ref.alike()

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        return axes.aligned(self.ref, self.value) if self.ref.shape == self.value.shape else None


@ge("NetOutput NoOp Send Recv StreamActive AtomicAddrClean MemSet", "*?values -> *?")
class Sink(Op):
    """The graph's results, or a helper that makes no tensor."""

    def infer(self, ctx: Context) -> tuple[Tensor, ...]:
        return ()


@ge("BroadcastArgs", "x1:T|index[] x2:T|index[]")
class BroadcastArgs(Op):
    """The shape that two shapes broadcast to."""

    x1: Tensor
    x2: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.broadcast(require_stated_shape(ctx, self.x1), require_stated_shape(ctx, self.x2))

    def common(self) -> Tensor:
        a, b = self.x1, self.x2
        try:
            return Tensor.vector(broadcast_shape(*(spelled_shape(with_open_sizes(x)) for x in (a, b))), a.dtype)
        except Undecided:
            return a.with_shape([maximum(a.ranked_as(1).size, b.ranked_as(1).size)])

    def infer(self, ctx: Context) -> list[Tensor]:
        return [self.common()]


@ge("BroadcastGradientArgs", "x1:T|index[] x2:T|index[] -> x1 x2")
class BroadcastGradientArgs(BroadcastArgs):
    """For each of two shapes, the axes along which it is broadcast."""

    def infer(self, ctx: Context) -> list[Tensor]:
        longest = bounds(self.common().size)[1]
        return [x.with_shape([untracked(0, longest)]) for x in (self.x1, self.x2)]
