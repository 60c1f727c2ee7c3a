"""What CI services are told: which findings, in which order, and at which file."""

import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.command_line import broken, even, healthy, put, spawn, traced
from support.models import parse


@pytest.fixture(autouse=True)
def repository(scratch_folder, monkeypatch):
    put("project/.git/HEAD", "ref: refs/heads/main\n")
    monkeypatch.chdir("project")


def sarif(gkcheck, *arguments):
    (run,) = json.loads(gkcheck(*arguments, "--output-format=sarif").out)["runs"]
    return run


def annotations(gkcheck, *arguments):
    """Each as its kind, its properties and its message."""
    commands = re.findall(r"(?m)^::(\w+) ([^:]*)::(.*)$", gkcheck(*arguments, "--output-format=github").out)
    return [(kind, dict(pair.split("=") for pair in listed.split(",")), text) for kind, listed, text in commands]


def exported_from(source, line=2):
    model = broken()
    model.graph.node[0].doc_string = f'File "{source}", line {line}, in forward'
    return put("models/m.onnx", model)


def with_errors(count):
    inputs = ", ".join(f"float[{5 + index}] b{index}" for index in range(count))
    body = "\n".join(f"y{index} = Add (x, b{index})" for index in range(count))
    return parse(f"float[4] x, {inputs}", body, outputs="y0")


def test_the_contract_is_stated_and_is_no_alert(gkcheck):
    path = put("m.onnx", even())
    run = sarif(gkcheck, path)
    assert (run["results"], run["tool"]["driver"]["rules"], annotations(gkcheck, path)) == ([], [], [])
    assert run["properties"]["contracts"][path]["accepts"] == ["height % 2 == 0"]
    assert "gkcheck: m.onnx: accepts height % 2 == 0\n" in gkcheck(path, "--output-format=github").out


def test_a_contract_that_fails_the_run_is_an_alert(gkcheck):
    arguments = put("m.onnx", even()), "--fail-on=note"
    assert [result["ruleId"] for result in sarif(gkcheck, *arguments)["results"]] == ["size-contract"]
    assert [kind for kind, _, _ in annotations(gkcheck, *arguments)] == ["notice"]


def test_ten_annotations_need_no_count(gkcheck):
    shown = annotations(gkcheck, put("m.onnx", with_errors(10)))
    assert [properties["file"] for _, properties, _ in shown] == ["m.onnx"] * 10


def test_the_worst_come_first_and_the_rest_are_counted(gkcheck):
    paths = put("warns.onnx", traced()), put("many.onnx", with_errors(12)), put("one.onnx", broken()), "gone.onnx"
    shown = annotations(gkcheck, *paths)
    assert [kind for kind, _, _ in shown] == ["error"] * 10 + ["warning"]
    assert [properties["file"] for _, properties, _ in shown[:4]] == ["gone.onnx", "many.onnx", "one.onnx", "many.onnx"]
    assert shown[9][2].startswith("5 more errors in 1 file (5 broadcast)")
    assert gkcheck(*paths, "--output-format=github").out.count("gkcheck: many.onnx: error[broadcast]") == 5


def test_no_line_of_the_log_is_a_command(gkcheck):
    text = gkcheck(put("##[error]m.onnx", even()), "--output-format=github").out
    assert "##[" not in text and all(line.startswith("gkcheck: ") for line in text.splitlines())


@pytest.mark.parametrize("has_git", [True, False])
def test_paths_start_at_the_root(gkcheck, monkeypatch, has_git):
    from_root = sarif(gkcheck, put("models/new/m.onnx", broken()))["results"]
    if not has_git:
        os.rename(".git", "git")
        monkeypatch.setenv("GITHUB_WORKSPACE", os.getcwd())
    monkeypatch.chdir("models")
    for path in ("new/m.onnx", os.path.abspath("new/m.onnx")):
        assert sarif(gkcheck, path)["results"] == from_root
        assert annotations(gkcheck, path)[0][1]["file"] == "models/new/m.onnx"
        suites = ElementTree.fromstring(gkcheck(path, "--output-format=junit").out)
        assert suites.find(".//testcase").get("file") == "models/new/m.onnx"


def test_a_config_is_named_from_the_root(gkcheck, monkeypatch):
    put("serving/net/1/model.onnx", healthy())
    config = put("serving/net/config.pbtxt", 'name: "net"\ninput { name: "x" data_type: TYPE_INT8 dims: [-1, 4] }')
    monkeypatch.chdir("serving")
    ((_, properties, message),) = annotations(gkcheck, "net")
    assert (properties["file"], properties["line"]) == (config, "2") and f"--> {config}:2" in message
    (result,) = sarif(gkcheck, "net")["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"] == {"uri": config}
    case = ElementTree.fromstring(gkcheck("net", "--output-format=junit").out).find(".//testcase")
    assert (case.get("file"), case.get("line")) == (config, "2")


