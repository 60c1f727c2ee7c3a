"""Operators with subgraphs, but for Loop."""

from __future__ import annotations

from itertools import repeat

from .. import Context, Dim, Op, Tensor, Trait, Truth, all_of, at_most, equal, findings, less, negate, untracked
from ..algebra.conditions import is_by_size
from ..algebra.dims import simpler
from ..authoring.context import Run
from ..facts.flow import Wiring
from ..facts.scalars import is_dim, truth_of
from ..facts.tensors import Optional, Sequence, either

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def truth(flag: Tensor | None) -> Truth:
    """What a one-element bool tensor says. An omitted one is true."""
    if flag is None:
        return True
    value = flag.item()
    return truth_of(value if is_dim(value) else untracked(0, 1))


def require_outputs(ctx: Context, name: str, outputs: list[Tensor], count: int) -> None:
    if len(outputs) != count:
        ctx.fail(findings.ARITY, "`{}` must give {} outputs, but gives {}", name, count, len(outputs))


def merge_branches(ctx: Context, a: Run, b: Run, when: Truth) -> list[Tensor]:
    """The outputs of two branches, of which the first is taken `when` that holds. One that fails gives none."""
    for position, (x, y) in enumerate(zip(a.outputs, b.outputs)):
        require_same_dtype(ctx, x, y, f"output {position} is {{}} in one branch and {{}} in the other")
    if a.fails != b.fails:
        when = b.fails
    return [either(x, y, when) for x, y in zip(a.outputs, b.outputs)]


def require_same_dtype(ctx: Context, a: Tensor, b: Tensor, template: str) -> None:
    x, y = (t.element.dtype if isinstance(t, Optional) else t.dtype for t in (a, b))
    ctx.require(x is None or y is None or x == y, findings.DTYPE_MISMATCH, template, x, y)


class If(Op):
    """Run one of two subgraphs. A fault in a branch that cannot be taken is no error."""

    traits = Trait.COMPOSITE
    condition: Tensor
    then_branch: Any
    else_branch: Any
    arguments: tuple[Tensor, ...] = ()
    loads_both: bool = False  # A runtime infers the shapes in both branches as it loads the model.

    def verify(self, ctx: Context) -> None:
        ctx.require_single(self.condition)

    def infer(self, ctx: Context) -> list[Tensor]:
        when = truth(self.condition)
        taken = []
        for name, guard in (("then_branch", when), ("else_branch", negate(when))):
            if guard is False and not self.loads_both:
                continue
            run = ctx.run(getattr(self, name), self.arguments, None if guard is False else guard)
            is_excluded = guard is not True and is_by_size(guard)  # Otherwise its fault is reported.
            if self.loads_both and is_excluded and run.fails_to_load():
                ctx.leave_open(f"`{name}` has a fault that may keep onnxruntime from loading it, taken or not")
            if guard is not False:
                taken.append(run)
                require_outputs(ctx, name, run.outputs, ctx.output_count)
        return taken[0].outputs if len(taken) == 1 else merge_branches(ctx, taken[0], taken[1], when)

    def wiring(self) -> Wiring:
        return Wiring((self.condition,), self.arguments)


def stacked(element: Tensor, count: Dim, axis: int = 0) -> Tensor:
    if not element.ranked:
        return element.unranked()
    return element.with_shape((*element.shape[:axis], count, *element.shape[axis:]))


