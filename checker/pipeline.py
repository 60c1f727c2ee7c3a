"""One check, from a file to its report."""

from __future__ import annotations

import gc
import os
from _thread import RLock
from collections.abc import Mapping, Sequence

from ..rules import findings
from ..rules.algebra import dims as algebra
from .diagnose import verdicts
from .diagnose.as_declared import AsDeclared
from .diagnose.describe import Describer, fault_finding
from .errors import NoGraph, Unreadable
from .graph.model import Fault, Model
from .graph.structure import check_structure
from .infer.engine import Engine
from .infer.inputs import Promise, Sizes
from .infer.trace import Stated, Survey
from .readers.detect import Source, read
from .report import Finding, Report

# The algebra's tables are shared, and belong to one check at a time.
_one_at_a_time = RLock()


def check(
    source: Source,
    *,
    input_shapes: Mapping[str, Sequence[int | str]] | None = None,
    dims: Mapping[str, int | tuple[int, ...] | range] | None = None,
    input_formats: Mapping[str, str] | None = None,
    shapes: bool = False,
) -> Report:
    """Check a model, given as a path, as a file's bytes or as an `onnx.ModelProto`.

    `input_shapes` sets whole shapes, in which -1 keeps a dim as declared. `dims` promises sizes by name: one size,
    `(lo, hi)`, `(lo, hi, step)` or a `range`. `shapes` fills the report's `tensors` and `symbols`.
    A model that cannot be read gives an `unreadable` finding. Options that do not fit it raise `OptionError`.
    """
    path = os.fspath(source) if isinstance(source, (str, os.PathLike)) else "<model>"
    promises = {name: _promise(sizes) for name, sizes in (dims or {}).items()}
    with _one_at_a_time:
        # A check makes many small objects and next to no garbage, so collecting during one only costs time.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            model = read(source)
            return _check(model, Sizes(model, input_shapes or {}, promises, input_formats or {}), path, shapes)
        except Unreadable as error:
            finding = fault_finding(Fault(findings.UNREADABLE, str(error)))
            return Report(path, (finding,), holds_graph=not isinstance(error, NoGraph))
        finally:
            algebra.interned.clear()
            if was_collecting:
                gc.enable()


def _promise(sizes: int | tuple[int, ...] | range) -> Promise:
    if isinstance(sizes, range):
        return Promise(sizes.start, sizes.stop - 1, sizes.step)
    return Promise(sizes, sizes) if isinstance(sizes, int) else Promise(*sizes)


def _check(model: Model, sizes: Sizes, path: str, list_shapes: bool) -> Report:
    found = [fault_finding(fault) for fault in (*model.faults, *check_structure(model), *sizes.faults)]
    engine, describe = Engine(model, sizes), Describer(sizes)
    survey = Survey(engine.propagate_assuming())
    as_declared = AsDeclared(model) if sizes.is_narrowed else None
    found += verdicts.faults(survey, describe, as_declared)
    claims = list(verdicts.claims(survey, sizes, model.dialect))
    broken_claims = [claim for claim in claims if claim.condition is False]
    report = Report(path, coverage=survey.coverage(model))
    doubts: dict[str, str] = {}
    if sizes.axes and (
        survey.undecided or len(broken_claims) < len(claims) or any(map(verdicts.is_for_solver, survey.refuted))
    ):
        from .diagnose.sizes import Judge

        judge = Judge(survey, engine, describe, is_sound=all(finding.severity != "error" for finding in found))
        broken_claims += judge.stale([claim for claim in claims if claim.condition is not False])
        judge.run(as_declared)
        found += judge.findings
        accepts = tuple(finding.message for finding in judge.findings if finding.rule == findings.SIZE_CONTRACT.name)
        report, doubts = report._replace(accepts=accepts), judge.doubts()
    found += _claim_findings(broken_claims, describe)
    if sizes.promises and all(finding.severity != "error" for finding in found):
        proved, undecided = verdicts.promises(sizes, doubts, report.coverage, found)
        report, found = report._replace(proved=proved), found + undecided
    if survey.suspects or sizes.has_formats:
        from .diagnose.lints import lint

        found += lint(survey, describe, model.dialect)
    found += verdicts.gaps(survey, describe)
    if list_shapes:
        from .diagnose.tensors import list_tensors

        tensors, symbols = list_tensors(survey, describe)
        report = report._replace(tensors=tensors, symbols=symbols)
    for frame, scope in survey.frames.items():
        for node, crash in frame.crashes.items():
            found.append(fault_finding(Fault(findings.INTERNAL_ERROR, f"the rule raised {crash}", node, scope)))
    return report._replace(findings=tuple(sorted(found, key=lambda f: -findings.SEVERITIES.index(f.severity))))


def _claim_findings(broken: list[Stated], describe: Describer) -> list[Finding]:
    """One edit leaves every later declaration stale, so the first of each kind stands for the rest."""
    found = []
    for rule in (findings.DECLARED_DTYPE, findings.STALE_SHAPE):
        if group := [claim for claim in broken if claim.requirement.rule is rule]:
            order = {node: index for index, node in enumerate(group[0].place.frame.graph.nodes)}
            first, *others = sorted(group, key=lambda claim: order.get(claim.place.node, len(order)))
            finding = describe.finding(first.place, first.requirement)
            found.append(finding._replace(similar=tuple(claim.place.node.label for claim in others)))
    return found
