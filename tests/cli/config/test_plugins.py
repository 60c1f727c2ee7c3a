"""Nothing in a downloaded folder runs unasked."""

import os
import subprocess
import sys

import pytest
from support.command_line import custom, healthy, put, spawn

LEAVES_A_MARK = "open('ran', 'w').close()\n"
# As the installed command starts: without the working folder on the path.
SCRIPT = "import sys\nfrom gkcheck.cli.main import main\nif __name__ == '__main__':\n    sys.exit(main())\n"


@pytest.mark.parametrize("plugin", ["acme", "acme.py"])
@pytest.mark.parametrize("config", ["gkcheck.toml", "pyproject.toml"])
def test_a_found_config_loads_none_and_its_steps_work(config, plugin):
    put("acme.py", LEAVES_A_MARK)
    put(config, f'[tool.gkcheck]\nplugins = ["{plugin}"]')
    put("m.onnx", healthy())
    for arguments in (["m.onnx"], ["--list-ops"]):
        code, out, err = spawn(*arguments)
        assert (code, out, os.path.exists("ran")) == (2, "", False)
        assert f"`--config {config}`" in err and "`--isolated`" in err and "`--plugin`" in err
    assert (spawn("m.onnx", "--isolated").code, os.path.exists("ran")) == (0, False)
    for step in (["--config", config], ["--isolated", "--plugin", plugin]):
        assert spawn("m.onnx", *step).code == 0
        os.remove("ran")


def test_an_empty_list_asks_for_nothing(gkcheck):
    put("gkcheck.toml", "plugins = []")
    assert gkcheck(put("m.onnx", healthy())).code == 0


@pytest.fixture
def downloaded(tmp_path, monkeypatch):
    """A working folder that offers itself for every module that a run might import, and as an installed plug-in."""
    monkeypatch.chdir(os.path.dirname(put(tmp_path / "download/gkcheck.toml", 'exclude = ["old"]')))
    for module in ("json", "click", "onnx", "pathspec", "filelock", "tomllib", "multiprocessing", "optional", "acme"):
        put(f"{module}.py", LEAVES_A_MARK)
    put("acme-1.dist-info/METADATA", "Name: acme\nVersion: 1\n")
    put("acme-1.dist-info/entry_points.txt", "[gkcheck.plugins]\nacme = acme\n")
    put("a.onnx", custom())
    put("b.onnx", custom())


def test_running_as_a_module_imports_nothing_from_the_folder(downloaded):
    assert (spawn(".", "--write-baseline=base.json").code, os.path.exists("ran")) == (0, False)


@pytest.mark.parametrize(
    "installed",
    [
        "try:\n    import optional\nexcept ImportError:\n    pass\n",
        "import multiprocessing\nmultiprocessing.set_start_method('spawn', force=True)\n",
    ],
    ids=["an optional import", "spawned workers"],
)
def test_an_installed_plugin_and_workers_import_nothing_from_it(downloaded, installed):
    put("../bin/trusted.py", installed)
    command = [sys.executable, put("../bin/script.py", SCRIPT), ".", "--plugin=trusted", "--jobs=2"]
    done = subprocess.run(command, capture_output=True)
    assert (done.returncode, os.path.exists("ran")) == (0, False)
