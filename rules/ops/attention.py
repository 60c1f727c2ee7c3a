"""What all kinds of attention and of rotary position embeddings require."""

from __future__ import annotations

from .. import Axis, Context, Dim, Tensor, Truth, any_of, at_most, divides, equal, findings
from ..algebra.dims import floor_div
from ..facts.tensors import size_of
from ..records import NamedTuple
from .operands import ranked, require_together, share


class Heads(NamedTuple):
    """A query, key or value by its four sizes, however it is laid out."""

    batch: Axis | Dim
    heads: Axis | Dim
    length: Axis | Dim
    width: Axis | Dim

    @staticmethod
    def read(tensor: Tensor, count: int = 0) -> Heads:
        """Read [batch, heads, length, width], or [batch, length, heads * width] given the `count` of heads."""
        if tensor.rank == 4:
            return Heads(*tensor.each_axis())
        return Heads(tensor.at(0), count, tensor.at(1), floor_div(tensor.shape[2], count))

    @staticmethod
    def of(ctx: Context, tensor: Tensor, count: int = 0) -> Heads:
        """Like `read`, and the features must split evenly among the heads."""
        if tensor.rank != 4:
            share(ctx, tensor.at(2), count)
        return Heads.read(tensor, count)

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


def past_length(past_key: Tensor | None) -> Dim:
    """How many positions a cache of [batch, heads, length, width] holds."""
    return past_key.ranked_as(4).shape[2] if past_key else 0


def cached_length(ctx: Context, past_key: Tensor | None, past_value: Tensor | None, key: Heads, value: Heads) -> Dim:
    """Like `past_length`, and both caches must fit the new keys and values."""
    require_together(ctx, past_key=past_key, past_value=past_value)
    if past_key is None:
        return 0
    past_key = ranked(ctx, past_key, 4)
    ctx.require_shape(past_key, key.batch, key.heads, None, key.width)
    ctx.require_shape(past_value, key.batch, key.heads, past_key.at(2), value.width)
    return past_key.shape[2]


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
