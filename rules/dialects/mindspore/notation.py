"""`kernel` spells a graph-kernel operator, under a prototype in the notation of `authoring.prototype`.

Version 1 holds a setting in an attribute, and version 2 in an input, so such a port is written in `<>`.
"""

from __future__ import annotations

from ... import MINDSPORE, Context, Op, Tensor
from ...authoring.prototype import Notation
from .dtypes import CHOOSERS

kernel = Notation(MINDSPORE, CHOOSERS, min_outputs=1)


class Primitive(Op):
    """A rule or an adapter that sets its output's format. Any other leaves it as the rule's `infer` gives it."""


def declared_output(ctx: Context) -> Tensor | None:
    """The output as a graph-kernel file describes it."""
    return ctx.declared[0] if ctx.declared else None
