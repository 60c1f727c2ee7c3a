"""The ai.onnx.ml operators that prepare features and present results."""

from __future__ import annotations

from ... import (
    ML,
    Attr,
    Axis,
    AxisMap,
    Context,
    Op,
    Shape,
    Tensor,
    Trait,
    Undecided,
    Unranked,
    any_of,
    axes,
    equal,
    findings,
    less,
    spelled,
    unknown,
    untracked,
)
from ...facts.scalars import convert
from ...facts.tensors import Sequence, size_of
from .kernels import require_filled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ATTRIBUTE_DTYPES = {"floats": "float32", "int64s": "int64", "ints": "int64", "strings": "string"}
IMPUTED = ("imputed_value_floats", "imputed_value_int64s")
CATEGORIES = ("cats_int64s", "cats_strings")
LABELS = ("classlabels_int64s", "classlabels_strings")
KEYS = ("keys_floats", "keys_int64s", "keys_strings", "keys_tensor")
VALUES = ("values_floats", "values_int64s", "values_strings", "values_tensor")
CASTS = {"TO_FLOAT": "float32", "TO_STRING": "string", "TO_INT64": "int64"}


def require_one_list(ctx: Context, op: Op, *names: str) -> None:
    """End the rule unless the node has exactly one of these attributes."""
    count = sum(bool(getattr(op, name)) for name in names)
    if count != 1:
        rule = findings.ATTRIBUTE_VALUE if count else findings.ATTRIBUTE_MISSING
        ctx.fail(rule, "takes exactly one of {}, but has {}", ", ".join(f"`{name}`" for name in names), count)


def listed(op: Op, *names: str) -> tuple[str | None, int]:
    """The dtype and the length of the one list that the node has, among these alternatives."""
    (name,) = (name for name in names if getattr(op, name))
    value: Any = getattr(op, name)
    if isinstance(value, Tensor):
        return value.dtype, value.size  # type: ignore[return-value]
    return ATTRIBUTE_DTYPES[name.rpartition("_")[2]], len(value)


def require_lengths(ctx: Context, op: Op, first: str, *others: str) -> None:
    """These attributes list the same things, so each needs as many entries."""
    for name in others:
        if (a := len(getattr(op, first))) != (b := len(getattr(op, name))):
            ctx.fail(findings.ATTRIBUTE_VALUE, "`{}` has {} entries, but `{}` has {}", first, a, name, b)


def features_of(ctx: Context, x: Tensor) -> Axis:
    ctx.require_rank(x, at_least=1)
    return x.at(min(x.rank - 1, 1))


def _require_dtype(ctx: Context, x: Tensor, dtype: str | None, what: str) -> None:
    if x.dtype and dtype and x.dtype != dtype:
        ctx.report(findings.DTYPE_MISMATCH, "the input is {}, but the {} are {}", x.dtype, what, dtype, at=x)


@spelled(ML, "ArrayFeatureExtractor")
class ArrayFeatureExtractor(Op):
    """Take entries of the last axis. A vector gives one row."""

    x: Tensor
    indices: Tensor

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, at_least=1)
        ctx.require_indices(self.indices, self.x.at(-1), negative=False)
        ctx.require(less(0, self.indices.size), findings.INVALID_SIZE, "there are no indices", at=self.indices)

    def infer(self, ctx: Context) -> Tensor:
        count = self.indices.size if self.indices.ranked else untracked()
        return self.x.with_shape((*(self.x.shape[:-1] or (1,)), count))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        rows = axes.along(self.x)[:-1] or [axes.new()]
        return [*rows, axes.merged(*self.indices.each_axis())]


@spelled(ML, "Binarizer")
class Binarizer(Op):
    """1 where an element exceeds the threshold, and 0 elsewhere."""

    traits = Trait.ELEMENTWISE
    x: Tensor

    def infer(self, ctx: Context) -> Tensor:
        return self.x.alike()


