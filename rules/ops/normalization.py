"""Operators that rescale a tensor by its own statistics."""

from __future__ import annotations

from .. import AxisMap, Context, Op, Shape, Tensor, axes, findings
from .operands import axes_of, ranked_operands, require_count, require_vectors, share, tolerate, tolerate_shape


class ChannelNormalization(Op):
    """A normalisation whose weights follow axis 1."""

    layout = "channels-first"
    x: Tensor
    scale: Tensor
    bias: Tensor

    def require_channels(self, ctx: Context, *weights: Tensor) -> None:
        """Weights that agree with each other, but not with the input, are one fault."""
        first = weights[0]
        if self.x.rank > 1 and all(w.ranked and w.rank == 1 and w.shape == first.shape for w in weights):
            from ..lints.layouts import misplaced_channels

            template, hint = misplaced_channels(self.x, 1, first.shape[0])
            ctx.require_equal(findings.CHANNEL_MISMATCH, self.x.at(1), first.at(0), template, hint=hint)
        else:
            require_vectors(ctx, self.x.at(1) if self.x.rank > 1 else 1, *weights)

    def infer(self, ctx: Context) -> Tensor | list[Tensor]:
        return self.x.alike()

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        batch, channels, *others = self.x.each_axis()
        return [axes.kept(batch), axes.kept(channels, *axes_of(0, self.scale, self.bias)), *map(axes.across, others)]


class BatchNormalization(ChannelNormalization):
    """Normalise each channel by stored statistics or, in training, by those of the batch."""

    mean: Tensor
    variance: Tensor
    spatial: int = 1

    def is_training(self) -> bool:
        return False

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=1)
        weights = self.scale, self.bias, self.mean, self.variance
        if self.spatial == 1 or self.x.rank < 3:
            self.require_channels(ctx, *weights)
        else:
            for tensor in weights:
                ctx.require_shape(tensor, *self.x.each_axis()[1:], rule=findings.CHANNEL_MISMATCH)

    def infer(self, ctx: Context) -> list[Tensor]:
        return [self.x.alike(), *[self.mean.alike(), self.variance.alike()] * 2]

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        weights = ranked_operands(self.scale, self.bias, self.mean, self.variance)
        link = axes.across if self.is_training() else axes.kept
        links = [link(axis) for axis in self.x.each_axis()]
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
