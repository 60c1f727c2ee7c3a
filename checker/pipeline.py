"""One check, from a file and its options to a report."""

from __future__ import annotations

import gc
import os
from collections.abc import Mapping, Sequence
from functools import cached_property

from ..rules import findings
from ..rules.algebra.scope import Scope
from ..rules.records import NamedTuple
from .diagnose.describe import Describer, fault_finding
from .diagnose.ledger import Verdict
from .errors import NoGraph, OptionError, Unreadable
from .graph.model import Fault, Model
from .graph.structure import check_structure
from .infer.engine import Engine
from .infer.frames import Frame
from .infer.inputs import Inputs, Promise
from .passes import analyse, most_exact, report_of
from .readable.full import Report
from .readers.detect import Source, read

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .promise import Promised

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
    promises = {name: _promise_of(name, sizes) for name, sizes in (dims or {}).items()}
    if compiler not in (None, *COMPILERS):
        raise OptionError(f"the compiler must be {' or '.join(COMPILERS)}, not {compiler!r}")
    request = Request(
        path,
        input_shapes or {},
        input_formats or {},
        input_values or {},
        [relations] if isinstance(relations, str) else relations,
        None if batch is None else _promise_of("batch", batch),
        compiler,
        shapes,
    )
    # A check makes many small objects and next to no garbage, so collecting during one only costs time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with Scope():
            return _with_values(_check(read(source), request, promises, gears, outputs), request.values)
    except Unreadable as error:
        finding = fault_finding(Fault(findings.UNREADABLE, str(error)))
        return Report(path, (finding,), holds_graph=not isinstance(error, NoGraph))
    finally:
        if was_collecting:
            gc.enable()


class Request(NamedTuple):
    """The options that stay the same while a batch proof or a gear varies the promises."""

    path: str
    shapes: Mapping[str, Sequence[int | str]]
    formats: Mapping[str, str]
    values: Mapping[str, float]
    relations: Sequence[str]
    batch: Promise | None
    compiler: str | None
    lists_shapes: bool


def _promise_of(name: str, sizes: Promised) -> Promise:
    from .promise import promise_of

    return promise_of(name, sizes)


def _check(
    model: Model,
    request: Request,
    promises: dict[str, Promise],
    gears: Sequence[Mapping[str, int]],
    outputs: Sequence[str] | None,
) -> Report:
    if request.shapes or request.formats:
        from .graph.compilers import fit_to_inputs

        shapes, formats, promises = fit_to_inputs(
            model, request.shapes, request.formats, promises, gears, request.compiler
        )
        request = request._replace(shapes=shapes, formats=formats)
    checker = ModelChecker(model, request, [*model.faults, *check_structure(model)])
    if outputs is not None:
        model.graph.outputs = [name for name in model.graph.outputs if name in outputs] or model.graph.outputs
    if not gears:
        return checker.report(promises)
    from .diagnose.gears import gear_report

    return gear_report(model, checker.report, checker.inputs, promises, gears)


class ModelChecker:
    """Checks one model under as many sets of promises as asked. `faults` are those that reading it showed."""

    def __init__(self, model: Model, request: Request, faults: list[Fault]) -> None:
        self.model, self.request, self.faults = model, request, faults

    def inputs(self, promises: Mapping[str, Promise]) -> Inputs:
        return Inputs(self.model, self.request.shapes, promises, self.request.formats, self.request.values)

    @cached_property
    def as_declared(self) -> Verdict:
        return analyse(Engine(self.model, Inputs(self.model, {}, {}, {})), [], None).verdict

    def report(self, promises: Mapping[str, Promise]) -> Report:
        if self.request.batch is None:
            return self.on_sizes(promises)[0]
        from .diagnose.batches import batch_report

        return batch_report(self.on_sizes, self.inputs({}), promises, self.request.batch)

    def on_sizes(self, promises: Mapping[str, Promise]) -> tuple[Report, Frame, Describer]:
        """The report on the sizes alone, and the propagation behind it."""
        request = self.request
        if request.relations:
            from .diagnose.relations import related_inputs

            inputs = related_inputs(self.inputs, promises, request.relations)
        else:
            inputs = self.inputs(promises)
        faults = [fault_finding(fault) for fault in (*self.faults, *inputs.faults)]
        analysis = most_exact(self.model, inputs, faults, lambda: self.as_declared)
        report = report_of(analysis, request.path, request.lists_shapes, request.compiler)
        return report, analysis.trace.top, analysis.describe


def _with_values(report: Report, values: Mapping[str, float]) -> Report:
    """The verdict holds only for the values that were set, and says so."""
    if not values:
        return report
    settings = [f"{name}={str(value).lower()}" for name, value in values.items()]
    if not report.proved:
        return report._replace(assumes=(*settings, *report.assumes), complete=False)
    return report._replace(proved=tuple(f"{text}, at {' '.join(settings)}" for text in report.proved), complete=False)
