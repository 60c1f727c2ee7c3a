"""The linear models and support vector machines of ai.onnx.ml."""

from __future__ import annotations

from math import comb

from ... import (
    ML,
    Attr,
    AxisMap,
    Context,
    Dim,
    Op,
    Shape,
    Tensor,
    Undecided,
    at_most,
    axes,
    equal,
    findings,
    spelled,
    untracked,
)
from .leniency import expect_one_of
from .ml_features import listed, require_lengths, require_one_list

TRANSFORMS = ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT")
CLASSES = ("classlabels_ints", "classlabels_strings")


class Predictor(Op):
    """A model over rows of features. A vector is one row."""

    x: Tensor
    post_transform: str = "NONE"

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, 1, 2)
        expect_one_of(ctx, "post_transform", self.post_transform, TRANSFORMS)

    @property
    def rows(self) -> Dim:
        x = self.x.ranked_as(2)
        return x.shape[0] if x.rank == 2 else 1

    def require_features(self, ctx: Context, count: int, tolerates_fewer: bool = False) -> None:
        if self.x.ranked:
            given, template = self.x.at(-1), "the input has {} features, but the model was fitted on {}"
            same = equal(given.size, count)
            fits = at_most(given.size, count) if tolerates_fewer else same
            if ctx.require(fits, findings.DIM_MISMATCH, template, given.size, count, at=given):
                ctx.require(same is not False, findings.SPEC_VIOLATION, template, given.size, count, at=given)

    def classified(self, label_dtype: str | None, columns: Dim) -> tuple[Tensor, Tensor]:
        rows = self.rows
        return Tensor(label_dtype, (rows,)), Tensor("float32", (rows, columns))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        rows = axes.kept(self.x.at(0)) if self.x.rank == 2 else axes.new()
        return [rows, axes.new()][: len(shape)]


@spelled(ML, "LinearRegressor")
class LinearRegressor(Predictor):
    """One weighted sum of the features for each target."""

    coefficients: tuple[float, ...]
    targets: int = 1

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        ctx.require_at_least("targets", self.targets, 1)
        self.require_features(ctx, len(self.coefficients) // self.targets, tolerates_fewer=True)

    def infer(self, ctx: Context) -> Tensor:
        return Tensor("float32", (self.rows, self.targets))


@spelled(ML, "LinearClassifier")
class LinearClassifier(Predictor):
    """The best label and the scores, from one weighted sum a class. One sum serves two classes."""

    coefficients: tuple[float, ...]
    intercepts: tuple[float, ...] = ()
    classlabels_ints: tuple[int, ...] = ()
    classlabels_strings: tuple[str, ...] = ()

    @property
    def label_count(self) -> int:
        return len(self.classlabels_strings or self.classlabels_ints)

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        if not self.intercepts:
            raise Undecided("without `intercepts`, the number of its features is not known")
        sums, labels, count = len(self.intercepts), self.label_count, len(self.coefficients)
        self.require_features(ctx, count // sums, tolerates_fewer=True)
        template = "{} coefficients cannot be shared among {} intercepts"
        ctx.require(count % sums == 0, findings.ATTRIBUTE_VALUE, template, count, sums)
        fits = labels in (0, 2) if sums == 1 else sums <= labels or not labels
        ctx.require(fits, findings.ATTRIBUTE_VALUE, "there are {} classes, but {} labels", max(sums, 2), labels)

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        dtype = "string" if self.classlabels_strings else "int64"
        sums, labels = len(self.intercepts), self.label_count
        if (sums, labels) == (1, 2):
            return self.classified(dtype, 2)
        return self.classified(dtype, sums or labels or untracked())


@spelled(ML, "SVMRegressor", vectors=Attr("n_supports"))
class SupportVectorRegressor(Predictor):
    """One value for each row, from support vectors or from a linear model."""

    coefficients: tuple[float, ...]
    rho: tuple[float, ...]
    support_vectors: tuple[float, ...] = ()
    vectors: int = 0

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        features = len(self.support_vectors) // self.vectors if self.vectors > 0 else len(self.coefficients)
        self.require_features(ctx, features)
        template, count = "there are {} support vectors, but only {} coefficients", len(self.coefficients)
        ctx.require(self.vectors <= count, findings.ATTRIBUTE_VALUE, template, self.vectors, count)

    def infer(self, ctx: Context) -> Tensor:
        return Tensor("float32", (self.rows, 1))


@spelled(ML, "SVMClassifier")
class SupportVectorClassifier(Predictor):
    """The best label, and a score for each class or, without probabilities, for each pair of classes."""

    coefficients: tuple[float, ...]
    rho: tuple[float, ...]
    support_vectors: tuple[float, ...] = ()
    vectors_per_class: tuple[int, ...] = ()
    prob_a: tuple[float, ...] = ()
    prob_b: tuple[float, ...] = ()
    classlabels_ints: tuple[int, ...] = ()
    classlabels_strings: tuple[str, ...] = ()

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_one_list(ctx, self, *CLASSES)
        require_lengths(ctx, self, "prob_a", "prob_b")
        _, classes = listed(self, *CLASSES)
        vectors = sum(self.vectors_per_class)
        if vectors <= 0:
            self.require_features(ctx, len(self.coefficients) // classes)
            return
        self.require_features(ctx, len(self.support_vectors) // vectors)
        needs = {"vectors_per_class": classes, "coefficients": (classes - 1) * vectors, "rho": comb(classes, 2)}
        for name, needed in needs.items():
            count = len(getattr(self, name))
            template = "`{}` has {} entries, but {} classes need {}"
            ctx.require(needed <= count, findings.ATTRIBUTE_VALUE, template, name, count, classes, needed)

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        dtype, classes = listed(self, *CLASSES)
        is_by_pairs = sum(self.vectors_per_class) > 0 and not self.prob_a
        return self.classified(dtype, max(comb(classes, 2), 2) if is_by_pairs else classes)
