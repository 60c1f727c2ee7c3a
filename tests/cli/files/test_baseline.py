"""Baselines."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.command_line import COMMAND, broken, change_findings, custom, healthy, put, reword_findings
from support.models import parse

from gkcheck.checker import Finding
from gkcheck.cli.files import writing

WRITE = ("--write-baseline", "ci/base.json")
READ = ("--baseline", "ci/base.json")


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
        ("models/copy.onnx", broken("/layer.0/Add"), 1),
    ],
    ids=["one more alike", "another node", "another file"],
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
    [
        "<<<<<<< HEAD",
        "[]",
        '{"name": 1}',
        '{"gkcheck-baseline": 3, "files": {}}',
        '{"gkcheck-baseline": 1, "files": {"a": [1]}}',
    ],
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


def rules(path="../two.onnx"):
    return [entry["rule"] for entry in entries().get(path, [])]


def two_faults():
    return parse("float[4] x, float[3] b", "y = Add (x, b)\nz = Softmax <axis = 5> (x)")


def test_rewording_changes_nothing(gkcheck, monkeypatch):
    before = Path("ci/base.json").read_bytes()
    reword_findings(monkeypatch)
    assert gkcheck("models", *READ)[::2] == (0, "")
    gkcheck("models", *WRITE)
    assert Path("ci/base.json").read_bytes() == before


@pytest.mark.parametrize(
    ("options", "config"),
    [
        (["--select=broadcast"], ""),
        (["--ignore=axis-out-of-range"], ""),
        ([], 'select = ["broadcast"]'),
        ([], '[per-file."two.onnx"]\nignore = ["axis-out-of-range"]'),
    ],
)
def test_writing_keeps_the_rules_that_were_not_reported(gkcheck, options, config):
    gkcheck(put("two.onnx", two_faults()), *WRITE)
    put("gkcheck.toml", config)
    gkcheck("two.onnx", *WRITE, *options)
    assert rules() == ["axis-out-of-range", "broadcast"]
    put("two.onnx", healthy())
    assert "1 finding no longer found" in gkcheck("two.onnx", *READ, *options).err
    gkcheck("two.onnx", *WRITE, *options)
    assert rules() == ["axis-out-of-range"]


def test_writing_accepts_only_the_rules_that_were_reported(gkcheck):
    gkcheck(put("two.onnx", two_faults()), *WRITE, "--select=broadcast")
    assert gkcheck("two.onnx", *READ).rules == ["axis-out-of-range"]


def test_a_note_is_recorded_for_a_run_that_fails_on_it_and_then_stays(gkcheck):
    gkcheck(put("two.onnx", custom()), *WRITE)
    assert rules() == []
    gkcheck("two.onnx", *WRITE, "--fail-on=note")
    gkcheck("two.onnx", *WRITE)
    assert rules() == ["unchecked-operator"]


def test_what_another_run_records_during_the_check_is_kept(gkcheck, monkeypatch):
    def after_another_run(findings):
        subprocess.run([*COMMAND, put("other.onnx", broken()), *WRITE], check=True, capture_output=True)
        return findings

    change_findings(monkeypatch, after_another_run)
    gkcheck(put("two.onnx", two_faults()), *WRITE)
    assert list(entries()) == ["../models/m.onnx", "../other.onnx", "../two.onnx"]


def test_runs_at_once_lose_nothing_and_leave_nothing():
    # The plug-in keeps each run between reading the baseline and replacing it, for long enough that they overlap.
    put("slow.py", "import os, time\nreal = os.replace\nos.replace = lambda *paths: (time.sleep(0.2), real(*paths))")
    paths = [put(f"{index}.onnx", broken()) for index in range(4)]
    runs = [subprocess.Popen([*COMMAND, path, "--plugin=slow.py", *WRITE]) for path in paths]
    assert [run.wait() for run in runs] == [0] * 4
    assert (len(entries()), os.listdir("ci")) == (5, ["base.json"])


def test_the_lock_of_a_run_that_was_killed_is_taken_over(gkcheck):
    put("dying.py", "import os\nos.chmod = lambda *arguments: os._exit(9)")
    assert subprocess.run([*COMMAND, "models", "--plugin=dying.py", *WRITE]).returncode == 9
    assert os.path.exists("ci/base.json.gkcheck-lock")
    assert gkcheck("models", *WRITE).code == 0
    assert not os.path.exists("ci/base.json.gkcheck-lock")


def test_a_lock_that_stays_is_named(gkcheck, monkeypatch):
    monkeypatch.setattr(writing, "LOCK_SECONDS", 0)
    hold = "import filelock\nwith filelock.SoftFileLock('ci/base.json.gkcheck-lock'): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        result = gkcheck("models", *WRITE)
        holder.communicate(b"\n")
    assert result.code == 2 and "base.json.gkcheck-lock" in result.err


def finding(rule, node="a", op="Op", similar=()):
    return Finding(rule, "warning", "some words", node, op, similar=similar)


@pytest.mark.parametrize(
    ("recorded_as", "found_as", "code"),
    [
        ([finding("broadcast")], [finding("failing-branch")], 0),
        ([finding("undefined-operator")], [finding("unknown-operator")], 0),
        ([finding("unchecked-operator")], [finding("unknown-operator")], 0),
        ([finding("unchecked-operator")], [finding("open-requirement")], 0),
        ([finding("unknown-operand")], [finding("open-requirement")], 0),
        ([finding("undefined-operator", n) for n in "ab"], [finding("unknown-operator", similar=("b",))], 0),
        ([finding("unknown-operand", similar=("b",))], [finding("open-requirement", "b")], 1),
        (
            [finding("unknown-operand", similar=("b",))],
            [finding("open-requirement"), finding("open-requirement", "b", "Other")],
            0,
        ),
        ([finding("unknown-operand", similar=("b",))], [finding("open-requirement", n) for n in "abc"], 1),
        ([finding("broadcast")], [finding("failing-branch", node="b")], 1),
        ([finding("broadcast")], [finding("failing-branch", op="Other")], 1),
        ([finding("broadcast")], [finding("broadcast"), finding("failing-branch")], 1),
        ([finding("fixed-dim")], [finding("failing-branch")], 1),
        ([finding("failing-branch")], [finding("broadcast")], 1),
        ([finding("broadcast")], [finding("open-requirement")], 1),
    ],
)
def test_an_entry_covers_its_finding_under_a_new_rule(gkcheck, monkeypatch, recorded_as, found_as, code):
    change_findings(monkeypatch, lambda _: recorded_as)
    gkcheck("models", *WRITE)
    change_findings(monkeypatch, lambda _: found_as)
    result = gkcheck("models", *READ)
    assert result.code == code
    assert code or result.err == ""


def test_selecting_its_former_rule_does_not_prune_an_entry(gkcheck, monkeypatch):
    change_findings(monkeypatch, lambda _: [finding("broadcast")])
    gkcheck("models", *WRITE)
    change_findings(monkeypatch, lambda _: [finding("failing-branch")])
    gkcheck("models", *WRITE, "--select=broadcast")
    assert rules("../models/m.onnx") == ["failing-branch"]
