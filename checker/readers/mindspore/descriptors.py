"""Holds a graph-kernel operator to what the file says of its inputs and outputs."""

from __future__ import annotations

from typing import NamedTuple

from ....rules import Context, Dim, Tensor, Truth, Unranked, all_of, equal
from ....rules.authoring.context import Refused
from ....rules.dialects.mindspore.primitive import is_default
from ....rules.facts.layouts import LETTERED, ND
from ....rules.findings import DESCRIPTOR_MISMATCH
from ...graph.model import Declared
from ...infer.inputs import fact_of


class KernelDescriptors(NamedTuple):
    """One operator's descriptors. A tensor in dispute leaves unranked, and each later use then describes it anew."""

    uses: tuple[Declared, ...]
    is_repeat: tuple[bool, ...]  # An earlier use said the same of that input, and has been judged.
    outputs: tuple[Declared, ...]
    exports: tuple[tuple[int, Declared], ...] = ()  # What the kernel's own outputs say, by output position.

    def enter(self, ctx: Context) -> None:
        ctx.declared = tuple([described(output) for output in self.outputs])
        inputs: list[Tensor] = []
        for use, is_repeat, fact in zip(self.uses, self.is_repeat, ctx.inputs):
            assert fact is not None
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

    def leave(self, ctx: Context, outputs: list[Tensor]) -> list[Tensor]:
        ctx.lints.clear()  # They look for a person's slips, and a compiler wrote this node with its output in mind.
        if ctx.has_fault:
            return [Unranked()] * len(outputs)
        symbols = {
            name: size
            for use, fact in zip(self.uses, ctx.inputs)
            if use.dims and fact and fact.ranked
            for name, size in zip(use.dims, fact.shape)
            if isinstance(name, str)
        }
        results = []
        for declared, fact in zip(self.outputs, outputs):
            # The default format says nothing of the layout, so the file may name one, or drop a plain one.
            is_label = is_default(fact.format) or (fact.format in LETTERED and is_default(declared.format))
            labelled = fact.with_format(declared.format) if is_label else fact
            template = "the output is declared as {}, but the operator makes {}"
            fits = _require(ctx, agreement(declared, labelled, symbols), template, declared, fact)
            results.append(merged(declared, fact) if fits else Unranked())
        for position, export in self.exports:
            template = "the kernel's output is declared as {}, but the operator makes {}"
            _require(ctx, agreement(export, results[position]), template, export, results[position])
        return results


def _require(ctx: Context, fits: Truth, template: str, declared: Declared, fact: Tensor) -> bool:
    return fits is True or ctx.require(fits, DESCRIPTOR_MISMATCH, template, declared_text(declared), fact_text(fact))


def described(declared: Declared) -> Tensor:
    return fact_of(declared, lambda _: None)


def agreement(declared: Declared, fact: Tensor, symbols: dict[str, Dim] | None = None) -> Truth:
    """Whether the descriptor fits the fact. `[]` is `[1]`, NCHW is the default format, and a scalar has no layout."""
    if fact.dtype and declared.dtype != fact.dtype:
        return False
    if declared.dims is None or not fact.ranked:
        return True
    dims, shape = declared.dims or (1,), fact.shape or (1,)
    is_same_format = declared.format == fact.format or (is_default(declared.format) and is_default(fact.format))
    if len(dims) != len(shape) or not (is_same_format or shape == (1,)):
        return False
    if dims == shape:
        return True
    pairs = list(zip(dims, shape))
    if symbols and any(equal(symbols[dim], size) is False for dim, size in pairs if dim in symbols):
        return False
    return all_of(*(equal(dim, size) for dim, size in pairs if isinstance(dim, int)))


def merged(declared: Declared, fact: Tensor) -> Tensor:
    """All that a descriptor and a fact that agree know together, in the descriptor's rank and format."""
    if not fact.ranked:
        return described(declared)
    shape = fact.shape
    if declared.dims is not None and declared.dims != shape:
        shape = tuple(dim if isinstance(dim, int) else size for dim, size in zip(declared.dims, shape or (1,)))
    return Tensor(declared.dtype, shape, fact.values, fact.span, declared.format)


def declared_text(declared: Declared) -> str:
    dims = "..." if declared.dims is None else ", ".join("-1" if dim is None else str(dim) for dim in declared.dims)
    return f"{declared.dtype}[{dims}]{_format_text(declared.format)}"


def fact_text(fact: Tensor) -> str:
    return f"{fact}{_format_text(fact.format)}"


def _format_text(format: str) -> str:
    return "" if format == ND else f" {format}"
