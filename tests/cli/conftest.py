"""Runs the command in a scratch folder."""

import pytest
from support.command_line import Outcome

from gkcheck.cli.main import invoke


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "PYTHONSAFEPATH"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def gkcheck(capsys):
    def run(*arguments):
        code = invoke(list(map(str, arguments)))
        return Outcome(code, *capsys.readouterr())

    return run
