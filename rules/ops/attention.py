"""Scaled dot-product attention and rotary position embeddings."""

from __future__ import annotations

from typing import Any, NamedTuple

from .. import (
    Axis,
    Context,
    Dim,
    Op,
    Shape,
    Tensor,
    Truth,
    all_of,
    any_of,
    at_most,
    divides,
    equal,
    findings,
)
from ..facts.tensors import size_of
from .operands import dtype_attribute, ranked, require_absent, require_same_shape, require_together, share, tolerate


class Heads(NamedTuple):
    """A query, key or value by its four sizes, however it is laid out."""

    batch: Axis | Dim
    heads: Axis | Dim
    length: Axis | Dim
    width: Axis | Dim

    @staticmethod
    def of(ctx: Context, tensor: Tensor, count: int = 0) -> Heads:
        """Read [batch, heads, length, width], or [batch, length, heads * width] given the `count` of heads."""
        if tensor.rank == 4:
            return Heads(*map(tensor.at, range(4)))
        return Heads(tensor.at(0), count, tensor.at(1), share(ctx, tensor.at(2), count))

    def sizes(self) -> tuple[Dim, ...]:
        return tuple(map(size_of, self))


def require_groups(ctx: Context, heads: Axis | Dim, shared: Axis | Dim, kinds: str = "query") -> None:
    """Each key head serves the same number of heads."""
    many, few = size_of(heads), size_of(shared)
    template = "{} {} heads cannot be shared evenly among {} key heads"
    ctx.require(divides(few, many), findings.NOT_DIVISIBLE, template, many, kinds, few, at=(heads, shared))


def require_attendable(ctx: Context, query: Heads, key: Heads, value: Heads) -> None:
    for template, a, b in (
        ("the query's batch is {}, but the key's is {}", query.batch, key.batch),
        ("the query's batch is {}, but the value's is {}", query.batch, value.batch),
        ("the key has {} heads, but the value has {}", key.heads, value.heads),
        ("the key has {} positions, but the value has {}", key.length, value.length),
        ("the query's heads are {} wide, but the key's are {}", query.width, key.width),
    ):
        ctx.require_equal(findings.DIM_MISMATCH, a, b, template)
    require_groups(ctx, query.heads, key.heads)


def cached_length(ctx: Context, past_key: Tensor | None, past_value: Tensor | None, key: Heads, value: Heads) -> Dim:
    """How many positions the caches hold. Each is [batch, heads, length, width]."""
    require_together(ctx, past_key=past_key, past_value=past_value)
    if past_key is None:
        return 0
    past_key = ranked(ctx, past_key, 4)
    ctx.require_shape(past_key, key.batch, key.heads, None, key.width)
    ctx.require_shape(past_value, key.batch, key.heads, past_key.at(2), value.width)
    return past_key.shape[2]


class Attention(Op):
    """Attend from queries to keys and values, with grouped heads, a mask and a cache."""

    query: Tensor
    key: Tensor
    value: Tensor
    mask: Tensor | None = None
    past_key: Tensor | None = None
    past_value: Tensor | None = None
    valid_lengths: Tensor | None = None
    q_num_heads: int = 0
    kv_num_heads: int = 0
    qk_matmul_output_mode: int = 0
    left_window_size: int = -1
    right_window_size: int = -1

    def verify(self, ctx: Context) -> None:
        if self.qk_matmul_output_mode != -1:  # onnxruntime's own value for no such output.
            ctx.require_one_of("qk_matmul_output_mode", self.qk_matmul_output_mode, (0, 1, 2, 3))
        if self.past_key:
            require_absent(ctx, "when there is a past", self.valid_lengths)
        ctx.require_at_least("left_window_size", self.left_window_size, -1)
        ctx.require_at_least("right_window_size", self.right_window_size, -1)
        ctx.require_rank(self.query, 3, 4)

    def infer(self, ctx: Context) -> list[Tensor]:
        rank = self.query.rank
        if rank == 3:
            ctx.require_at_least("q_num_heads", self.q_num_heads, 1)
            ctx.require_at_least("kv_num_heads", self.kv_num_heads, 1)
        query = Heads.of(ctx, self.query, self.q_num_heads)
        key, value = (Heads.of(ctx, ranked(ctx, t, rank), self.kv_num_heads) for t in (self.key, self.value))
        require_attendable(ctx, query, key, value)
        for name, given in (("q_num_heads", query.heads), ("kv_num_heads", key.heads)):
            if stated := getattr(self, name):
                ctx.require_equal(findings.DIM_MISMATCH, given, stated, "there are {0} heads, but `{2}` is {1}", name)
        batch, heads, length, width = query.sizes()
        _, key_heads, _, value_width = value.sizes()
        total = cached_length(ctx, self.past_key, self.past_value, key, value) + size_of(key.length)
        self.require_mask(ctx, (batch, heads, length, total))
        ctx.require_shape(self.valid_lengths, query.batch)
        merged = (batch, heads, length, value_width) if rank == 4 else (batch, length, heads * value_width)
        return [
            Tensor(self.query.dtype, merged),
            Tensor(self.key.dtype, (batch, key_heads, total, width)),
            Tensor(self.value.dtype, (batch, key_heads, total, value_width)),
            Tensor(self.query.dtype, (batch, heads, length, total)),
        ]

    def require_mask(self, ctx: Context, scores: Shape) -> None:
        mask = self.mask
        if mask is None or not mask.ranked or not mask.rank:
            return
        if ctx.opset > 23:  # A short mask is padded.
            covered, keys = mask.at(-1), scores[-1]
            template = "the mask covers {} positions, but there are {} keys"
            ctx.require(at_most(covered.size, keys), findings.DIM_MISMATCH, template, covered.size, keys, at=covered)
            scores = (*scores[:-1], covered.size)
        ctx.broadcast_to(mask, scores)


