"""The passes from a ledger that needs the solver to its findings, its contract and its proved promises."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...rules import Truth, findings
from ...rules.algebra.dims import BY_DATA, Kind
from ..graph.model import Fault, Node
from ..infer.engine import Engine
from ..infer.inputs import Inputs
from ..infer.trace import Obligation
from ..report import Finding
from ..solver.constraints import Group
from ..solver.search import symbols_of
from ..solver.solution import Solution
from .counts import Shortfall, count_findings, shortfalls
from .declarations import stale_claims
from .describe import Describer, fault_finding
from .examples import Examples
from .gaps import reason_for
from .ledger import Ledger, Verdict, unknowns
from .probing import needs_probing, probe
from .promises import Kept, Promises
from .replay import Replayer
from .settling import Settled, obligations_of, settle
from .sizes import Sizes, admitted_sizes, conflict_finding, limit_text, limitation, size_findings, undecided_sizes
from .switches import switched_contract
from .wording import joined, promise_text

TOO_HARD = "the model's conditions are past what the solver can settle"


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

    promises = Promises(settled, examples)
    kept = [Kept(group) for group in solution.solved]
    if inputs.promises and as_declared:
        kept = [promises.judge_group(group, lambda: set(as_declared().by_chance)) for group in solution.solved]
    found += [outcome.broken for outcome in kept if outcome.broken]

    def is_own_defect(names: set[str]) -> bool:
        return as_declared is None or not names.isdisjoint(as_declared().defective)

    sizes = [admitted_sizes(outcome.group, solution, examples, is_own_defect) for outcome in kept if not outcome.broken]
    found += [finding for admitted in sizes for finding in size_findings(admitted, examples)]
    has_errors = has_errors or any(outcome.broken for outcome in kept)
    verdict = Verdict(
        ledger,
        found,
        contract=tuple(limitation(term.limit, inputs) for admitted in sizes for term in admitted.terms),
        defects=tuple(limitation(defect.term.limit, inputs) for admitted in sizes for defect in admitted.defects),
        stale=tuple(stale_claims(claims, lambda wrong: _is_possible(wrong, solution))),
        limits=frozenset(limit_text(limit) for admitted in sizes for limit in admitted.limits),
        defective=frozenset(name for admitted in sizes if admitted.defects for name in _names(admitted.group)),
        by_chance=_by_chance(solution),
    )
    if has_errors:
        return verdict
    verdict = _with_data_sizes(verdict, solution, examples)
    if inputs.promises and as_declared:
        is_solved = not solution.abandoned and all(outcome.is_decided for outcome in kept)
        related = inputs.relations.names
        lines = [*([name] for name in inputs.promises if name not in related), *([related] if related else ())]
        texts = [_proved_text(names, inputs, sizes, as_declared) for names in lines]
        verdict = _with_promises(verdict, promises, is_solved, texts)
    unsolved = [*solution.abandoned, *(admitted.group for admitted in sizes if not admitted.is_complete)]
    has_free_dims = [group for group in unsolved if not _names(group) <= inputs.promises.keys()]
    is_said = any(f.severity == "error" or f.rule == findings.UNDECIDED_SIZES.name for f in verdict.findings)
    if has_free_dims and not is_said:
        verdict.findings.append(undecided_sizes(has_free_dims, describe))
    return verdict


def _with_data_sizes(verdict: Verdict, solution: Solution, examples: Examples) -> Verdict:
    """What more can be said of the open requirements: the counts, switches and input sizes at which they fail."""
    ledger, found = verdict.ledger, list(verdict.findings)
    if ledger.is_closed:
        return verdict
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


def _examples(settled: Settled, engine: Engine, describe: Describer, has_errors: bool) -> Examples:
    """No example meets a group that is in conflict or was given up, so its failures say nothing about the others."""
    unmet = [c for group in (*settled.conflicts, *settled.solution.abandoned) for c in group]
    broken = {entry.visit.node for entry in settled.ledger.errors}
    if not engine.inputs.axes.keys() <= engine.inputs.promised.keys() or settled.conflicts:
        broken.update(obligation.visit.node for constraint in unmet for obligation in obligations_of(constraint))
    return Examples(Replayer(engine, broken), describe, is_sound=not has_errors and not unmet)


def _names(group: Group) -> set[str]:
    return {symbol.name for symbol in symbols_of(constraint.exact for constraint in group)}


def _is_possible(truth: Truth, solution: Solution) -> bool:
    exact = [constraint.exact for group in solution.solved for constraint in group]
    return bool(solution.search.attempt([*exact, truth]))


def _by_chance(solution: Solution) -> frozenset[Node]:
    doubtful = (c for group in solution.solved for c in group if c.natural is not c.exact)
    unnatural = (c for c in doubtful if not solution.search.holds(c.natural, solution.base))
    return frozenset(obligation.visit.node for constraint in unnatural for obligation in obligations_of(constraint))


def _with_promises(verdict: Verdict, promises: Promises, is_solved: bool, texts: list[str]) -> Verdict:
    """Of a model without errors: all promises are proved, or else one is broken or each is undecided."""
    inputs, ledger = promises.inputs, verdict.ledger
    if not (is_solved and ledger.is_closed):
        has_free_dims = len(inputs.promised) < len(inputs.axes)
        replayed = promises.judge_by_replay()
        if replayed.broken:
            return verdict._replace(findings=[*verdict.findings, replayed.broken])
        if not replayed.is_proved or (has_free_dims and not is_solved):
            return verdict._replace(findings=[*verdict.findings, *_undecided(promises)])
        ledger = ledger._replace(open=[], failing_branches=[])
    return verdict._replace(ledger=ledger, findings=[*verdict.findings, *promises.tolerated()], proved=tuple(texts))


def _proved_text(
    names: Sequence[str], inputs: Inputs, admitted: list[Sizes], as_declared: Callable[[], Verdict]
) -> str:
    """The promises, and how their proof chose the other dims."""
    if all(inputs.promises[name].lo < inputs.promises[name].hi for name in names):
        bearing = [sizes for sizes in admitted if not _names(sizes.group).isdisjoint(names)]
        leaned_on = [limit_text(limit) for sizes in bearing for limit in sizes.limits]
    else:
        # A single size is no symbol, so it shows in what the other dims now have to be.
        texts = [limit_text(limit) for sizes in admitted for limit in sizes.limits]
        leaned_on = [text for text in texts if text not in as_declared().limits]
    promised = promise_text(names, inputs)
    return f"{promised} where {joined(leaned_on)}" if leaned_on else promised


def _undecided(promises: Promises) -> list[Finding]:
    gaps = [*promises.ledger.open, *promises.ledger.failing_branches]
    why, hint, node = TOO_HARD, "", None
    if gaps:
        reason = reason_for(gaps[0], promises.examples.replayer.engine.model)
        why, hint, node = (
            reason.text,
            reason.hint or "only a change to the model can make this certain",
            gaps[0].visit.node,
        )
    texts = promise_text(list(promises.inputs.promises), promises.inputs)
    scope = gaps[0].visit.scope if gaps else ()
    return [fault_finding(Fault(findings.UNDECIDED_PROMISE, f"could not decide {texts}: {why}", node, scope, hint))]
