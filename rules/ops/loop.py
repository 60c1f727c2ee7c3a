"""Loop: its first iterations one by one, and the rest by induction."""

from __future__ import annotations

from .. import (
    Context,
    Dim,
    Op,
    Tensor,
    Trait,
    Truth,
    Unranked,
    all_of,
    at_most,
    choose,
    equal,
    findings,
    implies,
    less,
    maximum,
    minimum,
    untracked,
)
from ..algebra.conditions import Comparison, Junction, substituted
from ..algebra.dims import BY_DATA, INT64_MAX, Kind, Substitution, between
from ..authoring.context import Run
from ..facts.flow import Wiring
from ..facts.tensors import Optional, either
from ..records import NamedTuple
from .control import require_outputs, require_same_dtype, stacked, truth
from .induction import MAX_WIDENINGS, Invariant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Exporters write "no limit" as a trip count of this or more.
ENDLESS = 2**31 - 1


class Iteration(NamedTuple):
    number: Dim
    run: Run
    goes_on: Truth
    carried: list[Tensor]
    scanned: list[Tensor]


class Loop(Op):
    """Run a subgraph repeatedly, carrying values along and stacking others."""

    traits = Trait.COMPOSITE | Trait.FEEDBACK
    trips: Tensor | None = None
    condition: Tensor | None = None
    initial: tuple[Tensor, ...]
    body: Any

    def verify(self, ctx: Context) -> None:
        ctx.require_single(self.trips, self.condition)
        if ctx.output_count < len(self.initial):
            ctx.fail(findings.ARITY, "carries {} values, but has {} outputs", len(self.initial), ctx.output_count)

    def infer(self, ctx: Context) -> list[Tensor]:
        trips = self.trips.dim() if self.trips else INT64_MAX
        iterations: list[Iteration] = []
        guards = [all_of(truth(self.condition), less(0, trips))]  # When each iteration runs.
        while guards[-1] is not False and self.may_unroll(ctx, len(iterations), trips, guards[-1]):
            state = iterations[-1].carried if iterations else list(self.initial)
            iteration = self.iterate(ctx, len(iterations), state)
            iterations.append(iteration)
            self.record(ctx, iterations[0], iteration, guards[-1])
            goes_on = iteration.goes_on if not iteration.run.fails else False
            guards.append(all_of(guards[-1], goes_on, less(len(iterations), trips)))
        if not iterations:
            return [*self.initial, *self.empty_scans(ctx)]
        if guards[-1] is False:
            count, carried = _after_last(iterations, guards)
        else:
            count, carried = self.summarise(ctx, iterations, guards, trips)
        scans = [stacked(scan, count) for scan in iterations[0].scanned]
        if guards[0] is True:
            return [*carried, *scans]
        return [either(a, b, guards[0]) for a, b in zip((*carried, *scans), (*self.initial, *self.empty_scans(ctx)))]

    def wiring(self) -> Wiring:
        controls = tuple(filter(None, (self.trips, self.condition)))
        return Wiring(controls, self.initial, counters=2, flags=1, repeats=True)

    @staticmethod
    def may_unroll(ctx: Context, number: int, trips: Dim, runs: Truth) -> bool:
        """Induction needs two iterations. More are followed only if that may reach the end."""
        is_long = isinstance(trips, int) and ctx.unroll_limit < trips < ENDLESS
        return number < 2 or (runs is True and number < ctx.unroll_limit and isinstance(trips, int) and not is_long)

    def iterate(self, ctx: Context, number: Dim, state: list[Tensor]) -> Iteration:
        # onnxruntime gives the counter and the flag the rank that the body declares: tf2onnx makes them vectors.
        counters = [Tensor.scalar(number), Tensor.scalar(1, "bool")]
        for position, declared in enumerate(ctx.declared_inputs(self.body)[:2]):
            if declared.ranked and declared.rank:
                counters[position] = counters[position].viewed((1,))
        # A value that enters as an optional stays one inside the body, even once the body has filled it.
        state = [
            Optional(fact, True) if isinstance(first, Optional) and not isinstance(fact, Optional) else fact
            for first, fact in zip(self.initial, state)
        ]
        run = ctx.run(self.body, [*counters, *state], when=None)
        require_outputs(ctx, "body", run.outputs, ctx.output_count + 1)
        flag, *results = run.outputs
        for position, (before, after) in enumerate(zip(state, results)):
            require_same_dtype(ctx, before, after, f"carried value {position} enters as {{}}, but leaves as {{}}")
        # onnxruntime heeds the body's condition even if the loop was given none.
        return Iteration(number, run, truth(flag), results[: len(state)], results[len(state) :])

    @staticmethod
    def record(ctx: Context, first: Iteration, iteration: Iteration, when: Truth) -> None:
        """Count an iteration as one that runs. Scanned values are stacked, so it has to give the first one's shapes."""
        iteration.run.happens(when)
        for a, b in zip(first.scanned, iteration.scanned) if iteration is not first and not iteration.run.fails else ():
            if not (a.ranked and b.ranked):
                ctx.leave_open("the rank of a scan output is not known")
                continue
            same = a.rank == b.rank and all_of(*map(equal, a.shape, b.shape))
            template = "a scan output is {} in iteration 0 but {} in iteration {}, and only equal shapes can be stacked"
            hint = "carry a growing value, or collect it in a sequence"
            shown = a.shape, b.shape, iteration.number
            # onnxruntime compares only how many elements there are, and stacks them in the first one's shape.
            is_stacked = same is True or equal(a.size, b.size)
            ctx.require(implies(when, is_stacked), findings.DIM_MISMATCH, template, *shown, hint=hint)
            ctx.require(implies(all_of(when, is_stacked), same), findings.SPEC_VIOLATION, template, *shown, hint=hint)

    def summarise(
        self, ctx: Context, iterations: list[Iteration], guards: list[Truth], trips: Dim
    ) -> tuple[Dim, list[Tensor]]:
        """The number of trips and the carried values after them, given that there is a trip."""
        invariant = Invariant(iterations[0].carried, iterations[1].carried)
        number = invariant.done.dim
        for _ in range(MAX_WIDENINGS):
            any_later = self.iterate(ctx, number, invariant.state)
            if not invariant.weaken(any_later.carried):
                break
        else:
            invariant.give_up()
            any_later = self.iterate(ctx, number, invariant.state)
        count = _trip_count(iterations[0], any_later, invariant, trips)
        is_counted = count is not None
        if count is None:
            least = guards.count(True) or 1
            count = between(least, maximum(trips, least), _decider(any_later.goes_on))
        self.record(ctx, iterations[0], any_later, all_of(guards[1], less(number, count)))
        if is_counted:
            # The last iteration is where an index runs past its table.
            last = self.iterate(ctx, count - 1, invariant.after(count - 1))
            self.record(ctx, iterations[0], last, all_of(guards[0], at_most(3, count)))
        return count, invariant.at_end(count)

    def empty_scans(self, ctx: Context) -> list[Tensor]:
        """With no trip, onnxruntime goes by what it inferred of the body's outputs, and puts 0 for the other sizes."""
        declared = ctx.declared_outputs(self.body)[1 + len(self.initial) :]
        declared += [Unranked()] * (ctx.output_count - len(self.initial) - len(declared))
        return [
            scan.with_shape((0, *(size if isinstance(size, int) else untracked() for size in scan.shape)))
            if scan.ranked
            else scan
            for scan in declared
        ]


