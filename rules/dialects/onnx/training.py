"""Losses, optimisers and gradients."""

from __future__ import annotations

from ... import ONNX, Context, Op, Tensor, equal, findings, spelled
from .leniency import expect_one_of

TRAINING = "ai.onnx.preview.training"


@spelled(ONNX, "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
class ClassLoss(Op):
    """The loss of scores of shape [batch, classes, ...] against labels of shape [batch, ...]."""

    scores: Tensor
    labels: Tensor
    weights: Tensor | None = None
    reduction: str = "mean"
    ignore_index: int | None = None

    def verify(self, ctx: Context) -> None:
        expect_one_of(ctx, "reduction", self.reduction, ("none", "sum", "mean"))
        ctx.require_rank(self.scores, at_least=2)
        batch, classes, *rest = self.scores.each_axis()
        ctx.require_shape(self.labels, batch, *rest)
        ctx.require_rank(self.weights, 1)
        if self.weights and self.weights.ranked:
            fits, template = equal(self.weights.size, classes.size), "there are {} classes, but {} weights"
            ctx.require(
                fits is not False, findings.SPEC_VIOLATION, template, classes.size, self.weights.size, at=classes
            )
            if self.ignore_index is None:
                ctx.require_indices(self.labels, self.weights.at(0))
        if self.ignore_index is None:
            ctx.require_indices(self.labels, classes)
        elif self.labels.values:
            counted = [label for label in self.labels.values if isinstance(label, int) and label != self.ignore_index]
            ctx.require_indices(Tensor.vector(counted), classes)

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        scores = self.scores.alike()
        return scores.without([1]) if self.reduction == "none" else scores.with_shape(()), scores


@spelled(TRAINING, "Adagrad Momentum", states=1)
@spelled(TRAINING, "Adam", states=2)
class Optimiser(Op):
    """One step for several tensors. They come first, then their gradients, then each kind of state."""

    rate: Tensor
    step: Tensor
    operands: tuple[Tensor, ...]
    states: int
    mode: str = "standard"

    def infer(self, ctx: Context) -> list[Tensor]:
        ctx.require_one_of("mode", self.mode, ("standard", "nesterov"))
        ctx.require_single(self.rate, self.step)
        count, spare = divmod(len(self.operands), 2 + self.states)
        if spare:
            template = "takes {} inputs for each tensor, but has {} in all"
            ctx.fail(findings.ARITY, template, 2 + self.states, len(self.operands))
        if ctx.output_count != count * (1 + self.states):
            template = "updates {} tensors and needs {} outputs, but has {}"
            ctx.fail(findings.ARITY, template, count, count * (1 + self.states), ctx.output_count)
        groups = [self.operands[index::count] for index in range(count)]
        updated = [group[0].with_shape(ctx.broadcast(*group)) for group in groups]
        states = (
            group[0].with_shape(ctx.broadcast(*group[:2], group[2 + kind]))
            for kind in range(self.states)
            for group in groups
        )
        return [*updated, *states]


@spelled(TRAINING, "Gradient")
class Gradient(Op):
    """The gradient of a tensor with respect to each of the first inputs."""

    operands: tuple[Tensor, ...]
    xs: tuple[str, ...]
    zs: tuple[str, ...] = ()

    def infer(self, ctx: Context) -> list[Tensor]:
        named, template = len(self.xs) + len(self.zs), "`xs` and `zs` name {} tensors, but there are {} inputs"
        ctx.require_equal(findings.ARITY, named, len(self.operands), template)
        return [operand.alike() for operand in self.operands[: len(self.xs)]]
