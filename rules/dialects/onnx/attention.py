"""ONNX's attention operators and its rotary position embedding."""

from __future__ import annotations

from ... import (
    ONNX,
    AxisMap,
    Context,
    Op,
    Shape,
    Tensor,
    Trait,
    all_of,
    at_most,
    axes,
    divides,
    equal,
    findings,
    spelled,
)
from ...facts.dtypes import onnx_dtype
from ...facts.tensors import size_of
from ...ops.attention import Heads, cached_length, past_length, require_angles, require_attendable, rotated_width
from ...ops.operands import axes_of, ranked, require_absent, require_same_shape, tolerate
from .kernels import require_filled, require_support, require_supported_size
from .schemas import require_dtype_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


@spelled(ONNX, "Attention", since=23, pads_mask=False)
@spelled(ONNX, "Attention", since=24, pads_mask=True)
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
    pads_mask: bool

    def verify(self, ctx: Context) -> None:
        self.verify_attributes(ctx)
        rank = self.query.rank
        query = Heads.of(ctx, self.query, self.q_num_heads)
        key = Heads.of(ctx, ranked(ctx, self.key, rank), self.kv_num_heads)
        value = Heads.of(ctx, ranked(ctx, self.value, rank), self.kv_num_heads)
        require_attendable(ctx, query, key, value)
        for name, given in (("q_num_heads", query.heads), ("kv_num_heads", key.heads)):
            if stated := getattr(self, name):
                ctx.require_equal(findings.DIM_MISMATCH, given, stated, "there are {0} heads, but `{2}` is {1}", name)
        total = cached_length(ctx, self.past_key, self.past_value, key, value) + size_of(key.length)
        self.require_mask(ctx, (*query.sizes()[:3], total))
        ctx.require_shape(self.valid_lengths, query.batch)
        require_filled(ctx, *self.query.each_axis(), *self.key.each_axis(), *self.value.each_axis())
        if self.valid_lengths:
            template = "a valid length is {}, but there are {} keys"
            ctx.require_elements(self.valid_lengths, (0, total), findings.INDEX_OUT_OF_RANGE, template, total)

    def verify_attributes(self, ctx: Context) -> None:
        if self.qk_matmul_output_mode != -1:  # onnxruntime's own value for no such output.
            ctx.require_one_of("qk_matmul_output_mode", self.qk_matmul_output_mode, (0, 1, 2, 3))
        if self.past_key:
            require_absent(ctx, "when there is a past", self.valid_lengths)
        ctx.require_at_least("left_window_size", self.left_window_size, -1)
        ctx.require_at_least("right_window_size", self.right_window_size, -1)
        ctx.require_rank(self.query, 3, 4)
        if self.query.rank == 3:
            ctx.require_at_least("q_num_heads", self.q_num_heads, 1)
            ctx.require_at_least("kv_num_heads", self.kv_num_heads, 1)

    def require_mask(self, ctx: Context, scores: Shape) -> None:
        mask = self.mask
        if mask is None or not mask.ranked:
            return
        require_support(ctx, mask.rank > 1, "a mask of rank {}", mask.rank)
        for size, wanted in zip(reversed(mask.shape), reversed(scores[-2:])):
            require_supported_size(ctx, size, wanted, "a mask that is shorter than the queries or the keys")
        if self.pads_mask and mask.rank:
            covered, keys = mask.at(-1), scores[-1]
            template = "the mask covers {} positions, but there are {} keys"
            ctx.require(at_most(covered.size, keys), findings.DIM_MISMATCH, template, covered.size, keys, at=covered)
            scores = (*scores[:-1], covered.size)
        ctx.broadcast_to(mask, scores)

    def infer(self, ctx: Context) -> list[Tensor]:
        rank = self.query.rank
        batch, heads, length, width = Heads.read(self.query, self.q_num_heads).sizes()
        key = Heads.read(self.key.ranked_as(rank), self.kv_num_heads)
        _, key_heads, _, value_width = Heads.read(self.value.ranked_as(rank), self.kv_num_heads).sizes()
        total = past_length(self.past_key) + size_of(key.length)
        merged = (batch, heads, length, value_width) if rank == 4 else (batch, length, heads * value_width)
        return [
            Tensor(self.query.dtype, merged),
            Tensor(self.key.dtype, (batch, key_heads, total, width)),
            Tensor(self.value.dtype, (batch, key_heads, total, value_width)),
            Tensor(self.query.dtype, (batch, heads, length, total)),
        ]

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        query, key, value = self.query, self.key, self.value
        batched = axes_of(0, query, key, value, self.past_key, self.past_value, self.valid_lengths)
        batch = axes.kept(*batched, *axes_of(-4, self.mask))
        # A causal mask treats each query by its position, so the queries do not simply keep their places.
        queries = axes.across(query.at(-2))
        if len(shape) == 3:
            return [batch, queries, axes.across(query.at(-1), *axes_of(-1, value))]
        heads_axis = 1 if query.rank == 4 else 2
        keys = axes.across(*axes_of(-2, self.past_key, key))
        if output in (1, 2):
            cached = key if output == 1 else value
            return [batch, axes.across(*axes_of(heads_axis, cached)), keys, axes.across(*axes_of(-1, cached))]
        return [batch, axes.across(query.at(heads_axis)), queries, keys if output else axes.across(*axes_of(-1, value))]


@spelled("ai.onnx.preview", "FlexAttention")
class FlexAttention(Op):
    """Attention whose scores and probabilities each pass through a subgraph that keeps their shape."""

    traits = Trait.COMPOSITE
    query: Tensor
    key: Tensor
    value: Tensor
    score_mod: Any = None
    prob_mod: Any = None
    softmax_precision: int = 0

    def verify(self, ctx: Context) -> None:
        require_attendable(
            ctx, *(Heads.read(ranked(ctx, operand, 4)) for operand in (self.query, self.key, self.value))
        )
        if self.softmax_precision:
            require_dtype_code(ctx, "softmax_precision", self.softmax_precision)

    def score_dtype(self) -> str | None:
        if self.softmax_precision:
            return onnx_dtype(self.softmax_precision)
        return self.query.dtype if self.query.dtype in (None, "float64") else "float32"

    def infer(self, ctx: Context) -> Tensor:
        rows = self.query.ranked_as(4).shape[:3]
        scores = Tensor(self.score_dtype(), (*rows, self.key.ranked_as(4).shape[2]))
        for name, body in (("score_mod", self.score_mod), ("prob_mod", self.prob_mod)):
            if body is not None:
                _require_kept(ctx, name, scores, ctx.run(body, [scores]).outputs)
        return Tensor(self.query.dtype, (*rows, self.value.ranked_as(4).shape[3]))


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
    else:
        ctx.leave_open(f"the shape that `{name}` gives is not known")


@spelled(ONNX, "RotaryEmbedding", since=23)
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
            require_support(ctx, at_most(size_of(x.length), cos.shape[0]), "more tokens than the caches have rows")
        else:
            ctx.require_shape(cos, x.batch, x.length, None)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        per_position = (self.position_ids,) if self.position_ids else (self.cos_cache, self.sin_cache)
        links = axes.along(self.x, -1)
        links[0] = axes.kept(*axes_of(0, self.x, *per_position))
        links[-2] = axes.kept(self.x.at(-2), *axes_of(1, *per_position))
        return links
