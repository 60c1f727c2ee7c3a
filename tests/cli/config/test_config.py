"""Config files."""

import pytest
from support.command_line import broken, custom, even, fenced, healthy, put, traced
from support.models import parse

IGNORING = 'ignore = ["broadcast"]\n'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("gkcheck.toml", IGNORING),
        ("gkcheck.toml", f"[tool.gkcheck]\n{IGNORING}"),
        ("gkcheck.toml", IGNORING.replace("\n", "\r\n").encode("utf-8-sig")),
        ("pyproject.toml", f"[tool.gkcheck]\n{IGNORING}"),
        ("pyproject.toml", f'[ tool . "gkcheck" ]\n{IGNORING}'),
        ("pyproject.toml", f"[tool]\ngkcheck.{IGNORING}"),
        ("pyproject.toml", f"[tool.gkcheck]\n{IGNORING}".encode("utf-16")),
    ],
)
def test_it_is_found_upward(gkcheck, monkeypatch, name, text):
    put(name, text)
    put("inner/pyproject.toml", '[project]\ndependencies = ["gkcheck"]\n')
    monkeypatch.chdir("inner")
    result = gkcheck(put("m.onnx", broken()))
    assert result.code == 0 and "1 ignored" in result.out
    assert gkcheck("m.onnx", "--isolated").code == 1


def test_flags_beat_the_file(gkcheck):
    put("gkcheck.toml", f'{IGNORING}fail-on = "error"\noutput-format = "json"')
    paths = put("broken.onnx", broken()), put("traced.onnx", traced())
    assert all(entry["passed"] for entry in gkcheck(*paths).files.values())
    assert gkcheck("traced.onnx", "--fail-on=warning").code == 1
    assert gkcheck(*paths, "--select=broadcast", "--output-format=concise").rules == ["broadcast"]
    assert gkcheck(*paths, "--ignore=fixed-dim", "--fail-on=note").code == 0
    assert gkcheck(*paths, "--config", put("ci/other.toml", "")).rules == ["broadcast", "fixed-dim"]


def test_severity(gkcheck):
    put("gkcheck.toml", '[severity]\nunchecked-operator = "error"\nbroadcast = "note"')
    assert (gkcheck(put("a.onnx", custom())).code, gkcheck(put("b.onnx", broken())).code) == (1, 0)


def test_tables_hold_for_their_files_from_any_folder(gkcheck, monkeypatch):
    put("gkcheck.toml", '[per-file."models/fold*.onnx"]\ndims = { height = "2..9", batch = 1 }')
    put("models/fold.onnx", even())
    put("models/other.onnx", even())
    monkeypatch.chdir("models")
    assert (gkcheck("fold.onnx").rules, gkcheck("other.onnx").code) == (["broken-promise"], 0)
    assert gkcheck("fold.onnx", "--dim", "height=2..8:2").code == 0
    pinned = gkcheck("fold.onnx", "--input-shape", "x:1,4,6,8")
    assert (pinned.code, pinned.rules) == (0, ["unused-option"])


def test_a_name_in_a_table_has_to_fit(gkcheck):
    put("gkcheck.toml", '[per-file."*.onnx"]\ndims = { height = 2 }')
    result = gkcheck(put("a.onnx", even()), put("b.onnx", healthy()))
    assert (result.code, result.rules) == (2, ["invalid-option"])


def test_ignoring_by_node(gkcheck):
    put("gkcheck.toml", '[per-file."m.onnx".ignore-nodes]\n"/head/*" = ["broadcast"]\n"*" = ["cycle"]')
    result = gkcheck(put("m.onnx", broken("/head/a/Add", "/body/Add")), "--output-format=json")
    assert [finding["node"] for finding in result.files["m.onnx"]["findings"]] == ["/body/Add"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ignor = []", 'unknown key "ignor": did you mean `ignore`?'),
        ('fail_on = "error"', "did you mean `fail-on`?"),
        ('output-file = "report.txt"', 'unknown key "output-file"'),
        ('ignore = ["brodcast"]', "did you mean `broadcast`?"),
        ('ignore = "broadcast"', "`ignore` must be a list of strings"),
        ('fail-on = "fatal"', "must be one of note, warning, error"),
        ("select = []", "names no rule"),
        ('severity = { unreadable = "note" }', "always an error"),
        ("dims = { batch = 1 }", "`dims` belongs in a table"),
        ("[per-file.a]\nexclude = []", "`per-file.a.exclude` belongs above"),
        ('[per-file."a.onnx"]\ndims = { batch = [1, 8] }', '`per-file."a.onnx".dims.batch` must be a size or'),
        ("[per-file.a]\ndims = { batch = true }", "but is true"),
        ("[per-file.a]\ninput-shapes = { x = [1.5] }", "`per-file.a.input-shapes.x[0]` must be a size"),
        ("[per-file.a]\ninput-shapes = { x = 1 }", "must be a list of sizes, but is 1"),
        ('[per-file.a]\ndims = { batch = "8..1" }', "`per-file.a.dims.batch` is not valid"),
        ('baseline = "a\\u0000"', "`baseline` holds a null character"),
        ("baseline = 2024-01-02", '`baseline` must be a string, but is "2024-01-02"'),
        ("ignore = { a = 1 }", 'but is {"a": ...}'),
        ("severity = []", "`severity` must be a table, but is a list"),
        ('[per-file.a]\nignore-nodes = { n = ["cyle"] }', "did you mean `cycle`?"),
        (f"{IGNORING}[tool.gkcheck]", "outside the [tool.gkcheck] table"),
        ("ignore = [", "is not valid TOML"),
    ],
)
def test_a_mistake_is_one_line(gkcheck, text, words):
    put("gkcheck.toml", text)
    code, out, err = gkcheck(put("m.onnx", healthy()))
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert "gkcheck.toml" in err and words in err


def test_a_named_config_has_to_be_one(gkcheck):
    put("m.onnx", healthy())
    assert gkcheck("m.onnx", "--config", "missing.toml").code == 2
    assert gkcheck("m.onnx", "--config", put("pyproject.toml", "[project]")).code == 2


def test_the_config_in_the_docs(gkcheck):
    put("pyproject.toml", *fenced("config.md", "toml"))
    put("models/encoder-v2.onnx", parse("float[batch, sequence] x", "y = Relu (x)"))
    put("models/detector.onnx", parse("float[N, H, W, 3] images", "y = Relu (images)"))
    put("third_party/m.onnx", broken())
    put("tests/data/old/broken_add.onnx", broken())
    result = gkcheck(".", "--output-format=json", "--shapes")
    detector, encoder = result.files.values()
    assert (result.code, result.err, len(encoder["proved"])) == (0, "", 2)
    assert (detector["tensors"]["y"]["shape"], detector["tensors"]["y"]["format"]) == (["N", 640, 640, 3], "NHWC")
