"""How ONNX spells the operators of `ops.normalization`."""

from __future__ import annotations

from ... import ONNX, Context, findings, spelled
from ...authoring.op import OutputCount
from ...facts.dtypes import onnx_dtype
from ...ops import normalization
from .kernels import require_filled, require_support
from .schemas import require_dtype_code

spelled(ONNX, "InstanceNormalization", since=6)(normalization.InstanceNormalization)
spelled(ONNX, "LpNormalization")(normalization.LpNormalization)
spelled(ONNX, "MeanVarianceNormalization", axes=())(normalization.MeanVarianceNormalization)
spelled(ONNX, "MeanVarianceNormalization", since=9)(normalization.MeanVarianceNormalization)


@spelled(ONNX, "BatchNormalization", since=7, output_count=OutputCount())
class CountedBatchNormalization(normalization.BatchNormalization):
    """Normalise each channel. Before opset 14, a node that has more than one output is training."""

    output_count: int = 1

    def is_training(self) -> bool:
        return self.output_count > 1


@spelled(ONNX, "BatchNormalization", since=14)
class BatchNormalization(normalization.BatchNormalization):
    """Normalise each channel by stored statistics or, in `training_mode`, by those of the batch."""

    training_mode: int = 0

    def is_training(self) -> bool:
        return bool(self.training_mode)

    def verify(self, ctx: Context) -> None:
        wanted = 3 if self.training_mode else 1
        template = "with `training_mode` {} the number of outputs must be {}, but is {}"
        ctx.require(ctx.output_count == wanted, findings.ARITY, template, self.training_mode, wanted, ctx.output_count)
        super().verify(ctx)


@spelled(ONNX, "LayerNormalization")
@spelled(ONNX, "RMSNormalization SimplifiedLayerNormalization", bias=None)
class LayerNormalization(normalization.LayerNormalization):
    """Normalise over all axes from `axis` on, and give the statistics as `stash_type`."""

    stash_type: int = 1

    def verify(self, ctx: Context) -> None:
        if ctx.output_count > 1:
            require_dtype_code(ctx, "stash_type", self.stash_type)
        super().verify(ctx)
        require_filled(ctx, *self.x.each_axis()[self.axis :])

    def statistics_dtype(self) -> str | None:
        return onnx_dtype(self.stash_type)


@spelled(ONNX, "GroupNormalization", since=18, per_group=True)
@spelled(ONNX, "GroupNormalization", since=21)
class GroupNormalization(normalization.GroupNormalization):
    """Normalise groups of channels. Before opset 21, scale and bias have one entry for each group."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_filled(ctx, *self.x.each_axis())


@spelled(ONNX, "LRN")
class LocalResponseNormalization(normalization.LocalResponseNormalization):
    """Normalise each element by its neighbouring channels."""

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_support(ctx, self.size % 2 == 1, "an even `size`")
        require_support(ctx, self.x.rank == 4, "a rank other than 4")
