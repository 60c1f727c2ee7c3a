"""`--output-format json`: one document, with an entry for every file."""

from __future__ import annotations

import json
from typing import Any

from ...checker import Finding, Port
from ...checker.readable.results import Checked, Results


def render(results: Results) -> str:
    return json.dumps({"version": 1, "files": [_file(results, file) for file in results.files]}) + "\n"


def _file(results: Results, file: Checked) -> dict[str, Any]:
    report = file.report
    entry = {
        "path": report.path,
        "passed": results.passes(file) and not report.is_unchecked,
        "findings": list(map(_finding, report.findings)),
        "ignored": file.ignored,
        "baselined": file.baselined,
        "nodes": report.coverage._asdict(),
        "accepts": report.accepts,
        "assumes": report.assumes,
        "proved": report.proved,
        "inputs": [_port(port) | {"required": port.required} for port in report.inputs],
        "outputs": list(map(_port, report.outputs)),
        "contract": [term._asdict() for term in report.contract],
        "complete": report.complete,
    }
    if results.with_shapes:
        entry["largest"] = report.largest and report.largest._asdict()
        entry["symbols"] = {name: symbol._asdict() for name, symbol in report.symbols.items()}
        entry["tensors"] = {
            name: {"dtype": tensor.dtype, "format": tensor.format, "shape": tensor.shape, "range": tensor.range}
            for name, tensor in report.tensors.items()
        }
    return entry


def _port(port: Port) -> dict[str, Any]:
    return {"name": port.name, "dtype": port.dtype, "shape": port.shape, "range": port.range}


def _finding(finding: Finding) -> dict[str, Any]:
    entry = finding._asdict()
    entry["config"] = finding.config and finding.config._asdict()
    entry["change"] = finding.change and finding.change._asdict()
    entry["operands"] = [o._asdict() | {"origin": [hop._asdict() for hop in o.origin]} for o in finding.operands]
    return entry | {
        name: example and example.shapes for name, example in (("works", finding.works), ("fails", finding.fails))
    }
