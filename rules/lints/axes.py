"""Operators that act on other axes than their author meant."""

from __future__ import annotations

from .. import Context, Dim, Tensor, findings
from ..algebra.dims import Expr, is_known


def rank_varies(ctx: Context, x: Tensor, undecided: list[int]) -> None:
    """A Squeeze without axes also drops each dynamic axis that happens to be 1."""
    for axis in undecided:
        if is_known(x.shape[axis]):
            template = "Squeeze names no axes, so it also drops axis {} whenever {} is 1"
            ctx.report(findings.RANK_VARIES, template, axis, x.shape[axis], at=x.at(axis))
            return


def resize_batch(ctx: Context, x: Tensor, batch: Dim) -> None:
    """Sizes that keep the traced batch make Resize interpolate between samples."""
    size = x.shape[0]
    if size != batch and is_known(size) and is_known(batch) and (isinstance(batch, int) or _scales(size, batch)):
        ctx.report(findings.RESIZE_BATCH, "Resize resamples the batch axis, from {} to {}", size, batch, at=x.at(0))


def _scales(size: Dim, batch: Expr) -> bool:
    """Two names may be one batch size, but an expression of the first is another."""
    return isinstance(size, Expr) and batch.symbols <= size.symbols


def softmax_flattens(ctx: Context, x: Tensor, axis: int) -> None:
    """Before opset 13, Softmax treats its axis and all later ones as one."""
    merged = x.shape[axis:]
    if merged[0] != 1 and any(size != 1 for size in merged[1:]) and all(map(is_known, merged)):
        template = "at opset {} this normalises over all of {}, not over axis {} alone"
        ctx.report(findings.SOFTMAX_FLATTENS, template, ctx.opset, merged, axis, at=x)
