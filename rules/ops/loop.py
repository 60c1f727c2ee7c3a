"""Loop, and what holds of a carried value in every iteration."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from math import inf
from typing import Any

from .. import (
    Context,
    Dim,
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
    unknown,
)
from ..algebra.dims import is_known
from ..facts.tensors import Optional, Sequence, either
from .control import require_outputs, require_same_dtype, stacked, truth

# Iterations that are followed exactly, before the rest are checked together.
EXACT_ITERATIONS = 3
MAX_WIDENINGS = 8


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


def extrapolated(first: Tensor, second: Tensor, steps: Dim) -> Tensor:
    """What `first` becomes after this many steps, if each adds to its sizes what the step to `second` did."""
    if isinstance(first, Sequence) and isinstance(second, Sequence):
        return Sequence(first.element.alike(), first.length + steps * (second.length - first.length))
    if not (first.ranked and second.ranked):
        return first
    return first.with_shape(a + steps * (b - a) for a, b in zip(first.shape, second.shape))


def _sizes(fact: Tensor) -> tuple[Dim, ...] | None:
    if isinstance(fact, Sequence):
        return (fact.length, *fact.element.shape) if fact.element.ranked else None
    return fact.shape if fact.ranked else None


def _is_exact(fact: Tensor) -> bool:
    return (sizes := _sizes(fact)) is not None and all(map(is_known, sizes))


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
            require_same_dtype(ctx, before, after, f"carried value {position} enters as {{}}, but leaves as {{}}")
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
        carried = [reduce(either, facts) for facts in zip(*finals)]
        if going is True and is_known(trips) and bounds(trips)[0] > 0 and not all(map(_is_exact, carried)):
            carried = self.grown(ctx, trips) or carried
        return [*carried, *(stacked(scan, count) for scan in scans)]

    def grown(self, ctx: Context, trips: Dim) -> list[Tensor] | None:
        """The carried values after all trips, if induction shows that each trip adds the same to their sizes."""

        def after(index: Dim, state: list[Tensor]) -> list[Tensor]:
            return self.iterate(ctx, index, state, True, quietly=True)[1]

        def guess(done: Dim) -> list[Tensor]:
            return [extrapolated(a, b, done - 1) for a, b in zip(first, second)]

        first = after(0, list(self.initial))
        second, index = after(1, first), unknown(1)
        if not all(map(_is_exact, (*first, *second))) or list(map(_sizes, guess(1))) != list(map(_sizes, first)):
            return None
        holds = list(map(_sizes, after(index, guess(index)))) == list(map(_sizes, guess(index + 1)))
        return guess(trips) if holds else None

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
