"""Operators with subgraphs."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from itertools import repeat
from math import inf
from typing import Any

from .. import (
    ONNX,
    Context,
    Dim,
    Input,
    Inputs,
    Op,
    Tensor,
    Truth,
    Unranked,
    all_of,
    bounds,
    equal,
    findings,
    implies,
    less,
    maximum,
    negate,
    spelled,
    unknown,
)
from ..dims import is_known
from ..scalars import truth_of
from ..tensor import Optional, Sequence, either, is_dim

# Iterations that are followed exactly, before the rest are checked together.
EXACT_ITERATIONS = 3
MAX_WIDENINGS = 8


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
        _require_same_dtype(ctx, x, y, f"output {position} is {{}} in one branch and {{}} in the other")
    is_by_size = not isinstance(when, bool) and all(symbol.name for symbol in when.symbols)
    return [either(x, y, when if is_by_size else None) for x, y in zip(a, b)]


def _require_same_dtype(ctx: Context, a: Tensor, b: Tensor, template: str) -> None:
    x, y = (t.element.dtype if isinstance(t, Optional) else t.dtype for t in (a, b))
    ctx.require(x is None or y is None or x == y, findings.DTYPE_MISMATCH, template, x, y)


@spelled(ONNX, "If")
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


def widened(before: Tensor, after: Tensor) -> Tensor:
    """What holds of a loop-carried value in every iteration. It is `before` itself once that covers `after`."""
    if isinstance(before, Optional):
        element = widened(before.element, after.element if isinstance(after, Optional) else after)
        return before if element is before.element and before.present is None else Optional(element, None)
    if isinstance(before, Sequence) and isinstance(after, Sequence):
        element = after.element if before.length == 0 else widened(before.element, after.element)
        is_settled = element is before.element and before.items is None and _is_free(before.length)
        return before if is_settled else Sequence(element, unknown())
    if not before.ranked:
        return before
    if not after.ranked or after.rank != before.rank:
        return before.unranked()
    shape = tuple(x if x == y or _is_free(x) else unknown() for x, y in zip(before.shape, after.shape))
    keeps_contents = before.values in (None, after.values) and before.span in (None, after.span)
    return before if shape == before.shape and keeps_contents else before.with_shape(shape)


def _is_free(dim: Dim) -> bool:
    return not isinstance(dim, int) and dim.atom in dim.symbols and not is_known(dim) and bounds(dim) == (0, inf)


def fixed_point(step: Callable[[list[Tensor]], list[Tensor]], state: list[Tensor]) -> list[Tensor]:
    """A state that covers `state`, and whatever any number of steps makes of it."""
    for _ in range(MAX_WIDENINGS):
        # Each unknown size gets a new name, so that two which start out equal may drift apart.
        state = [fact.refreshed() for fact in state]
        wider = list(map(widened, state, step(state)))
        if all(a is b for a, b in zip(state, wider)):
            return state
        state = wider
    return [Unranked(fact.dtype) for fact in state]


def stacked(element: Tensor, count: Dim, axis: int = 0) -> Tensor:
    return (
        element.with_shape((*element.shape[:axis], count, *element.shape[axis:]))
        if element.ranked
        else element.unranked()
    )


@spelled(ONNX, "Loop", trips=Input(0), condition=Input(1), initial=Inputs(2))
class Loop(Op):
    """Run a subgraph repeatedly, carrying values along and stacking others."""

    trips: Tensor | None = None
    condition: Tensor | None = None
    initial: tuple[Tensor, ...]
    body: Any

    def verify(self, ctx: Context) -> None:
        ctx.require_single(self.trips, self.condition)
        if ctx.output_count < len(self.initial):
            ctx.fail(findings.ARITY, "carries {} values, but has {} outputs", len(self.initial), ctx.output_count)

    def iterate(
        self, ctx: Context, index: Dim, state: list[Tensor], when: Truth, quietly: bool = False
    ) -> tuple[Truth, list[Tensor], list[Tensor]]:
        """One iteration: whether the loop goes on, the carried values and the scanned ones."""
        counters = [Tensor.scalar(index), Tensor.scalar(1, "bool")]
        # A value that enters as an optional stays one inside the body, even once the body has filled it.
        state = [
            Optional(fact, True) if isinstance(first, Optional) and not isinstance(fact, Optional) else fact
            for first, fact in zip(self.initial, state)
        ]
        outputs = ctx.run(self.body, [*counters, *state], when, quietly)
        require_outputs(ctx, "body", outputs, ctx.output_count + 1)
        for position, (before, after) in enumerate(zip(state, outputs[1:])):
            _require_same_dtype(ctx, before, after, f"carried value {position} enters as {{}}, but leaves as {{}}")
        # onnxruntime heeds the body's condition even if the loop was given none.
        return truth(outputs[0]), outputs[1 : 1 + len(state)], outputs[1 + len(state) :]

    def infer(self, ctx: Context) -> list[Tensor]:
        trips = self.trips.dim(-inf) if self.trips else unknown()
        state, going = list(self.initial), truth(self.condition)
        finals: list[list[Tensor]] = []  # The states in which the loop may have ended so far.
        scans: list[Tensor] | None = None
        for index in range(EXACT_ITERATIONS + 1):
            runs = all_of(going, less(index, trips) if self.trips else True)
            if runs is not True:
                finals.append(state)
            if runs is False:
                break
            if index < EXACT_ITERATIONS:
                again, state, scanned = self.iterate(ctx, index, state, runs)
            else:
                again, state, scanned = self.remaining(ctx, state, trips, runs)
                finals.append(state)
            scans = scanned if scans is None else [self.agreed(ctx, a, b, index, runs) for a, b in zip(scans, scanned)]
            going = all_of(going, again)
        count = maximum(trips, 0) if going is True else index if runs is False and len(finals) == 1 else unknown()
        if scans is None:
            scans = [Unranked() for _ in range(ctx.output_count - len(state))]
        return [*(reduce(either, facts) for facts in zip(*finals)), *(stacked(scan, count) for scan in scans)]

    def remaining(
        self, ctx: Context, state: list[Tensor], trips: Dim, when: Truth
    ) -> tuple[Truth, list[Tensor], list[Tensor]]:
        """Every later iteration at once."""
        index = unknown(EXACT_ITERATIONS, max(bounds(trips)[1] - 1, EXACT_ITERATIONS))
        state = fixed_point(lambda state: self.iterate(ctx, index, state, when, quietly=True)[1], state)
        again, after, scanned = self.iterate(ctx, index, state, when)
        if again is True and self.trips and is_known(trips):
            # The last iteration is where an index runs past its table.
            self.iterate(ctx, trips - 1, state, when)
        return again, [fact.refreshed() for fact in after], scanned

    @staticmethod
    def agreed(ctx: Context, first: Tensor, later: Tensor, index: int, when: Truth) -> Tensor:
        """Scanned values are stacked, so each iteration has to give the same shape."""
        if not (first.ranked and later.ranked):
            return first if first.ranked else later
        same = first.rank == later.rank and all_of(*map(equal, first.shape, later.shape))
        template = "a scan output is {} in iteration 0 but {} in iteration {}, and only equal shapes can be stacked"
        hint = "carry a growing value, or collect it in a sequence"
        fits = ctx.require(
            implies(when, same), findings.DIM_MISMATCH, template, first.shape, later.shape, index, hint=hint
        )
        return first.alike() if fits else first.unranked()


@spelled(ONNX, "Scan", since=9)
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
            _require_same_dtype(ctx, before, after, f"carried value {position} enters as {{}}, but leaves as {{}}")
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


@spelled(ONNX, "Scan", since=8, operands=Inputs(1))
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


@spelled(ONNX, "SequenceMap")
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