@spelled(ML, "Imputer")
class Imputer(Binarizer):
    """Replace missing values, by one value for each feature or one for all."""

    imputed_value_floats: tuple[float, ...] = ()
    imputed_value_int64s: tuple[int, ...] = ()

    def verify(self, ctx: Context) -> None:
        require_one_list(ctx, self, *IMPUTED)
        dtype, count = listed(self, *IMPUTED)
        if self.x.dtype in ("float32", "int64"):
            _require_dtype(ctx, self.x, dtype, "imputed values")
        features = features_of(ctx, self.x)
        fits = count == 1 or equal(features.size, count) is not False
        template = "there are {} features, but {} imputed values"
        ctx.require(fits, findings.SPEC_VIOLATION, template, features.size, count, at=features)


@spelled(ML, "Scaler")
class Scaler(Op):
    """Shift and scale, by one value for each feature or one for all."""

    traits = Trait.ELEMENTWISE
    x: Tensor
    scale: tuple[float, ...]
    offset: tuple[float, ...] = ()

    def verify(self, ctx: Context) -> None:
        require_lengths(ctx, self, "scale", "offset")
        features, count = features_of(ctx, self.x), len(self.scale)
        fits, template = any_of(count == 1, equal(features.size, count)), "there are {} features, but {} scales"
        ctx.require(fits, findings.DIM_MISMATCH, template, features.size, count, at=features)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_dtype("float32")


@spelled(ML, "Normalizer")
class Normalizer(Op):
    """Scale each row to a norm of 1."""

    x: Tensor
    norm: str = "MAX"

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("norm", self.norm, ("MAX", "L1", "L2"))
        ctx.require_rank(self.x, 1, 2)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_dtype("float32")

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.x, -1)


@spelled(ML, "OneHotEncoder")
class OneHotEncoder(Op):
    """Add an axis with one entry for each category."""

    x: Tensor
    cats_int64s: tuple[int, ...] = ()
    cats_strings: tuple[str, ...] = ()
    zeros: int = 1

    def verify(self, ctx: Context) -> None:
        require_one_list(ctx, self, *CATEGORIES)
        if not self.zeros:
            self.require_categories(ctx)

    def require_categories(self, ctx: Context) -> None:
        """Without `zeros`, an element of no category ends the run."""
        given = [convert(value, "int64") for value in self.x.values or ()] if self.cats_int64s else []
        if not given or not all(isinstance(value, int) for value in given):
            raise Undecided("it is not known whether each element has a category, and `zeros` is 0")
        for value in set(given).difference(self.cats_int64s):
            ctx.fail(findings.OPERAND_VALUE, "{} is none of the categories, and `zeros` is 0", value, at=self.x)

    def infer(self, ctx: Context) -> Tensor:
        _, count = listed(self, *CATEGORIES)
        return Tensor("float32", (*self.x.shape, count))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [*axes.along(self.x), axes.new()]


@spelled(ML, "ZipMap")
class ZipMap(Op):
    """A map from label to score, for each row."""

    traits = Trait.ROWS
    x: Tensor
    classlabels_int64s: tuple[int, ...] = ()
    classlabels_strings: tuple[str, ...] = ()

    def verify(self, ctx: Context) -> None:
        require_one_list(ctx, self, *LABELS)
        ctx.require_rank(self.x, 1, 2)
        _, count = listed(self, *LABELS)
        ctx.require_equal(findings.DIM_MISMATCH, self.x.at(-1), count, "there are {} scores a row, but {} labels")

    def infer(self, ctx: Context) -> Tensor:
        dtype, _ = listed(self, *LABELS)
        x = self.x.ranked_as(2)
        return Sequence(Unranked(f"map({dtype},float32)"), x.shape[0] if x.rank == 2 else 1)


@spelled(ML, "CategoryMapper")
@spelled(ML, "LabelEncoder", cats_int64s=(), cats_strings=())
class CategoryMapper(Op):
    """Map strings to integers, or integers to strings."""

    traits = Trait.ELEMENTWISE
    x: Tensor
    cats_int64s: tuple[int, ...]
    cats_strings: tuple[str, ...]

    def verify(self, ctx: Context) -> None:
        require_lengths(ctx, self, *CATEGORIES)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.with_dtype({"string": "int64", "int64": "string"}.get(self.x.dtype or ""))


