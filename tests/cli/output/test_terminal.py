"""The terminal reports, and the process around them. GKCHECK_UPDATE=1 writes the snapshots anew."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from support.command_line import COMMAND, ROOT, broken, custom, even, healthy, put, spawn, traced

SNAPSHOTS = {
    "full": "detector.onnxtxt",
    "shapes": "even.onnx --shapes --dim batch=1..8",
    "folder": ".",
    "concise": ". --output-format concise",
}
STYLE = r"\x1b\[[0-9;]*m"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and pseudo-terminals")


def slow_rule(body):
    """A plug-in whose rule for `custom()` runs this line."""
    rule = "@spelled('com.acme', 'Mystery')\nclass M(Op):\n    x: Tensor\n    def infer(self, ctx):\n"
    return put(
        "slow.py", f"import os, time\nfrom gkcheck.rules import *\n{rule}        {body}\n        return self.x\n"
    )


def on_terminal(*arguments, **environment):
    ours, theirs = os.openpty()
    process = subprocess.Popen(
        [*COMMAND, *arguments], stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"} | environment
    )
    os.close(theirs)
    data = b""
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # Linux ends it with an error.
        while chunk := terminal.read(4096):
            data += chunk
    process.wait()
    return data.decode().replace("\r\n", "\n")


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_snapshot(gkcheck, name):
    if name == "full":
        shutil.copy(ROOT / "docs/examples/detector.onnxtxt", ".")
    for model in (custom, even, healthy, traced):
        put(f"{model.__name__}.onnx", model())
    put("layers.onnx", broken(*(f"/layer.{index}/Add" for index in range(3))))
    put("page.onnx", "<html></html>")
    text, snapshot = gkcheck(*SNAPSHOTS[name].split()).out, Path(__file__).parent / f"snapshots/{name}.txt"
    if os.environ.get("GKCHECK_UPDATE"):
        put(snapshot, text)
    assert text == snapshot.read_text()


def test_forced_colour_changes_no_text(gkcheck, monkeypatch):
    put("m.onnx", broken("[bold]:smile:\x1b[2J"))
    text, coloured = gkcheck("m.onnx").out, gkcheck("m.onnx", "--color=always").out
    assert coloured != text == re.sub(STYLE, "", coloured)
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert (gkcheck("m.onnx").out, gkcheck("m.onnx", "--color=never").out) == (coloured, text)
    monkeypatch.setenv("NO_COLOR", "1")
    assert gkcheck("m.onnx").out == text


@posix_only
def test_a_narrow_terminal_loses_nothing(gkcheck):
    put("m.onnx", traced())
    assert re.search(STYLE, on_terminal("m.onnx"))
    narrow = on_terminal("m.onnx", COLUMNS="40", NO_COLOR="1")
    assert max(map(len, narrow.splitlines())) <= 40
    assert re.sub(r"[\s|]", "", narrow) == re.sub(r"[\s|]", "", gkcheck("m.onnx").out)


@posix_only
@pytest.mark.parametrize("name", ["full", "concise"])
@pytest.mark.parametrize("path", [f"{'exports/' * 8}m.onnx", f"{'my new models/' * 4}m.onnx"])
def test_a_path_is_never_broken(gkcheck, name, path):
    source = "/home/a user/a project with a long name/head.py"
    model = traced()
    model.graph.node[0].doc_string = f'File "{source}", line 3, in forward'
    arguments = put(path, model), f"--output-format={name}"
    narrow = on_terminal(*arguments, COLUMNS="40", NO_COLOR="1")
    assert (narrow.count(path), narrow.count(f"{source}:3")) == (2, 1)
    assert narrow.count("\n") > gkcheck(*arguments).out.count("\n")


@posix_only
def test_the_progress_bar_is_for_terminals():
    arguments = *(put(f"{i}.onnx", custom()) for i in range(2)), "--jobs=1", "--plugin", slow_rule("time.sleep(0.31)")
    assert "1/2" in on_terminal(*arguments)
    assert spawn(*arguments).err == ""


def test_an_output_that_is_not_utf8():
    result = spawn(put("m.onnx", broken("加法")), PYTHONIOENCODING="ascii")
    assert (result.code, result.err) == (1, "") and "\\u52a0\\u6cd5" in result.out


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "gbk", "utf-16"])
@pytest.mark.parametrize("name", ["json", "sarif", "github", "junit", "markdown"])
def test_machine_formats_are_utf8_on_any_console(gkcheck, name, encoding):
    arguments = put("m.onnx", broken("加法é")), f"--output-format={name}"
    assert spawn(*arguments, PYTHONIOENCODING=encoding).out.splitlines() == gkcheck(*arguments).out.splitlines()


@posix_only
@pytest.mark.parametrize(("model", "code"), [(healthy, 0), (broken, 1)])
def test_a_closed_pipe_keeps_the_verdict(model, code):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, put("m.onnx", model())], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (code, b"")


def test_an_end_of_file_is_not_taken_for_ctrl_c(gkcheck, monkeypatch):
    def cut_short(settings):
        raise EOFError("cut short")

    monkeypatch.setattr("gkcheck.cli.run.run", cut_short)
    result = gkcheck(put("m.onnx", healthy()), "--isolated")
    assert (result.code, "EOFError" in result.err) == (2, True)


@posix_only
@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c(jobs):
    plugin = slow_rule("os.write(1, b'.'); time.sleep(60)")
    process = subprocess.Popen(
        [*COMMAND, *(put(f"{i}.onnx", custom()) for i in range(4)), f"--plugin={plugin}", f"--jobs={jobs}"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A job in the background ignores it.
    )
    process.stdout.read(jobs)
    os.killpg(process.pid, signal.SIGINT)
    _, err = process.communicate(timeout=30)
    assert (process.returncode, err.strip()) == (130, b"")
