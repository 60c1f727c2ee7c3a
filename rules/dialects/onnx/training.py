"""Losses, optimisers and gradients."""

from __future__ import annotations

from ... import ONNX, AxisMap, Context, Op, Shape, Tensor, axes, equal, findings, spelled
from ...facts.broadcasting import broadcast_shape
from ...ops.operands import tolerate
from .kernels import require_filled
from .leniency import expect_one_of

TRAINING = "ai.onnx.preview.training"


@spelled(ONNX, "NegativeLogLikelihoodLoss", applies_softmax=False)
@spelled(ONNX, "SoftmaxCrossEntropyLoss", applies_softmax=True)
class ClassLoss(Op):
    """The loss of scores of shape [batch, classes, ...] against labels of shape [batch, ...]."""

    scores: Tensor
    labels: Tensor
    weights: Tensor | None = None
    reduction: str = "mean"
    ignore_index: int | None = None
    applies_softmax: bool

    def verify(self, ctx: Context) -> None:
        expect_one_of(ctx, "reduction", self.reduction, ("none", "sum", "mean"))
        ctx.require_rank(self.scores, at_least=2)
        batch, classes, *rest = self.scores.each_axis()
        ctx.require_shape(self.labels, batch, *rest)
        ctx.require_rank(self.weights, 1)
        if self.applies_softmax:
            require_filled(ctx, *self.scores.each_axis())
        labels = self.counted_labels()
        if self.weights and self.weights.ranked:
            fits = equal(self.weights.size, classes.size)
            tolerate(ctx, fits, "there are {} classes, but {} weights", classes.size, self.weights.size, at=classes)
            ctx.require_indices(labels, self.weights.at(0))
        ctx.require_indices(labels, classes)

    def counted_labels(self) -> Tensor:
        """The labels other than `ignore_index`."""
        labels, ignored = self.labels, self.ignore_index
        if ignored is None:
            return labels
        if labels.values and all(isinstance(label, int) for label in labels.values):
            return Tensor.vector(label for label in labels.values if label != ignored)
        # The least and the greatest label may be the ignored one.
        return labels.selected(labels.shape)

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        scores = self.scores.alike()
        return scores.without([1]) if self.reduction == "none" else scores.with_shape(()), scores

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        if output:
            return axes.along(self.scores, 1)
        batch, _, *rest = self.scores.each_axis()
        return [axes.kept(*pair) for pair in zip((batch, *rest), self.labels.each_axis())][: len(shape)]


@spelled(TRAINING, "Adagrad Momentum", states=1)
@spelled(TRAINING, "Adam", states=2)
class Optimiser(Op):
    """One step for several tensors. They come first, then their gradients, then each kind of state."""

    rate: Tensor
    step: Tensor
    operands: tuple[Tensor, ...]
    states: int
    mode: str = "standard"

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("mode", self.mode, ("standard", "nesterov"))
        ctx.require_single(self.rate, self.step)
        count, spare = divmod(len(self.operands), 2 + self.states)
        if spare:
            template = "takes {} inputs for each tensor, but has {} in all"
            ctx.fail(findings.ARITY, template, 2 + self.states, len(self.operands))
        if ctx.output_count != count * (1 + self.states):
            template = "updates {} tensors and needs {} outputs, but has {}"
            ctx.fail(findings.ARITY, template, count, count * (1 + self.states), ctx.output_count)
        for sources in self.sources():
            ctx.broadcast(*sources)

    def sources(self) -> list[tuple[Tensor, ...]]:
        """The operands that each output is computed from."""
        count = len(self.operands) // (2 + self.states)
        groups = [self.operands[index::count] for index in range(count)]
        return [*groups, *((*group[:2], group[2 + kind]) for kind in range(self.states) for group in groups)]

    def infer(self, ctx: Context) -> list[Tensor]:
        return [group[0].with_shape(broadcast_shape(*(x.shape for x in group))) for group in self.sources()]

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.aligned(*self.sources()[output])


@spelled(TRAINING, "Gradient")
class Gradient(Op):
    """The gradient of a tensor with respect to each of the first inputs."""

    operands: tuple[Tensor, ...]
    xs: tuple[str, ...]
    zs: tuple[str, ...] = ()

    def verify(self, ctx: Context) -> None:
        named, template = len(self.xs) + len(self.zs), "`xs` and `zs` name {} tensors, but there are {} inputs"
        ctx.require_equal(findings.ARITY, named, len(self.operands), template)

    def infer(self, ctx: Context) -> list[Tensor]:
        return [operand.alike() for operand in self.operands[: len(self.xs)]]
