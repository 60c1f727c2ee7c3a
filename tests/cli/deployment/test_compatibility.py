"""`--compatible-with`, against a model and against its stored report."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.command_line import ROOT, broken, custom, even, fenced, healthy, put, spawn, traced
from support.models import parse
from support.runtime import run


def encoder(context=16, name="x", dims="batch, seq", dtype="float"):
    body = f"length = Shape <start = 1> ({name})\npositions = Slice (table, zero, length)\ny = Add ({name}, positions)"
    table = f"{dtype}[{context}] table = {{{', '.join(['1'] * context)}}}"
    return parse(f"{dtype}[{dims}] {name}", body, f"{table}, int64[1] zero = {{0}}")


def decoder(context, past="past"):
    body = """both = Concat <axis = 0> (cache, x)
        length = Shape (both)
        positions = Slice (table, zero, length)
        y = Add (both, positions)"""
    table = f"float[{context}] table = {{{', '.join(['1'] * context)}}}"
    return parse(f"float[{past}] cache, float[seq] x", body, f"{table}, int64[1] zero = {{0}}")


def folding(block):
    return parse("float[1, 1, height, 12] x", f"z = SpaceToDepth <blocksize = {block}> (x)\ny = Relu (x)")


def pooled(ceil_mode):
    return parse("float[1, 1, n] x", f"y = MaxPool <kernel_shape = [1], strides = [{2 + ceil_mode}]> (x)")


def embedding(words):
    table = f"float[{words}] table = {{{', '.join(['1'] * words)}}}"
    return parse("int64[n] x", "y = Gather (table, x)", table)


def relu(inputs="float[batch, 4] x", more="", outputs="y", constants=""):
    return parse(inputs, f"y = Relu (x)\n{more}", constants, outputs)


@pytest.fixture(params=["old.onnx", "old.json"])
def compare(request, gkcheck):
    def findings(old, new):
        gkcheck(put("old.onnx", old), "--output-format=json", "--output-file=old.json")
        result = gkcheck(put("new.onnx", new), "--compatible-with", request.param, "--output-format=json")
        entry = result.files["new.onnx"]
        found = [finding for finding in entry["findings"] if finding["rule"].endswith("-change")]
        is_compatible = all(finding["severity"] == "note" for finding in found)
        assert (result.code == 0, bool(entry["proved"])) == (is_compatible, is_compatible), result.out
        return found

    return findings


def run_at(model, shapes):
    return run(model, {name: np.ones(shape, np.float32) for name, shape in shapes.items()})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (healthy(), healthy()),
        (even(), even()),
        (encoder(), encoder(dims="seq, batch")),
        (encoder(), encoder(dims="?, ?")),
        (decoder(16), decoder(16, "history")),
        (pooled(0), pooled(0)),
        (embedding(4), embedding(5)),
        (relu(more="z = NonZero (x)", outputs="z"),) * 2,
    ],
)
def test_nothing_changed_for_a_caller(compare, old, new):
    assert compare(old, new) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (encoder(16), encoder(8)),
        (encoder(16), encoder(15, dims="seq, batch")),
        (decoder(16), decoder(12)),
        (folding(2), folding(4)),
        (folding(2), folding(3)),
        (healthy(), healthy(1)),
        (healthy(), healthy(2)),
        (relu("float[batch, 4] x", "z = Relu (x)"), relu("float[batch, 5] x", "z = Relu (x)")),
        (parse("float[batch, 4] x", "y = Reshape (x, t)", "int64[1] t = {-1}"), traced()),
    ],
)
def test_a_size_that_worked_and_no_longer_does(compare, old, new):
    finding = next(finding for finding in compare(old, new) if finding["rule"] == "breaking-change")
    assert isinstance(run_at(old, finding["fails"]), list)
    assert isinstance(run_at(new, finding["fails"]), str)


def test_another_output_shape(compare):
    (finding,) = compare(pooled(0), pooled(1))
    (before,), (after,) = (run_at(model, finding["fails"]) for model in (pooled(0), pooled(1)))
    assert before.shape != after.shape
    assert f"{list(before.shape)} became {list(after.shape)}" in finding["message"]


@pytest.mark.parametrize(
    ("new", "rule", "message"),
    [
        (parse("float[batch, 4] z", "y = Relu (z)"), "breaking", "input `x` is now called `z`"),
        (parse("float[batch, 4] x", "z = Relu (x)", outputs="z"), "breaking", "output `y` is now called `z`"),
        (parse("double[batch, 4] x", "y = Cast <to = 1> (x)"), "breaking", "and is now float64[batch, 4]"),
        (parse("float[batch, 4] x", "y = Cast <to = 7> (x)"), "breaking", "and is now int64[batch, 4]"),
        (parse("float[batch, 4] x", "y = Concat <axis = 1> (x, x)"), "breaking", "and is now float32[batch, 8]"),
        (parse("float[batch, 4] x", "y = ReduceSum <keepdims = 0> (x)"), "breaking", "and is now float32[]"),
        (relu("float[batch, 4] x, float[n] mask"), "breaking", "input `mask` is new, and required"),
        (relu("float[batch, 4] x, float k", constants="float k = {1}"), "compatible", "`k` is new, and optional"),
        (relu(more="z = Neg (x)", outputs="y, z"), "compatible", "output `z` is new"),
        (relu("float[batch, n] x"), "compatible", "has a dynamic axis now"),
    ],
)
def test_a_changed_signature(compare, new, rule, message):
    (finding,) = compare(healthy(), new)
    assert finding["rule"] == f"{rule}-change" and message in finding["message"]


def test_what_is_gone(compare):
    found = compare(relu("float[batch, 4] x, float[n] mask", "z = Neg (x)", "y, z"), healthy())
    assert [finding["message"] for finding in found] == ["input `mask` is gone", "output `z` is gone"]


def test_a_longer_context_is_a_note(compare):
    (note,) = compare(encoder(8), encoder(16))
    assert note["change"] == {"subject": "sizes", "before": "seq <= 8", "after": "seq <= 16"}
    assert "seq=9" in note["message"] and isinstance(run_at(encoder(16), {"x": [2, 9]}), list)


def test_a_wider_relation_is_a_note(compare):
    assert [finding["rule"] for finding in compare(decoder(12), decoder(16))] == ["compatible-change"]


def test_a_renamed_input_is_still_compared(compare):
    renamed, halved = compare(encoder(16), encoder(8, "tokens"))
    assert "now called `tokens`" in renamed["message"] and halved["fails"]["tokens"][1] == 9


def test_the_layers_of_a_cache_are_one_finding(compare):
    def cached(dtype):
        return relu("float[2] x, " + ", ".join(f"{dtype}[n] past_{layer}" for layer in range(8)))

    (finding,) = compare(cached("float"), cached("float16"))
    assert finding["message"].startswith("input `past_{0..7}` was")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (healthy(), custom()),
        (custom(), healthy(1)),
        (healthy(), broken()),
        (embedding(5), embedding(4)),
    ],
)
def test_what_is_not_decided_is_said(compare, old, new):
    found = compare(old, new)
    assert "undecided-change" in {finding["rule"] for finding in found}
    assert not any(finding["fails"] for finding in found if finding["rule"] == "breaking-change")


def test_a_size_that_the_data_decides_is_left_out_of_the_proof(gkcheck):
    path = put("m.onnx", relu(more="z = NonZero (x)", outputs="y, z"))
    assert "leaving aside the sizes in `z`" in gkcheck(path, "--compatible-with", path).out


def test_a_size_that_never_worked_is_no_break(compare):
    fixed = parse("float[2, 4] x", "y = Reshape (x, target)", "int64[1] target = {8}")
    assert compare(traced(), fixed) == []


def test_a_folder_is_matched_by_path(gkcheck):
    for name in "ab":
        put(f"models/{name}.onnx", healthy())
    put("old.json", gkcheck("models", "--output-format=json").out.encode("utf-16"))
    put("models/b.onnx", healthy(1))
    put("models/c.onnx", healthy())
    files = gkcheck("models", "--compatible-with=old.json", "--output-format=json", "--jobs=2").files
    assert [[finding["rule"] for finding in entry["findings"]] for entry in files.values()] == [
        [],
        ["breaking-change"],
        ["undecided-change"],
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.onnx --compatible-with none.onnx", "No such file"),
        ("a.onnx --compatible-with .", "directory"),
        ("a.onnx --compatible-with page.onnx", "HTML"),
        ("a.onnx --compatible-with 0.1.0.json", "write the report again"),
        ("a.onnx --compatible-with edited.json", "files[0].inputs[0].shape"),
        ("a.onnx b.onnx --compatible-with a.onnx", "give a JSON report"),
        ("b.onnx page.onnx --compatible-with a.json", "no signature for b.onnx"),
        ("a.onnx --compatible-with a.json --output-file a.json", "another use"),
        ("a.onnx --compatible-with b.onnx --fix c.onnx", "two runs"),
    ],
)
def test_an_old_one_that_cannot_be_used(gkcheck, arguments, cause):
    put("page.onnx", "<html></html>")
    put("b.onnx", healthy())
    shutil.copy(ROOT / "tests/cli/stored/0.1.0/reports/json", "0.1.0.json")
    put("a.json", gkcheck(put("a.onnx", healthy()), "--output-format=json").out)
    report = json.loads(Path("a.json").read_text())
    report["files"][0]["inputs"][0]["shape"] = [[]]
    put("edited.json", json.dumps(report))
    result = gkcheck(*arguments.split())
    assert (result.code, result.out, len(result.err.splitlines())) == (2, "", 1) and cause in result.err


@pytest.mark.skipif(not Path("/dev/stdin").exists(), reason="needs a path for a pipe")
def test_the_old_model_may_come_through_a_pipe():
    result = spawn(put("new.onnx", encoder(8)), "--compatible-with=/dev/stdin", stdin=encoder().SerializeToString())
    assert result.rules == ["breaking-change"]


def test_the_recipe(gkcheck):
    put("old.onnx", encoder(16))
    put("new.onnx", encoder(8, "tokens"))
    text = gkcheck("new.onnx", "--compatible-with=old.onnx", "--output-format=markdown").out
    (table,) = fenced("recipes.md", "markdown")
    assert table in text
    (commands,) = (block for block in fenced("recipes.md", "sh") if "--compatible-with signatures.json" in block)
    put("models/m.onnx", healthy())
    assert [gkcheck(*line.split("#")[0].split()[1:]).code for line in commands.splitlines()] == [0, 0]
