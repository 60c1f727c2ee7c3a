"""Exit codes, and the flags that choose sizes and rules."""

import tomllib

import pytest
from support.command_line import ROOT, broken, custom, even, healthy, put, spawn, traced
from support.models import parse

from gkcheck.cli import jobs


@pytest.mark.parametrize(
    ("model", "options", "code"),
    [
        (healthy, "", 0),
        (healthy, "--fail-on note", 0),
        (broken, "", 1),
        (broken, "--fail-on error", 1),
        (broken, "--ignore broadcast", 0),
        (broken, "--select fixed-dim,cycle", 0),
        (broken, "--select cycle --select broadcast", 1),
        (traced, "", 1),
        (traced, "--fail-on error", 0),
        (traced, "--input-shape x:2,4", 0),
        (traced, "--input-shape x:3,4 --fail-on error", 1),
        (even, "", 0),
        (even, "--fail-on note", 1),
        (even, "--dim height=2..64:2", 0),
        (even, "--dim x[2]=2..64:2", 0),
        (even, "--dim height=2..64", 1),
        (even, "--dim height=2..64 --select cycle", 1),
        (custom, "", 0),
        (custom, "--dim batch=1..8", 1),
    ],
)
def test_exit_code(gkcheck, model, options, code):
    assert gkcheck(put("m.onnx", model()), *options.split()).code == code


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--select", "brodcast"], "did you mean `broadcast`?"),
        (["--select", ","], "names no rule"),
        (["--ignore", "unreadable"], "always an error"),
        (["--ignore", "internal-error"], "always an error"),
        (["--explain", "fixed_dim"], "stand alone"),
        (["--dim", "batch"], "like batch=1..64"),
        (["--dim", "batch=8..1"], "must run upward"),
        (["--dim", "batch=1..8:0"], "must run upward"),
        (["--dim", "batch=1-8"], "is no size or range"),
        (["--dim", "batch=1", "--dim", "batch=2"], "two values"),
        (["--dim", "batch=1,height=2"], "with `;` between them"),
        (["--input-shape", "1,4"], "like images:1,3,224,224"),
        (["--input-shape", "x:1.5,4"], "is no shape"),
        (["--input-shape", "x:8~1,4"], "must run upward"),
        (["--input-shape", "x:1x4,w:2x4"], "with `;` between them"),
        (["--output-format", "yaml"], "is not one of"),
        (["--output-format", "sarif", "--shapes"], "no place for --shapes"),
        (["--output-file", "m.onnx"], "named like a model"),
        (["--baseline", ""], "needs a value"),
        (["--plugin", "no_such_plugin"], "cannot load the plug-in `no_such_plugin`"),
        (["--shape"], "--shapes"),
    ],
)
def test_a_bad_option_is_one_line(gkcheck, options, words):
    code, out, err = gkcheck(put("m.onnx", healthy()), *options)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert words in err


@pytest.mark.parametrize(
    ("texts", "shape"),
    [
        (["in:0:2,3", "w:5"], [2, 3]),
        (["in:0:2x3;w:5"], [2, 3]),
        ([" in:0: [2, 3] ; w:5;"], [2, 3]),
        (["in:0:-1x3;w:5"], ["a", 3]),
    ],
)
def test_input_shape_spellings(gkcheck, texts, shape):
    put("m.onnx", parse('float[a, b] "in:0", float[c] w', 'y = Relu ("in:0")'))
    report = gkcheck("m.onnx", "--output-format=json", "--shapes", *(f"--input-shape={text}" for text in texts))
    tensors = report.files["m.onnx"]["tensors"]
    assert (tensors["y"]["shape"], tensors["w"]["shape"]) == (shape, [5])


def test_an_unknown_name_lists_the_real_ones(gkcheck):
    result = gkcheck(put("m.onnx", even()), "--dim", "heigth=2")
    assert (result.code, result.rules) == (2, ["invalid-option"])
    assert "batch, height" in result.out


def test_a_flag_applies_to_the_files_that_have_its_name(gkcheck):
    paths = put("a.onnx", even()), put("b.onnx", healthy())
    result = gkcheck(*paths, "--dim=batch=1..4", "--dim=height=2..8:2", "--output-format=json")
    first, second = result.files.values()
    assert (result.code, len(first["proved"]), len(second["proved"])) == (0, 2, 1)
    assert [(f["rule"], "`height`" in f["message"]) for f in second["findings"]] == [("unused-option", True)]


def test_a_flag_has_to_fit_some_file(gkcheck):
    paths = put("a.onnx", healthy("N")), put("b.onnx", healthy()), put("c.onnx", b"")
    result = gkcheck(*paths, "--dim=N=1", "--dim=width=2")
    assert (result.code, result.rules) == (2, ["invalid-option", "invalid-option", "unreadable"])
    assert result.out.count("`width`") == 2


def test_an_option_that_misfits_one_file_spares_the_rest(gkcheck):
    result = gkcheck(put("a.onnx", even()), put("b.onnx", broken()), "--input-shape", "x:1,4")
    assert (result.code, result.rules) == (2, ["invalid-option", "broadcast"])


def test_an_unreadable_file_is_one_line_and_has_its_entry(gkcheck):
    code, out, err = gkcheck("missing.onnx")
    assert (code, out.count("\n"), err) == (2, 1, "")
    assert "missing.onnx" in out and "No such file" in out
    result = gkcheck("missing.onnx", put("m.onnx", healthy()), "--output-format=json", "--select=cycle")
    assert [entry["passed"] for entry in result.files.values()] == [False, True]
    assert result.code == 2 and "missing.onnx" in result.err


def test_a_crash_in_one_check_spares_the_rest(gkcheck, monkeypatch):
    real = jobs.check
    monkeypatch.setattr(jobs, "check", lambda path, **options: 1 / 0 if path == "a.onnx" else real(path, **options))
    result = gkcheck(put("a.onnx", healthy()), put("b.onnx", broken()))
    assert (result.code, result.rules) == (2, ["internal-error", "broadcast"])


def test_no_path_is_no_pass(gkcheck):
    assert gkcheck().code == gkcheck("--shapes").code == 2


def test_standard_input():
    result = spawn("-", stdin=broken().SerializeToString())
    assert (result.code, result.rules) == (1, ["broadcast"])
    assert "<stdin>" in result.out


def test_version(gkcheck):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert gkcheck("--version") == (0, f"gkcheck {project['version']}\n", "")


def test_completion(gkcheck):
    assert "_GKCHECK_COMPLETE=bash_complete" in gkcheck("--completion", "bash").out
    result = spawn(_GKCHECK_COMPLETE="bash_complete", COMP_WORDS="gkcheck --ignore cycle,fixed", COMP_CWORD="2")
    assert result.out.split() == ["plain,cycle,fixed-dim"]
