"""Where a model needs `height >= 32`, its dims are much simpler for taking that as given from the start."""

from __future__ import annotations

from ...rules.algebra.conditions import floor_of, substituted
from ...rules.algebra.dims import Substitution, Symbol
from ...rules.records import NamedTuple
from ..infer.engine import Engine
from ..infer.trace import Obligation, Trace
from .ledger import Ledger, classify

MAX_ROUNDS = 8


class Raised(NamedTuple):
    """A second propagation, in which each dim with a floor is a twin that starts there."""

    trace: Trace
    twins: dict[Symbol, Symbol]
    floors: list[Obligation]


def from_floors(engine: Engine, ledger: Ledger) -> Raised | None:
    least: dict[Symbol, tuple[int, Obligation]] = {}
    for obligation in ledger.contract:
        symbol, floor = floor_of(obligation.condition) or (None, 0)
        if symbol and floor < symbol.hi and (symbol not in least or floor > least[symbol][0]):
            least[symbol] = floor, obligation
    if not least:
        return None
    twins = {symbol: symbol.within(floor, symbol.hi) for symbol, (floor, _) in least.items()}
    top = engine.propagate(engine.inputs.at({symbol: twin.dim for symbol, twin in twins.items()}))
    return Raised(Trace(top), twins, [obligation for _, obligation in least.values()])


def simplest_ledger(engine: Engine, ledger: Ledger) -> Ledger:
    """Each run from the floors may follow a dim further, and so find higher ones."""
    for _ in range(MAX_ROUNDS):
        simpler = _from_floors_if_simpler(engine, ledger)
        if simpler is ledger or not simpler.open:
            return simpler
        ledger = simpler
    return ledger


def _from_floors_if_simpler(engine: Engine, ledger: Ledger) -> Ledger:
    """The ledger of a run from the floors, in the model's own symbols, if less is open in it.

    A fault in that run is a conflict with a floor, which the solver can name from the first ledger.
    """
    raised = from_floors(engine, ledger)
    simple = raised and classify(raised.trace)
    if not raised or not simple or simple.errors or len(simple.open) >= len(ledger.open):
        return ledger
    if simple.assumes_more_than(ledger):
        return ledger
    back = Substitution({twin: symbol.dim for symbol, twin in raised.twins.items()})

    def restored(obligation: Obligation) -> Obligation:
        requirement, visit = obligation
        condition = substituted(requirement.condition, back)
        requirement = requirement._replace(condition=condition, matched=tuple(map(back, requirement.matched)))
        return Obligation(requirement, visit._replace(when=substituted(visit.when, back)))

    return ledger._replace(
        refuted=list(map(restored, simple.refuted)),
        contract=[*raised.floors, *map(restored, simple.contract)],
        advisory=list(map(restored, simple.advisory)),
        failing_branches=list(map(restored, simple.failing_branches)),
        open=list(map(restored, simple.open)),
    )
