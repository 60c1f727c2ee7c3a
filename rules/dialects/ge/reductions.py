"""Operators that reduce or normalise over axes."""

from __future__ import annotations

from ... import Attr, Context, Inputs, Op, Tensor, Undecided, Unranked, any_of, equal, findings, unknown
from ...facts import scalars
from ...facts.layouts import CHANNELS_FIRST, CHANNELS_LAST, ND, Ports
from ...facts.scalars import Fold
from ...ops import reductions
from .operands import Imaged, as_vector
from .prototype import ge


class Reduce(Op):
    """Reduce the named axes. With none named, the `D` variants reduce all axes, and the others none."""

    x: Tensor
    axes: Tensor
    keep_dims: bool = False
    noop_with_empty_axes: bool | None = None
    is_noop_by_default: bool
    fold: Fold | None

    def infer(self, ctx: Context) -> Tensor:
        x, axes, is_noop = self.x, as_vector(ctx, self.axes), self.noop_with_empty_axes
        if is_noop is None:
            if ctx.declared and self.is_noop_by_default and axes.ranked and axes.shape == (0,):
                raise Undecided("releases that lack the attribute reduce every axis")
            is_noop = self.is_noop_by_default
        if not self.keep_dims and axes.values is None and axes.ranked and axes.shape == (1,) and x.rank:
            ctx.leave_open("the axis is not known")
            return x.with_shape([unknown() for _ in x.shape[1:]])
        settings = {"keepdims": self.keep_dims, "noop_with_empty_axes": is_noop, "fold": self.fold}
        return ctx.emit(reductions.Reduce, x=x, axes=axes, **settings)


for _name, _fold in (
    ("ReduceSum", scalars.add),
    ("ReduceProd", scalars.multiply),
    ("ReduceMin", scalars.least),
    ("ReduceMax", scalars.greatest),
    ("ReduceMean", None),
):
    ge(_name, "x axes:index", fold=_fold, is_noop_by_default=True)(Reduce)
    ge(f"{_name}D", "x", axes=Attr("axes"), fold=_fold, is_noop_by_default=False)(Reduce)


@ge("SoftmaxV2 LogSoftmaxV2", "x")
class Softmax(Op):
    """Normalise over the named axes."""

    x: Tensor
    axes: tuple[int, ...] = (-1,)

    def verify(self, ctx: Context) -> None:
        ctx.axes(self.x.rank or 1, self.axes, repeats=True)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()


@ge("LayerNorm", "x gamma beta -> x ? ?")
class LayerNorm(Op):
    """Normalise over the axes from `begin_norm_axis` on, and give their mean and variance."""

    x: Tensor
    gamma: Tensor
    beta: Tensor
    begin_norm_axis: int = 0

    def infer(self, ctx: Context) -> tuple[Tensor, ...]:
        x, axis = self.x, ctx.axis(self.x, self.begin_norm_axis)
        for weights in (self.gamma, self.beta):
            ctx.broadcast_to(weights, x.shape)
        shape = [size if position < axis else 1 for position, size in enumerate(x.shape)]
        statistics = Tensor(x.dtype if x.dtype == self.gamma.dtype and not ctx.declared else None, shape)
        return x.alike(), statistics, statistics


class PerChannel(Imaged):
    """An operator whose `weights` hold one entry for each channel, or one for all."""

    weights: tuple[Tensor, ...]

    def channel_axis(self, ctx: Context) -> int:
        is_first = self.find_layout(ctx, self.x, self.x.rank)[1] == "C"
        if self.x.rank < 2 or (is_first and self.x.rank == 3):
            raise Undecided("three axes may be NCL or CHW")
        return 1 if is_first else -1

    def verify(self, ctx: Context) -> None:
        channels = self.x.at(self.channel_axis(ctx))
        for weights in self.weights:
            if weights.ranked and (count := weights.size) not in (0, 1):
                fits = any_of(equal(channels.size, count), equal(count, 1))
                template = "the input has {} channels in {}, but {} has {} entries"
                shown = channels.size, self.letters, ctx.role(weights), count
                if not ctx.require(fits, findings.CHANNEL_MISMATCH, template, *shown, at=(channels, weights)):
                    return

    def infer(self, ctx: Context) -> Tensor | list[Tensor]:
        return self.x.alike()


@ge("BiasAdd", "x:T bias:T", weights=())
class BiasAdd(PerChannel):
    """Add a bias to each channel."""

    bias: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.bias, 1)
        self.weights = (self.bias,)
        super().verify(ctx)

    def anchor_formats(self, ports: Ports) -> None:
        if self.data_format is not None:
            super().anchor_formats(ports)
        bias_formats(ports)


def bias_formats(ports: Ports) -> None:
    """A bias operator has 3-D formats at rank 5, and none on its short inputs."""
    widened = {"NHWC": CHANNELS_LAST[5], "NCHW": CHANNELS_FIRST[5]}
    for port in (*ports.inputs, *ports.outputs):
        if port.rank == 5:
            port.format = widened.get(port.format, port.format)
    for port in ports.inputs:
        if port.rank < 4:
            port.format = ND


@ge("BiasAddGrad", "x", weights=())
class BiasAddGrad(PerChannel):
    """Sum over every axis but the channels."""

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_shape([self.x.shape[self.channel_axis(ctx)]])

    def anchor_formats(self, ports: Ports) -> None:
        bias_formats(ports)


@ge("BatchNorm", "x scale offset ?mean ?variance -> x scale scale scale scale ?", weights=Inputs(1))
class BatchNorm(PerChannel):
    """Normalise each channel, and give its statistics."""

    scale: Tensor

    def infer(self, ctx: Context) -> list[Tensor]:
        statistics = self.scale.with_shape([self.scale.size if self.scale.ranked else unknown()])
        # The last outputs are scratch space, whose size is the kernel's own affair.
        scratch = Unranked() if ctx.declared else statistics
        return [self.x.alike(), statistics, statistics, scratch, scratch]


@ge("BNInferenceD", "x mean variance ?scale ?b", reads_origin=True, weights=Inputs(1))
@ge("BNInfer", "x scale offset mean variance", reads_origin=True, weights=Inputs(1))
class StoredBatchNorm(PerChannel):
    """Normalise each channel by stored statistics."""

    def verify(self, ctx: Context) -> None:
        # Only the data's own format says where the channels are.
        if self.x.rank == len(self.x.format) > 3:
            super().verify(ctx)
