"""onnxruntime's position encodings."""

from __future__ import annotations

from ... import MICROSOFT, Axis, Context, Dim, Input, Op, Tensor, at_most, divides, equal, findings, spelled
from ...algebra.dims import floor_div
from ...facts.tensors import size_of
from ...ops.attention import Heads, require_angles, rotated_width
from ...ops.operands import ranked, require_same_shape, share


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
            require_rows(ctx, cos, ids.dim() + size_of(x.length), x.length)
        else:
            ctx.require_shape(ids, x.batch, x.length)
            ctx.require_indices(ids, cos.at(0), negative=False)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()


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

    def infer(self, ctx: Context) -> Tensor:
        lengths = (ctx.require_size(length, "a length") for length in (self.query_length, self.key_length))
        return Tensor(self.table.dtype, (1, ranked(ctx, self.table, 2).shape[1], *lengths))
