"""Goes on where the solver leaves requirements open, with the counts, probes and switches that tell more."""

from __future__ import annotations

from ...rules.algebra.dims import BY_DATA, Kind
from ..solver.solution import Solution
from .counts import Shortfall, count_findings, shortfalls
from .examples import Examples
from .ledger import Ledger, Verdict, unknowns
from .probing import needs_probing, probe
from .switches import switched_contract


def with_data_sizes(verdict: Verdict, solution: Solution, examples: Examples) -> Verdict:
    """What more can be said of the open requirements: the counts, switches and input sizes at which they fail."""
    ledger, found = verdict.ledger, list(verdict.findings)
    counts = shortfalls([*ledger.failing_branches, *ledger.open], solution)
    unconfirmed = [shortfall for shortfall in counts if shortfall.symbol.kind is Kind.UNTRACKED]
    counts = [shortfall for shortfall in counts if shortfall.symbol.kind is not Kind.UNTRACKED]
    if solution.base and needs_probing(ledger):
        probed = probe(ledger, solution, examples)
        found += probed.findings if not examples.inputs.promises else []
        counts += probed.shortfalls
        # A size that is still unknown at concrete input sizes is the data's.
        counts += [s for s in unconfirmed if probed.outcomes and all(_is_by_data(s, o.ledger) for o in probed.outcomes)]
    explained = {shortfall.obligation.visit.node for shortfall in counts}
    verdict = verdict._replace(
        findings=found + count_findings(counts, examples.describe), explained=frozenset(explained)
    )
    if examples.inputs.promises:
        return verdict
    terms, still_open = switched_contract(ledger.open, solution, examples)
    return verdict._replace(ledger=ledger._replace(open=still_open), contract=(*verdict.contract, *terms))


def _is_by_data(shortfall: Shortfall, replayed: Ledger) -> bool:
    conditions = [entry.condition for entry in replayed.open if entry.visit.node is shortfall.obligation.visit.node]
    return any(symbol.kind in BY_DATA for condition in conditions for symbol in unknowns(condition))
