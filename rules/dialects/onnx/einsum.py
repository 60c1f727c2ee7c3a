"""How ONNX spells the operators of `ops.einsum`."""

from __future__ import annotations

from ... import ONNX, Context, spelled
from ...ops import einsum
from .kernels import require_filled, require_support


@spelled(ONNX, "Einsum")
class Einsum(einsum.Einsum):
    """Multiply and sum over the axes that an equation names. An axis of size 1 broadcasts, as in numpy."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        _, result = self.parsed()
        is_readable = "->" in self.equation.replace(" ", "") or result == result.lower()
        require_support(ctx, is_readable, "a capital in a result that `->` does not spell out")
        require_filled(ctx, *(axis for operand in self.operands for axis in operand.each_axis()))
