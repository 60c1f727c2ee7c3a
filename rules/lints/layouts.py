"""Channels on the wrong axis."""

from __future__ import annotations

from .. import Dim, Tensor
from ..formats import CHANNELS_FIRST, CHANNELS_LAST


def to_channels_first(rank: int) -> list[int]:
    return [0, rank - 1, *range(1, rank - 1)]


def to_channels_last(rank: int) -> list[int]:
    return [0, *range(2, rank), 1]


def misplaced_channels(x: Tensor, channel_axis: int, expected: Dim) -> tuple[str, str]:
    """A template and a hint for a wrong channel count, which name the other layout if the input fits that."""
    template = "the input has {} channels, but the weights expect {}"
    if x.rank not in CHANNELS_FIRST or x.shape[-channel_axis] != expected or x.shape[2] == expected:
        return template, ""
    first, last = CHANNELS_FIRST[x.rank], CHANNELS_LAST[x.rank]
    given, wanted, perm = (last, first, to_channels_first) if channel_axis == 1 else (first, last, to_channels_last)
    hint = f"insert a Transpose with perm={perm(x.rank)} to make it {wanted}"
    return (
        f"the input looks like an {given} image: read as {wanted} it has {{}} channels, but the weights expect {{}}",
        hint,
    )