class FlexAttention(Op):
    """Attention whose scores and probabilities each pass through a subgraph that keeps their shape."""

    query: Tensor
    key: Tensor
    value: Tensor
    score_mod: Any = None
    prob_mod: Any = None
    softmax_precision: int = 0

    def infer(self, ctx: Context) -> Tensor:
        query, key, value = (Heads.of(ctx, ranked(ctx, t, 4)) for t in (self.query, self.key, self.value))
        require_attendable(ctx, query, key, value)
        rows = query.sizes()[:3]
        dtype = self.query.dtype and ("float64" if self.query.dtype == "float64" else "float32")
        if self.softmax_precision:
            dtype = dtype_attribute(ctx, "softmax_precision", self.softmax_precision)
        scores = Tensor(dtype, (*rows, size_of(key.length)))
        for name, body in (("score_mod", self.score_mod), ("prob_mod", self.prob_mod)):
            if body is not None:
                _require_kept(ctx, name, scores, ctx.run(body, [scores]).outputs)
        return Tensor(self.query.dtype, (*rows, size_of(value.width)))


def _require_kept(ctx: Context, name: str, given: Tensor, results: list[Tensor]) -> None:
    if len(results) != 1:
        ctx.fail(findings.ARITY, "`{}` must give 1 output, but gives {}", name, len(results))
    (result,) = results
    template = "`{}` must keep its input {}, but gives {}"
    same_dtype = result.dtype == given.dtype or None in (result.dtype, given.dtype)
    ctx.require(same_dtype, findings.DTYPE_MISMATCH, template, name, given.dtype, result.dtype)
    if result.ranked:
        same = result.rank == given.rank and all_of(*map(equal, result.shape, given.shape))
        ctx.require(same, findings.DIM_MISMATCH, template, name, given.shape, result.shape)


def rotated_width(ctx: Context, x: Heads, rotary_embedding_dim: int) -> Dim:
    """How many features of each head are rotated."""
    width = size_of(x.width)
    template = "`rotary_embedding_dim` is {}, but a head is only {} wide"
    fits = at_most(rotary_embedding_dim, width)
    ctx.require(fits, findings.DIM_MISMATCH, template, rotary_embedding_dim, width, at=(x.width,))
    return rotary_embedding_dim or width


def require_angles(ctx: Context, cache: Tensor, rotated: Dim, unless: Truth = False) -> None:
    template = "the rotary caches hold {} angles for each position, but there are {} pairs of features to rotate"
    angles, pairs = cache.at(-1), rotated // 2
    ctx.require(
        any_of(equal(angles.size, pairs), unless), findings.DIM_MISMATCH, template, angles.size, pairs, at=angles
    )


class RotaryEmbedding(Op):
    """Rotate pairs of features by an angle that depends on the position."""

    x: Tensor
    cos_cache: Tensor
    sin_cache: Tensor
    position_ids: Tensor | None = None
    num_heads: int = 0
    rotary_embedding_dim: int = 0

    def verify(self, ctx: Context) -> None:
        ctx.require_at_least("rotary_embedding_dim", self.rotary_embedding_dim, 0)
        ctx.require_rank(self.x, 3, 4)
        if self.x.rank == 3:
            ctx.require_at_least("num_heads", self.num_heads, 1)
        x = Heads.of(ctx, self.x, self.num_heads)
        cos = ranked(ctx, self.cos_cache, 2 if self.position_ids else 3)
        require_same_shape(ctx, self.sin_cache, cos)
        rotated = rotated_width(ctx, x, self.rotary_embedding_dim)
        require_angles(ctx, cos, rotated)
        tolerate(ctx, divides(2, rotated), "{} features cannot be rotated in pairs", rotated, at=self.x)
        if self.position_ids:
            ctx.require_shape(self.position_ids, x.batch, x.length)
            ctx.require_indices(self.position_ids, cos.at(0), negative=False)
        else:
            ctx.require_shape(cos, x.batch, x.length, None)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()
