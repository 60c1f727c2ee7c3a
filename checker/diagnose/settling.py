"""Hands a ledger's contract to the solver, and uses the solution to prove or refute what is open."""

from __future__ import annotations

from collections.abc import Iterable

from ...rules import Truth, any_of, divides, equal
from ...rules.algebra.conditions import is_by_size
from ...rules.algebra.dims import Kind, Symbol
from ...rules.findings import UNJUDGED
from ...rules.records import NamedTuple
from ..infer.inputs import Inputs, Promise
from ..infer.trace import Obligation
from ..solver.budget import Budget
from ..solver.constraints import Constraint, Demand, Group, connected, gather
from ..solver.search import QUESTION, Search
from ..solver.solution import PER_CONSTRAINT, Solution, core, solve
from .ledger import Ledger, unknowns

# About a second for a model, and a few more for promises, whose proof the user asked for.
MODEL_BUDGET = 1_500_000
PROMISE_BUDGET = 4_000_000
# A detector has hundreds of open requirements, and most cannot be proved. Each gets a short try.
OPEN_QUESTION = 6_000
OPEN_BUDGET = 400_000


class Settled(NamedTuple):
    ledger: Ledger
    solution: Solution
    conflicts: list[Group]  # Each is met by no sizes and no data.


def settle(ledger: Ledger, inputs: Inputs) -> Settled:
    allowance = MODEL_BUDGET + 4 * PER_CONSTRAINT * len(ledger.contract) + PROMISE_BUDGET * bool(inputs.promises)
    search = search_within(inputs, allowance)
    solution = solve(constraints_of(ledger.contract), inputs.axes, search, inputs.relations.start)
    _prefer_every_branch(ledger, solution)
    with search.budget.at_most(OPEN_BUDGET * (4 if inputs.promises else 1)):
        proved = _proved([*ledger.failing_branches, *ledger.open], solution, bool(inputs.promises))
    branches, still_open = (
        [entry for entry in entries if not proved[entry.condition]]
        for entries in (ledger.failing_branches, ledger.open)
    )
    with search.budget.at_most(OPEN_BUDGET):
        impossible = _impossible([*branches, *still_open], solution)
    ledger = ledger._replace(failing_branches=branches, open=still_open)
    return Settled(ledger, solution, [*solution.conflicts, *impossible])


def search_within(inputs: Inputs, allowance: int) -> Search:
    """A search that keeps to what is promised."""
    given = {symbol: _is_member(symbol, promise) for symbol, promise in inputs.promised.items()}
    return Search(Budget(allowance), given, inputs.relations.truth)


def _is_member(symbol: Symbol, promise: Promise) -> Truth:
    if promise.members:
        return any_of(*(equal(symbol.dim, size) for size in promise.members))
    return divides(promise.step, symbol.dim - promise.lo)


def constraints_of(obligations: Iterable[Obligation]) -> list[Constraint]:
    def demand(obligation: Obligation) -> Demand:
        requirement, visit = obligation
        is_between_axes = all(axis is not None for _, axis in requirement.blamed[:2])
        return Demand(requirement.condition, visit.when, requirement.matched, is_between_axes, obligation)

    return gather(map(demand, obligations))


def obligations_of(constraint: Constraint) -> list[Obligation]:
    return [demand.source for demand in constraint.demands]


def _prefer_every_branch(ledger: Ledger, solution: Solution) -> None:
    """Which branch the data takes is not known, so an example had better suit them all."""
    own = (entry.requirement.condition for entry in ledger.open)
    if wishes := [condition for condition in own if condition is not False and is_by_size(condition)]:
        natural = [constraint.natural for group in solution.solved for constraint in group]
        solution.base.update(solution.search.attempt([*natural, *wishes], solution.base) or {})


def _proved(obligations: list[Obligation], solution: Solution, is_asked_for: bool) -> dict[Truth, bool]:
    """By condition, whether it holds wherever the contract does, whatever its other symbols stand for."""
    proved: dict[Truth, bool] = {}
    for obligation in obligations:
        condition = obligation.condition
        if condition not in proved:
            budget = QUESTION if is_asked_for else OPEN_QUESTION
            proved[condition] = not _is_disputed(condition) and solution.implies(condition, budget)
    return proved


def _impossible(obligations: list[Obligation], solution: Solution) -> list[Group]:
    """Requirements that no data can meet, at any sizes that the contract leaves."""
    stated = [e for e in obligations if e.requirement.rule not in UNJUDGED and not _is_disputed(e.condition)]
    found = []
    for group in connected(constraints_of(stated)):
        symbols = {symbol for constraint in group for symbol in constraint.exact.symbols}
        together = [*solution.bearing_on(symbols), *group]
        if solution.search.refutes(constraint.exact for constraint in together):
            found.append(core(together, solution.search))
    return found


def _is_disputed(truth: Truth) -> bool:
    return any(symbol.kind is Kind.DISPUTED for symbol in unknowns(truth))
