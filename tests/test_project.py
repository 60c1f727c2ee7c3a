"""The project as it is shipped: generated tables and the wheel."""

import runpy
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ("rules", "checker", "cli")


@pytest.mark.parametrize("name", ["schemas.tsv", "families.tsv"])
def test_the_generated_tables_are_current(name):
    generator = runpy.run_path(ROOT / ".dev/generate_tables.py")
    expected = generator["text"](generator["TABLES"][name])
    assert (ROOT / "rules/data" / name).read_text() == expected, "run .dev/generate_tables.py"


def test_the_wheel_holds_every_file_and_works_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for layer in LAYERS:
        shutil.copytree(ROOT / layer, source / layer, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    expected = {f"gkcheck/{p.relative_to(source).as_posix()}" for p in source.glob("*/**/*") if p.is_file()}
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=source, check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall(site)
    graph = '{"dialect": "ge", "inputs": {"x": {"dtype": "float16", "shape": [2, 3]}}, "outputs": ["y"], "nodes": [%s]}'
    (site / "graph.json").write_text(
        graph % '{"op": "Squeeze", "inputs": ["x"], "outputs": ["y"], "attrs": {"axis": [1]}}'
    )
    # Without site-packages and the environment, nothing but the wheel can supply gkcheck.
    done = subprocess.run(
        [sys.executable, "-SE", "-m", "gkcheck.cli", "graph.json"], cwd=site, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout.split(":")[0]) == (1, "error[squeeze-not-one]"), done.stderr
