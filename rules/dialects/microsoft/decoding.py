"""What onnxruntime's search operators feed their subgraphs: the prompt first, then one token at a time."""

from __future__ import annotations

from ... import Context, Dim, Shape, Tensor, Truth, Undecided, all_of, at_most, equal, findings, implies, less, unknown
from ...algebra.dims import between, is_known
from ...facts import spans
from ...facts.spans import Span
from ...records import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The inputs that a decoder has if its past and present share a buffer.
BUFFER_INPUTS = ("past_sequence_length", "beam_width", "cache_indirection")
ENCODED_INPUTS = ("encoder_input_ids", "encoder_attention_mask", "encoder_hidden_states")


class Subgraph:
    """An encoder or a decoder. The kernel knows its leading inputs by name, and takes the others for caches."""

    def __init__(self, ctx: Context, label: str, body: Any) -> None:
        self.ctx, self.label, self.body = ctx, label, body
        self.outputs = ctx.declared_outputs(body)
        named = zip(body.inputs, ctx.declared_inputs(body))
        self.inputs = {name: declared for name, declared in named if name not in body.constants}

    def require_names(self, inputs: tuple[str, ...], outputs: tuple[str, ...]) -> None:
        for side, given, wanted in (("inputs", self.inputs, inputs), ("outputs", self.body.outputs, outputs)):
            leading = tuple(given)[: len(wanted)]
            if leading != wanted:
                template = "the {} of `{}` must start with {}, but start with {}"
                self.ctx.fail(findings.ARITY, template, side, self.label, ", ".join(wanted), ", ".join(leading))

    def declared_sizes(self, cache: Tensor, *positions: int) -> list[int]:
        """The kernel sizes its buffers by what the subgraph declares."""
        sizes = [size for position, size in enumerate(cache.shape) if position in positions and isinstance(size, int)]
        if len(sizes) < len(positions):
            raise Undecided(f"`{self.label}` does not declare the heads and the width of its caches")
        return sizes

    def run(self, named: dict[str, Tensor], caches: list[Tensor], when: Truth) -> list[Tensor]:
        cache_names = [name for name in self.inputs if name not in named]
        if len(cache_names) != len(caches):
            self.ctx.fail(
                findings.ARITY, "`{}` must take {} caches, but takes {}", self.label, len(caches), len(cache_names)
            )
        feeds = named | dict(zip(cache_names, caches))
        for name, declared in self.inputs.items():
            dtypes = declared.dtype, feeds[name].dtype
            fits = None in dtypes or declared.dtype == feeds[name].dtype
            template = "input `{}` of `{}` is declared as {}, but is given {}"
            self.ctx.require(fits, findings.DTYPE_MISMATCH, template, name, self.label, *dtypes)
        return self.ctx.run(self.body, [feeds[name] for name in self.inputs], when).outputs

    def expect(self, outputs: list[Tensor], count: int, shape: Shape) -> None:
        """One step stands for all of them only if each hands the next the caches that it was taken to get."""
        if len(outputs) < count:
            self.ctx.fail(findings.ARITY, "`{}` must give {} caches, but gives {}", self.label, count, len(outputs))
        for cache in outputs[:count]:
            if not cache.ranked or cache.rank != len(shape) or all_of(*map(equal, cache.shape, shape)) is not True:
                self.ctx.leave_open(f"the caches of `{self.label}` are not shown to hold one position for each token")


class Step(NamedTuple):
    """One call of the decoder."""

    tokens: Tensor
    positions: Span
    past: Dim
    capacity: Dim  # Of a cache that past and present share.
    when: Truth