def _after_last(iterations: list[Iteration], guards: list[Truth]) -> tuple[Dim, list[Tensor]]:
    """The number of trips and the carried values after them, of a loop whose every iteration was followed."""
    count: Dim = len(iterations)
    carried = iterations[-1].carried
    for done in range(len(iterations) - 1, 0, -1):
        # An iteration that fails gives nothing: the loop has to end before it.
        goes_on = guards[done] if guards[done] is True or not iterations[done].run.fails else False
        count = choose(goes_on, count, done)
        carried = [either(a, b, goes_on) for a, b in zip(carried, iterations[done - 1].carried)]
    return count, carried


def _trip_count(first: Iteration, any_later: Iteration, invariant: Invariant, trips: Dim) -> Dim | None:
    """How many trips there are, given one, if the body's condition only compares the counter with fixed limits."""
    limits = [] if isinstance(trips, int) and trips >= ENDLESS else [trips]
    goes_on = any_later.goes_on
    if goes_on is False:
        return None
    parts = goes_on.parts if isinstance(goes_on, Junction) and goes_on.word == "and" else (goes_on,)
    for part in parts:
        if part is True:
            continue
        if not (isinstance(part, Comparison) and part.relation == ">="):
            return None
        # The loop goes on after iteration i while i <= limit.
        limit = part.dim + invariant.done.dim
        varying = {invariant.done, *(symbol for size in invariant.free for symbol in getattr(size, "symbols", ()))}
        if any_later.run.varies(limit) or not varying.isdisjoint(getattr(limit, "symbols", ())):
            return None
        limits.append(limit + 2)
    if not limits:
        return None
    count = minimum(*limits)
    if substituted(goes_on, Substitution({invariant.done: 0})) is first.goes_on:
        return count if count == trips else maximum(count, 1)
    return choose(first.goes_on, minimum(trips, maximum(count, 2)), 1)


def _decider(goes_on: Truth) -> Kind:
    is_by_data = not isinstance(goes_on, bool) and any(s.kind in BY_DATA for s in goes_on.symbols)
    return Kind.DATA if is_by_data else Kind.UNTRACKED
