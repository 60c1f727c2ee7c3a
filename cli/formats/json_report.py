"""`--output-format json`: one document, with an entry for every file."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from ...checker import Finding, Report


def render(reports: Sequence[Report], with_shapes: bool) -> str:
    return json.dumps({"version": 1, "files": [_file(report, with_shapes) for report in reports]}) + "\n"


def _file(report: Report, with_shapes: bool) -> dict[str, Any]:
    entry = {
        "path": report.path,
        "findings": list(map(_finding, report.findings)),
        "nodes": report.coverage._asdict(),
        "accepts": report.accepts,
        "proved": report.proved,
    }
    if with_shapes:
        entry["symbols"] = {name: symbol._asdict() for name, symbol in report.symbols.items()}
        entry["tensors"] = {
            name: {"dtype": tensor.dtype, "format": tensor.format, "shape": tensor.shape, "range": tensor.range}
            for name, tensor in report.tensors.items()
        }
    return entry


def _finding(finding: Finding) -> dict[str, Any]:
    entry = finding._asdict()
    entry["operands"] = [o._asdict() | {"origin": [hop._asdict() for hop in o.origin]} for o in finding.operands]
    return entry | {
        name: example and example.shapes for name, example in (("works", finding.works), ("fails", finding.fails))
    }
