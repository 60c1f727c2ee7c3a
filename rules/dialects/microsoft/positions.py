"""onnxruntime's position encodings."""

from __future__ import annotations

from ... import (
    MICROSOFT,
    Axis,
    AxisMap,
    Context,
    Dim,
    Input,
    Op,
    Shape,
    Tensor,
    at_most,
    axes,
    divides,
    equal,
    findings,
    spelled,
)
from ...algebra.dims import floor_div
from ...facts.tensors import size_of
from ...ops.attention import Heads, require_angles, rotated_width
from ...ops.operands import ranked, require_same_shape, require_vectors, share
from ..onnx.kernels import require_filled


def require_rows(ctx: Context, cache: Tensor, positions: Dim, cause: Tensor | Axis | Dim) -> None:
    rows = cache.at(0)
    template = "there are {} positions, but the rotary caches hold {}"
    ctx.require(
        at_most(positions, rows.size), findings.INDEX_OUT_OF_RANGE, template, positions, rows.size, at=(cause, rows)
    )


@spelled(MICROSOFT, "RotaryEmbedding")
class RotaryEmbedding(Op):
    """Rotate pairs of features by an angle that depends on the position. One position id is the first of a run."""

    x: Tensor
    position_ids: Tensor
    cos_cache: Tensor
    sin_cache: Tensor
    num_heads: int = 0
    rotary_embedding_dim: int = 0
    is_packed_batching: int = 0

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("rotary_embedding_dim", self.rotary_embedding_dim, 0)
        ctx.require_at_least("num_heads", self.num_heads, 1 if self.rotary_embedding_dim else 0)
        ctx.require_rank(self.x, 3, 4)
        cos = ranked(ctx, self.cos_cache, 2)
        require_same_shape(ctx, self.sin_cache, cos)
        x = self.split_heads(ctx, cos)
        require_filled(ctx, self.x.at(-1))
        if not self.is_packed_batching:
            require_rows(ctx, cos, size_of(x.length), x.length)
        self.require_positions(ctx, x, cos)
        rotated = rotated_width(ctx, x, self.rotary_embedding_dim)
        # The caches may be made for whole heads, though only a part is rotated.
        require_angles(ctx, cos, rotated, unless=equal(cos.shape[1], size_of(x.width) // 2))

    def split_heads(self, ctx: Context, cos: Tensor) -> Heads:
        if self.x.rank == 4 or self.num_heads:
            return Heads.of(ctx, self.x, self.num_heads)
        width = 2 * cos.shape[1]
        template = "the rotary caches are for heads {} wide, which do not make up the input's {} features"
        features = self.x.at(2)
        ctx.require(
            divides(width, features.size),
            findings.NOT_DIVISIBLE,
            template,
            width,
            features.size,
            at=(features, cos.at(1)),
        )
        return Heads(self.x.at(0), floor_div(features.size, width), self.x.at(1), width)

    def require_positions(self, ctx: Context, x: Heads, cos: Tensor) -> None:
        ids = self.position_ids
        if ids.rank < 2:
            ctx.require_single(ids)
            length, rows = size_of(x.length), cos.at(0)
            template = "{1} positions from {0} on are outside the {2} that the rotary caches hold"
            limits = 0, rows.size - length
            ctx.require_elements(ids, limits, findings.INDEX_OUT_OF_RANGE, template, length, rows.size, at=rows)
        else:
            ctx.require_shape(ids, x.batch, x.length)
            ctx.require_indices(ids, cos.at(0), negative=False)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        links = axes.along(self.x, -1)
        if self.position_ids.rank > 1:
            links[0] = axes.kept(self.x.at(0), self.position_ids.at(-2))
            links[-2] = axes.kept(self.x.at(-2), self.position_ids.at(-1))
        else:  # The tokens count on from one offset.
            links[-2] = axes.across(self.x.at(-2))
        return links


@spelled(MICROSOFT, "MRotaryEmbedding")
class MultimodalRotaryEmbedding(RotaryEmbedding):
    """RotaryEmbedding with three positions for each token: time, height and width."""

    mrope_section: tuple[int, ...]

    def split_heads(self, ctx: Context, cos: Tensor) -> Heads:
        if self.x.rank == 3:
            ctx.require_at_least("num_heads", self.num_heads, 1)
        return super().split_heads(ctx, cos)

    def require_positions(self, ctx: Context, x: Heads, cos: Tensor) -> None:
        ctx.require_at_least("mrope_section", self.mrope_section, 0)
        ctx.require_equal(
            findings.ATTRIBUTE_VALUE, len(self.mrope_section), 3, "`mrope_section` has {} entries, but needs {}"
        )
        angles = share(ctx, self.rotary_embedding_dim or x.width, 2, "halves")
        ctx.require_equal(
            findings.ATTRIBUTE_VALUE,
            sum(self.mrope_section),
            angles,
            "`mrope_section` adds up to {}, but there are {} angles",
        )
        ctx.require_shape(self.position_ids, 3, x.batch, x.length)
        ctx.require_indices(self.position_ids, cos.at(0), negative=False)


@spelled(MICROSOFT, "RelativePositionBias", query_length=Input(1), key_length=Input(2))
class RelativePositionBias(Op):
    """T5's attention bias, looked up in a table of [buckets, heads]."""

    table: Tensor
    query_length: Dim
    key_length: Dim

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.table, 2)
        for length in (self.query_length, self.key_length):
            ctx.require_size(length, "a length")

    def infer(self, ctx: Context) -> Tensor:
        return Tensor(self.table.dtype, (1, self.table.ranked_as(2).shape[1], self.query_length, self.key_length))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.new(), axes.kept(self.table.at(1)), axes.new(), axes.new()]


@spelled(MICROSOFT, "GatedRelativePositionBias")
class GatedRelativePositionBias(Op):
    """Scale a bias of relative positions by a gate that each query sets. With token offsets, the queries are packed."""

    query: Tensor
    query_bias: Tensor
    position_bias: Tensor
    weights: Tensor
    bias: Tensor
    head_scales: Tensor
    token_offsets: Tensor | None = None
    num_heads: int

    @property
    def padded(self) -> Tensor:
        """The operand whose first two axes are the batch and the tokens."""
        return self.token_offsets or self.query

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("num_heads", self.num_heads, 1)
        features = ranked(ctx, self.query, 2 if self.token_offsets else 3).at(-1)
        ctx.require_rank(self.token_offsets, 2)
        require_vectors(ctx, features, self.query_bias)
        ctx.require_shape(self.position_bias, 1, self.num_heads, self.padded.at(1), self.padded.at(1))
        weights = ranked(ctx, self.weights, 2)
        ctx.require_shape(weights, share(ctx, features, self.num_heads), None)
        share(ctx, weights.at(1), 2, "halves")
        require_vectors(ctx, weights.at(1), self.bias)
        ctx.require_shape(self.head_scales, 1, self.num_heads, 1, 1)

    def infer(self, ctx: Context) -> Tensor:
        batch, length = self.padded.shape[:2]
        return Tensor(self.query.dtype, (batch, self.num_heads, length, length))

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        if self.token_offsets:
            return None
        batch, tokens, features = self.query.each_axis()
        return [
            axes.kept(batch),
            axes.across(features),
            axes.kept(tokens, self.position_bias.at(2)),
            axes.kept(self.position_bias.at(3)),
        ]
