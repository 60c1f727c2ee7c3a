"""The same elements in another shape."""

from __future__ import annotations

from ... import Attr, Context, Op, Tensor, Undecided, equal, findings, product, untracked
from ...algebra.dims import is_known
from ...facts.layouts import ND, Ports
from ...facts.scalars import Value, is_dim
from ...ops import reshape, views
from ...ops.estimate import Estimate, any_axis_of
from .notation import GeOp, ge

ge("Flatten", "x; axis")(reshape.Flatten)
ge("Squeeze", "x; axes=axis", min_format_rank=4)(views.Squeeze)
ge("SqueezeV2", "x; axes=axis")(views.Squeeze)
ge("SqueezeV3", "x ?axes:index[]")(views.Squeeze)


def _reshaped(x: Tensor, target: Tensor, allowzero: int = 1) -> Op:
    entries = views.spelled_shape(target)
    is_empty = allowzero and 0 in entries and all(isinstance(entry, int) and entry >= 0 for entry in entries)
    if is_empty and x.ranked and not isinstance(x.size, int):
        return Estimate(results=[x.with_shape(entries)], reason="it runs only where a dynamic axis is empty")
    return reshape.Reshape(data=x, target=target, allowzero=allowzero, refuses_ambiguity=True)


@ge("Reshape", "x ?shape:index[]", listed=Attr("shape"))
class Reshape(GeOp):
    """Give the elements another shape. A -1 is solved for. A 0 is a size, but copies one in Caffe's attribute form."""

    x: Tensor
    shape: Tensor | None = None
    listed: tuple[int, ...] | None = None
    axis: int = 0
    num_axes: int = -1
    allowzero: int = 1  # The ONNX parser sets it.

    def lower(self, ctx: Context) -> Op:
        is_caffes = self.axis or self.num_axes != -1 or 0 in (self.listed or ())
        target = Tensor.vector(self.caffe_target(ctx)) if is_caffes else self.target(ctx)
        return _reshaped(self.x, target, self.allowzero)

    def target(self, ctx: Context) -> Tensor:
        shape = self.shape
        is_given = shape and shape.values and all(is_dim(value) and is_known(value) for value in shape.values)
        if self.listed is not None and not is_given:
            return Tensor.vector(self.listed)
        if shape is None:
            ctx.fail(findings.ARITY, "needs a `shape`, as input 1 or as an attribute")
        return shape

    def caffe_target(self, ctx: Context) -> list[Value]:
        """The whole target, of which the attribute gives `num_axes` axes from `axis` on."""
        ctx.require_at_least("num_axes", self.num_axes, -1)
        entries, sizes = self.listed or self.target(ctx).ints(), self.x.shape
        start = ctx.axis(len(sizes) + 1, self.axis)
        end = len(sizes) if self.num_axes == -1 else start + self.num_axes
        if end > len(sizes):
            template = "{} axes from axis {} on do not fit in rank {}"
            ctx.fail(findings.AXIS_OUT_OF_RANGE, template, self.num_axes, start, len(sizes), at=self.x)
        if 0 in entries[len(sizes) - start :]:
            template = "a 0 in {} copies an axis that the rank-{} input lacks"
            ctx.fail(findings.RESHAPE_TARGET, template, entries, len(sizes), at=self.x)
        return [*sizes[:start], *(entry or sizes[start + i] for i, entry in enumerate(entries)), *sizes[end:]]

    def infer_format(self, ports: Ports) -> None:
        short = [port for port in (*ports.inputs, *ports.outputs) if port.rank < 4]
        for port in short:
            port.format = ND
        ports.fill()
        for port in short:
            port.format = ND


@ge("TransShape", "x", listed=Attr("outShape"))
class TransShape(Op):
    """Give the elements the shape in `outShape`."""

    x: Tensor
    listed: tuple[int, ...]

    def lower(self, ctx: Context) -> Op:
        if self.listed == (-2,):
            raise Undecided("its `outShape` has an unknown rank")
        is_open = self.listed.count(-1) > 1
        return _reshaped(self.x, Tensor.vector(untracked() if is_open and size == -1 else size for size in self.listed))


@ge("FlattenV2", "x")
class FlattenRange(Op):
    """Merge the axes from `axis` to `end_axis`."""

    x: Tensor
    axis: int = 1
    end_axis: int = -1

    def lower(self, ctx: Context) -> Op:
        first, last = ctx.axis(self.x, self.axis), ctx.axis(self.x, self.end_axis)
        if first > last:
            ctx.fail(findings.ATTRIBUTE_VALUE, "`axis` {} lies after `end_axis` {}", self.axis, self.end_axis)
        sizes = self.x.shape
        target = Tensor.vector((*sizes[:first], product(sizes[first : last + 1]), *sizes[last + 1 :]))
        return reshape.Reshape(data=self.x, target=target, allowzero=1)


@ge("Unsqueeze", "x; axes")
@ge("UnsqueezeV2", "x; axes=axis")
@ge("UnsqueezeV3", "x axes:index[]")
class Unsqueeze(views.Unsqueeze):
    """Insert axes of size 1, at positions counted in the result."""

    def verify(self, ctx: Context) -> None:
        if not self.axes:
            ctx.fail(findings.ATTRIBUTE_VALUE, "needs at least one axis to insert, but has none")
        super().verify(ctx)


@ge("ExpandDims", "x axis:index", min_format_rank=4)
class ExpandDims(Op):
    """Insert one axis of size 1."""

    x: Tensor
    axis: Tensor

    def lower(self, ctx: Context) -> Op:
        if isinstance(axis := self.axis.item(), int):
            return views.Unsqueeze(x=self.x, axes=(axis,))
        if self.axis.ranked and equal(self.axis.size, 1) is False:
            ctx.require_single(self.axis)
        result = self.x.with_shape([any_axis_of(self.x) for _ in range(self.x.rank + 1)])
        return Estimate(results=[result], reason="its axis is not known")
