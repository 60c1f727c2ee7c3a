"""A run replaces no file that gkcheck did not write."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import onnx
import pytest
from support.command_line import COMMAND, broken, change_findings, contents, custom, even, healthy, put, spawn

from gkcheck.cli.config.settings import OUTPUT_FORMATS

OPTIONS = ("--output-file", "--write-baseline", "--annotate")
GRAPH = {"dialect": "ge", "inputs": {"x": {"dtype": "float16", "shape": [1]}}, "nodes": [], "outputs": ["x"]}
SUMMARY = "m.onnx: passed; 1 node checked, 0 unchecked"
OTHER_FILES = {
    "graph.json": json.dumps(GRAPH),
    "quoting.json": json.dumps(GRAPH | {"name": SUMMARY}) + "\n",
    "other.onnx": broken(),
    "model.bin": broken(),
    "weights.data": bytes(range(256)) * 64,
    "zeros.data": bytes(4096),
    "plugin.py": "import gkcheck.rules\n",
    "comment.py": f"# {SUMMARY}\n",
    "script.py": f'print("""\n{SUMMARY}\n""")\n',
    "settings.toml": 'ignore = ["cycle"]\n',
    "manifest.json": '{"version": 1, "files": [{"path": "m.onnx"}]}',
    "notes.md": "## gkcheck notes\n\nWhat we found.\n",
    "notes.txt": f"{SUMMARY}\nAnd so we shipped it.\n",
    "pytest.xml": '<?xml version="1.0"?>\n<testsuites name="pytest"/>\n',
    "ruff.sarif": '{"$schema": "sarif", "version": "2.1.0", "runs": [{"tool": {"driver": {"name": "ruff"}}}]}',
}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs pipes and devices")


@pytest.fixture(autouse=True)
def model():
    put("m.onnx", healthy())


@pytest.fixture
def refused(gkcheck, monkeypatch):
    """Holds that a run ends in one line, with no file checked or changed."""

    def run(*arguments):
        before = contents()
        checked = []
        with monkeypatch.context() as patch:
            change_findings(patch, lambda findings: checked.append(findings) or findings)
            code, out, err = gkcheck(*arguments)
        assert (code, out, err.count("\n"), checked, contents()) == (2, "", 1, [], before)
        return err

    return run


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("name", OTHER_FILES)
def test_another_file_is_refused(refused, option, name):
    assert option in refused("m.onnx", option, put(name, OTHER_FILES[name]))


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_to_another_file_is_refused(refused, option, link):
    link(put("weights.data", b"\0\1"), "out")
    refused("m.onnx", option, "out")


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("path", ["weights.data/", "weights.data/.", "gone/../weights.data", "gone/..", "loop"])
def test_a_path_is_judged_by_where_it_leads(refused, option, path):
    put("weights.data", b"\0\1")
    os.symlink("loop", "loop")
    refused("m.onnx", option, path)


def test_a_graph_in_the_checked_folder_is_refused(refused):
    refused("graphs", "--output-file", put("graphs/a.json", json.dumps(GRAPH)))


@pytest.mark.parametrize("first", OPTIONS)
@pytest.mark.parametrize("second", OPTIONS)
def test_each_replaces_its_own_kind_only(gkcheck, refused, first, second):
    put("out", "")
    assert gkcheck(put("m.onnx", broken()), first, "out").code != 2
    before = Path("out").read_bytes()
    put("m.onnx", healthy())
    if first == second:
        assert gkcheck("m.onnx", second, "out").code == 0
        assert Path("out").read_bytes() != before
    else:
        refused("m.onnx", second, "out")
        refused("m.onnx", first, "new", second, "new")


@pytest.mark.parametrize("name", OUTPUT_FORMATS)
@pytest.mark.parametrize(
    "arguments",
    [
        "m.onnx",
        "broken.onnx",
        "custom.onnx",
        "even.onnx --dim=batch=1..8",
        "even.onnx --shapes",
        "missing.onnx",
        "m.onnx --dim=width=2",
        "m.onnx --exclude=m.onnx --force-exclude",
        "m.onnx even.onnx",
        "missing.onnx .",
    ],
)
def test_every_report_is_replaced_by_the_next(gkcheck, name, arguments):
    for make in (broken, custom, even):
        put(f"{make.__name__}.onnx", make())
    if name in ("sarif", "github", "junit"):
        arguments = arguments.removesuffix("--shapes")
    gkcheck(*arguments.split(), f"--output-format={name}", "--output-file=out")
    assert Path("out").stat().st_size
    assert gkcheck("m.onnx", "--output-file=out").code == 0
    assert Path("out").read_text() == gkcheck("m.onnx").out


def test_a_rerun_does_not_check_what_it_wrote(gkcheck):
    arguments = ".", "--output-format=json", "--output-file=report.json", "--write-baseline=base.json"
    first = gkcheck(*arguments)
    assert (first.code, gkcheck(*arguments)) == (0, first)


def test_a_link_to_a_report_stays_a_link(gkcheck):
    gkcheck("missing.onnx", "--output-file=report")
    os.symlink("report", "latest")
    assert gkcheck("m.onnx", "--output-file=latest").code == 0
    assert os.path.islink("latest") and "passed" in Path("report").read_text()


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize(("use", "name"), [("--config", "empty.toml"), ("--plugin", "empty.py"), ("--", "empty.bin")])
def test_an_empty_file_that_the_run_uses_is_refused(refused, option, use, name):
    models = [] if use == "--" else ["m.onnx"]
    refused(*models, option, put(name, ""), use, name)


def test_a_file_that_appears_during_the_check_is_kept(gkcheck, monkeypatch):
    change_findings(monkeypatch, lambda findings: put("out", "mine") and findings)
    assert (gkcheck("m.onnx", "--output-file=out").code, Path("out").read_text()) == (2, "mine")


def test_annotate_before_a_glob(gkcheck, refused):
    refused("--annotate", put("a.onnx", broken()), "m.onnx")
    gkcheck("a.onnx", "--annotate=a.annotated.onnx")
    refused("--annotate", "a.annotated.onnx", "a.onnx", "m.onnx")
    os.remove("a.onnx")
    refused("--annotate", "a.annotated.onnx", "m.onnx")


def test_one_copy_serves_several_models_in_a_folder_that_moves(gkcheck):
    gkcheck(put("old/models/a é%.onnx", healthy()), "--annotate=old/view/out.onnx")
    os.rename("old", "new")
    assert gkcheck("m.onnx", "--annotate=new/view/out.onnx").code == 0


def test_a_copy_that_is_checked_or_has_replaced_its_model_is_refused(gkcheck, refused):
    gkcheck(put("a.onnx", healthy()), "--annotate=out.onnx")
    os.link("out.onnx", "hard.onnx")
    refused("out.onnx", "--annotate=out.onnx")
    refused("hard.onnx", "--annotate=out.onnx")
    shutil.move("out.onnx", "a.onnx")
    refused("m.onnx", "--annotate=a.onnx")


def test_a_copy_that_was_edited_is_refused(gkcheck, refused):
    gkcheck("m.onnx", "--annotate=out.onnx")
    edited = onnx.load("out.onnx")
    edited.graph.node[0].op_type = "Tanh"
    refused("m.onnx", "--annotate", put("out.onnx", edited))


def test_a_copy_of_standard_input():
    data = healthy().SerializeToString()
    assert [spawn("-", "--annotate=out.onnx", stdin=data).code for _ in range(2)] == [0, 0]
    assert spawn("-", "--annotate=out.onnx", stdin=Path("out.onnx").read_bytes()).code == 2


@posix_only
@pytest.mark.parametrize("option", OPTIONS)
def test_a_pipe_gets_what_a_file_does(gkcheck, option):
    gkcheck("m.onnx", option, "file")
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert gkcheck("m.onnx", option, "pipe").code == 0
        assert pipe.read() == Path("file").read_bytes()
    assert sorted(os.listdir()) == ["file", "m.onnx", "pipe"]


@posix_only
def test_standard_output_is_added_to_wherever_it_leads():
    report = spawn("m.onnx").out
    assert spawn("m.onnx", "--output-file=/dev/stdout").out == report
    with open(put("log", "earlier\n"), "ab") as log:
        subprocess.run([*COMMAND, "m.onnx", "--output-file=/dev/stdout"], stdout=log, check=True)
    assert Path("log").read_text() == "earlier\n" + report
