"""Operators that normalise, or that have weights for each channel."""

from __future__ import annotations

from typing import Any

from ... import Attr, AxisMap, Context, Op, Shape, Tensor, Undecided, all_of, axes, equal
from ...facts.layouts import CHANNELS_FIRST, CHANNELS_LAST, ND, Ports
from ...ops import normalization, reductions, rotation
from ...ops.estimate import Estimate
from ...ops.operands import ranked_operands, require_same_shape, tolerate
from .notation import ge
from .operands import Imaged

LAYER_NORM = "x scale=gamma bias=beta -> x statistics(x,scale) statistics(x,scale)"
ge("LayerNorm LayerNormV3", LAYER_NORM, axis=Attr("begin_norm_axis", 0))(normalization.LayerNormalization)
ge("RotaryMul", "x cos=r1 sin=r2")(rotation.Rotation)
ge("RotaryPositionEmbedding", "x cos sin")(rotation.Rotation)


def _trailing_norm(ctx: Context, x: Tensor, count: int, gamma: Tensor | None, beta: Tensor | None) -> dict[str, Any]:
    """The fields of a norm over the last `count` axes, whose weights have the shape of those."""
    ctx.require_rank(x, at_least=count)
    if not count:
        raise Undecided("it normalises over no axis")
    for weights in ranked_operands(gamma, beta) if x.ranked else ():
        is_repeated = any(own == 1 != size for own, size in zip(weights.shape[::-1], x.shape[::-1]))
        if is_repeated or weights.rank != count:
            ctx.leave_open("its weights would have to broadcast, which not every release allows")
    return {"x": x, "scale": gamma or Tensor(x.dtype, ()), "bias": beta, "axis": -count}


@ge("LayerNormV4", "x normalized_shape:index[] ?gamma ?beta -> x usually(float32,1) usually(float32,2)")
class LayerNormByShape(Op):
    """Normalise over as many last axes as `normalized_shape` has entries."""

    x: Tensor
    normalized_shape: Tensor
    gamma: Tensor | None = None
    beta: Tensor | None = None

    def lower(self, ctx: Context) -> Op:
        sizes = self.normalized_shape.dims()
        fields = _trailing_norm(ctx, self.x, len(sizes), self.gamma, self.beta)
        if self.x.ranked and not self.gamma:  # Only the number of entries is read, but weights repeat their sizes.
            last = self.x.shape[-len(sizes) :]
            template = "`normalized_shape` is {}, but the last axes are {}"
            tolerate(ctx, all_of(*map(equal, sizes, last)), template, sizes, last, at=self.x)
        return normalization.LayerNormalization(**fields)


@ge("RmsNorm", "x gamma -> x float32")
class RmsNorm(Op):
    """Divide by the root mean square over as many last axes as `gamma` has."""

    x: Tensor
    gamma: Tensor

    def lower(self, ctx: Context) -> Op:
        if not self.gamma.ranked:
            return Estimate(results=[self.x.alike()])
        return self.norm(**_trailing_norm(ctx, self.x, self.gamma.rank, self.gamma, None))

    def norm(self, **fields: Any) -> Op:
        return normalization.LayerNormalization(**fields)


@ge("AddRmsNorm", "x=x1:T residual=x2:T gamma -> x float32 x")
class AddRmsNorm(RmsNorm):
    """Add two tensors of one shape. Gives the sum's RMS norm, its statistics, and the sum."""

    residual: Tensor

    def norm(self, **fields: Any) -> Op:
        return NormOfSum(residual=self.residual, **fields)


class NormOfSum(normalization.LayerNormalization):
    residual: Tensor

    def verify(self, ctx: Context) -> None:
        require_same_shape(ctx, self.residual, self.x)
        super().verify(ctx)

    def infer(self, ctx: Context) -> list[Tensor]:
        return [*super().infer(ctx)[:2], self.x.alike()]

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        summed = axes.aligned(self.x, self.residual)
        if output == 2:
            return summed
        links = zip(super().map_axes(output, shape), self.residual.each_axis())
        return [link._replace(sources=(*link.sources, axis)) for link, axis in links]


