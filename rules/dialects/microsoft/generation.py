"""onnxruntime's text generation: a search over the tokens that a decoder subgraph scores."""

from __future__ import annotations

from ... import (
    MICROSOFT,
    Context,
    Dim,
    Input,
    Op,
    Tensor,
    Trait,
    at_most,
    findings,
    maximum,
    minimum,
    spelled,
    unknown,
    untracked,
)
from ...algebra.dims import Kind, Symbol, is_fed, is_known
from ...facts import spans
from ...findings import Assumption
from ...ops.operands import require_given, require_per_tensor, require_same_shape
from ..onnx.kernels import require_filled
from .decoding import Search, Subgraph, check_decoder_only, check_encoder_decoder
from .operands import require_between

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar

# The values of `model_type`.
DECODER_ONLY, ENCODER_DECODER, WHISPER = range(3)
MAX_BEAMS = 128


def clamped(count: Tensor, least: int, most: int) -> Dim:
    """A count as a size, given that it lies within these limits."""
    return minimum(maximum(count.dim(), least), most)


@spelled(MICROSOFT, "GreedySearch")
class GreedySearch(Op):
    """Extend each prompt by its likeliest token, until it ends. The results are padded to `max_length`."""

    longest: ClassVar[int] = 16384
    model_types: ClassVar[tuple[int, ...]] = (DECODER_ONLY,)
    input_ids: Tensor
    max_length: Tensor
    min_length: Tensor | None = None
    repetition_penalty: Tensor | None = None
    vocab_mask: Tensor | None = None
    prefix_vocab_mask: Tensor | None = None
    attention_mask: Tensor | None = None
    decoder: Any
    init_decoder: Any = None
    encoder: Any = None
    model_type: int = DECODER_ONLY
    vocab_size: int = -1
    decoder_start_token_id: int = -1

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("model_type", self.model_type, self.model_types)
        ctx.require_rank(self.input_ids, 3 if self.model_type == WHISPER else 2)
        require_filled(ctx, *self.input_ids.each_axis()[1:])
        require_same_shape(ctx, self.attention_mask, self.input_ids)
        require_per_tensor(ctx, self.max_length, self.min_length)
        if self.model_type == ENCODER_DECODER:
            ctx.require_at_least("decoder_start_token_id", self.decoder_start_token_id, 0)
        prompt = self.prompt()
        self.require_room(ctx, prompt.shape[1])
        vocabulary = self.vocabulary(ctx)
        ctx.require_shape(self.vocab_mask, vocabulary)
        ctx.require_shape(self.prefix_vocab_mask, self.input_ids.at(0), vocabulary)
        if not ctx.has_fault:
            self.check_subgraphs(ctx, Search(prompt, self.beams(), self.max_length.dim(), vocabulary))

    def require_room(self, ctx: Context, length: Dim) -> None:
        template = "the prompt has {} tokens, but onnxruntime makes sequences of at most {}"
        if ctx.require(at_most(length + 1, self.longest), findings.INVALID_SIZE, template, length, self.longest):
            require_between(ctx, self.max_length, length + 1, self.longest)

    def check_subgraphs(self, ctx: Context, search: Search) -> None:
        decoder = Subgraph(ctx, "decoder", self.decoder)
        if self.model_type == DECODER_ONLY:
            first = Subgraph(ctx, "init_decoder", self.init_decoder) if self.init_decoder else decoder
            check_decoder_only(search, first, decoder)
        elif self.encoder is None:
            ctx.fail(findings.ATTRIBUTE_MISSING, "`encoder` is required when `model_type` is {}", self.model_type)
        else:
            check_encoder_decoder(search, self.input_ids, Subgraph(ctx, "encoder", self.encoder), decoder)

    def prompt(self) -> Tensor:
        """The tokens that the decoder starts from."""
        if self.model_type == DECODER_ONLY:
            return self.input_ids
        start = self.decoder_start_token_id
        return Tensor("int32", (self.input_ids.shape[0], 1), span=spans.limits(start, start))

    def beams(self) -> Dim:
        return 1

    def vocabulary(self, ctx: Context) -> Dim:
        if self.vocab_size > 0:
            return self.vocab_size
        logits = next(iter(ctx.declared_outputs(self.decoder)), None)
        return logits.shape[-1] if logits and logits.ranked and logits.rank else untracked(1)

    def sequences(self, *counts: Dim) -> Tensor:
        return Tensor("int32", (self.input_ids.shape[0], *counts, clamped(self.max_length, 1, self.longest)))

    def infer(self, ctx: Context) -> list[Tensor]:
        return [self.sequences()]


