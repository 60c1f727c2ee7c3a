"""onnxruntime's normalisations, fused with a residual sum or with embeddings."""

from __future__ import annotations

from ... import (
    MICROSOFT,
    AxisMap,
    Context,
    Input,
    Op,
    Shape,
    Tensor,
    Truth,
    all_of,
    any_of,
    at_most,
    axes,
    divides,
    equal,
    findings,
    less,
    spelled,
)
from ...facts import spans
from ...facts.layouts import Ports
from ...ops.operands import (
    axes_of,
    ranked,
    require_given,
    require_per_tensor,
    require_same_shape,
    require_together,
    require_vectors,
    share,
    tolerate,
)
from ..onnx.kernels import require_filled, require_support
from .operands import also_aligned, tolerate_elsewhere


@spelled(MICROSOFT, "SkipLayerNormalization")
@spelled(MICROSOFT, "SkipSimplifiedLayerNormalization", beta=None)
class SkipLayerNormalization(Op):
    """Add a residual and a bias, then normalise the last axis. The fourth output is the sum."""

    x: Tensor
    skip: Tensor
    gamma: Tensor
    beta: Tensor | None = None
    bias: Tensor | None = None

    def residual_fits(self) -> Truth:
        """Whether the residual broadcasts over the outer axes. If not, the kernel repeats it all the same."""
        pairs = zip(self.skip.shape[-3::-1], self.x.shape[-3::-1])
        return all_of(*(any_of(equal(own, 1), equal(own, whole)) for own, whole in pairs))

    def verify(self, ctx: Context) -> None:
        x, skip = self.x, self.skip
        if x.rank > 3:
            tolerate_elsewhere(ctx, "x should have rank 2 or 3, but has rank {}", x.rank, at=x)
        else:
            ctx.require_rank(x, 2, 3)
        ctx.require_rank(skip, *range(2, x.rank + 1))
        require_vectors(ctx, x.at(-1), self.gamma, self.beta, self.bias)
        for axis in (-2, -1):
            ctx.require_equal(findings.DIM_MISMATCH, skip.at(axis), x.at(axis))
        require_filled(ctx, x.at(-1))
        require_support(ctx, any_of(equal(x.size, 0), less(0, skip.shape[0])), "an empty residual", at=skip.at(0))
        if skip.rank > 2:
            template = "the residual's batch is {}, but the input's is {}"
            tolerate(ctx, self.residual_fits(), template, skip.shape[0], x.shape[0], at=(skip.at(0), x.at(0)))

    def infer(self, ctx: Context) -> list[Tensor]:
        x = self.x.alike()
        statistics = (x.resized(-1, 1) if x.ranked else x).with_dtype("float32")
        return [x, statistics, statistics, x]

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        if self.residual_fits() is not True:
            return None
        *rows, features = also_aligned(axes.along(self.x), self.skip, self.gamma, self.beta, self.bias)
        return [*rows, axes.across(*features.sources)]


@spelled(MICROSOFT, "GroupNorm SkipGroupNorm")
class GroupNorm(Op):
    """Normalise groups of an image's channels, after adding a residual and a bias. The second output is the sum."""

    x: Tensor
    gamma: Tensor
    beta: Tensor
    skip: Tensor | None = None
    bias: Tensor | None = None
    groups: int
    activation: int
    channels_last: int = 1

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("groups", self.groups, 1)
        ctx.require_one_of("activation", self.activation, (0, 1))
        x = ranked(ctx, self.x, 4)
        channels = x.at(3 if self.channels_last else 1)
        share(ctx, channels, self.groups, "groups")
        require_vectors(ctx, channels, self.gamma, self.beta, self.bias)
        ctx.require_rank(self.skip, 2, 4)
        if self.skip and self.skip.ranked and self.skip.rank == 2:
            ctx.require_shape(self.skip, x.at(0), channels)
        else:
            ctx.broadcast_to(self.skip, x.shape)

    def infer(self, ctx: Context) -> list[Tensor]:
        return [self.x.ranked_as(4).alike()] * 2

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.kept(*axes_of(0, self.x, self.skip)), *axes.along(self.x, 1, 2, 3)[1:]]

    def infer_format(self, ports: Ports) -> None:
        ports.follow("channels-last" if self.channels_last else "channels-first")


