"""Operators that normalise, or that have weights for each channel."""

from __future__ import annotations

from ... import Attr, Context, Op, Tensor, Undecided
from ...facts.layouts import CHANNELS_FIRST, CHANNELS_LAST, ND, Ports
from ...ops import normalization, reductions
from ...ops.estimate import Estimate
from .notation import ge
from .operands import Imaged

LAYER_NORM = "x scale=gamma bias=beta -> x statistics(x,scale) statistics(x,scale)"
ge("LayerNorm", LAYER_NORM, axis=Attr("begin_norm_axis", 0))(normalization.LayerNormalization)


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
            # The last outputs are scratch space, whose size is the kernel's own affair.
            statistics_count=2 if ctx.declared else 4,
        )


@ge("BNInferenceD", "x mean variance ?scale ?offset=b", reads_origin=True, is_training=False)
@ge("BNInfer", "x scale offset mean variance", reads_origin=True, is_training=False)
class StoredBatchNorm(BatchNorm):
    """Normalise each channel by stored statistics."""

    def letters(self, is_described: bool) -> str:
        # Only the data's own format says where the channels are.
        return super().letters(is_described) if self.image_rank() == len(self.x.format) > 3 else ND
