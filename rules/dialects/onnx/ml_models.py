"""The linear models and support vector machines of ai.onnx.ml."""

from __future__ import annotations

from ... import ML, Attr, Context, Dim, Op, Tensor, at_most, equal, findings, spelled, unknown
from .leniency import expect_one_of
from .ml_features import listed, require_lengths

TRANSFORMS = ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT")


class Predictor(Op):
    """A model over rows of features. A vector is one row."""

    x: Tensor
    post_transform: str = "NONE"

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, 1, 2)
        expect_one_of(ctx, "post_transform", self.post_transform, TRANSFORMS)

    @property
    def rows(self) -> Dim:
        return unknown() if not self.x.ranked else self.x.shape[0] if self.x.rank == 2 else 1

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


@spelled(ML, "LinearRegressor")
class LinearRegressor(Predictor):
    """One weighted sum of the features for each target."""

    coefficients: tuple[float, ...]
    targets: int = 1

    def infer(self, ctx: Context) -> Tensor:
        ctx.require_at_least("targets", self.targets, 1)
        self.require_features(ctx, len(self.coefficients) // self.targets, tolerates_fewer=True)
        return Tensor("float32", (self.rows, self.targets))


@spelled(ML, "LinearClassifier")
class LinearClassifier(Predictor):
    """The best label and the scores, from one weighted sum a class. One sum serves two classes."""

    coefficients: tuple[float, ...]
    intercepts: tuple[float, ...] = ()
    classlabels_ints: tuple[int, ...] = ()
    classlabels_strings: tuple[str, ...] = ()

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        dtype = "string" if self.classlabels_strings else "int64"
        labels = len(self.classlabels_strings or self.classlabels_ints)
        if not self.intercepts:
            return self.classified(dtype, labels or unknown())
        sums = len(self.intercepts)
        self.require_features(ctx, len(self.coefficients) // sums, tolerates_fewer=True)
        template = "{} coefficients cannot be shared among {} intercepts"
        ctx.require(
            len(self.coefficients) % sums == 0, findings.ATTRIBUTE_VALUE, template, len(self.coefficients), sums
        )
        fits = labels in (0, 2) if sums == 1 else sums <= labels or not labels
        ctx.require(fits, findings.ATTRIBUTE_VALUE, "there are {} classes, but {} labels", max(sums, 2), labels)
        return self.classified(dtype, 2 if (sums, labels) == (1, 2) else sums)


@spelled(ML, "SVMRegressor", vectors=Attr("n_supports"))
class SupportVectorRegressor(Predictor):
    """One value for each row, from support vectors or from a linear model."""

    coefficients: tuple[float, ...]
    rho: tuple[float, ...]
    support_vectors: tuple[float, ...] = ()
    vectors: int = 0

    def infer(self, ctx: Context) -> Tensor:
        features = len(self.support_vectors) // self.vectors if self.vectors > 0 else len(self.coefficients)
        self.require_features(ctx, features)
        template, count = "there are {} support vectors, but only {} coefficients", len(self.coefficients)
        ctx.require(self.vectors <= count, findings.ATTRIBUTE_VALUE, template, self.vectors, count)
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

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        dtype, classes = listed(ctx, self, "classlabels_ints", "classlabels_strings")
        require_lengths(ctx, self, "prob_a", "prob_b")
        vectors, pairs = sum(self.vectors_per_class), classes * (classes - 1) // 2
        if vectors <= 0:
            self.require_features(ctx, len(self.coefficients) // classes)
            return self.classified(dtype, classes)
        self.require_features(ctx, len(self.support_vectors) // vectors)
        for name, needed in (("vectors_per_class", classes), ("coefficients", (classes - 1) * vectors), ("rho", pairs)):
            template, count = "`{}` has {} entries, but {} classes need {}", len(getattr(self, name))
            ctx.require(needed <= count, findings.ATTRIBUTE_VALUE, template, name, count, classes, needed)
        return self.classified(dtype, classes if self.prob_a else max(pairs, 2))