def test_what_is_not_in_the_checkout(gkcheck):
    (result,) = sarif(gkcheck, put("../m.onnx", broken()))["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == Path("../m.onnx").resolve().as_uri()
    piped = spawn("-", "--output-format=github", stdin=broken().SerializeToString())
    assert piped.out.startswith("::error title=gkcheck (broadcast)::")


def test_a_binary_model_has_no_region(gkcheck):
    (result,) = sarif(gkcheck, put("m.onnx", broken()))["results"]
    assert result["locations"][0]["physicalLocation"] == {"artifactLocation": {"uri": "m.onnx"}}
    assert list(result["partialFingerprints"]) == ["primaryLocationLineHash"]


@pytest.mark.parametrize(
    ("recorded", "expected"),
    [
        ("net/head.py", "net/head.py"),
        ("./net/head.py", "net/head.py"),
        ("beside.py", "models/beside.py"),
        ("{root}/export.py", "export.py"),
        ("/home/ann/clone/net/head.py", "net/head.py"),
        ("/home/ann/project/export.py", "export.py"),
        (r"C:\Users\ann\clone\net\head.py", "net/head.py"),
    ],
)
def test_the_exporters_line_is_annotated(gkcheck, recorded, expected):
    put(expected, "import torch\ny = x + bias\n")
    path = exported_from(recorded.format(root=os.getcwd()))
    ((_, properties, message),) = annotations(gkcheck, path)
    assert (properties["file"], properties["line"]) == (expected, "2") and path in message
    (result,) = sarif(gkcheck, path)["results"]
    place = {"artifactLocation": {"uri": expected}, "region": {"startLine": 2}}
    assert result["locations"] == [{"physicalLocation": place}]
    assert result["relatedLocations"][0]["physicalLocation"] == {"artifactLocation": {"uri": path}}
    assert path in result["message"]["text"] and "primaryLocationLineHash" not in result["partialFingerprints"]


@pytest.mark.parametrize(
    ("recorded", "line"),
    [
        ("gone.py", 2),
        ("../outside.py", 2),
        ("{root}/../outside.py", 2),
        ("link.py", 2),
        ("folder.py", 1),
        (".git/HEAD", 1),
        ("head.py", 3),
        ("head.py", 0),
        ("/another/library/head.py", 2),
        ("/usr/lib/site-packages/net/head.py", 2),
        ("{root}/env/site-packages/head.py", 2),
        ("/home/ann/project/net/net/head.py", 2),
        ("a\0b.py", 2),
        pytest.param("a" * 900 + ".py", 2, id="long"),
    ],
)
def test_any_other_source_leaves_the_finding_on_the_model(gkcheck, recorded, line):
    for file in ("../outside.py", "head.py", "net/head.py", "net/net/head.py", "env/site-packages/head.py"):
        put(file, "import torch\ny = x + bias\n")
    os.symlink("../outside.py", "link.py")
    os.mkdir("folder.py")
    path = exported_from(recorded.format(root=os.getcwd()), line)
    assert annotations(gkcheck, path)[0][1] == {"title": "gkcheck (broadcast)", "file": path}


def test_concise_shows_what_was_proved(gkcheck):
    text = gkcheck(put("m.onnx", healthy()), "--dim=batch=1..8", "--output-format=concise").out
    assert text.splitlines()[0] == "m.onnx: proved batch=1..8"
    assert "proved" not in gkcheck(put("m.onnx", traced()), "--dim=batch=1..8", "--output-format=concise").out


def test_a_proof_comes_with_what_it_assumes(gkcheck):
    model = parse("int64[batch] ids, float[10, 4] table", "y = Gather (table, ids)")
    text = gkcheck(put("m.onnx", model), "--dim=batch=1..8", "--output-format=concise").out
    assert re.fullmatch(r"m\.onnx: assumes .*ids < 10", text.splitlines()[1])


@pytest.mark.parametrize("name", ["concise", "github"])
@pytest.mark.parametrize("model", [healthy, even, lambda: with_errors(12)])
def test_the_next_run_replaces_the_report(gkcheck, name, model):
    put("m.onnx", model())
    gkcheck("m.onnx", "--dim=batch=1..8", f"--output-format={name}", "--output-file=report")
    assert Path("report").read_text()
    assert gkcheck(put("m.onnx", healthy()), "--output-file=report").code == 0