@spelled(MICROSOFT, "GatedRMSNorm")
class GatedRMSNorm(Op):
    """Normalise each head of the last axis by its root mean square, and multiply by an activated gate."""

    x: Tensor
    scale: Tensor
    gate: Tensor
    activation: str = "silu"

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("activation", self.activation, ("silu", "swish", "sigmoid"))
        ctx.require_rank(self.x, at_least=1)
        require_same_shape(ctx, self.gate, self.x)
        size, width = self.x.shape[-1], self.scale.size
        template = "the last axis is {}, which is no multiple of the scale's {} entries"
        ctx.require(divides(width, size), findings.NOT_DIVISIBLE, template, size, width, at=(self.x.at(-1), self.scale))

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return also_aligned(axes.along(self.x, -1), self.gate)


@spelled(MICROSOFT, "EmbedLayerNormalization")
class EmbedLayerNormalization(Op):
    """Sum word, position and segment embeddings, then normalise. Also gives each row's count of unmasked tokens."""

    input_ids: Tensor
    segment_ids: Tensor | None = None
    word_embedding: Tensor
    position_embedding: Tensor
    segment_embedding: Tensor | None = None
    gamma: Tensor
    beta: Tensor
    mask: Tensor | None = None
    position_ids: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        ids, words = ranked(ctx, self.input_ids, 2), ranked(ctx, self.word_embedding, 2)
        positions, hidden = ranked(ctx, self.position_embedding, 2), words.at(1)
        if self.segment_ids:
            require_given(ctx, "along with the segment ids", segment_embedding=self.segment_embedding)
        for per_token in (self.segment_ids, self.mask):
            require_same_shape(ctx, per_token, ids)
        require_vectors(ctx, hidden, self.gamma, self.beta)
        segments = self.segment_embedding and ranked(ctx, self.segment_embedding, 2)
        for indices, table in ((ids, words), (self.position_ids, positions), (self.segment_ids, segments)):
            ctx.require_shape(table, None, hidden)
            if indices and table:
                ctx.require_indices(indices, table.at(0), negative=False)
        if self.position_ids:
            ctx.require_shape(self.position_ids, None, ids.at(1))
            ctx.broadcast_to(self.position_ids, ids.shape)
        else:
            length, rows = ids.at(1), positions.at(0)
            template = "the sequence has {} tokens, but the position table has {} rows"
            fits = at_most(length.size, rows.size)
            ctx.require(fits, findings.INDEX_OUT_OF_RANGE, template, length.size, rows.size, at=(length, rows))

    def infer(self, ctx: Context) -> list[Tensor]:
        batch, length = self.input_ids.ranked_as(2).shape
        words = self.word_embedding.ranked_as(2)
        result = Tensor(words.dtype, (batch, length, words.shape[1]))
        return [result, Tensor("int32", (batch,), span=spans.limits(0, length)), result]

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        per_token = self.input_ids, self.segment_ids, self.mask, self.position_ids
        batch = axes.kept(*axes_of(0, *per_token))
        if output == 1:
            return [batch]
        # Without ids of its own, a token is embedded by its position.
        tokens = axes.kept if self.position_ids else axes.across
        return [batch, tokens(*axes_of(1, *per_token)), axes.across(self.word_embedding.at(1))]


@spelled(
    MICROSOFT, "QEmbedLayerNormalization", position_ids=None, segment_scale=Input(10), segment_zero_point=Input(15)
)
class QuantizedEmbedLayerNormalization(EmbedLayerNormalization):
    """EmbedLayerNormalization with quantised tables."""

    segment_scale: Tensor | None = None
    segment_zero_point: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        require_per_tensor(ctx, *ctx.inputs[8:])
        require_together(
            ctx,
            segment_ids=self.segment_ids,
            segment_embedding=self.segment_embedding,
            segment_scale=self.segment_scale,
            segment_zero_point=self.segment_zero_point,
        )
        super().verify(ctx)

    def infer(self, ctx: Context) -> list[Tensor]:
        result, mask_index, _ = super().infer(ctx)
        return [result.with_dtype("float32"), mask_index]
