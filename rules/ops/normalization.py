"""Operators that rescale a tensor by its own statistics."""

from __future__ import annotations

from .. import AxisMap, Context, Op, Shape, Tensor, any_of, axes, equal, findings, untracked
from ..facts.layouts import CHANNELS_FIRST, CHANNELS_LAST, Ports
from .operands import axes_of, ranked_operands, require_count, require_vectors, share, tolerate, tolerate_shape


class PerChannel(Op):
    """An operator with weights for each channel."""

    layout = "channels-first"
    x: Tensor
    channel_axis: int = 1
    is_lenient: bool = False  # Weights may have any shape, and one entry may serve all channels.

    def require_channels(self, ctx: Context, *weights: Tensor) -> None:
        """Weights that agree with each other, but not with the input, are one fault."""
        first = weights[0]
        if self.is_lenient:
            self.require_entries(ctx, weights)
        elif self.x.rank > 1 and all(w.ranked and w.rank == 1 and w.shape == first.shape for w in weights):
            from ..lints.layouts import misplaced_channels

            template, hint = misplaced_channels(self.x, self.channel_axis, first.shape[0])
            ctx.require_equal(findings.CHANNEL_MISMATCH, self.x.at(self.channel_axis), first.at(0), template, hint=hint)
        else:
            require_vectors(ctx, self.x.at(self.channel_axis) if self.x.rank > 1 else 1, *weights)

    def require_entries(self, ctx: Context, weights: tuple[Tensor, ...]) -> None:
        channels = self.x.at(self.channel_axis)
        layouts = CHANNELS_FIRST if self.channel_axis == 1 else CHANNELS_LAST
        for tensor in weights:
            if tensor.ranked and tensor.size != 0:
                fits = any_of(equal(channels.size, tensor.size), equal(tensor.size, 1))
                template = "the input has {} channels in {}, but {} has {} entries"
                shown = channels.size, layouts.get(self.x.rank, layouts[4]), ctx.role(tensor), tensor.size
                ctx.require(fits, findings.CHANNEL_MISMATCH, template, *shown, at=(channels, tensor))

    def channel_link(self, *weights: Tensor) -> axes.Link:
        long_axes = [axis for tensor in ranked_operands(*weights) for axis in tensor.each_axis() if axis.size != 1]
        return axes.kept(self.x.at(self.channel_axis), *long_axes)

    def infer_format(self, ports: Ports) -> None:
        ports.follow("channels-first" if self.channel_axis == 1 else "channels-last")

    def infer(self, ctx: Context) -> Tensor | list[Tensor]:
        return self.x.alike()


class ChannelWise(PerChannel):
    """Combine each element with the weight of its channel, as in adding a bias."""

    weights: Tensor

    def verify(self, ctx: Context) -> None:
        self.require_channels(ctx, self.weights)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.along(self.x)
        links[self.channel_axis] = self.channel_link(self.weights)
        return links


class ChannelNormalization(PerChannel):
    """A normalisation with a scale and a bias for each channel."""

    scale: Tensor
    bias: Tensor

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        batch, channels, *others = self.x.each_axis()
        return [axes.kept(batch), axes.kept(channels, *axes_of(0, self.scale, self.bias)), *map(axes.across, others)]


class BatchNormalization(ChannelNormalization):
    """Normalise each channel by stored statistics or, in training, by those of the batch."""

    mean: Tensor
    variance: Tensor
    spatial: int = 1
    uses_own_statistics: bool = False
    statistics_count: int = 4

    def is_training(self) -> bool:
        return self.uses_own_statistics

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=1)
        weights = self.scale, self.bias, self.mean, self.variance
        if self.spatial == 1 or self.x.rank < 3:
            self.require_channels(ctx, *weights)
        else:
            for tensor in weights:
                ctx.require_shape(tensor, *self.x.each_axis()[1:], rule=findings.CHANNEL_MISMATCH)

    def infer(self, ctx: Context) -> list[Tensor]:
        if not self.is_lenient:
            return [self.x.alike(), *[self.mean.alike(), self.variance.alike()] * 2]
        statistics = self.scale.with_shape([self.scale.size if self.scale.ranked else untracked()])
        return [self.x.alike(), *[statistics] * self.statistics_count]

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        weights = ranked_operands(self.scale, self.bias, self.mean, self.variance)
        link = axes.across if self.is_training() else axes.kept
        links = [link(axis) for axis in self.x.each_axis()]
        if self.is_lenient:
            links[self.channel_axis] = self.channel_link(*weights)
            return [links[self.channel_axis]] if output else links
        for position in range(1, min(self.x.rank, self.mean.rank + 1)):
            links[position] = axes.kept(self.x.at(position), *axes_of(position - 1, *weights))
        return links[1 : 1 + len(shape)] if output else links


