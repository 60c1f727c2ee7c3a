"""How ONNX spells the operators of `ops.sequences`."""

from ... import ONNX, Input, spelled
from ...ops import sequences

spelled(ONNX, "SequenceEmpty")(sequences.SequenceEmpty)
spelled(ONNX, "SequenceConstruct")(sequences.SequenceConstruct)
spelled(ONNX, "SequenceLength")(sequences.SequenceLength)
spelled(ONNX, "SequenceAt")(sequences.SequenceAt)
spelled(ONNX, "SequenceInsert", item=Input(1), position=Input(2))(sequences.SequenceInsert)
spelled(ONNX, "SequenceErase")(sequences.SequenceErase)
spelled(ONNX, "SplitToSequence")(sequences.SplitToSequence)
spelled(ONNX, "ConcatFromSequence")(sequences.ConcatFromSequence)
