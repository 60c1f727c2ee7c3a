"""Ends the judging of promises: each is proved, broken or undecided."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...rules import findings
from ..graph.model import Fault
from ..infer.inputs import Inputs
from ..report import Finding
from .describe import fault_finding
from .gaps import reason_for
from .ledger import Verdict
from .promises import Promises
from .sizes import Sizes, limit_text, names_in
from .wording import joined, promise_text

TOO_HARD = "the model's conditions are past what the solver can settle"


def with_promises(
    verdict: Verdict, promises: Promises, is_solved: bool, admitted: list[Sizes], as_declared: Callable[[], Verdict]
) -> Verdict:
    """Of a model without errors: all promises are proved, or else one is broken or each is undecided."""
    inputs, ledger = promises.inputs, verdict.ledger
    related = inputs.relations.names
    lines = [*([name] for name in inputs.promises if name not in related), *([related] if related else ())]
    texts = [_proved_text(names, inputs, admitted, as_declared) for names in lines]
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
        bearing = [sizes for sizes in admitted if not names_in(sizes.group).isdisjoint(names)]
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
