from gkcheck.rules import Context, Op, Tensor, spelled


@spelled("com.acme", "RowScale")
class RowScale(Op):
    """Multiply each row of a matrix by its own factor."""

    x: Tensor
    factors: Tensor

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_rank(self.x, 2)
        ctx.require_shape(self.factors, self.x.at(0))
        return self.x.alike()
