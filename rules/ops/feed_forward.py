"""The parts of a transformer's feed-forward block: gated activations and experts."""

from __future__ import annotations

from .. import Context, Op, Tensor
from .operands import ranked, require_same_shape


class GatedUnit(Op):
    """Multiply an activated gate by a value of the same shape."""

    layout = "keeps"
    gate: Tensor
    value: Tensor
    approximate: str = "none"

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_one_of("approximate", self.approximate, ("none", "tanh"))
        require_same_shape(ctx, self.value, self.gate)
        return (self.gate if self.gate.ranked else self.value).alike()


class GroupedMatMul(Op):
    """Multiply each row by the matrices of the groups that are selected for it."""

    x: Tensor
    weights: Tensor
    group_indices: Tensor
    bias: Tensor | None = None
    transposed: int = 0

    def infer(self, ctx: Context) -> Tensor:
        x, weights, indices = ranked(ctx, self.x, 2), ranked(ctx, self.weights, 3), ranked(ctx, self.group_indices, 2)
        outputs = weights.at(1 if self.transposed else 2)
        ctx.require_shape(x, indices.at(0), weights.at(2 if self.transposed else 1))
        ctx.require_shape(self.bias, weights.at(0), outputs)
        ctx.require_indices(indices, weights.at(0), negative=False)
        return Tensor(x.dtype, (x.shape[0], indices.shape[1], outputs.size))