class Scan(Op):
    """Run a subgraph over the slices of its last inputs, carrying the first ones along."""

    traits = Trait.COMPOSITE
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
            for direction in getattr(self, f"scan_{side}_directions"):
                ctx.require_one_of(f"scan_{side}_directions", direction, (0, 1))
        lengths = [scanned.at(ctx.axis(scanned, axis)) for scanned, axis in self.scanned() if scanned.ranked]
        for other in lengths[1:]:
            template = "the scanned inputs differ in length: {} against {}"
            ctx.require_equal(findings.DIM_MISMATCH, lengths[0], other, template)
        for length in lengths[:1]:
            template = "axis {} is empty, and onnxruntime refuses a Scan of no steps"
            ctx.require(less(0, length.size), findings.INVALID_SIZE, template, length.position, at=length)

    def scanned(self) -> list[tuple[Tensor, int]]:
        return list(zip(self.operands[self.carried :], self.scan_input_axes or repeat(0)))

    def body_inputs(self) -> list[Tensor]:
        state = [fact.alike() for fact in self.operands[: self.carried]]
        return [*state, *(_one_slice(scanned, axis) for scanned, axis in self.scanned())]

    def infer(self, ctx: Context) -> list[Tensor]:
        given = self.body_inputs()
        state = given[: self.carried]
        lengths = [scanned.shape[axis] for scanned, axis in self.scanned() if scanned.ranked]
        count = simpler(*lengths) if lengths else untracked()
        run = ctx.run(self.body, given)
        require_outputs(ctx, "body", run.outputs, ctx.output_count)
        if not run.has_plain_ranks():
            ctx.leave_open("its body declares no output shapes, and onnxruntime refuses it unless it can infer them")
        if not all(output.ranked for output in run.outputs):
            ctx.leave_open("the rank of what its body gives is not known")
        for position, (before, after) in enumerate(zip(state, run.outputs)):
            require_same_dtype(ctx, before, after, f"carried value {position} enters as {{}}, but leaves as {{}}")
            if before.ranked and after.ranked:
                same = before.rank == after.rank and all_of(*map(equal, before.shape, after.shape))
                template = "carried value {} enters as {}, but leaves as {}"
                ctx.require(same, findings.DIM_MISMATCH, template, position, before.shape, after.shape)
        results = state
        for scan, axis in zip(run.outputs[self.carried :], self.scan_output_axes or repeat(0)):
            if scan.ranked and any(map(run.varies, scan.shape)) and at_most(count, 1) is not True:
                ctx.leave_open("a scan output may have another shape in each step")
            results.append(stacked(scan, count, ctx.axis(scan.rank + 1, axis) if scan.ranked else 0))
        return results

    def wiring(self) -> Wiring:
        sliced = tuple(scanned.at(axis) for scanned, axis in self.scanned())
        return Wiring((), self.operands[: self.carried], sliced, repeats=True, stacked_at=self.scan_output_axes)


def _one_slice(scanned: Tensor, axis: int) -> Tensor:
    if not scanned.ranked:
        return scanned
    axis %= scanned.rank
    return scanned.selected(scanned.shape[:axis] + scanned.shape[axis + 1 :])


class BatchedScan(Op):
    """Scan as opset 8 had it, with a leading batch axis on every operand."""

    traits = Trait.COMPOSITE
    operands: tuple[Tensor, ...]
    body: Any
    num_scan_inputs: int

    def verify(self, ctx: Context) -> None:
        batch = self.operands[0].at(ctx.axis(self.operands[0], 0))
        for operand in self.operands[1:]:
            ctx.require_equal(findings.DIM_MISMATCH, batch, operand.at(ctx.axis(operand, 0)))

    def infer(self, ctx: Context) -> list[Tensor]:
        single = tuple(operand.alike().without([0]) for operand in self.operands)
        outputs = ctx.emit_all(Scan, operands=single, body=self.body, num_scan_inputs=self.num_scan_inputs)
        return [stacked(output, self.operands[0].shape[0]) for output in outputs]


class SequenceMap(Op):
    """Run a subgraph on each item of a sequence."""

    traits = Trait.COMPOSITE
    operands: tuple[Tensor, ...]
    body: Any

    def verify(self, ctx: Context) -> None:
        lengths = [operand.length for operand in self.operands if isinstance(operand, Sequence)]
        for other in lengths[1:]:
            ctx.require_equal(findings.DIM_MISMATCH, lengths[0], other, "the sequences hold {} and {} items")

    def infer(self, ctx: Context) -> list[Tensor]:
        first = self.operands[0]
        length = first.length if isinstance(first, Sequence) else untracked()
        items = [operand.element.refreshed() if isinstance(operand, Sequence) else operand for operand in self.operands]
        outputs = ctx.run(self.body, items, less(0, length)).outputs
        require_outputs(ctx, "body", outputs, ctx.output_count)
        return [Sequence(output, length) for output in outputs]