@spelled(ML, "LabelEncoder", since=2, keys_tensor=Attr("keys_tensor"), values_tensor=Attr("values_tensor"))
class LabelEncoder(Op):
    """Map each element from a list of keys to a list of values."""

    traits = Trait.ELEMENTWISE
    x: Tensor
    keys_floats: tuple[float, ...] = ()
    keys_int64s: tuple[int, ...] = ()
    keys_strings: tuple[str, ...] = ()
    keys_tensor: Tensor | None = None
    values_floats: tuple[float, ...] = ()
    values_int64s: tuple[int, ...] = ()
    values_strings: tuple[str, ...] = ()
    values_tensor: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        require_one_list(ctx, self, *KEYS)
        require_one_list(ctx, self, *VALUES)
        key_dtype, keys = listed(self, *KEYS)
        _, values = listed(self, *VALUES)
        _require_dtype(ctx, self.x, key_dtype, "keys")
        ctx.require(keys == values, findings.ATTRIBUTE_VALUE, "there are {} keys, but {} values", keys, values)

    def infer(self, ctx: Context) -> Tensor:
        dtype, _ = listed(self, *VALUES)
        return self.x.with_dtype(dtype)


@spelled(ML, "DictVectorizer")
class DictVectorizer(Op):
    """A row with a map's values, in the order of a vocabulary."""

    x: Tensor
    int64_vocabulary: tuple[int, ...] = ()
    string_vocabulary: tuple[str, ...] = ()

    def dtypes(self) -> tuple[str, str]:
        """Of the map's keys and of its values. Each is empty if it is not known."""
        key, _, value = (self.x.dtype or "").removeprefix("map(").removesuffix(")").partition(",")
        return key, value

    def vocabulary(self) -> tuple[object, ...]:
        key, _ = self.dtypes()
        if key in ("int64", "string"):
            return self.int64_vocabulary if key == "int64" else self.string_vocabulary
        return self.int64_vocabulary or self.string_vocabulary

    def verify(self, ctx: Context) -> None:
        key, _ = self.dtypes()
        if key in ("int64", "string") and not self.vocabulary():
            ctx.fail(findings.ATTRIBUTE_MISSING, "the map's keys are {}, but `{}_vocabulary` is missing", key, key)

    def infer(self, ctx: Context) -> Tensor:
        _, value = self.dtypes()
        return Tensor(value or None, (1, len(self.vocabulary())))


@spelled(ML, "CastMap")
class CastMap(Op):
    """A row with a map's values, in the order of their keys."""

    x: Tensor
    cast_to: str = "TO_FLOAT"
    map_form: str = "DENSE"
    max_map: int = 1

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("cast_to", self.cast_to, CASTS)
        ctx.require_one_of("map_form", self.map_form, ("DENSE", "SPARSE"))
        if self.map_form == "SPARSE":
            ctx.require_at_least("max_map", self.max_map, 1)

    def infer(self, ctx: Context) -> Tensor:
        return Tensor(CASTS[self.cast_to], (1, unknown() if self.map_form == "DENSE" else self.max_map))


@spelled(ML, "FeatureVectorizer")
class FeatureVectorizer(Op):
    """Join the inputs' rows, each cut or padded to its given width."""

    operands: tuple[Tensor, ...]
    inputdimensions: tuple[int, ...]

    def rows(self) -> list[Axis | int]:
        """Of each input. A vector is one row."""
        return [x.at(0) if x.rank > 1 else 1 for x in self.operands]

    def verify(self, ctx: Context) -> None:
        template = "there are {} inputs, but {} `inputdimensions`"
        ctx.require_equal(findings.ATTRIBUTE_VALUE, len(self.operands), len(self.inputdimensions), template)
        ctx.require_at_least("inputdimensions", self.inputdimensions, 0)
        for operand in self.operands:
            ctx.require_rank(operand, at_least=1)
        rows, *others = self.rows()
        for other in others:
            ctx.require_equal(findings.DIM_MISMATCH, rows, other, "the inputs have {} and {} rows")
        require_filled(ctx, *(x.at(0) for x in self.operands if x.rank > 1))

    def infer(self, ctx: Context) -> Tensor:
        return Tensor("float32", (size_of(self.rows()[0]), sum(self.inputdimensions)))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        rows = [axis for axis in self.rows() if isinstance(axis, Axis)]
        return [axes.kept(*rows) if rows else axes.new(), axes.across(*(x.at(-1) for x in self.operands))]
