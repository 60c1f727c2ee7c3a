"""Takes a model in, has it repaired, and hands back the copy with the files that it needs."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

import onnx

from ....rules import findings
from ....rules.algebra.scope import Scope
from ...diagnose.describe import fault_finding
from ...errors import OptionError, Unreadable
from ...graph.model import Fault
from ...graph.structure import check_structure
from ...infer.inputs import Promise
from ...pipeline import check
from ...readable.full import Report
from ...readers.detect import Draft, Source, file_contents, read
from ...readers.onnx.external import DataFiles, Unavailable
from ..protos import CannotCopy, explaining_size, external_files
from .repairing import Refusal, Repairer
from .request import named_ranges
from .result import Repair


def repair_of(
    source: Source,
    shapes: Mapping[str, Sequence[int | str]],
    promises: Mapping[str, Promise],
    batch: Promise | None,
    lists_shapes: bool,
) -> Repair:
    label = os.fspath(source) if isinstance(source, (str, os.PathLike)) else "<model>"
    try:
        with Scope(), explaining_size():
            original = _loaded(source)
            model = read(original)
            if model.dialect.name != "onnx":
                raise CannotCopy("only ONNX models can be, and this graph is in another format")
            faults = [fault for fault in (*model.faults, *check_structure(model)) if fault.rule.severity == "error"]
            if faults:
                raise Refusal(map(fault_finding, faults))
            shapes, ranges = named_ranges(model, shapes)
            repairer = Repairer(original, model, shapes, {**ranges, **promises}, batch, lists_shapes)
            copy, report = repairer.repaired()
            data = copy.proto.SerializeToString()
        return Repair(
            data,
            report._replace(path="<copy>"),
            tuple(copy.changes),
            tuple(repairer.unproved),
            _data_files(copy.proto, original),
        )
    except Refusal as refusal:
        as_it_is = check(original)
        return Repair(None, as_it_is._replace(path=label, findings=refusal.findings, accepts=(), contract=()))
    except Unreadable as error:
        return Repair(None, Report(label, (fault_finding(Fault(findings.UNREADABLE, str(error))),)))
    except CannotCopy as error:
        raise OptionError(f"the model cannot be repaired: {error}") from None


def _loaded(source: Source) -> Draft:
    if isinstance(source, (str, os.PathLike)):
        return Draft(file_contents(os.fspath(source)), os.fspath(source))
    if isinstance(source, Draft):
        return source
    return Draft(memoryview(source if isinstance(source, bytes) else source.SerializeToString()), None)


def _data_files(proto: onnx.ModelProto, original: Draft) -> dict[str, str]:
    """One that is not at hand is left out, and the copy names it as the original does."""
    files, found = DataFiles(original.path), {}
    for location in sorted(set(external_files(proto))):
        with suppress(Unavailable):
            found[location] = files.file(location).path
    return found
