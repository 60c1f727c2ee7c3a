"""How ONNX spells the operators of `ops.recurrent`."""

from __future__ import annotations

from ... import ONNX, Attr, Context, spelled
from ...ops import recurrent
from .kernels import require_filled, require_support

GRU_GATES = 3
LSTM_GATES = 4


@spelled(ONNX, "RNN", since=7, gates=1, functions=1, batch_first=Attr("layout"))
@spelled(ONNX, "GRU", since=7, gates=GRU_GATES, functions=2, batch_first=Attr("layout"))
@spelled(ONNX, "LSTM", since=7, gates=LSTM_GATES, functions=3, batch_first=Attr("layout"))
class Recurrent(recurrent.Recurrent):
    """Run a cell over a sequence, in one direction or in both. Gives every hidden state, then the last states."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_support(ctx, not self.batch_first, "a `layout` of 1")
        require_support(ctx, self.hidden_size is not None, "a layer without `hidden_size`")
        if self.gates == GRU_GATES:
            require_filled(ctx, *self.x.each_axis())
        elif self.gates == LSTM_GATES:
            _, batch = self.steps_and_batch(self.x)
            require_filled(ctx, batch)
