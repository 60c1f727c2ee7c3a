"""Operators with subgraphs, but for Loop."""

from __future__ import annotations

from itertools import repeat
from typing import Any

from .. import Context, Dim, Op, Tensor, Truth, all_of, equal, findings, less, negate, unknown
from ..facts.scalars import truth_of
from ..facts.tensors import Optional, Sequence, either, is_dim


def truth(flag: Tensor | None) -> Truth:
    """What a one-element bool tensor says. An omitted one is true."""
    if flag is None:
        return True
    value = flag.item()
    return truth_of(value if is_dim(value) else unknown(0, 1))


def require_outputs(ctx: Context, name: str, outputs: list[Tensor], count: int) -> None:
    if len(outputs) != count:
        ctx.fail(findings.ARITY, "`{}` must give {} outputs, but gives {}", name, count, len(outputs))


def merge_branches(ctx: Context, a: list[Tensor], b: list[Tensor], when: Truth) -> list[Tensor]:
    """The outputs of two branches, of which the first is taken `when` that holds."""
    for position, (x, y) in enumerate(zip(a, b)):
        require_same_dtype(ctx, x, y, f"output {position} is {{}} in one branch and {{}} in the other")
    is_by_size = not isinstance(when, bool) and all(symbol.name for symbol in when.symbols)
    return [either(x, y, when if is_by_size else None) for x, y in zip(a, b)]


def require_same_dtype(ctx: Context, a: Tensor, b: Tensor, template: str) -> None:
    x, y = (t.element.dtype if isinstance(t, Optional) else t.dtype for t in (a, b))
    ctx.require(x is None or y is None or x == y, findings.DTYPE_MISMATCH, template, x, y)


class If(Op):
    """Run one of two subgraphs. A branch that cannot be taken is not checked."""

    condition: Tensor
    then_branch: Any
    else_branch: Any

    def verify(self, ctx: Context) -> None:
        ctx.require_single(self.condition)

    def infer(self, ctx: Context) -> list[Tensor]:
        when = truth(self.condition)
        taken = []
        for name, guard in (("then_branch", when), ("else_branch", negate(when))):
            if guard is not False:
                taken.append(ctx.run(getattr(self, name), (), guard))
                require_outputs(ctx, name, taken[-1], ctx.output_count)
        return taken[0] if len(taken) == 1 else merge_branches(ctx, taken[0], taken[1], when)


def stacked(element: Tensor, count: Dim, axis: int = 0) -> Tensor:
    return (
        element.with_shape((*element.shape[:axis], count, *element.shape[axis:]))
        if element.ranked
        else element.unranked()
    )


class Scan(Op):
    """Run a subgraph over the slices of its last inputs, carrying the first ones along."""

    operands: tuple[Tensor, ...]
    body: Any
    num_scan_inputs: int
    scan_input_axes: tuple[int, ...] = ()
    scan_output_axes: tuple[int, ...] = ()
    scan_input_directions: tuple[int, ...] = ()
    scan_output_directions: tuple[int, ...] = ()

    @property
    def carried(self) -> int:
        return len(self.operands) - self.num_scan_inputs

    def verify(self, ctx: Context) -> None:
        ctx.require_one_of("num_scan_inputs", self.num_scan_inputs, range(1, len(self.operands) + 1))
        if ctx.output_count < self.carried:
            ctx.fail(findings.ARITY, "carries {} values, but has {} outputs", self.carried, ctx.output_count)
        for side, count in (("input", self.num_scan_inputs), ("output", ctx.output_count - self.carried)):
            for name in (f"scan_{side}_axes", f"scan_{side}_directions"):
                if len(getattr(self, name)) not in (0, count):
                    template = "`{}` has {} entries, but there are {} scan {}s"
                    ctx.fail(findings.ATTRIBUTE_VALUE, template, name, len(getattr(self, name)), count, side)

    def infer(self, ctx: Context) -> list[Tensor]:
        state = [fact.alike() for fact in self.operands[: self.carried]]
        slices, length = [], None
        for scanned, axis in zip(self.operands[self.carried :], self.scan_input_axes or repeat(0)):
            if scanned.ranked:
                along = scanned.at(ctx.axis(scanned, axis))
                template = "the scanned inputs differ in length: {} against {}"
                length = (
                    along.size if length is None else ctx.require_equal(findings.DIM_MISMATCH, length, along, template)
                )
                scanned = scanned.alike().without([along.position])
            slices.append(scanned)
        outputs = ctx.run(self.body, [*state, *slices])
        require_outputs(ctx, "body", outputs, ctx.output_count)
        for position, (before, after) in enumerate(zip(state, outputs)):
            require_same_dtype(ctx, before, after, f"carried value {position} enters as {{}}, but leaves as {{}}")
            if before.ranked and after.ranked:
                same = before.rank == after.rank and all_of(*map(equal, before.shape, after.shape))
                template = "carried value {} enters as {}, but leaves as {}"
                ctx.require(same, findings.DIM_MISMATCH, template, position, before.shape, after.shape)
        count = unknown() if length is None else length
        scans = zip(outputs[self.carried :], self.scan_output_axes or repeat(0))
        return [
            *state,
            *(stacked(scan, count, ctx.axis(scan.rank + 1, axis) if scan.ranked else 0) for scan, axis in scans),
        ]


class BatchedScan(Op):
    """Scan as opset 8 had it, with a leading batch axis on every operand."""

    operands: tuple[Tensor, ...]
    body: Any
    num_scan_inputs: int

    def infer(self, ctx: Context) -> list[Tensor]:
        batch = self.operands[0].at(ctx.axis(self.operands[0], 0))
        for operand in self.operands[1:]:
            ctx.require_equal(findings.DIM_MISMATCH, batch, operand.at(ctx.axis(operand, 0)))
        single = tuple(operand.alike().without([0]) for operand in self.operands)
        outputs = ctx.emit_all(Scan, operands=single, body=self.body, num_scan_inputs=self.num_scan_inputs)
        return [stacked(output, batch.size) for output in outputs]


class SequenceMap(Op):
    """Run a subgraph on each item of a sequence."""

    operands: tuple[Tensor, ...]
    body: Any

    def infer(self, ctx: Context) -> list[Tensor]:
        first = self.operands[0]
        length = first.length if isinstance(first, Sequence) else unknown()
        for other in self.operands[1:]:
            if isinstance(other, Sequence):
                ctx.require_equal(findings.DIM_MISMATCH, length, other.length, "the sequences hold {} and {} items")
        items = [operand.element.refreshed() if isinstance(operand, Sequence) else operand for operand in self.operands]
        outputs = ctx.run(self.body, items, less(0, length), quietly=length == 0)
        require_outputs(ctx, "body", outputs, ctx.output_count)
        return [Sequence(output, length) for output in outputs]
