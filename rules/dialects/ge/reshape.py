"""The same elements in another shape."""

from __future__ import annotations

from math import inf

from ... import Attr, Context, Dim, Op, Tensor, Undecided, bounds, findings, product, unknown
from ...algebra.dims import is_known
from ...facts.layouts import ND, Ports
from ...facts.scalars import Value
from ...facts.tensors import MAX_RANK
from ...ops import reshape, views
from .operands import as_vector, one_int, require_one_element, size_limits
from .prototype import GeOp, ge

ge("Flatten", "x")(reshape.Flatten)


@ge("Reshape", "x ?shape:index", listed=Attr("shape"))
class Reshape(GeOp):
    """Give the elements another shape. A -1 is solved for. A 0 is a size, but copies one in Caffe's attribute form."""

    x: Tensor
    shape: Tensor | None = None
    listed: tuple[int, ...] | None = None
    axis: int = 0
    num_axes: int = -1
    allowzero: int = 1  # The ONNX parser sets it.

    def infer(self, ctx: Context) -> Tensor:
        if self.axis or self.num_axes != -1 or 0 in (self.listed or ()):
            return self.reshaped(ctx, Tensor.vector(self.caffe_target(ctx)))
        return self.reshaped(ctx, self.target(ctx))

    def target(self, ctx: Context) -> Tensor:
        if self.listed is not None and not (self.shape and self.shape.values):
            return Tensor.vector(self.listed)
        if self.shape is None:
            ctx.fail(findings.ARITY, "needs a `shape`, as input 1 or as an attribute")
        return as_vector(ctx, self.shape)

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

    def reshaped(self, ctx: Context, target: Tensor) -> Tensor:
        x, entries = self.x, target.elements()
        if len(entries) > MAX_RANK:
            raise Undecided("too little is known of its operands")
        if 0 in entries and self.allowzero:
            if -1 in entries:
                ctx.fail(findings.RESHAPE_TARGET, "the -1 in {} is ambiguous beside a size of 0", entries, at=target)
            if x.ranked and not isinstance(x.size, int):
                x = x.unranked()  # A dynamic axis may be empty.
        result = ctx.emit(reshape.Reshape, data=x, target=target, allowzero=self.allowzero)
        if None not in entries or not x.ranked:
            return result
        least, most = bounds(x.size)
        return x.viewed(
            size if entry is not None or is_known(size) else unknown(min(least, 1), most or inf)
            for entry, size in zip(entries, result.shape)
        )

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

    def infer(self, ctx: Context) -> Tensor:
        if self.listed == (-2,):
            raise Undecided("too little is known of its operands")
        is_open = self.listed.count(-1) > 1
        target = Tensor.vector(unknown() if is_open and size == -1 else size for size in self.listed)
        return ctx.emit(Reshape, x=self.x, shape=target)


@ge("FlattenV2", "x")
class FlattenRange(Op):
    """Merge the axes from `axis` to `end_axis`."""

    x: Tensor
    axis: int = 1
    end_axis: int = -1

    def infer(self, ctx: Context) -> Tensor:
        first, last = ctx.axis(self.x, self.axis), ctx.axis(self.x, self.end_axis)
        if first > last:
            ctx.fail(findings.ATTRIBUTE_VALUE, "`axis` {} lies after `end_axis` {}", self.axis, self.end_axis)
        sizes = self.x.shape
        return self.x.viewed((*sizes[:first], product(sizes[first : last + 1]), *sizes[last + 1 :]))


@ge("SqueezeV2", "x", axes=Attr("axis"))
@ge("SqueezeV3", "x ?axes:index")
class SqueezeAny(Op):
    """Remove the named axes, or every axis of size 1 if none is named."""

    x: Tensor
    axes: Tensor | None = None

    def infer(self, ctx: Context) -> Tensor:
        return ctx.emit(views.Squeeze, x=self.x, axes=as_vector(ctx, self.axes).ints() if self.axes else ())


@ge("Squeeze", "x", axes=Attr("axis"))
class Squeeze(SqueezeAny, GeOp):
    """Remove the named axes, or every axis of size 1 if none is named."""

    min_format_rank = 4


@ge("Unsqueeze", "x", axes=Attr("axes"))
@ge("UnsqueezeV2", "x", axes=Attr("axis"))
@ge("UnsqueezeV3", "x axes:index")
class Unsqueeze(Op):
    """Insert axes of size 1, at positions counted in the result."""

    x: Tensor
    axes: Tensor

    def infer(self, ctx: Context) -> Tensor:
        axes = as_vector(ctx, self.axes).ints()
        if not axes:
            ctx.fail(findings.ATTRIBUTE_VALUE, "needs at least one axis to insert, but has none")
        return ctx.emit(views.Unsqueeze, x=self.x, axes=axes)


@ge("ExpandDims", "x axis:index")
class ExpandDims(GeOp):
    """Insert one axis of size 1."""

    min_format_rank = 4
    x: Tensor
    axis: Tensor

    def infer(self, ctx: Context) -> Tensor:
        if isinstance(self.axis.item(), int):
            return ctx.emit(views.Unsqueeze, x=self.x, axes=(one_int(ctx, self.axis),))
        require_one_element(ctx, self.axis)
        sizes: list[Dim] = [unknown(*size_limits(self.x)) for _ in range(self.x.rank + 1)]
        return self.x.with_shape(sizes)
