"""`ge` spells a rule in GE, under a prototype in the notation of `authoring.prototype`.

Two keywords are the dialect's own. `reads_origin=True` says that the attributes keep their meaning when
the compiler blocks the operands. A port below `min_format_rank` takes no format from across its edge.
"""

from __future__ import annotations

from ... import GE, Op
from ...authoring.prototype import Notation
from ...facts.layouts import Ports
from .dtypes import CHOOSERS

ge = Notation(GE, CHOOSERS)


class GeOp(Op):
    """A rule or an adapter with format functions of its own. Every other has these defaults."""

    def anchor_formats(self, ports: Ports) -> None:
        """Set the formats that the node has before any reaches it."""

    def infer_format(self, ports: Ports) -> None:
        ports.fill()
