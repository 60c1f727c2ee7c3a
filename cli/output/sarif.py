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
from ...checker.readable.results import Checked, Results, node_path
from ...checker.readable.spans import inert, plain
from ...checker.readable.summary import overall
from ...rules.explanations import explain
from ...rules.findings import RULES
from .. import VERSION
from ..discovery import STDIN
from ..files.checkout import Checkout
from ..files.identity import identify
from ..files.paths import is_outside, relative_path

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# In a message, square brackets would make a link and braces a placeholder.
IN_MESSAGE = str.maketrans({"[": "\\[", "]": "\\]", "\\": "\\\\", "{": "{{", "}": "}}"})


def render(results: Results) -> str:
    checkout = Checkout()
    rules = sorted({finding.rule for file in results.files for finding in results.listed(file)})
    run = {
        "tool": {"driver": {"name": "gkcheck", "version": VERSION, "rules": list(map(_rule, rules))}},
        "invocations": [{"executionSuccessful": results.exit_code != 2}],
        "results": [result for file in results.files for result in _results(results, file, rules, checkout)],
        "properties": {
            "summary": plain([overall(results)]).rstrip(),
            "contracts": _contracts(results, checkout),
        },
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


def _contracts(results: Results, checkout: Checkout) -> dict[str, Any]:
    """Which sizes work is no fault, so it is no result: GitHub would make an alert of each."""
    contracts = {}
    for file in results.files:
        report = file.report
        if report.accepts or report.proved:
            terms = {"accepts": report.accepts, "assumes": report.assumes, "proved": report.proved}
            contracts[_uri(report.path, checkout)] = terms
    return contracts


def _results(results: Results, file: Checked, rules: list[str], checkout: Checkout) -> Iterator[dict[str, Any]]:
    path = file.report.path
    uri = _uri(path, checkout)
    seen: Counter[str] = Counter()
    for finding in results.listed(file):
        digest = sha256(json.dumps([uri, *identify(finding)]).encode()).hexdigest()[:16]
        seen[digest] += 1
        fingerprint = f"{digest}:{seen[digest]}"
        result = {"ruleId": finding.rule, "ruleIndex": rules.index(finding.rule), "level": finding.severity}
        in_model = _location(uri, finding.line) | {"logicalLocations": _nodes(finding)}
        if source := checkout.place_to_edit(path, finding):
            yield result | {
                "message": _message(f"{checkout.name(path)}: {sentence(finding)}"),
                "locations": [_location(_uri(source.path, checkout), source.line)],
                "relatedLocations": [in_model],
                # GitHub's upload hashes a source line itself, and warns if its own key has another value.
                "partialFingerprints": {"gkcheck/v1": fingerprint},
            }
        else:
            yield result | {
                "message": _message(sentence(finding)),
                "locations": [in_model],
                # GitHub reads only this key, and its own hash of a model would change with each export.
                "partialFingerprints": {"primaryLocationLineHash": fingerprint},
            }


def _message(text: str) -> dict[str, str]:
    return {"text": inert(text).translate(IN_MESSAGE)}


def _uri(path: str, checkout: Checkout) -> str:
    if path != STDIN and is_outside(relative_path(path, checkout.root)):
        return Path(os.path.abspath(path)).as_uri()
    return quote(os.fsencode(checkout.name(path)))


def _location(uri: str, line: int | None) -> dict[str, Any]:
    physical: dict[str, Any] = {"artifactLocation": {"uri": uri}}
    # Without a region, the alert is on the whole file. With one, GitHub's upload reads all of the file to hash it.
    if line:
        physical["region"] = {"startLine": line}
    return {"physicalLocation": physical}


def _nodes(finding: Finding) -> list[dict[str, str]]:
    return [{"name": inert(finding.node), "fullyQualifiedName": inert(node_path(finding))}] if finding.node else []
