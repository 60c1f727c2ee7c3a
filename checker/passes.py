"""The passes from a model and its inputs to a report."""

from __future__ import annotations

from collections.abc import Callable

from ..rules import findings
from ..rules.records import NamedTuple
from .diagnose.declarations import claim_findings, claims_of, constant_outputs
from .diagnose.describe import Describer, branch_findings, fault_finding, fault_findings
from .diagnose.ledger import Verdict, classify, coverage
from .diagnose.signature import signature
from .graph.model import Fault, Model
from .infer.engine import Engine
from .infer.inputs import Inputs
from .infer.trace import Trace
from .readable.full import Report
from .report import Finding


class Analysis(NamedTuple):
    engine: Engine
    trace: Trace
    describe: Describer
    verdict: Verdict

    @property
    def has_errors(self) -> bool:
        return _has_errors(self.verdict.findings)

    @property
    def is_refuted(self) -> bool:
        """Whether there is an error other than a promise that could not be decided."""
        return _has_errors([f for f in self.verdict.findings if f.rule != findings.UNDECIDED_PROMISE.name])

    @property
    def is_complete(self) -> bool:
        """Whether there is no error, and the contract meets all that the input sizes decide."""
        return not self.has_errors and all(f.rule != findings.UNDECIDED_SIZES.name for f in self.verdict.findings)


def _has_errors(found: list[Finding]) -> bool:
    return any(finding.severity == "error" for finding in found)


def most_exact(model: Model, inputs: Inputs, faults: list[Finding], as_declared: Callable[[], Verdict]) -> Analysis:
    """The usual analysis takes a few things as given. Unless its contract bears them out, it is done without them."""
    reference = as_declared if inputs.is_narrowed else None
    usual = analyse(Engine(model, inputs), faults, reference)
    if usual.is_complete or not usual.engine.has_taken_as_given:
        return usual
    exact = analyse(Engine(model, inputs, is_exact=True), faults, reference)
    if exact.has_errors and usual.has_errors and (exact.is_refuted or not usual.is_refuted):
        return usual
    return exact


def analyse(engine: Engine, faults: list[Finding], as_declared: Callable[[], Verdict] | None) -> Analysis:
    """Propagate, and judge the requirements. `faults` are those that reading the model showed."""
    inputs, describe = engine.inputs, Describer(engine.inputs)
    trace = Trace(engine.propagate(inputs.facts))
    ledger = classify(trace)
    if ledger.open and engine.has_summarised and not inputs.axes:
        trace = Trace(engine.propagate(inputs.facts, unrolls=True))
        ledger = classify(trace)
    if ledger.open and ledger.contract and engine.scope.has_lost_any and not ledger.errors:
        from .diagnose.floors import simplest_ledger

        ledger = simplest_ledger(engine, ledger)
    found = [*faults, *fault_findings(ledger.refuted, describe)]
    claims = list(claims_of(trace, inputs))
    doubtful = [claim for claim in claims if claim.condition is not False]
    verdict = Verdict(ledger, [])
    is_solvable = any(entry.condition is not False for entry in ledger.open)
    if ledger.contract or ledger.failing_branches or is_solvable or doubtful or inputs.promises:
        from .diagnose.judging import judge

        verdict = judge(ledger, doubtful, engine, describe, _has_errors(found), as_declared)
    found += verdict.findings
    found += branch_findings(verdict.unexplained(verdict.ledger.failing_branches), describe)
    found += claim_findings([*(claim for claim in claims if claim.condition is False), *verdict.stale], describe)
    if as_declared and _has_errors(found):
        found = _with_diagnoses(found, as_declared().findings)
    return Analysis(engine, trace, describe, verdict._replace(findings=found))


def _with_diagnoses(found: list[Finding], declared: list[Finding]) -> list[Finding]:
    """An error at a pinned or promised size keeps what is known of that node at all sizes."""
    warnings = {
        (finding.scope, finding.node): finding
        for finding in declared
        if finding.severity == "warning" and finding.fails
    }
    result = []
    for finding in found:
        warning = warnings.get((finding.scope, finding.node)) if finding.severity == "error" else None
        if warning:
            causes = [note for note in warning.notes if not note.startswith("at ")]
            finding = finding._replace(notes=(warning.message, *causes, *finding.notes), hint=warning.hint)
        result.append(finding)
    return result


def report_of(analysis: Analysis, path: str, lists_shapes: bool, compiler: str | None) -> Report:
    engine, trace, _, verdict = analysis
    found = [*verdict.findings, *_remarks(analysis)]
    if compiler == "tensorrt":
        from .diagnose.tensorrt import tensorrt_findings

        found += tensorrt_findings(engine, trace, analysis.describe)
    inputs, outputs = signature(trace.top, engine.inputs)
    # A promise may admit fewer sizes than the signature can tell, and no limit is looked for beside a defect.
    is_all_told = not (engine.inputs.is_narrowed and engine.inputs.axes) and not verdict.defects
    if engine.model.dialect.name == "onnx" and any(finding.severity != "note" for finding in found):
        from .diagnose.fixable import with_repairs

        found = with_repairs(found, engine.model)
    report = Report(
        path,
        inputs=inputs,
        outputs=outputs,
        complete=analysis.is_complete and verdict.ledger.is_closed and is_all_told,
        coverage=coverage(engine.model, trace, verdict.ledger),
        accepts=tuple(limitation.text for limitation in verdict.contract),
        proved=() if analysis.has_errors else verdict.proved,
        contract=(*verdict.contract, *verdict.defects),
    )
    if assumptions := [assumption for visit in trace.visits for assumption in visit.step.assumptions]:
        from .diagnose.wording import assumption_lines

        report = report._replace(assumes=assumption_lines(assumptions))
    if lists_shapes:
        from .diagnose.largest import peak
        from .diagnose.tensors import list_tensors

        tensors, symbols = list_tensors(engine, trace, verdict.ledger if analysis.is_complete else None)
        largest = None if analysis.has_errors else peak(engine, trace)
        report = report._replace(tensors=tensors, symbols=symbols, largest=largest.summary if largest else None)
    for frame, scope in trace.frames.items():
        for node, crash in frame.crashes.items():
            found.append(fault_finding(Fault(findings.INTERNAL_ERROR, f"the rule raised {crash}", node, scope)))
    return report._replace(findings=tuple(sorted(found, key=lambda f: -findings.SEVERITIES.index(f.severity))))


def _remarks(analysis: Analysis) -> list[Finding]:
    """What does not bear on the verdict: failing defaults, mistakes that run, and the notes on what is open."""
    engine, trace, describe, verdict = analysis
    found: list[Finding] = []
    if engine.inputs.defaults and not analysis.has_errors:
        from .diagnose.defaults import default_findings

        found += default_findings(engine, describe)
    if engine.inputs.has_formats or any(visit.step.lints for visit in trace.visits):
        from .diagnose.lints import lint

        found += lint(trace, describe)
    if engine.inputs.axes and (constants := list(constant_outputs(trace, engine.inputs))):
        found += fault_findings(constants, describe)
    if verdict.ledger.open:
        from .diagnose.gaps import gap_notes

        has_faults = bool(verdict.ledger.errors) or any(frame.graph.unresolved for frame in trace.frames)
        found += gap_notes(verdict.unexplained(verdict.ledger.open), engine.model, describe, has_faults)
    return found
