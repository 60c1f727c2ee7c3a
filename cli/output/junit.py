"""`--output-format junit`: a suite for each file, and a failed case for each finding that fails the run."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...checker.readable import summary
from ...checker.readable.diagnostic import in_full
from ...checker.readable.results import FATAL, Checked, Results, node_path
from ...checker.readable.spans import PIPE_WIDTH, inert, plain
from ...checker.report import Location
from ..files.checkout import Checkout


def render(results: Results) -> str:
    checkout = Checkout()
    root = Element("testsuites", name="gkcheck")
    root.extend([_suite(results, file, checkout) for file in results.files])
    _count(root)
    indent(root)
    # Character references keep it sound on a stream of any encoding.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n'


def _suite(results: Results, file: Checked, checkout: Checkout) -> Element:
    path = inert(checkout.name(file.report.path))
    suite = Element("testsuite", name=path)
    output = []
    names: dict[str, int] = {}
    for finding in results.listed(file):
        text = plain(in_full(path, checkout.rooted(finding), PIPE_WIDTH))
        if not results.is_failing(finding):
            output.append(text)
            continue
        # GitLab shows only the first of the cases that share a name.
        name = inert(f"{finding.rule} at {node_path(finding)}" if finding.node else finding.rule)
        names[name] = names.get(name, 0) + 1
        if names[name] > 1:
            name += f" ({names[name]})"
        model = file.report.path
        place = checkout.place_to_edit(model, finding) or Location(model, finding.line)
        case = SubElement(suite, "testcase", name=name, classname=path, file=inert(checkout.name(place.path)))
        if place.line:
            case.set("line", str(place.line))
        kind = "error" if finding.rule in FATAL else "failure"
        SubElement(case, kind, message=inert(finding.message), type=finding.rule).text = text
    if not names:
        SubElement(suite, "testcase", name="gkcheck", classname=path, file=path)
    output.append(plain([[(summary.coverage([file]), "")], *summary.contract(results, file, PIPE_WIDTH)]))
    SubElement(suite, "system-out").text = "\n".join(output)
    _count(suite)
    return suite


def _count(element: Element) -> None:
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        element.set(attribute, str(len(list(element.iter(tag)))))