class Search(NamedTuple):
    """The sizes of a search. `prompt` is [batch, length], and holds the tokens that the decoder starts from."""

    prompt: Tensor
    beams: Dim
    max_length: Dim
    vocabulary: Dim

    @property
    def rows(self) -> Dim:
        return self.prompt.shape[0] * self.beams

    def first_step(self) -> Step:
        length = self.prompt.shape[1]
        tokens = self.prompt.rearranged((self.rows, length))
        return Step(tokens, Span(0, length - 1), 0, self.capacity(length + 1), True)

    def later_step(self) -> Step:
        """Any step after the first. The data decides whether there is one, since each sequence may end early."""
        length, last = self.prompt.shape[1], self.max_length - 2
        when = less(0, unknown(0, 1))
        if is_known(last):
            past = between(length, last)
            when = all_of(when, at_most(length, last))
        else:
            past = length + unknown()
        tokens = Tensor("int32", (self.rows, 1), span=spans.limits(0, self.vocabulary - 1))
        return Step(tokens, spans.limits(0, last), past, self.capacity(past + 2), when)

    def capacity(self, least: Dim) -> Dim:
        return self.max_length if is_known(self.max_length) else least + unknown()

    def call(self, decoder: Subgraph, step: Step, named: dict[str, Tensor], cache: Tensor, fixed: list[Tensor]) -> None:
        """Run one step. `cache` is each of the caches that grow, along its last axis but one; `fixed` follow them."""
        buffers = (
            Tensor.vector([step.past], "int32"),
            Tensor.vector([self.beams], "int32"),
            Tensor("int32", (self.prompt.shape[0], self.beams, step.capacity), span=spans.limits(0, self.beams - 1)),
        )
        named = named | dict(zip(BUFFER_INPUTS, buffers))
        is_shared = "past_sequence_length" in decoder.inputs
        before, after = (step.capacity, step.capacity) if is_shared else (step.past, step.past + step.tokens.shape[1])
        count = len(fixed) or len(decoder.outputs) - 1
        logits, *presents = decoder.run(named, [*[cache.resized(-2, before)] * count, *fixed], step.when)
        self.require_logits(decoder, logits, step.when)
        decoder.expect(presents, count, cache.shape_with(-2, after))

    def require_logits(self, graph: Subgraph, logits: Tensor, when: Truth) -> None:
        fits = logits.rank == 3 and at_most(self.vocabulary, logits.shape[2])
        template = "the logits of `{}` must score {} tokens along the last of 3 axes, but have shape {}"
        graph.ctx.require(
            implies(when, fits), findings.DIM_MISMATCH, template, graph.label, self.vocabulary, logits.shape
        )


def mask(*shape: Dim) -> Tensor:
    return Tensor("int32", shape, span=spans.limits(0, 1))


def check_decoder_only(search: Search, first: Subgraph, decoder: Subgraph) -> None:
    """As in GPT-2: each layer keeps its keys and values in one cache."""
    for graph, step in ((first, search.first_step()), (decoder, search.later_step())):
        graph.require_names(("input_ids", "position_ids", "attention_mask", "past_0"), ("logits", "present_0"))
        heads, width = graph.declared_sizes(graph.inputs["past_0"], 2, 4)
        named = {
            "input_ids": step.tokens,
            "position_ids": Tensor("int32", step.tokens.shape, span=step.positions),
            "attention_mask": mask(search.rows, step.past + step.tokens.shape[1]),
        }
        if step.when is not False:
            search.call(graph, step, named, Tensor(graph.outputs[0].dtype, (2, search.rows, heads, 0, width)), [])


def check_encoder_decoder(search: Search, source: Tensor, encoder: Subgraph, decoder: Subgraph) -> None:
    """As in T5 and Whisper. The encoder runs once for each item of the batch, and may take the first step too."""
    batch, length = search.prompt.shape
    encoded = {"encoder_input_ids": source, "encoder_attention_mask": mask(*source.shape[:2])}
    takes_first_step = "decoder_input_ids" in encoder.inputs
    encoder.require_names(("encoder_input_ids",), ("logits", "encoder_hidden_states") if takes_first_step else ())
    decoder.require_names(("input_ids",), ("logits",))
    results = encoder.run(encoded | {"decoder_input_ids": search.prompt}, [], True)
    count = sum(name not in ("input_ids", *ENCODED_INPUTS, *BUFFER_INPUTS) for name in decoder.inputs) // 2
    wanted = 2 + 2 * count if takes_first_step else count
    if not count or len(results) != wanted or len(decoder.outputs) <= count:
        template = "`encoder` gives {} outputs, which do not fit the {} inputs and {} outputs of `decoder`"
        decoder.ctx.fail(findings.ARITY, template, len(results), len(decoder.inputs), len(decoder.outputs))
    present = decoder.outputs[1]
    heads, width = decoder.declared_sizes(present, 1, 3)
    cache = Tensor(present.dtype, (search.rows, heads, 0, width))
    steps = [search.later_step()]
    if takes_first_step:
        search.require_logits(encoder, results[0], True)
        encoder.expect(results[2:], count, (batch, heads, length, width))
        encoded["encoder_hidden_states"] = results[1]
    else:
        steps.insert(0, search.first_step())
    named = {name: _for_each_beam(tensor, search.beams) for name, tensor in encoded.items()}
    crossed = [_for_each_beam(tensor, search.beams) for tensor in results[-count:]]
    # A decoder that does not declare one token is given the whole sequence each time.
    takes_one_token = decoder.inputs["input_ids"].shape[1:] == (1,)
    for step in steps:
        tokens = step.tokens if takes_one_token else step.tokens.rearranged((search.rows, step.past + 1))
        if step.when is not False:
            search.call(decoder, step, named | {"input_ids": tokens}, cache, crossed)


def _for_each_beam(tensor: Tensor, beams: Dim) -> Tensor:
    if not tensor.rank:
        raise Undecided("its encoder gives a scalar")
    return tensor.rearranged(tensor.shape_with(0, tensor.shape[0] * beams))
