"""Channels on the wrong axis."""

from __future__ import annotations

from .. import Dim, Tensor, findings
from ..facts.layouts import CHANNELS_FIRST, CHANNELS_LAST

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..authoring.site import Site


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


def format_conflicts(site: Site) -> None:
    """Report each node of this graph that is given one layout and needs another."""
    for other, position, needed in site.take_conflicts():
        fact, given = other.inputs[position], other.format(position)
        assert fact is not None and other.op is not None
        is_join = other.op.layout == "keeps" and sum(size != 1 for size in fact.shape[1:]) > 1
        # Pooling across channels after a Transpose is an idiom. Weights, though, are made for one layout.
        is_anchor = other.op.layout.startswith("channels") and (len(other.inputs) > 1 or site.has_declared_format)
        if (is_join or is_anchor) and sorted(given) == sorted(needed):
            template = "one operand is {1}, and another {0}" if is_join else "the input is {}, but is read as {}"
            hint = f"insert a Transpose with perm={[given.index(letter) for letter in needed]} to make it {needed}"
            other.report(findings.FORMAT_CONFLICT, template, given, needed, hint=hint)
