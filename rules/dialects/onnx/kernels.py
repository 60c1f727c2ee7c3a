"""What the spec allows and onnxruntime's CPU kernels refuse.

Another runtime may run such a node, so it is no error. The node stays open, so that nothing is proved of it.
"""

from __future__ import annotations

from ... import Axis, Context, Dim, Tensor, Truth, Undecided, equal, findings, less

REFUSES = "onnxruntime's CPU kernel may refuse "


def require_support(ctx: Context, condition: Truth, case: str, *arguments: object, at: Axis | None = None) -> None:
    """Unless the condition holds, the kernel meets a `case` that it refuses.

    Where dynamic sizes decide it, the condition joins the contract, so all usual sizes have to meet it.
    """
    rule = findings.INVALID_SIZE if ctx.takes_as_given(condition) else findings.OPEN_REQUIREMENT
    ctx.require(condition, rule, REFUSES + case, *arguments, at=at or ())


def leave_open_unless(ctx: Context, condition: Truth, case: str) -> None:
    """Like `require_support`, for a condition that usual sizes may break. It never joins the contract."""
    ctx.require(condition, findings.OPEN_REQUIREMENT, REFUSES + case)


def require_supported_size(ctx: Context, size: Dim, supported: Dim, case: str) -> None:
    """The kernel needs two sizes to be equal. That must not pin a dim which another runtime leaves free."""
    if isinstance(size, int) or isinstance(supported, int):
        leave_open_unless(ctx, equal(size, supported), case)
    else:
        require_support(ctx, equal(size, supported), case)


def require_filled(ctx: Context, *axes: Axis) -> None:
    """The kernel refuses these axes if they are empty, or crashes on them."""
    for axis in axes:
        if (is_filled := less(0, axis.size)) is not True:
            require_support(ctx, is_filled, "an empty axis {} of {}", axis.position, ctx.role(axis.tensor), at=axis)


def pass_hidden_scalar(ctx: Context, x: Tensor) -> None:
    """The reverse case: this kernel runs on a scalar, which onnxruntime refuses only if it sees one as it loads."""
    if x.ranked and not x.rank and not ctx.has_plain_sizes(x):
        ctx.report(findings.SPEC_VIOLATION, "{} must have rank 1 or more, but is a scalar", ctx.role(x), at=x)
        raise Undecided("onnxruntime takes a scalar here only if it cannot tell the rank as it loads the model")


def require_true_scalars(ctx: Context, *operands: Tensor | None) -> None:
    """A tensor of one element serves as a scalar only if it is computed."""
    for operand in operands:
        if operand and operand.rank and ctx.is_stored(operand):
            require_support(ctx, False, "a stored {} that is no scalar", ctx.role(operand))
