"""What an adapter lowers to where no other rule applies, but something is known of the outputs."""

from __future__ import annotations

from .. import Context, Dim, Op, Tensor, bounds, untracked


class Estimate(Op):
    """Gives these results. What the operator requires stays open for `reason`, if there is one."""

    results: list[Tensor]
    reason: str = ""

    def verify(self, ctx: Context) -> None:
        if self.reason:
            ctx.leave_open(self.reason)

    def infer(self, ctx: Context) -> list[Tensor]:
        return self.results


def any_axis_of(x: Tensor) -> Dim:
    """The size of some axis of `x`, or 1."""
    lows, highs = zip(*map(bounds, (1, *x.shape)))
    return untracked(min(lows), max(highs))
