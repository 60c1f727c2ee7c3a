from gkcheck.rules import AxisMap, Context, Op, Shape, Tensor, axes, spelled


@spelled("com.acme", "RowScale")
class RowScale(Op):
    """Multiply each row of a matrix by its own factor."""

    x: Tensor
    factors: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, 2)
        ctx.require_shape(self.factors, self.x.at(0))

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.kept(self.x.at(0), self.factors.at(0)), axes.kept(self.x.at(1))]
