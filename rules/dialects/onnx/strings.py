"""Operators on text."""

from __future__ import annotations

from ... import ONNX, AxisMap, Context, Op, Shape, Tensor, axes, equal, findings, maximum, spelled, unknown
from ...ops.elementwise import Binary, Unary
from ...ops.selection import up_to
from .kernels import require_filled
from .ml_features import require_one_list

spelled(ONNX, "StringConcat")(Binary)
spelled(ONNX, "RegexFullMatch", result_dtype="bool")(Unary)


@spelled(ONNX, "StringSplit")
class StringSplit(Op):
    """The pieces of each string along a new axis, and how many each has."""

    x: Tensor
    maxsplit: int | None = None

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        x, limit = self.x, self.maxsplit
        pieces = unknown() if limit is None or limit < 0 else unknown(0, limit + 1)
        return x.with_shape((*x.shape, 0 if 0 in x.shape else pieces)), x.with_dtype("int64")

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        if output:
            return axes.along(self.x)
        # Each string is padded to as many pieces as the longest has.
        return [*map(axes.across, self.x.each_axis()), axes.new()]


@spelled(ONNX, "StringNormalizer")
class StringNormalizer(Op):
    """Drop stop words from one row of words, and change their case. At least an empty string remains."""

    x: Tensor
    case_change_action: str = "NONE"
    stopwords: tuple[str, ...] = ()

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("case_change_action", self.case_change_action, ("LOWER", "UPPER", "NONE"))
        x = self.x
        ctx.require_rank(x, 1, 2)
        if x.rank == 2:
            ctx.require(equal(x.shape[0], 1), findings.DIM_MISMATCH, "takes 1 row, but has {}", x.shape[0], at=x.at(0))
        require_filled(ctx, x.at(-1))

    def infer(self, ctx: Context) -> Tensor:
        x = self.x
        words = maximum(x.shape[-1], 1)
        return x.with_shape((*(1,) * (x.rank - 1), up_to(words, 1) if self.stopwords else words))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, -1)


@spelled(ONNX, "TfIdfVectorizer")
class TfIdfVectorizer(Op):
    """Count the n-grams of each row."""

    x: Tensor
    mode: str
    min_gram_length: int
    max_gram_length: int
    max_skip_count: int
    ngram_counts: tuple[int, ...]
    ngram_indexes: tuple[int, ...]
    pool_int64s: tuple[int, ...] = ()
    pool_strings: tuple[str, ...] = ()

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("mode", self.mode, ("TF", "IDF", "TFIDF"))
        ctx.require_at_least("min_gram_length", self.min_gram_length, 1)
        ctx.require_at_least("max_gram_length", self.max_gram_length, self.min_gram_length)
        ctx.require_at_least("max_skip_count", self.max_skip_count, 0)
        ctx.require_at_least("ngram_indexes", self.ngram_indexes, 0)
        require_one_list(ctx, self, "pool_int64s", "pool_strings")
        template = "`max_gram_length` is {}, but `ngram_counts` has {} entries"
        shown = self.max_gram_length, len(self.ngram_counts)
        ctx.require(shown[0] <= shown[1], findings.ATTRIBUTE_VALUE, template, *shown)
        if not self.ngram_indexes:
            ctx.fail(findings.ATTRIBUTE_VALUE, "`ngram_indexes` is empty")
        ctx.require_rank(self.x, 1, 2)
        require_filled(ctx, *self.x.each_axis()[:-1])

    def infer(self, ctx: Context) -> Tensor:
        return Tensor("float32", (*self.x.shape[:-1], max(self.ngram_indexes) + 1))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, -1)
