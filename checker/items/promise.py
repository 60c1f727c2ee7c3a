"""The promise on a batch: which dim that is, its sizes, and then that its items stay apart."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeAlias

from ...rules import findings
from ...rules.algebra.dims import Symbol
from ..diagnose.describe import Describer, fault_finding
from ..errors import OptionError
from ..graph.model import Fault
from ..infer.frames import Frame
from ..infer.inputs import Inputs
from ..promise import Promise
from ..readable.report import Report
from ..report import Finding
from .proof import APART, Proof, prove

FIX_HINT = "for an ONNX model, --fix FILE writes a copy whose batch is free"

# Checks the model under these promises. It gives the report, and the propagation behind it.
Checker: TypeAlias = "Callable[[Mapping[str, Promise]], tuple[Report, Frame, Describer]]"


def batch_report(check: Checker, inputs: Inputs, promises: Mapping[str, Promise], batch: Promise) -> Report:
    """`inputs` are the model's, without the user's `promises`."""
    name = batch_name(inputs)
    if name is None:
        return _static_report(check(promises)[0], inputs, batch)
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
        proof = prove(top, describe, symbol, promised)
    if proof.findings:
        return _with_findings(report, proof.findings)
    proved = (f"{text}, and {proof.claim}" if text.startswith(f"{name}=") else text for text in report.proved)
    shared = (f"all items share the input {name}" for name in proof.shared)
    return report._replace(proved=tuple(proved), assumes=(*shared, *report.assumes))


def batch_name(inputs: Inputs) -> str | None:
    """The dim called `batch`, or else axis 0 of the first input. None if that axis has a fixed size."""
    if "batch" in inputs.named:
        return "batch"
    name = _first_input(inputs)
    size = inputs.facts[name].shape[0]
    if isinstance(size, int):
        return None
    if not isinstance(size.atom, Symbol):
        raise OptionError(f"axis 0 of input `{name}` is {size}: name the batch dim `batch` with an input shape")
    return size.atom.name


def _first_input(inputs: Inputs) -> str:
    for name, fact in inputs.facts.items():
        if name in inputs.defaults or (fact.ranked and not fact.rank):
            continue
        if not fact.ranked:
            raise OptionError(f"input `{name}` has no shape in which to find the batch: give it one")
        return name
    raise OptionError("the model has no input with an axis, and so no batch")


def _static_report(report: Report, inputs: Inputs, batch: Promise) -> Report:
    name = _first_input(inputs)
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


def _cannot_compare(error: Finding, promised: str, whole: str) -> Finding:
    rule = findings.UNDECIDED_PROMISE
    message = f"could not decide {promised}: comparing a batch with its single items needs {whole}"
    return error._replace(rule=rule.name, message=message, notes=(error.message, *error.notes))


def _with_findings(report: Report, found: list[Finding]) -> Report:
    return report._replace(findings=(*found, *report.findings), proved=())
