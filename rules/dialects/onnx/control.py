"""How ONNX spells the operators of `ops.control`."""

from __future__ import annotations

from ... import ONNX, Context, Inputs, equal, findings, spelled
from ...ops import control
from .kernels import require_support

spelled(ONNX, "If", loads_both=True)(control.If)
spelled(ONNX, "Scan", since=8, operands=Inputs(1))(control.BatchedScan)
spelled(ONNX, "SequenceMap")(control.SequenceMap)


@spelled(ONNX, "Scan", since=9)
class Scan(control.Scan):
    """Run a subgraph over the slices of its last inputs, carrying the first ones along."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        for position, (given, declared) in enumerate(zip(self.body_inputs(), ctx.declared_inputs(self.body))):
            template = f"input {position} of the body is {{}}, but is declared as {{}}"
            control.require_same_dtype(ctx, given, declared, template)
            if not (given.ranked and declared.ranked):
                continue
            if ctx.require(given.rank == declared.rank, findings.RANK_MISMATCH, template, given.shape, declared.shape):
                for size, stated in zip(given.shape, declared.shape):
                    if isinstance(stated, int):
                        require_support(ctx, equal(size, stated), "a body input of another size than is declared")
