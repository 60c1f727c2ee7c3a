"""Graph-kernel operators that reduce or accumulate over axes, which are counted on the storage shape."""

from __future__ import annotations

from ... import MINDSPORE, Attr, Context, Input, Tensor, findings, spelled
from ...facts.layouts import ND
from ...ops import reductions
from .primitive import OfOneTensor, dtype_setting, integer_list, one_integer, require_integers

AXES = {"axis_input": Input(1), "axis": Attr("axis"), "reduce_axis": Attr("reduce_axis")}


@spelled(MINDSPORE, "ReduceMax ReduceMin ReduceSum", since=1, **AXES)
class Reduce(OfOneTensor):
    """Reduce the named axes. If none is named, reduce all of them, or none under `skip_mode`."""

    most_inputs = 2
    default_axes = Tensor.vector(())
    axis_input: Tensor | None = None
    axis: Tensor | None = None
    reduce_axis: Tensor | None = None
    keep_dims: bool = False
    skip_mode: bool = False

    def result(self, ctx: Context) -> Tensor:
        axes = integer_list(ctx, "axis", self.axis_input, self.axis, self.reduce_axis, self.default_axes)
        settings = {"keepdims": self.keep_dims, "noop_with_empty_axes": self.skip_mode}
        return ctx.emit(reductions.Reduce, x=self.x, axes=axes, **settings).with_format(ND)


@spelled(MINDSPORE, "Argmax Argmin", since=1, **AXES)
class ArgExtreme(Reduce):
    """The index of the greatest or least element along an axis, as `output_type`."""

    default_axes = Tensor.vector((-1,))
    output_type: object = "int32"

    def dtype(self, ctx: Context) -> str | None:
        dtype = dtype_setting(ctx, "output_type", self.output_type)
        require_integers(ctx, "output_type", Tensor(dtype, ()))
        return dtype


@spelled(MINDSPORE, "ElemAny")
class ElemAny(OfOneTensor):
    """Whether any element is set, as one element of `dst_type`."""

    dst_type: object

    def dtype(self, ctx: Context) -> str | None:
        return dtype_setting(ctx, "dst_type", self.dst_type)

    def result(self, ctx: Context) -> Tensor:
        return Tensor(None, (1,))


@spelled(MINDSPORE, "CumSum", axis=Attr("axis"))
class CumSum(OfOneTensor):
    """Running sums along an axis."""

    most_inputs = 2
    axis_input: Tensor | None = None
    axis: Tensor | None = None

    def result(self, ctx: Context) -> Tensor:
        if isinstance(axis := one_integer(ctx, "axis", self.axis_input, self.axis).item(), int):
            ctx.axis(self.x if self.x.rank else 1, axis)
        return self.x.alike()


@spelled(MINDSPORE, "UnsortedSegmentSum", num_segments=Attr("num_segments"))
class UnsortedSegmentSum(OfOneTensor):
    """Sum the slices that have one segment id. The ids' shape is the start of the input's."""

    most_inputs = 3
    segment_ids: Tensor
    num_segments_input: Tensor | None = None
    num_segments: Tensor | None = None

    def result(self, ctx: Context) -> Tensor:
        x, ids = self.x, self.segment_ids
        require_integers(ctx, "segment_ids", ids)
        ctx.require_rank(x, at_least=ids.rank)
        for axis in range(ids.rank):
            ctx.require_equal(findings.DIM_MISMATCH, x.at(axis), ids.at(axis))
        count = one_integer(ctx, "num_segments", self.num_segments_input, self.num_segments)
        return Tensor(x.dtype, (ctx.require_size(count.dim(), "`num_segments`", at=count), *x.shape[ids.rank :]))