@spelled(MICROSOFT, "Sampling")
class Sampling(GreedySearch):
    """Extend each prompt by a token that is drawn at random. The second output holds the last step's logits."""

    traits = Trait.RANDOM
    presence_mask: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        super().verify(ctx)
        ctx.require_shape(self.presence_mask, self.input_ids.at(0), self.vocabulary(ctx))

    def infer(self, ctx: Context) -> list[Tensor]:
        return [self.sequences(), Tensor("float32", (self.input_ids.shape[0], self.vocabulary(ctx)))]


BEAM_INPUTS: dict[str, Any] = {"repetition_penalty": Input(6), "num_beams": Input(3), "decoder_input_ids": Input(10)}


@spelled(MICROSOFT, "BeamSearch", **BEAM_INPUTS)
class BeamSearch(GreedySearch):
    """Follow the `num_beams` likeliest continuations of each prompt, and give the best few with their scores."""

    longest = 4096
    model_types: ClassVar[tuple[int, ...]] = (DECODER_ONLY, ENCODER_DECODER, WHISPER)
    num_beams: Tensor
    num_return_sequences: Tensor
    length_penalty: Tensor | None = None
    decoder_input_ids: Tensor | None = None

    def verify(self, ctx: Context) -> None:
        require_given(ctx, "by the kernel", length_penalty=self.length_penalty)
        require_per_tensor(ctx, self.num_beams, self.num_return_sequences, self.length_penalty)
        self.require_counts(ctx)
        if self.model_type == WHISPER:
            ctx.require_rank(self.input_ids, 3)
            ctx.require_rank(self.decoder_input_ids, 2)
            ctx.require_shape(self.decoder_input_ids, self.input_ids.at(0), None)
        super().verify(ctx)

    def require_counts(self, ctx: Context) -> None:
        """No more sequences are returned than there are beams. The limit is laid on whichever count is fed."""
        beams, returned = self.num_beams.dim(), self.num_return_sequences.dim()
        if is_known(beams):
            require_between(ctx, self.num_beams, 1, MAX_BEAMS)
            require_between(ctx, self.num_return_sequences, 1, beams)
            return
        require_between(ctx, self.num_return_sequences, 1, MAX_BEAMS)
        fed = getattr(beams, "atom", None)
        if isinstance(fed, Symbol) and fed.kind is Kind.FED and is_fed(returned):
            ctx.assumptions.append(Assumption(fed.name, returned, MAX_BEAMS + 1))
        else:
            require_between(ctx, self.num_beams, returned, MAX_BEAMS)

    def prompt(self) -> Tensor:
        return self.decoder_input_ids if self.decoder_input_ids and self.model_type == WHISPER else super().prompt()

    def beams(self) -> Dim:
        count = self.num_beams.dim()
        return count if is_known(count) else unknown(1, MAX_BEAMS)

    def infer(self, ctx: Context) -> list[Tensor]:
        sequences = self.sequences(clamped(self.num_return_sequences, 1, MAX_BEAMS))
        batch, returned, length = sequences.shape
        steps = maximum(length - self.prompt().shape[1], 1)
        dtype = self.length_penalty.dtype if self.length_penalty else None
        scores = (steps, batch, clamped(self.num_beams, 1, MAX_BEAMS), self.vocabulary(ctx))
        return [sequences, Tensor(dtype, (batch, returned)), Tensor(dtype, scores)]


@spelled(MICROSOFT, "WhisperBeamSearch", cross_qk_layer_head=Input(12), **BEAM_INPUTS)
class WhisperBeamSearch(BeamSearch):
    """BeamSearch over audio features. It also gives the cross attention's scores, and the chance of no speech."""

    model_types = (WHISPER,)
    cross_qk_layer_head: Tensor | None = None
    extra_decoding_ids: Tensor | None = None
    model_type: int = WHISPER
    no_speech_token_id: int = -1

    def verify(self, ctx: Context) -> None:
        ctx.require_shape(self.cross_qk_layer_head, None, 2)
        if ctx.output_count > 4:
            ctx.require_at_least("no_speech_token_id", self.no_speech_token_id, 0)
        if self.extra_decoding_ids:
            ctx.leave_open("the steps that `extra_decoding_ids` forces are not followed")
        super().verify(ctx)

    def infer(self, ctx: Context) -> list[Tensor]:
        results = super().infer(ctx)
        batch, returned = results[1].shape
        heads = self.cross_qk_layer_head.shape[0] if self.cross_qk_layer_head else untracked()
        cross_scores = Tensor("float32", (batch, returned, heads, unknown(), untracked()))
        return [*results, cross_scores, results[1].with_shape((batch,))]
