"""The parts of a transformer's feed-forward block: gated activations and experts."""

from __future__ import annotations

from .. import AxisMap, Context, Op, Shape, Tensor, Trait, axes
from .operands import axes_of, ranked, require_same_shape


class GatedUnit(Op):
    """Multiply an activated gate by a value of the same shape."""

    layout = "keeps"
    traits = Trait.ELEMENTWISE
    gate: Tensor
    value: Tensor
    approximate: str = "none"

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("approximate", self.approximate, ("none", "tanh"))
        require_same_shape(ctx, self.value, self.gate)

    def infer(self, ctx: Context) -> Tensor:
        return (self.gate if self.gate.ranked else self.value).alike()


class GroupedMatMul(Op):
    """Multiply each row by the matrices of the groups that are selected for it."""

    x: Tensor
    weights: Tensor
    group_indices: Tensor
    bias: Tensor | None = None
    transposed: int = 0

    @property
    def output_axis(self) -> int:
        return 1 if self.transposed else 2

    def verify(self, ctx: Context) -> None:
        x = ranked(ctx, self.x, 2)
        weights = ranked(ctx, self.weights, 3)
        indices = ranked(ctx, self.group_indices, 2)
        ctx.require_shape(x, indices.at(0), weights.at(2 if self.transposed else 1))
        ctx.require_shape(self.bias, weights.at(0), weights.at(self.output_axis))
        ctx.require_indices(indices, weights.at(0), negative=False)

    def infer(self, ctx: Context) -> Tensor:
        rows = self.x.ranked_as(2).shape[0]
        selected = self.group_indices.ranked_as(2).shape[1]
        return Tensor(self.x.dtype, (rows, selected, self.weights.ranked_as(3).shape[self.output_axis]))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        rows = axes.kept(self.x.at(0), self.group_indices.at(0))
        columns = axes.kept(self.weights.at(self.output_axis), *axes_of(1, self.bias))
        return [rows, axes.kept(self.group_indices.at(1)), columns]
