"""Operators that act on other axes than their author meant."""

from __future__ import annotations

from .. import Context, Tensor, findings
from ..dims import is_known


def rank_varies(ctx: Context, x: Tensor, undecided: list[int]) -> None:
    """A Squeeze without axes also drops each dynamic axis that happens to be 1."""
    for axis in undecided:
        if is_known(x.shape[axis]):
            template = "Squeeze names no axes, so it also drops axis {} whenever {} is 1"
            ctx.report(findings.RANK_VARIES, template, axis, x.shape[axis], at=x.at(axis))
            return
