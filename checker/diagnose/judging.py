"""The passes from a ledger that needs the solver to its findings, its contract and its proved promises."""

from __future__ import annotations

from collections.abc import Callable

from ...rules import Truth, findings
from ..graph.model import Node
from ..infer.engine import Engine
from ..infer.trace import Obligation
from ..solver.solution import Solution
from .declarations import stale_claims
from .describe import Describer
from .examples import Examples
from .ledger import Ledger, Verdict
from .replay import Replayer
from .settling import Settled, obligations_of, settle
from .sizes import admitted_sizes, conflict_finding, limit_text, limitation, names_in, size_findings, undecided_sizes


def judge(
    ledger: Ledger,
    claims: list[Obligation],
    engine: Engine,
    describe: Describer,
    has_errors: bool,
    as_declared: Callable[[], Verdict] | None,
) -> Verdict:
    """`as_declared` judges the model without the user's pins and promises, if there are any."""
    inputs = engine.inputs
    settled = settle(ledger, inputs)
    ledger, solution, conflicts = settled
    found = [conflict_finding(core, describe) for core in conflicts]
    in_conflict = {obligation.visit.node for core in conflicts for c in core for obligation in obligations_of(c)}
    ledger = ledger._replace(failing_branches=[e for e in ledger.failing_branches if e.visit.node not in in_conflict])
    has_errors = has_errors or bool(conflicts)
    examples = _examples(settled, engine, describe, has_errors)

    groups = solution.solved
    if inputs.promises and as_declared:
        from .promises import Promises

        promises = Promises(settled, examples)
        kept = [promises.judge_group(group, lambda: set(as_declared().by_chance)) for group in groups]
        found += [outcome.broken for outcome in kept if outcome.broken]
        has_errors = has_errors or any(outcome.broken for outcome in kept)
        groups = [outcome.group for outcome in kept if not outcome.broken]

    def is_own_defect(names: set[str]) -> bool:
        return as_declared is None or not names.isdisjoint(as_declared().defective)

    sizes = [admitted_sizes(group, solution, examples, is_own_defect) for group in groups]
    found += [finding for admitted in sizes for finding in size_findings(admitted, examples)]
    verdict = Verdict(
        ledger,
        found,
        contract=tuple(limitation(term.limit, inputs) for admitted in sizes for term in admitted.terms),
        defects=tuple(limitation(defect.term.limit, inputs) for admitted in sizes for defect in admitted.defects),
        stale=tuple(stale_claims(claims, lambda wrong: _is_possible(wrong, solution))),
        limits=frozenset(limit_text(limit) for admitted in sizes for limit in admitted.limits),
        defective=frozenset(name for admitted in sizes if admitted.defects for name in names_in(admitted.group)),
        by_chance=_by_chance(solution),
    )
    if has_errors:
        return verdict
    if not ledger.is_closed:
        from .data_sizes import with_data_sizes

        verdict = with_data_sizes(verdict, solution, examples)
    if inputs.promises and as_declared:
        from .promise_verdict import with_promises

        is_solved = not solution.abandoned and all(outcome.is_decided for outcome in kept)
        verdict = with_promises(verdict, promises, is_solved, sizes, as_declared)
    unsolved = [*solution.abandoned, *(admitted.group for admitted in sizes if not admitted.is_complete)]
    has_free_dims = [group for group in unsolved if not names_in(group) <= inputs.promises.keys()]
    is_said = any(f.severity == "error" or f.rule == findings.UNDECIDED_SIZES.name for f in verdict.findings)
    if has_free_dims and not is_said:
        verdict.findings.append(undecided_sizes(has_free_dims, describe))
    return verdict


def _examples(settled: Settled, engine: Engine, describe: Describer, has_errors: bool) -> Examples:
    """No example meets a group that is in conflict or was given up, so its failures say nothing about the others."""
    unmet = [c for group in (*settled.conflicts, *settled.solution.abandoned) for c in group]
    broken = {entry.visit.node for entry in settled.ledger.errors}
    if not engine.inputs.axes.keys() <= engine.inputs.promised.keys() or settled.conflicts:
        broken.update(obligation.visit.node for constraint in unmet for obligation in obligations_of(constraint))
    return Examples(Replayer(engine, broken), describe, is_sound=not has_errors and not unmet)


def _is_possible(truth: Truth, solution: Solution) -> bool:
    exact = [constraint.exact for group in solution.solved for constraint in group]
    return bool(solution.search.attempt([*exact, truth]))


def _by_chance(solution: Solution) -> frozenset[Node]:
    doubtful = (c for group in solution.solved for c in group if c.natural is not c.exact)
    unnatural = (c for c in doubtful if not solution.search.holds(c.natural, solution.base))
    return frozenset(obligation.visit.node for constraint in unnatural for obligation in obligations_of(constraint))
