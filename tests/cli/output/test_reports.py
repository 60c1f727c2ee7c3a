"""Each output format, parsed back."""

import json
import re
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from support.command_line import ROOT, broken, even, put, reword_findings, traced

from gkcheck.cli.config.settings import OUTPUT_FORMATS

ODD_NAME = 'a\x1b[31m\n::error::[bold]<b>&"|```%0A\u202e{0}é'
ODD_SHOWN = 'a\\x1b[31m\\n::error::[bold]<b>&"|```%0A\\u202e{0}é'
ODD_PATH = "my models/a,b:c|`.onnx"


@pytest.fixture
def report(gkcheck):
    """The output for a file with an error, one with a warning, one with a note, and one that is missing."""
    paths = put(ODD_PATH, broken(ODD_NAME)), put("traced.onnx", traced()), put("even.onnx", even()), "gone.onnx"

    def run(name, *options):
        result = gkcheck(*paths, f"--output-format={name}", *options)
        assert result.code == 2
        return result.out

    return run


@pytest.mark.parametrize("name", OUTPUT_FORMATS)
def test_control_characters_are_inert_and_a_file_gets_the_same(report, name):
    text = report(name)
    assert text.replace("\n", "").isprintable()
    assert not re.search(r"(?m)^\s*::error::", text)
    assert report(name, "--output-file=out/report") == ""
    assert Path("out/report").read_text(encoding="utf-8") == text


def test_json(report):
    document = json.loads(report("json"))
    odd, fixed, limited, gone = (entry["findings"][0] for entry in document["files"])
    assert (document["version"], odd["node"], odd["op"], gone["rule"]) == (1, ODD_NAME, "Add", "unreadable")
    assert (fixed["severity"], fixed["works"]) == ("warning", {"x": [2, 4]})
    assert limited["fails"]["x"][2] % 2 == 1


def test_concise(report):
    *lines, summary = report("concise").splitlines()
    assert [re.match(r"(.+?): (\w+)\[([a-z-]+)\]: ", line).groups() for line in lines] == [
        (ODD_PATH, "error", "broadcast"),
        ("traced.onnx", "warning", "fixed-dim"),
        ("even.onnx", "note", "size-contract"),
        ("gone.onnx", "error", "unreadable"),
    ]
    assert "3 nodes checked, 0 unchecked" in summary


def test_github(report):
    commands = [re.fullmatch(r"::(\w+) ([^:]*)::(.*)", line).groups() for line in report("github").splitlines()[:-2]]
    assert [level for level, _, _ in commands] == ["error", "error", "warning"]
    assert commands[0][1] == "title=gkcheck (unreadable),file=gone.onnx"
    _, properties, message = commands[1]
    assert {key: unquote(value) for key, value in (pair.split("=") for pair in properties.split(","))} == {
        "title": "gkcheck (broadcast)",
        "file": ODD_PATH,
    }
    assert ODD_SHOWN in unquote(message)


def test_junit(report):
    root = ElementTree.fromstring(report("junit").encode())
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("4", "2", "1")
    cases = list(root.iter("testcase"))
    assert [[child.tag for child in case] for case in cases] == [["failure"], ["failure"], [], ["error"]]
    assert (cases[0].get("name"), cases[0].get("classname")) == (f"broadcast at {ODD_SHOWN}", ODD_PATH)
    assert "height % 2 == 0" in root[2].find("system-out").text


def test_sarif(report):
    document = json.loads(report("sarif"))
    (run,) = document["runs"]
    rules, results = run["tool"]["driver"]["rules"], run["results"]
    assert (document["version"], run["invocations"]) == ("2.1.0", [{"executionSuccessful": False}])
    assert [result["level"] for result in results] == ["error", "warning", "error"]
    assert all(rules[result["ruleIndex"]]["id"] == result["ruleId"] for result in results)
    assert all("**Fix:**" in rule["help"]["markdown"] for rule in rules)
    (location,) = results[0]["locations"]
    uri = location["physicalLocation"]["artifactLocation"]["uri"]
    assert re.fullmatch(r"[\w%./]+", uri) and unquote(uri) == ODD_PATH
    assert location["logicalLocations"][0]["name"] == ODD_SHOWN


def test_sarif_fingerprints_survive_renumbering_and_rewording(gkcheck, monkeypatch):
    def fingerprint(model):
        document = json.loads(gkcheck(put("m.onnx", model), "--output-format=sarif").out)
        return document["runs"][0]["results"][0]["partialFingerprints"]

    first = fingerprint(broken("Add_1"))
    assert first == fingerprint(broken("Add_22")) != fingerprint(broken("/head/Add_1"))
    reword_findings(monkeypatch)
    assert fingerprint(broken("Add_1")) == first


def test_markdown(report):
    parser = MarkdownIt().enable("table")
    text = report("markdown", "--shapes")
    html, fences = parser.render(text), [token for token in parser.parse(text) if token.type == "fence"]
    assert "<b>" not in html and f"<td><code>{ODD_PATH}</code></td>" in html
    assert "accepts <code>height % 2 == 0</code>" in html and "<td><code>[batch, 4]</code></td>" in html
    assert [fence.info for fence in fences] == ["text", "mermaid", "text", "mermaid", "text"]
    assert ODD_SHOWN in fences[0].content
    label = re.search(r'failure\["([^"<`|]*)"\]', fences[1].content)[1]
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == f"{ODD_SHOWN} (Add)"


def test_the_chart_leads_from_cause_to_failure(gkcheck):
    text = gkcheck(ROOT / "docs/examples/detector.onnxtxt", "--output-format=markdown").out
    chart = re.search(r"(?s)```mermaid(.*?)```", text)[1]
    following = dict(re.findall(r"(\w+) -->(?:\|.*\|)? (\w+)", chart))
    cause = re.search(r'(\w+)\["[^"]*Transpose', chart)[1]
    assert following[following[cause]] == "failure"


@pytest.mark.parametrize(
    ("name", "mark"),
    [("full", "m.txt:3:"), ("concise", "m.txt:3:"), ("github", "line=3"), ("junit", 'line="3"'), ("sarif", 'Line": 3')],
)
def test_a_text_graph_gives_its_line(gkcheck, name, mark):
    put("m.txt", '<ir_version: 10, opset_import: ["" : 21]>\ng (float[2] a, float[3] b) => (y) {\ny = Add (a, b)\n}')
    assert mark in gkcheck("m.txt", f"--output-format={name}").out
