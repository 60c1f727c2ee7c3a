"""`--output-format sarif`: SARIF 2.1.0, as GitHub code scanning takes it."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...checker import Finding
from ...checker.readable.diagnostic import sentence
from ...checker.readable.results import Results, grouped, node_path
from ...checker.readable.spans import inert, plain
from ...checker.readable.summary import overall
from ...checker.report import Record
from ...rules.explanations import explain
from ...rules.findings import RULES
from .. import VERSION
from ..files.identity import identify
from ..files.paths import is_outside, relative_path

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# In a message, square brackets would make a link and braces a placeholder.
IN_MESSAGE = str.maketrans({"[": "\\[", "]": "\\]", "\\": "\\\\", "{": "{{", "}": "}}"})


def render(results: Results) -> str:
    rules = sorted({finding.rule for file in results.files for finding in file.report.findings})
    run = {
        "tool": {"driver": {"name": "gkcheck", "version": VERSION, "rules": list(map(_rule, rules))}},
        "invocations": [{"executionSuccessful": results.exit_code != 2}],
        "results": [result for file in results.files for result in _results(file.report, rules)],
        "properties": {"summary": plain([overall(results)]).rstrip()},
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(name: str) -> dict[str, Any]:
    explanation = explain(RULES[name])
    return {
        "id": name,
        "shortDescription": {"text": explanation.summary},
        "fullDescription": {"text": explanation.why or explanation.summary},
        "help": {"text": explanation.fix or explanation.summary, "markdown": explanation.markdown},
        "defaultConfiguration": {"level": RULES[name].severity},
    }


def _results(report: Record, rules: list[str]) -> Iterator[dict[str, Any]]:
    uri = _uri(report.path)
    seen: Counter[str] = Counter()
    for finding in grouped(report.findings):
        digest = sha256(json.dumps([uri, *identify(finding)]).encode()).hexdigest()[:16]
        seen[digest] += 1
        yield {
            "ruleId": finding.rule,
            "ruleIndex": rules.index(finding.rule),
            "level": finding.severity,
            "message": {"text": inert(sentence(finding)).translate(IN_MESSAGE)},
            "locations": [_location(uri, finding)],
            # GitHub reads only this key, and would otherwise hash the bytes, which change with each export.
            "partialFingerprints": {"primaryLocationLineHash": f"{digest}:{seen[digest]}"},
        }


def _uri(path: str) -> str:
    relative = relative_path(path, os.getcwd())
    return Path(os.path.abspath(path)).as_uri() if is_outside(relative) else quote(os.fsencode(relative))


def _location(uri: str, finding: Finding) -> dict[str, Any]:
    # GitHub needs a line, also for a binary file.
    physical = {"artifactLocation": {"uri": uri}, "region": {"startLine": finding.line or 1}}
    logical = [{"name": inert(finding.node), "fullyQualifiedName": inert(node_path(finding))}] if finding.node else []
    return {"physicalLocation": physical, "logicalLocations": logical}