@ge("GroupNorm GroupNormV2", "x scale=gamma bias=beta; num_groups! -> x statistics(x,scale) statistics(x,scale)")
class GroupNorm(normalization.GroupNormalization):
    """Normalise groups of channels, which are on axis 1 whatever `data_format` says, and give their statistics."""

    def lower(self, ctx: Context) -> Op:
        if self.x.format in CHANNELS_LAST.values():
            return Estimate(results=[self.x.alike()], reason="releases differ on data whose channels come last")
        return self

    def infer(self, ctx: Context) -> list[Tensor]:
        if not self.x.ranked:
            return [self.x.alike()]
        batch = self.x.shape[0]
        # Older releases give the statistics as vectors.
        is_flat = any(stated and stated.ranked and stated.rank == 1 for stated in ctx.declared[1:])
        statistics = Tensor(None, (batch * self.num_groups,) if is_flat else (batch, self.num_groups))
        return [self.x.alike(), statistics, statistics]

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = super().map_axes(output, shape)
        if not output:
            return links
        return links[:2] if len(shape) == 2 else [axes.across(*self.x.each_axis())]


class PerChannel(Imaged):
    """An operator whose weights hold one entry for each channel, or one for all."""

    def image_rank(self) -> int:
        return self.x.rank if self.x.ranked else 4

    def channel_axis(self, ctx: Context) -> int:
        is_first = self.require_layout(ctx)[1] == "C"
        if self.x.rank < 2:
            raise Undecided("its input has too few axes to tell which holds the channels")
        if is_first and self.x.rank == 3:
            raise Undecided("three axes may be NCL or CHW")
        return 1 if is_first else -1

    def lower(self, ctx: Context) -> Op:
        try:
            channel_axis = self.channel_axis(ctx)
        except Undecided as reason:
            return Estimate(results=[self.x.alike()], reason=str(reason))
        return self.along(ctx, channel_axis)

    def along(self, ctx: Context, channel_axis: int) -> Op:
        raise NotImplementedError


@ge("BiasAdd", "x:T bias:T")
class BiasAdd(PerChannel):
    """Add a bias to each channel."""

    bias: Tensor

    def lower(self, ctx: Context) -> Op:
        ctx.require_rank(self.bias, 1)
        return super().lower(ctx)

    def along(self, ctx: Context, channel_axis: int) -> Op:
        return normalization.ChannelWise(x=self.x, weights=self.bias, channel_axis=channel_axis, is_lenient=True)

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


@ge("BiasAddGrad", "x")
class BiasAddGrad(PerChannel):
    """Sum over every axis but the channels."""

    def lower(self, ctx: Context) -> Op:
        channels = self.x.at(self.channel_axis(ctx)).position
        others = Tensor.vector(axis for axis in range(self.x.rank) if axis != channels)
        return reductions.Reduce(x=self.x, axes=others, keepdims=0)

    def anchor_formats(self, ports: Ports) -> None:
        bias_formats(ports)


@ge("BatchNorm", "x scale offset ?mean ?variance -> x scale scale ? ? ?")
class BatchNorm(PerChannel):
    """Normalise each channel, and give its statistics."""

    scale: Tensor | None = None
    offset: Tensor | None = None
    mean: Tensor | None = None
    variance: Tensor | None = None
    is_training: bool = True

    def along(self, ctx: Context, channel_axis: int) -> Op:
        # The last outputs are scratch space, whose size is the kernel's own affair.
        return self.normalization(channel_axis, statistics_count=2 if ctx.declared else 4)

    def normalization(self, channel_axis: int, statistics_count: int) -> Op:
        given = self.scale or self.mean
        return normalization.BatchNormalization(
            x=self.x,
            scale=given,
            bias=self.offset or given,
            mean=self.mean or given,
            variance=self.variance or given,
            channel_axis=channel_axis,
            is_lenient=True,
            uses_own_statistics=self.is_training,
            statistics_count=statistics_count,
        )


@ge("BNInferenceD", "x mean variance ?scale ?offset=b", reads_origin=True, is_training=False)
@ge("BNInfer", "x scale offset mean variance", reads_origin=True, is_training=False)
class StoredBatchNorm(BatchNorm):
    """Normalise each channel by stored statistics."""

    def letters(self, is_described: bool) -> str:
        # Only the data's own format says where the channels are.
        return super().letters(is_described) if self.image_rank() == len(self.x.format) > 3 else ND


@ge("BatchNormV3", "x scale=weight offset=bias mean variance -> x mean variance float32 float32")
class RunningBatchNorm(StoredBatchNorm):
    """Normalise each channel. Gives the running statistics, and those of the batch."""

    def along(self, ctx: Context, channel_axis: int) -> Op:
        return self.normalization(channel_axis, statistics_count=4)
