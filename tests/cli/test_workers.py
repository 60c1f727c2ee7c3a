"""Many files, in worker processes."""

import pytest
from support.command_line import ROOT, broken, custom, healthy, put, spawn

from gkcheck.cli import workers
from gkcheck.cli.config.settings import Settings
from gkcheck.cli.discovery import Target
from gkcheck.cli.jobs import plan


@pytest.mark.parametrize(
    ("count", "size", "cores", "expected"),
    [
        (20, 5_000, 8, 1),
        (2, 50_000_000, 8, 1),
        (12, 50_000_000, 8, 2),
        (600, 5_000, 8, 3),
        (600, 5_000, 2, 2),
        (600, 5_000, 1, 1),
    ],
    ids=["few", "weights are no work", "large", "many", "two cores", "one core"],
)
def test_the_work_decides_how_many(count, size, cores, expected):
    with open("m.onnx", "wb") as file:
        file.truncate(size)
    jobs = [plan(Target("m.onnx"), Settings())] * count + [plan(Target("missing.onnx"), Settings())]
    assert workers.workers_that_pay(jobs, cores) == expected


@pytest.mark.parametrize(("count", "options", "started"), [(3, [], []), (600, [], [2]), (600, ["--jobs=1"], [])])
def test_a_run_starts_them_from_its_first_file(gkcheck, monkeypatch, count, options, started):
    seen = []

    def in_workers(jobs, number, settings):
        assert len(jobs) == count
        seen.append(number)
        return map(workers.perform, jobs)

    monkeypatch.setattr(workers, "_cores", lambda: 2)
    monkeypatch.setattr(workers, "_in_workers", in_workers)
    model = healthy()
    for index in range(count):
        put(f"d/{index}.onnx", model)
    assert (gkcheck("d", *options).code, seen) == (0, started)


def test_workers_get_the_plugins_and_keep_the_order():
    for index in range(12):
        put(f"d/{index:02}.onnx", custom("RowScale", f"float[4, 8] x, float[{index % 3 + 3}] f", "x, f"))
    serial, parallel = (spawn("d", f"--plugin={ROOT}/docs/examples/acme_ops.py", f"--jobs={jobs}") for jobs in (1, 2))
    assert serial == parallel
    assert (parallel.rules, parallel.err) == (["dim-mismatch"] * 8, "")


def test_a_worker_that_dies_spares_the_other_files():
    plugin = "import os\nfrom gkcheck.rules import *\n@spelled('com.acme', 'Mystery')\nclass M(Op):\n"
    put("dying.py", plugin + "    def infer(self, ctx): os._exit(1)\n")
    paths = put("a.onnx", broken()), put("b.onnx", custom()), put("c.onnx", broken())
    result = spawn(*paths, "--plugin=dying.py", "--jobs=2")
    assert (result.code, result.rules) == (2, ["broadcast", "internal-error", "broadcast"])
