"""`str(report)` is what the command prints."""

import subprocess
import sys

from support.command_line import ROOT

from gkcheck.checker import check


def test_a_report_reads_as_on_the_command_line():
    path = str(ROOT / "docs/examples/detector.onnxtxt")
    printed = subprocess.run([sys.executable, "-m", "gkcheck.cli", "--isolated", path], capture_output=True, text=True)
    assert "error[" in printed.stdout
    assert f"{check(path)}\n" == printed.stdout


def test_a_file_that_cannot_be_read_is_one_line(tmp_path):
    (line,) = str(check(tmp_path / "missing.onnx")).splitlines()
    assert "error[unreadable]" in line
