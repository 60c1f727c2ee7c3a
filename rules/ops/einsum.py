"""Einstein summation."""

from __future__ import annotations

from collections import Counter
from functools import reduce
from string import ascii_letters

from .. import Axis, AxisMap, Context, Dim, Op, Shape, Tensor, axes, findings
from ..facts.broadcasting import broadcast_size, can_broadcast

ELLIPSIS = "…"


class Einsum(Op):
    """Multiply and sum over the axes that an equation names. An axis of size 1 broadcasts, as in numpy."""

    operands: tuple[Tensor, ...]
    equation: str

    def parsed(self) -> tuple[list[str], str]:
        """The term of each operand, and the result's."""
        left, arrow, result = self.equation.replace(" ", "").replace("...", ELLIPSIS).partition("->")
        if not arrow:
            counts = Counter(label for label in left if label in ascii_letters)
            result = ELLIPSIS + "".join(sorted(label for label, count in counts.items() if count == 1))
        return left.split(","), result

    def elided_counts(self) -> set[int]:
        """How many axes the ellipsis stands for in each operand that has one."""
        pairs = zip(self.parsed()[0], self.operands)
        return {operand.rank - len(term) + 1 for term, operand in pairs if ELLIPSIS in term}

    def labelled(self) -> tuple[list[list[tuple[str, Axis]]], list[str]]:
        """The axes of each operand with their labels, and the labels of the result."""
        terms, result = self.parsed()
        elided = max(self.elided_counts(), default=0)
        operands = []
        for term, operand in zip(terms, self.operands):
            labels = _spelled_out(term, elided)
            operands.append(list(zip(labels, operand.ranked_as(len(labels)).each_axis())))
        return operands, _spelled_out(result, elided)

    def result_sources(self) -> list[list[Axis]]:
        operands, result = self.labelled()
        return [[axis for pairs in operands for label, axis in pairs if label == wanted] for wanted in result]

    def verify(self, ctx: Context) -> None:
        self.verify_equation(ctx)
        self.verify_ranks(ctx)
        sizes: dict[str, Dim] = {}
        owners: dict[str, Axis] = {}
        for pairs in self.labelled()[0]:
            own: dict[str, Axis] = {}
            for label, axis in pairs:
                if own.setdefault(label, axis) is not axis:
                    template = "the diagonal `{2}` needs equal sizes, but they are {0} and {1}"
                    ctx.require_equal(findings.DIM_MISMATCH, own[label], axis, template, label * 2)
                elif sizes.get(label, 1) == 1:
                    sizes[label] = axis.size
                    owners[label] = axis
                else:
                    _require_broadcast(ctx, label, sizes[label], owners[label], axis)
                    sizes[label] = broadcast_size(sizes[label], axis.size)

    def verify_equation(self, ctx: Context) -> None:
        terms, result = self.parsed()
        rule = findings.ATTRIBUTE_VALUE
        for term in (*terms, result):
            if term.replace(ELLIPSIS, "", 1).strip(ascii_letters):
                ctx.fail(rule, "a term of `{}` holds more than letters and one ellipsis", self.equation)
        if len(terms) != len(self.operands):
            template = "`{}` has {} terms, but there are {} inputs"
            ctx.fail(findings.ARITY, template, self.equation, len(terms), len(self.operands))
        for label in result.replace(ELLIPSIS, ""):
            if label not in "".join(terms):
                ctx.fail(rule, "the result of `{}` has `{}`, which no input has", self.equation, label)
            if result.count(label) > 1:
                ctx.fail(rule, "the result of `{}` has `{}` twice", self.equation, label)

    def verify_ranks(self, ctx: Context) -> None:
        terms, result = self.parsed()
        for term, operand in zip(terms, self.operands):
            named = len(term.replace(ELLIPSIS, ""))
            if operand.ranked and (operand.rank < named or (operand.rank > named and ELLIPSIS not in term)):
                template = "the term `{}` names {} axes, but its operand has shape {}"
                ctx.fail(
                    findings.RANK_MISMATCH, template, term.replace(ELLIPSIS, "..."), named, operand.shape, at=operand
                )
        counts = self.elided_counts()
        if len(counts) > 1:
            template = "the ellipsis stands for {} axes in one operand, but for {} in another"
            ctx.fail(findings.RANK_MISMATCH, template, min(counts), max(counts), at=self.operands)
        if any(counts) and ELLIPSIS not in result:
            ctx.fail(findings.ATTRIBUTE_VALUE, "the result of `{}` lacks the inputs' ellipsis", self.equation)

    def infer(self, ctx: Context) -> Tensor:
        shape = [reduce(broadcast_size, (axis.size for axis in sources)) for sources in self.result_sources()]
        return Tensor(self.operands[0].dtype, shape)

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return [axes.kept(*sources) for sources in self.result_sources()]


def _spelled_out(term: str, elided: int) -> list[str]:
    """One label for each axis."""
    before, ellipsis, after = term.partition(ELLIPSIS)
    return [*before, *(f"...[{index}]" for index in range(elided) if ellipsis), *after]


def _require_broadcast(ctx: Context, label: str, size: Dim, first: Axis, axis: Axis) -> None:
    template = "`{}` is {} in {}, but {} in {}"
    shown = label, size, first.tensor.shape, axis.size, axis.tensor.shape
    fits = can_broadcast(size, axis.size)
    ctx.require(fits, findings.DIM_MISMATCH, template, *shown, at=(first, axis), matched=(size, axis.size))
