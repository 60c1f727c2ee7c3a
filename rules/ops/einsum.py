"""Einstein summation."""

from __future__ import annotations

from collections import Counter
from string import ascii_letters

from .. import Axis, Context, Dim, Op, Tensor, any_of, equal, findings, unknown
from ..facts.broadcasting import broadcast_size

ELLIPSIS = "…"


class Einsum(Op):
    """Multiply and sum over the axes that an equation names. An axis of size 1 broadcasts, as in numpy."""

    operands: tuple[Tensor, ...]
    equation: str

    def infer(self, ctx: Context) -> Tensor:
        terms, result = self.parsed(ctx)
        first_axes: dict[str, Axis] = {}
        sizes: dict[str, Dim] = {}
        elided = self.elided_count(ctx, terms)
        if elided and ELLIPSIS not in result:
            ctx.fail(findings.ATTRIBUTE_VALUE, "the result of `{}` lacks the inputs' ellipsis", self.equation)
        for term, operand in zip(terms, self.operands):
            labels = _spelled_out(term, elided)
            operand = operand.ranked_as(len(labels))
            for position, label in enumerate(labels):
                axis = operand.at(position)
                if (earlier := labels.index(label)) < position:
                    template = "the diagonal `{2}` needs equal sizes, but they are {0} and {1}"
                    ctx.require_equal(findings.DIM_MISMATCH, operand.at(earlier), axis, template, label * 2)
                elif sizes.get(label, 1) == 1:
                    sizes[label], first_axes[label] = axis.size, axis
                else:
                    sizes[label] = _merged(ctx, label, sizes[label], first_axes[label], axis)
        return Tensor(self.operands[0].dtype, (sizes[label] for label in _spelled_out(result, elided)))

    def parsed(self, ctx: Context) -> tuple[list[str], str]:
        """The term of each operand, and the result's."""
        left, arrow, result = self.equation.replace(" ", "").replace("...", ELLIPSIS).partition("->")
        terms, rule = left.split(","), findings.ATTRIBUTE_VALUE
        for term in (*terms, result):
            if term.replace(ELLIPSIS, "", 1).strip(ascii_letters):
                ctx.fail(rule, "a term of `{}` holds more than letters and one ellipsis", self.equation)
        if len(terms) != len(self.operands):
            template = "`{}` has {} terms, but there are {} inputs"
            ctx.fail(findings.ARITY, template, self.equation, len(terms), len(self.operands))
        counts = Counter(label for label in left if label in ascii_letters)
        if not arrow:
            return terms, ELLIPSIS + "".join(sorted(label for label, count in counts.items() if count == 1))
        for label in result.replace(ELLIPSIS, ""):
            if label not in counts:
                ctx.fail(rule, "the result of `{}` has `{}`, which no input has", self.equation, label)
            if result.count(label) > 1:
                ctx.fail(rule, "the result of `{}` has `{}` twice", self.equation, label)
        return terms, result

    def elided_count(self, ctx: Context, terms: list[str]) -> int:
        """Check each rank against its term. Returns how many axes the ellipsis stands for."""
        counts = set()
        for term, operand in zip(terms, self.operands):
            if ELLIPSIS in term or operand.ranked:
                spare = operand.rank - len(term.replace(ELLIPSIS, ""))
                if spare < 0 or (spare and ELLIPSIS not in term):
                    template = "the term `{}` names {} axes, but its operand has shape {}"
                    shown = term.replace(ELLIPSIS, "..."), operand.rank - spare, operand.shape
                    ctx.fail(findings.RANK_MISMATCH, template, *shown, at=operand)
                counts |= {spare} if ELLIPSIS in term else set()
        if len(counts) > 1:
            template = "the ellipsis stands for {} axes in one operand, but for {} in another"
            ctx.fail(findings.RANK_MISMATCH, template, min(counts), max(counts), at=self.operands)
        return max(counts, default=0)


def _spelled_out(term: str, elided: int) -> list[str]:
    """One label for each axis."""
    before, ellipsis, after = term.partition(ELLIPSIS)
    return [*before, *(f"...[{index}]" for index in range(elided) if ellipsis), *after]


def _merged(ctx: Context, label: str, size: Dim, first: Axis, axis: Axis) -> Dim:
    if axis.size in (1, size):
        return size
    fits = any_of(equal(size, axis.size), equal(size, 1), equal(axis.size, 1))
    template = "`{}` is {} in {}, but {} in {}"
    shown = label, size, first.tensor.shape, axis.size, axis.tensor.shape
    holds = ctx.require(fits, findings.DIM_MISMATCH, template, *shown, at=(first, axis), matched=(size, axis.size))
    return broadcast_size(size, axis.size) if holds else unknown()
