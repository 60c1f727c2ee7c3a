"""The sizes that a branch needs, where the caller picks the branch by an input such as a sample rate."""

from __future__ import annotations

from ...rules import Truth
from ...rules.algebra.conditions import is_by_size
from ...rules.algebra.dims import Kind
from ...rules.findings import UNJUDGED
from ..infer.trace import Obligation
from ..report import Limitation
from ..solver.constraints import Demand, gather
from ..solver.contract import Admission
from ..solver.solution import Solution, solve
from .examples import Examples
from .ledger import unknowns
from .sizes import limitation


def switched_contract(
    gaps: list[Obligation], solution: Solution, examples: Examples
) -> tuple[list[Limitation], list[Obligation]]:
    """Terms that each hold for one setting of such an input, and the obligations that stay open."""
    by_setting: dict[Truth, list[Obligation]] = {}
    for gap in gaps:
        own, when = gap.requirement.condition, gap.visit.when
        is_switch = [symbol.kind for symbol in unknowns(when)] == [Kind.FED] and len(getattr(when, "symbols", ())) == 1
        if is_switch and own is not False and is_by_size(own) and gap.requirement.rule not in UNJUDGED:
            by_setting.setdefault(when, []).append(gap)
    terms: list[Limitation] = []
    settled: set[int] = set()
    for when, members in by_setting.items():
        constraints = gather(Demand(gap.requirement.condition, matched=gap.requirement.matched) for gap in members)
        own_solution = solve(constraints, solution.base, solution.search)
        base = solution.base | own_solution.base
        contracts = [
            Admission(group, base, solution.search, (), lambda _: True).contract() for group in own_solution.solved
        ]
        if own_solution.conflicts or own_solution.abandoned or not all(contract.is_complete for contract in contracts):
            continue
        settled.update(map(id, members))
        for term in (term for contract in contracts for term in contract.terms):
            plain = limitation(term.limit, examples.inputs)
            terms.append(plain._replace(text=f"{plain.text} where {when}", when=str(when)))
    return terms, [gap for gap in gaps if id(gap) not in settled]
