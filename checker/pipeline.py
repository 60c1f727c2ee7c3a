"""One check, from a file to its report, as a sequence of passes."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from ..rules import findings
from ..rules.algebra.scope import Scope
from ..rules.records import NamedTuple
from .diagnose.declarations import claim_findings, claims_of, constant_outputs
from .diagnose.describe import Describer, fault_finding
from .diagnose.faults import branch_findings, fault_findings
from .diagnose.ledger import Verdict, classify, coverage
from .diagnose.signature import signature
from .errors import NoGraph, OptionError, Unreadable
from .graph.model import Fault, Model
from .graph.structure import check_structure
from .infer.engine import Engine
from .infer.frames import Frame
from .infer.inputs import Inputs
from .infer.trace import Trace
from .promise import Promise, Promised, promise_of
from .readable.report import Report
from .readers.detect import Source, read
from .report import Finding

COMPILERS = ("atc", "tensorrt")


def check(
    source: Source,
    *,
    input_shapes: Mapping[str, Sequence[int | str]] | None = None,
    dims: Mapping[str, Promised] | None = None,
    input_formats: Mapping[str, str] | None = None,
    batch: Promised | None = None,
    outputs: Sequence[str] | None = None,
    relations: Sequence[str] = (),
    input_values: Mapping[str, float] | None = None,
    gears: Sequence[Mapping[str, int]] = (),
    compiler: str | None = None,
    shapes: bool = False,
) -> Report:
    """Check a model, given as a path, as a file's bytes or as an `onnx.ModelProto`.

    `input_shapes` sets whole shapes, in which -1 keeps a dim as declared. `dims` promises sizes by name: one size,
    `(lo, hi)`, `(lo, hi, step)`, a `range`, or a string as `--dim` takes it. `batch` promises such sizes of the batch
    dim, and that each item gives what it gives alone. `shapes` fills the report's `tensors` and `symbols`.
    `outputs` are those that the caller fetches: only they are shown, and held to `batch`.

    `relations` like `"past+seq<=2048"` narrow the promises. `input_values` sets inputs of one element. `gears` are
    promised one by one, each with a size for the same dims. `compiler` is `"atc"`, whose shapes replace the declared
    ones, or `"tensorrt"`, which adds warnings of what that refuses.

    A model that cannot be read gives an `unreadable` finding. Options that do not fit raise `OptionError`.
    """
    path = os.fspath(source) if isinstance(source, (str, os.PathLike)) else "<model>"
    promises = {name: promise_of(name, sizes) for name, sizes in (dims or {}).items()}
    if compiler not in (None, *COMPILERS):
        raise OptionError(f"the compiler must be {' or '.join(COMPILERS)}, not {compiler!r}")
    set_shapes = input_shapes or {}
    formats = input_formats or {}
    values = input_values or {}
    relations = [relations] if isinstance(relations, str) else relations
    # A check makes many small objects and next to no garbage, so collecting during one only costs time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with Scope():
            model = read(source)
            if set_shapes or formats:
                from .graph.compilers import fit_to_inputs

                set_shapes, formats, promises = fit_to_inputs(model, set_shapes, formats, promises, gears, compiler)
            own_faults = [*model.faults, *check_structure(model)]
            if outputs is not None:
                model.graph.outputs = [name for name in model.graph.outputs if name in outputs] or model.graph.outputs

            def inputs_under(promises: Mapping[str, Promise]) -> Inputs:
                return Inputs(model, set_shapes, promises, formats, values)

            @cache
            def as_declared() -> Verdict:
                return _analyse(Engine(model, Inputs(model, {}, {}, {})), [], None).verdict

            def check_under(promises: Mapping[str, Promise]) -> tuple[Report, Frame, Describer]:
                if relations:
                    from .diagnose.relations import related_inputs

                    inputs = related_inputs(inputs_under, promises, relations)
                else:
                    inputs = inputs_under(promises)
                faults = [fault_finding(fault) for fault in (*own_faults, *inputs.faults)]
                analysis = _most_exact(model, inputs, faults, as_declared)
                return _report(analysis, path, shapes, compiler), analysis.trace.top, analysis.describe

            def report_under(promises: Mapping[str, Promise]) -> Report:
                if batch is None:
                    return check_under(promises)[0]
                from .diagnose.batches import batch_report

                return batch_report(check_under, inputs_under({}), promises, promise_of("batch", batch))

            if not gears:
                return _with_values(report_under(promises), values)
            from .diagnose.gears import gear_report

            return _with_values(gear_report(model, report_under, inputs_under, promises, gears), values)
    except Unreadable as error:
        finding = fault_finding(Fault(findings.UNREADABLE, str(error)))
        return Report(path, (finding,), holds_graph=not isinstance(error, NoGraph))
    finally:
        if was_collecting:
            gc.enable()


def _with_values(report: Report, values: Mapping[str, float]) -> Report:
    """The verdict holds only for the values that were set, and says so."""
    if not values:
        return report
    settings = [f"{name}={str(value).lower()}" for name, value in values.items()]
    if not report.proved:
        return report._replace(assumes=(*settings, *report.assumes), complete=False)
    return report._replace(proved=tuple(f"{text}, at {' '.join(settings)}" for text in report.proved), complete=False)


class Analysis(NamedTuple):
    engine: Engine
    trace: Trace
    describe: Describer
    verdict: Verdict

    @property
    def has_errors(self) -> bool:
        return _has_errors(self.verdict.findings)

    @property
    def is_complete(self) -> bool:
        """Whether there is no error, and the contract meets all that the input sizes decide."""
        return not self.has_errors and all(f.rule != findings.UNDECIDED_SIZES.name for f in self.verdict.findings)


def _has_errors(found: list[Finding]) -> bool:
    return any(finding.severity == "error" for finding in found)


def _most_exact(model: Model, inputs: Inputs, faults: list[Finding], as_declared: Callable[[], Verdict]) -> Analysis:
    """The usual analysis takes a few things as given. Unless its contract bears them out, it is done without them."""
    reference = as_declared if inputs.is_narrowed else None
    usual = _analyse(Engine(model, inputs), faults, reference)
    if usual.is_complete or not usual.engine.has_taken_as_given:
        return usual
    exact = _analyse(Engine(model, inputs, is_exact=True), faults, reference)
    return usual if usual.has_errors and exact.has_errors else exact


def _analyse(engine: Engine, faults: list[Finding], as_declared: Callable[[], Verdict] | None) -> Analysis:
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


def _report(analysis: Analysis, path: str, lists_shapes: bool, compiler: str | None) -> Report:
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
