"""The tree ensembles of ai.onnx.ml."""

from __future__ import annotations

from ... import ML, Attr, AxisMap, Context, Op, Shape, Tensor, any_of, axes, equal, findings, less, spelled, untracked
from .kernels import require_filled, require_support
from .ml_features import LABELS, listed, require_lengths, require_one_list
from .ml_models import Predictor


def _require_feature(ctx: Context, x: Tensor, highest: int) -> None:
    if x.ranked:
        given = x.at(-1)
        fits = less(highest, given.size)
        if x.rank == 1:  # onnxruntime takes any vector for one feature, even an empty one.
            require_support(ctx, highest < 1, "a vector of several features")
            require_filled(ctx, given)
            fits = any_of(fits, equal(given.size, 0))
        template = "a tree tests feature {}, but the input has only {} features"
        ctx.require(fits, findings.INDEX_OUT_OF_RANGE, template, highest, given.size, at=given)


def _require_ids(ctx: Context, op: Op, name: str, count: int, what: str) -> None:
    ids = getattr(op, name)
    for entry in (min(ids), max(ids)) if ids else ():
        if not 0 <= entry < count:
            ctx.fail(findings.ATTRIBUTE_VALUE, "`{}` holds {}, but there are {} {}", name, entry, count, what)


class Forest(Predictor):
    """Trees as parallel lists, with one entry for each branch or leaf."""

    nodes_treeids: tuple[int, ...] = ()
    nodes_nodeids: tuple[int, ...] = ()
    nodes_featureids: tuple[int, ...] = ()
    nodes_modes: tuple[str, ...] = ()
    nodes_truenodeids: tuple[int, ...] = ()
    nodes_falsenodeids: tuple[int, ...] = ()

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        if ctx.opset >= 3:
            ctx.require_rank(self.x, 2)
        require_lengths(ctx, self, *Forest.__annotations__)
        tested = (feature for feature, mode in zip(self.nodes_featureids, self.nodes_modes) if mode != "LEAF")
        _require_feature(ctx, self.x, max(tested, default=-1))

    def require_votes(self, ctx: Context, kind: str) -> None:
        require_lengths(ctx, self, f"{kind}_ids", f"{kind}_nodeids", f"{kind}_treeids")
        if getattr(self, f"{kind}_weights"):  # They may be stored as a tensor instead.
            require_lengths(ctx, self, f"{kind}_ids", f"{kind}_weights")


@spelled(ML, "TreeEnsembleClassifier")
class ForestClassifier(Forest):
    """The best label and the scores, by the votes of decision trees."""

    class_ids: tuple[int, ...] = ()
    class_nodeids: tuple[int, ...] = ()
    class_treeids: tuple[int, ...] = ()
    class_weights: tuple[float, ...] = ()
    classlabels_int64s: tuple[int, ...] = ()
    classlabels_strings: tuple[str, ...] = ()

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        require_one_list(ctx, self, *LABELS)
        _, classes = listed(self, *LABELS)
        self.require_votes(ctx, "class")
        _require_ids(ctx, self, "class_ids", classes, "classes")

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        return self.classified(*listed(self, *LABELS))


@spelled(ML, "TreeEnsembleRegressor")
class ForestRegressor(Forest):
    """The targets, by the votes of decision trees."""

    n_targets: int | None = None
    target_ids: tuple[int, ...] = ()
    target_nodeids: tuple[int, ...] = ()
    target_treeids: tuple[int, ...] = ()
    target_weights: tuple[float, ...] = ()

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        self.require_votes(ctx, "target")
        _require_targets(ctx, self, "target_ids", self.n_targets)

    def infer(self, ctx: Context) -> Tensor:
        return Tensor("float32", (self.rows, self.n_targets or untracked(1)))


def _require_targets(ctx: Context, op: Op, ids: str, count: int | None) -> None:
    if count is None:
        ctx.leave_open("without `n_targets`, the number of its targets is not known")
        return
    ctx.require_at_least("n_targets", count, 1)
    _require_ids(ctx, op, ids, count, "targets")


@spelled(
    ML,
    "TreeEnsemble",
    nodes_splits=Attr("nodes_splits"),
    nodes_modes=Attr("nodes_modes"),
    leaf_weights=Attr("leaf_weights"),
)
class TreeEnsemble(Op):
    """The targets, by the votes of decision trees whose branches and leaves are listed apart."""

    x: Tensor
    nodes_splits: Tensor
    nodes_modes: Tensor
    leaf_weights: Tensor
    nodes_featureids: tuple[int, ...]
    nodes_truenodeids: tuple[int, ...]
    nodes_falsenodeids: tuple[int, ...]
    nodes_trueleafs: tuple[int, ...]
    nodes_falseleafs: tuple[int, ...]
    leaf_targetids: tuple[int, ...]
    tree_roots: tuple[int, ...]
    n_targets: int | None = None

    def verify(self, ctx: Context) -> None:
        ctx.require_rank(self.x, 2)
        links = "nodes_truenodeids", "nodes_falsenodeids", "nodes_trueleafs", "nodes_falseleafs"
        require_lengths(ctx, self, "nodes_featureids", *links)
        branches = len(self.nodes_featureids)
        ctx.require_shape(self.nodes_splits, branches)
        ctx.require_shape(self.nodes_modes, branches)
        ctx.require_shape(self.leaf_weights, len(self.leaf_targetids))
        for stored in (self.nodes_splits, self.leaf_weights):
            if self.x.dtype not in (None, stored.dtype):
                template = "the input is {}, but the {} are {}"
                ctx.report(findings.DTYPE_MISMATCH, template, self.x.dtype, ctx.role(stored), stored.dtype, at=self.x)
        _require_ids(ctx, self, "tree_roots", branches, "branches")
        _require_feature(ctx, self.x, max(self.nodes_featureids, default=-1))
        _require_targets(ctx, self, "leaf_targetids", self.n_targets)

    def infer(self, ctx: Context) -> Tensor:
        return self.x.ranked_as(2).resized(1, self.n_targets or untracked(1))

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.kept(self.x.at(0)), axes.new()]
