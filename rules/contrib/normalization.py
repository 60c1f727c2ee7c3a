"""onnxruntime's normalisations, fused with a residual sum or with embeddings."""

from __future__ import annotations

from .. import MICROSOFT, Context, Op, Tensor, at_most, findings, spelled
from ..ops.operands import ranked, require_same_shape, require_together, require_vectors


@spelled(MICROSOFT, "SkipLayerNormalization")
@spelled(MICROSOFT, "SkipSimplifiedLayerNormalization", beta=None)
class SkipLayerNormalization(Op):
    """Add a residual and a bias, then normalise the last axis. The fourth output is the sum."""

    x: Tensor
    skip: Tensor
    gamma: Tensor
    beta: Tensor | None = None
    bias: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        x, skip = self.x, self.skip
        ctx.require_rank(x, 2, 3)
        ctx.require_rank(skip, *range(2, x.rank + 1))
        require_vectors(ctx, x.at(-1), self.gamma, self.beta, self.bias)
        for axis in (-2, -1):
            ctx.require_equal(findings.DIM_MISMATCH, skip.at(axis), x.at(axis))
        ctx.broadcast_to(skip, (*x.shape[:-2], *skip.shape[-2:]))

    def infer(self, ctx: Context) -> list[Tensor]:
        x = self.x.alike()
        statistics = (x.resized(-1, 1) if x.ranked else x).with_dtype("float32")
        return [x, statistics, statistics, x]


@spelled(MICROSOFT, "EmbedLayerNormalization")
class EmbedLayerNormalization(Op):
    """Sum word, position and segment embeddings, then normalise. Also gives each row's count of unmasked tokens."""

    input_ids: Tensor
    segment_ids: Tensor | None = None
    word_embedding: Tensor
    position_embedding: Tensor
    segment_embedding: Tensor | None = None
    gamma: Tensor
    beta: Tensor
    mask: Tensor | None = None
    position_ids: Tensor | None = None

    def infer(self, ctx: Context) -> list[Tensor]:
        ids, words = ranked(ctx, self.input_ids, 2), ranked(ctx, self.word_embedding, 2)
        positions, hidden = ranked(ctx, self.position_embedding, 2), words.at(1)
        require_together(ctx, segment_ids=self.segment_ids, segment_embedding=self.segment_embedding)
        for per_token in (self.segment_ids, self.mask):
            require_same_shape(ctx, per_token, ids)
        require_vectors(ctx, hidden, self.gamma, self.beta)
        segments = self.segment_embedding and ranked(ctx, self.segment_embedding, 2)
        for indices, table in ((ids, words), (self.position_ids, positions), (self.segment_ids, segments)):
            ctx.require_shape(table, None, hidden)
            if indices and table:
                ctx.require_indices(indices, table.at(0), negative=False)
        if self.position_ids:
            ctx.require_shape(self.position_ids, None, ids.at(1))
            ctx.broadcast_to(self.position_ids, ids.shape)
        else:
            length, rows = ids.at(1), positions.at(0)
            template = "the sequence has {} tokens, but the position table has {} rows"
            fits = at_most(length.size, rows.size)
            ctx.require(fits, findings.INDEX_OUT_OF_RANGE, template, length.size, rows.size, at=(length, rows))
        result = Tensor(words.dtype, (*ids.shape, hidden.size))
        return [result, Tensor("int32", ids.shape[:1]), result]