class InstanceNormalization(ChannelNormalization):
    """Normalise each channel of each sample."""

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=3)
        self.require_channels(ctx, self.scale, self.bias)


class GroupNormalization(ChannelNormalization):
    """Normalise groups of channels. Before opset 21, scale and bias have one entry for each group."""

    num_groups: int
    per_group: bool = False

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("num_groups", self.num_groups, 1)
        ctx.require_rank(self.x, at_least=2)
        share(ctx, self.x.at(1), self.num_groups, "groups")
        length = self.num_groups if self.per_group else self.x.at(1)
        for weights in (self.scale, self.bias):
            # onnxruntime runs the function body, which flattens the weights and broadcasts them.
            if require_count(ctx, weights, length, 1):
                tolerate_shape(ctx, weights, length)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, *range(1, self.x.rank))


class LayerNormalization(Op):
    """Normalise over all axes from `axis` on. Scale and bias broadcast to the input."""

    layout = "keeps"
    x: Tensor
    scale: Tensor
    bias: Tensor | None = None
    axis: int = -1

    def verify(self, ctx: Context) -> None:
        ctx.axis(self.x, self.axis)
        ctx.broadcast_to(self.scale, self.x.shape)
        if self.bias and self.bias.size != 0:  # onnxruntime takes an empty bias for none.
            ctx.broadcast_to(self.bias, self.x.shape)

    def statistics_dtype(self) -> str | None:
        return self.x.dtype

    def infer(self, ctx: Context) -> list[Tensor]:
        statistics = self.x.with_dtype(self.statistics_dtype())
        if statistics.ranked:
            outer = self.x.shape[: self.axis]
            statistics = statistics.with_shape((*outer, *[1] * (self.x.rank - len(outer))))
        return [self.x.with_dtype(self.scale.dtype), statistics, statistics]

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        weights = [] if output else ranked_operands(self.scale, self.bias)
        links = axes.aligned(self.x, *weights)[-self.x.rank :]
        return [*links[: self.axis], *(axes.across(*link.sources) for link in links[self.axis :])]


class Rescaling(Op):
    """A normalisation without weights."""

    layout = "keeps"
    x: Tensor

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()


class LpNormalization(Rescaling):
    """Divide by the 1-norm or the 2-norm along an axis."""

    axis: int = -1
    p: int = 2

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("p", self.p, (1, 2))
        ctx.axis(self.x, self.axis)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, self.axis)


class MeanVarianceNormalization(Rescaling):
    """Give the named axes a mean of 0 and a variance of 1."""

    axes: tuple[int, ...] = (0, 2, 3)

    def verify(self, ctx: Context) -> None:
        rank = self.x.rank
        outside = tuple(axis for axis in self.axes if not -rank <= axis < rank)
        if len(outside) == len(self.axes):
            ctx.axes(self.x, outside)
        tolerate(ctx, not outside, "axes {} are out of range for rank {}, and are ignored", outside, rank, at=self.x)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        rank = self.x.rank
        named = [axis for axis in self.axes if -rank <= axis < rank]
        return axes.along(self.x, *(named or range(rank)))


class LocalResponseNormalization(Rescaling):
    """Normalise each element by its neighbouring channels."""

    layout = "channels-first"
    size: int

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("size", self.size, 1)
        ctx.require_rank(self.x, at_least=3)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, 1)
