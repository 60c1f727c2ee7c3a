"""onnxruntime's operators on batches whose padding is removed, so that one axis holds all tokens."""

from __future__ import annotations

from ... import MICROSOFT, Axis, AxisMap, Context, Dim, Input, Op, Shape, Tensor, at_most, axes, findings, spelled
from ...algebra.dims import between
from ...facts import spans
from ...ops.operands import ranked, require_same_shape, require_together, require_vectors, share
from .attention import Projection, require_attention_bias
from .operands import require_between, require_lengths


@spelled(MICROSOFT, "RemovePadding")
class RemovePadding(Op):
    """Drop the padding of each sequence, and give the offsets by which it is restored."""

    x: Tensor
    token_counts: Tensor

    def verify(self, ctx: Context) -> None:
        batch, length, _ = ranked(ctx, self.x, 3).each_axis()
        ctx.require_shape(self.token_counts, batch)
        require_lengths(ctx, self.token_counts, "sequence_token_count", 0, length.size)

    def infer(self, ctx: Context) -> list[Tensor]:
        batch, length, hidden = self.x.ranked_as(3).shape
        tokens = between(0, batch * length)
        return [
            Tensor(self.x.dtype, (tokens, hidden)),
            Tensor("int32", (batch, length), span=spans.limits(0, batch * length - 1)),
            Tensor("int32", (batch + 1,), span=spans.limits(0, tokens)),
            Tensor("int32", (1,), span=spans.limits(0, length)),
        ]

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        return None if output else [axes.across(self.x.at(0), self.x.at(1)), axes.kept(self.x.at(2))]


def require_token_offsets(ctx: Context, offsets: Tensor, tokens: Axis) -> None:
    """They give each packed token its place in the padded batch."""
    places = ranked(ctx, offsets, 2).size
    template = "there are {} packed tokens, but the padded batch has {} places"
    ctx.require(
        at_most(tokens.size, places), findings.DIM_MISMATCH, template, tokens.size, places, at=(tokens, offsets)
    )
    require_between(ctx, offsets, 0, places - 1)


@spelled(MICROSOFT, "RestorePadding")
class RestorePadding(Op):
    """Put packed tokens back into a padded batch."""

    x: Tensor
    token_offsets: Tensor

    def verify(self, ctx: Context) -> None:
        require_token_offsets(ctx, self.token_offsets, ranked(ctx, self.x, 2).at(0))

    def infer(self, ctx: Context) -> Tensor:
        return Tensor(self.x.dtype, (*self.token_offsets.ranked_as(2).shape, self.x.ranked_as(2).shape[1]))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        places = (axes.across(axis, self.x.at(0)) for axis in self.token_offsets.each_axis())
        return [*places, axes.kept(self.x.at(1))]


class Packed(Op):
    """The inputs that tell attention where each sequence lies."""

    token_offsets: Tensor
    cumulative_lengths: Tensor
    attention_bias: Tensor | None = None
    num_heads: int

    def require_packing(self, ctx: Context, tokens: Axis) -> None:
        ctx.require_at_least("num_heads", self.num_heads, 1)
        require_token_offsets(ctx, self.token_offsets, tokens)
        batch, length = self.token_offsets.shape
        ctx.require_shape(self.cumulative_lengths, batch + 1)
        require_between(ctx, self.cumulative_lengths, 0, tokens.size)
        require_attention_bias(ctx, self.attention_bias, batch, self.num_heads, length, length)


@spelled(MICROSOFT, "PackedAttention")
class PackedAttention(Packed, Projection):
    """Project packed tokens to queries, keys and values, then attend."""

    def verify(self, ctx: Context) -> None:
        tokens, features = ranked(ctx, self.x, 2).each_axis()
        self.require_packing(ctx, tokens)
        self.require_projection(ctx, features)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.ranked_as(2).resized(1, self.num_heads * self.widths()[1])

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.across(self.x.at(0)), axes.across(self.weights.at(1))]


@spelled(MICROSOFT, "PackedMultiHeadAttention", token_offsets=Input(4), query=Input(0))
class PackedMultiHeadAttention(Packed):
    """MultiHeadAttention on packed tokens."""

    query: Tensor
    key: Tensor | None = None
    value: Tensor | None = None
    bias: Tensor | None = None

    def features(self) -> tuple[Dim, Dim]:
        """Of the queries or keys, and of the values."""
        if self.value:
            return self.query.shape[1], self.value.shape[1]
        return (self.num_heads * self.query.shape[3],) * 2

    def verify(self, ctx: Context) -> None:
        require_together(ctx, key=self.key, value=self.value)
        query = ranked(ctx, self.query, 2 if self.value else 4)
        self.require_packing(ctx, query.at(0))
        if self.value:
            value = ranked(ctx, self.value, 2)
            require_same_shape(ctx, self.key, query)
            ctx.require_shape(value, query.at(0), None)
            share(ctx, query.at(1), self.num_heads)
            share(ctx, value.at(1), self.num_heads)
        else:
            ctx.require_shape(query, None, self.num_heads, 3, None)
        features, value_features = self.features()
        require_vectors(ctx, 2 * features + value_features, self.bias)

    def infer(self, ctx: Context) -> Tensor:
        return Tensor(self.query.dtype, (self.query.shape[0], self.features()[1]))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.across(self.query.at(0)), axes.across((self.value or self.query).at(-1))]
