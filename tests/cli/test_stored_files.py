"""What a user of 0.1.0 has stored still works. That release wrote the baseline and the reports: never remake them."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support.command_line import healthy, put, reword_findings

STORED = Path(__file__).parent / "stored/0.1.0"


@pytest.fixture(autouse=True)
def project(scratch_folder):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)


def counts():
    counted = Counter()
    for path, entries in json.loads(Path("baseline.json").read_text())["files"].items():
        counted[path] = sum(entry["count"] for entry in entries)
    return counted


@pytest.mark.parametrize("is_reworded", [False, True])
def test_the_config_and_the_baseline_still_accept_every_finding(gkcheck, monkeypatch, is_reworded):
    if is_reworded:
        reword_findings(monkeypatch)
    result = gkcheck(".", "--output-format=json")
    assert {path: entry["findings"] for path, entry in result.files.items() if entry["findings"]} == {}
    assert {path for path, entry in result.files.items() if entry["baselined"]} == counts().keys()
    assert (result.code, result.err) == (0, "")


def test_the_json_graph_still_has_its_fault(gkcheck):
    result = gkcheck("models/graph.json", "--isolated")
    assert (result.code, result.rules) == (1, ["squeeze-not-one"])


def test_entries_that_differed_only_in_their_message_add_up(gkcheck):
    layers = Path("models/layers.onnxtxt")
    layers.write_text(layers.read_text().replace("}", '["/layer.3/Add"] y3 = Add (x, wide) }'))
    result = gkcheck(layers)
    assert result.code == 1 and "allows 3 like this, and there are now 4" in result.out


def test_writing_migrates_the_entries_of_files_that_were_not_checked(gkcheck):
    before = counts()
    assert gkcheck("models/graph.json", "--write-baseline=baseline.json").code == 0
    assert json.loads(Path("baseline.json").read_text())["gkcheck-baseline"] == 2
    assert (counts(), gkcheck("models").code) == (before, 0)


@pytest.mark.parametrize("name", sorted(path.name for path in (STORED / "reports").iterdir()))
def test_a_report_is_replaced(gkcheck, name):
    assert gkcheck(put("m.onnx", healthy()), f"--output-file=reports/{name}").code == 0
    assert Path("reports", name).read_text() == gkcheck("m.onnx").out
