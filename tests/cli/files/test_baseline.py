"""Baselines."""

import json
import os
from pathlib import Path

import pytest
from support.command_line import broken, healthy, put
from support.models import parse

WRITE, READ = ("--write-baseline", "ci/base.json"), ("--baseline", "ci/base.json")


@pytest.fixture(autouse=True)
def recorded(gkcheck):
    put("models/m.onnx", broken("/layer.0/Add", "/layer.1/Add_3"))
    assert gkcheck("models", *WRITE).code == 0


def entries():
    return json.loads(Path("ci/base.json").read_text())["files"]


def test_paths_start_at_the_baseline(gkcheck, monkeypatch):
    assert list(entries()) == ["../models/m.onnx"]
    assert gkcheck(os.path.abspath("models"), *READ).code == 0
    put("gkcheck.toml", 'baseline = "ci/base.json"')
    monkeypatch.chdir("models")
    result = gkcheck("m.onnx")
    assert result.code == 0 and "2 baselined" in result.out


def test_renumbering_changes_nothing(gkcheck):
    before = Path("ci/base.json").read_bytes()
    put("models/m.onnx", broken("/layer.7/Add_12", "/layer.4/Add_1"))
    assert gkcheck("models", *READ).code == 0
    gkcheck("models", *WRITE)
    assert Path("ci/base.json").read_bytes() == before


def test_renumbered_tensors_in_a_message(gkcheck):
    def stale(name):
        return parse("float[2] x", f"{name} = Relu (x)", outputs=f"float[3] {name}")

    gkcheck(put("s.onnx", stale("val_12")), *WRITE)
    put("s.onnx", stale("val_340"))
    assert (gkcheck("s.onnx").code, gkcheck("s.onnx", *READ).code) == (1, 0)


@pytest.mark.parametrize(
    ("path", "model", "count"),
    [
        ("models/m.onnx", broken("/layer.0/Add", "/layer.1/Add", "/layer.2/Add"), 3),
        ("models/m.onnx", broken("/layer.0/Add", "/head/Add"), 1),
        ("models/m.onnx", broken("/layer.0/Add", width=5), 1),
        ("models/copy.onnx", broken("/layer.0/Add"), 1),
    ],
    ids=["one more alike", "another node", "other sizes", "another file"],
)
def test_a_new_fault_fails(gkcheck, path, model, count):
    put(path, model)
    result = gkcheck("models", *READ, "--output-format=concise")
    assert (result.code, result.rules) == (1, ["broadcast"] * count)


def test_a_mended_fault_passes_and_is_pruned(gkcheck):
    put("models/m.onnx", healthy())
    result = gkcheck("models", *READ)
    assert result.code == 0 and "no longer found" in result.err
    gkcheck("models", *WRITE)
    assert entries() == {}


def test_writing_keeps_what_was_not_checked(gkcheck):
    put("models/m.onnx", b"")
    assert gkcheck("models", put("other.onnx", broken()), *WRITE).code == 2
    assert {path: [entry["rule"] for entry in found] for path, found in entries().items()} == {
        "../models/m.onnx": ["broadcast"],
        "../other.onnx": ["broadcast"],
    }
    assert gkcheck("models", *READ).code == 2


def test_a_failed_write_leaves_the_old_one(gkcheck, monkeypatch):
    def refuse(*paths):
        raise OSError(28, "No space left on device")

    before = entries()
    monkeypatch.setattr(os, "replace", refuse)
    result = gkcheck(put("other.onnx", broken()), *WRITE)
    assert (result.code, entries(), os.listdir("ci")) == (2, before, ["base.json"])


@pytest.mark.parametrize("flags", [READ, WRITE])
@pytest.mark.parametrize(
    "text",
    ["<<<<<<< HEAD", "[]", '{"name": 1}', '{"gkcheck-baseline": 2}', '{"gkcheck-baseline": 1, "files": {"a": [1]}}'],
)
def test_another_file_is_refused_and_left_alone(gkcheck, flags, text):
    put("ci/base.json", text)
    code, _, err = gkcheck("models", *flags)
    assert (code, err.count("\n"), Path("ci/base.json").read_text()) == (2, 1, text)


def test_a_report_is_not_written_over_it(gkcheck):
    before = entries()
    assert (gkcheck("models", *READ, "--output-file=ci/base.json").code, entries()) == (2, before)


def test_a_missing_baseline(gkcheck):
    result = gkcheck("models", "--baseline", "none.json")
    assert result.code == 2 and "--write-baseline" in result.err
