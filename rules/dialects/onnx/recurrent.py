"""How ONNX spells the operators of `ops.recurrent`."""

from ... import ONNX, Attr, spelled
from ...ops import recurrent

spelled(ONNX, "RNN", since=7, gates=1, functions=1, batch_first=Attr("layout"))(recurrent.Recurrent)
spelled(ONNX, "GRU", since=7, gates=3, functions=2, batch_first=Attr("layout"))(recurrent.Recurrent)
spelled(ONNX, "LSTM", since=7, gates=4, functions=3, batch_first=Attr("layout"))(recurrent.Recurrent)
