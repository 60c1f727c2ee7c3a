"""What the format pass asks of a dialect whose ports each have their own format."""

from __future__ import annotations

from collections.abc import Callable

from ..facts.layouts import Ports
from ..records import NamedTuple


class FormatRule(NamedTuple):
    """How one node treats formats."""

    infer: Callable[[Ports], None] = Ports.fill
    anchor: Callable[[Ports], None] = lambda _: None  # Sets those that the node has before any reaches it.
    min_rank: int = 1  # A port of lower rank takes no format from across its edge.
