"""How MindSpore differs from the other dialects, and how an operator is held to its descriptors."""

from __future__ import annotations

from ... import Context, Op, Tensor, Truth, Undecided, Unranked
from ...authoring.context import Refused
from ...authoring.op import Spelling
from ...facts.layouts import LETTERED, Port, Ports
from ...findings import DESCRIPTOR_MISMATCH
from .. import Dialect
from .descriptors import Descriptor, KernelDescriptors, agreement, declared_text, described, fact_text, is_exact, merged
from .formats import is_default
from .notation import Primitive


class MindSporeDialect(Dialect):
    """A tensor in dispute leaves its operator unranked, and each later use then describes it anew."""

    name = "mindspore"
    format_policy = "facts"
    conflates_scalars = True
    has_descriptors = True

    def enter(self, ctx: Context, descriptors: KernelDescriptors, spelling: Spelling | None) -> None:
        ctx.declared = tuple(map(described, descriptors.outputs))
        inputs: list[Tensor] = []
        for use, is_repeat, fact in zip(descriptors.uses, descriptors.is_repeat, ctx.inputs):
            assert fact is not None
            if is_exact(use, fact):
                inputs.append(fact)
                continue
            fits = agreement(use, fact)
            if not is_repeat and fits is not True:
                template = "input {} is described here as {}, but is {}"
                hint = "every use of a tensor must describe it as its producer does"
                shown = len(inputs), declared_text(use), fact_text(fact)
                ctx.require(fits, DESCRIPTOR_MISMATCH, template, *shown, at=fact, hint=hint)
            inputs.append(described(use) if fits is False else merged(use, fact))
        if ctx.has_fault:
            raise Refused
        ctx.inputs = tuple(inputs)
        # Each release that writes version 2 turns more attributes into inputs, whose meaning we cannot guess.
        if ctx.opset >= 2 and spelling and spelling.signature and len(inputs) > spelling.signature.max_inputs:
            raise Undecided("it has more inputs than gkcheck knows of")

    def leave(
        self, ctx: Context, descriptors: KernelDescriptors, spelling: Spelling | None, outputs: list[Tensor]
    ) -> list[Tensor]:
        ctx.lints.clear()  # They look for a person's slips, and a compiler wrote this node with its output in mind.
        if ctx.has_fault:
            return [Unranked()] * len(outputs)
        results = [
            fact if is_exact(declared, fact) else _output(ctx, descriptors, declared, fact)
            for declared, fact in zip(descriptors.outputs, outputs)
        ]
        for position, export in descriptors.exports:
            template = "the kernel's output is declared as {}, but the operator makes {}"
            _require(ctx, agreement(export, results[position]), template, export, results[position])
        return results

    def with_formats(self, ctx: Context, spelling: Spelling, adapter: Op, outputs: list[Tensor]) -> list[Tensor]:
        if not isinstance(adapter, Primitive):
            return outputs
        result = Port(outputs[0], outputs[0].format)
        inputs = [Port(fact, fact.format) for fact in ctx.inputs if fact]
        adapter.infer_format(Ports(inputs, [result], bool(ctx.declared)))
        return outputs if result.format == outputs[0].format else [outputs[0].with_format(result.format)]


DIALECT = MindSporeDialect()


def _output(ctx: Context, descriptors: KernelDescriptors, declared: Descriptor, fact: Tensor) -> Tensor:
    symbols = {
        name: size
        for use, given in zip(descriptors.uses, ctx.inputs)
        if use.dims and given and given.ranked
        for name, size in zip(use.dims, given.shape)
        if isinstance(name, str)
    }
    # The default format says nothing of the layout, so the file may name one, or drop a plain one.
    is_label = is_default(fact.format) or (fact.format in LETTERED and is_default(declared.format))
    labelled = fact.with_format(declared.format) if is_label else fact
    template = "the output is declared as {}, but the operator makes {}"
    fits = _require(ctx, agreement(declared, labelled, symbols), template, declared, fact)
    return merged(declared, fact) if fits else Unranked()


def _require(ctx: Context, fits: Truth, template: str, declared: Descriptor, fact: Tensor) -> bool:
    return fits is True or ctx.require(fits, DESCRIPTOR_MISMATCH, template, declared_text(declared), fact_text(fact))
