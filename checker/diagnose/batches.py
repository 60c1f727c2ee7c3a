"""The promise on a batch: which dim that is, its sizes, and then that its items stay apart."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeAlias

from ...rules import findings
from ...rules.algebra.dims import Symbol
from ..errors import OptionError
from ..graph.model import Fault
from ..infer.frames import Frame
from ..infer.inputs import Inputs, Promise
from ..items.batch_dim import batch_name, first_input
from ..items.moves import SHARED_HINT
from ..readable.full import Report
from ..report import Finding
from .describe import Describer, fault_finding
from .items import APART, Proof, prove, some
from .relations import require_single_items

BATCH_LINTS = (findings.SWALLOWED_BATCH, findings.UNREAD_ITEMS)
FIX_HINT = "for an ONNX model, --fix FILE writes a copy whose batch is free"

# Checks the model under these promises. It gives the report, and the propagation behind it.
Checker: TypeAlias = "Callable[[Mapping[str, Promise]], tuple[Report, Frame, Describer]]"


def batch_report(check: Checker, inputs: Inputs, promises: Mapping[str, Promise], batch: Promise) -> Report:
    """`inputs` are the model's, without the user's `promises`."""
    name = batch_name(inputs)
    if name is None:
        report, top, _ = check(promises)
        declared = top.graph.inputs[first_input(inputs)].dims
        if not (declared and isinstance(declared[0], int)):
            raise OptionError("the batch is promised, and also set by an input shape")
        return _static_report(report, inputs, batch)
    if promises.get(name, batch) != batch:
        raise OptionError(f"the batch `{name}` has two promises: {promises[name].text(name)} and {batch.text(name)}")
    promised = batch.text(name)
    report, top, describe = check({**promises, name: batch})
    if report.errors:
        return report
    proof = Proof([])
    if batch.hi > 1:
        # An item alone is a batch of 1, so the proof needs facts that hold from there on.
        whole, reference = Promise(min(batch.lo, 1), batch.hi), report
        if whole != batch:
            reference, top, describe = check({**promises, name: whole})
        if reference.errors:
            return _with_findings(report, [_cannot_compare(reference.errors[0], promised, whole.text(name))])
        symbol = next(symbol for symbol in describe.inputs.promised if symbol.name == name)
        require_single_items(describe.inputs, symbol)
        proof = prove(top, describe, symbol, promised)
        if not proof.findings and (tie := _tie(reference, describe.inputs, symbol, proof.shared)):
            message = f"could not decide {promised}: the model needs {tie}, which ties another input to the batch"
            proof.findings.append(fault_finding(Fault(findings.UNDECIDED_PROMISE, message, hint=SHARED_HINT)))
    if proof.findings:
        return _with_findings(report, proof.findings)
    proved = (f"{text}, and {proof.claim}" if _is_about(text, promised) else text for text in report.proved)
    shared = [f"all items share {some(list(proof.shared))}"] if proof.shared else []
    return report._replace(proved=tuple(proved), assumes=(*shared, *report.assumes))


def _is_about(proved: str, promised: str) -> bool:
    """Dims that a relation narrows share a line."""
    return any(part.startswith(promised) for part in proved.split(", "))


def _static_report(report: Report, inputs: Inputs, batch: Promise) -> Report:
    name = first_input(inputs)
    size, promised = inputs.facts[name].shape[0], batch.text("batch")
    if not batch.lo == batch.hi == size:
        rule, message = findings.BROKEN_PROMISE, f"promised {promised}, but axis 0 of input `{name}` is fixed at {size}"
    elif size == 1 and not report.coverage.unchecked:
        return report if report.errors else report._replace(proved=(f"{promised}, and {APART}", *report.proved))
    else:
        why = (
            "some nodes are unchecked" if size == 1 else f"axis 0 of input `{name}` is fixed, so no item can run alone"
        )
        rule, message = findings.UNDECIDED_PROMISE, f"could not decide {promised}: {why}"
    return _with_findings(report, [fault_finding(Fault(rule, message, hint=FIX_HINT))])


def _tie(report: Report, inputs: Inputs, symbol: Symbol, shared: tuple[str, ...]) -> str | None:
    """A term of the contract by which an input without the batch has to follow it, and so is not the same alone."""
    for term in report.contract:
        has_batch = any(inputs.facts[name].shape[axis] == symbol.dim for name, axis in term.axes)
        if has_batch and any(name in shared for name, _ in term.axes):
            return term.text
    return None


def _cannot_compare(error: Finding, promised: str, whole: str) -> Finding:
    rule = findings.UNDECIDED_PROMISE
    message = f"could not decide {promised}: comparing a batch with its single items needs {whole}"
    return error._replace(rule=rule.name, message=message, notes=(error.message, *error.notes))


def _with_findings(report: Report, found: list[Finding]) -> Report:
    """A warning about the batch says no more than an error at the same node."""
    said = {(finding.scope, finding.node, rule.name) for finding in found for rule in BATCH_LINTS}
    others = (finding for finding in report.findings if (finding.scope, finding.node, finding.rule) not in said)
    return report._replace(findings=(*found, *others), proved=())
