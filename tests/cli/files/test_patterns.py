"""Path patterns."""

import os
import random
import shutil
import subprocess

import pytest
from support.command_line import healthy, put

from gkcheck.cli.files.patterns import matches

FOLDERS = ["a", "b", "a/b", "a/b/a", "a/v[1]", "a/v1", "b/x.onnx"]
NAMES = ["m.onnx", "m1.onnx", "m2.onnx", "m^.onnx", "a b", ".hidden", "M.ONNX", "#c", "!d"]
FILES = [f"{folder}/{name}".lstrip("/") for folder in ("", *FOLDERS) for name in NAMES]
PIECES = ["a", "b", "*", "**", "?", "*.onnx", "m?.onnx", "m[^1].onnx", "m[!1].onnx", "m[0-9]*", "v[1]", r"v\[1]", ".*"]
CHOSEN = ["a/*/", "m[^1].onnx", "*.onnx/", "a/**/", "a b", "a\\ b", "m.onnx  ", "\\#c", "\\!d", "m[1", "a**", "**.onnx"]


def drawn_patterns():
    draw = random.Random(0)
    for _ in range(250):
        middle = "/".join(draw.choices(PIECES, k=draw.randint(1, 3)))
        yield draw.choice(["", "", "/"]) + middle + draw.choice(["", "", "/"])


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_they_agree_with_git():
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", "init", "-q"], env=environment, check=True)
    # Each pattern has a folder of its own, so that git is asked once.
    patterns = dict(enumerate([*CHOSEN, *PIECES, *drawn_patterns()]))
    for index, pattern in patterns.items():
        put(f"{index}/.gitignore", pattern + "\n")
        for folder in FOLDERS:
            os.makedirs(f"{index}/{folder}")
    asked = "\0".join(f"{index}/{path}" for index in patterns for path in (*FILES, *FOLDERS))
    command = ["git", "-c", "core.ignoreCase=false", "check-ignore", "--stdin", "-z"]
    done = subprocess.run(command, input=asked.encode(), env=environment, capture_output=True, check=True)
    ignored = set(done.stdout.decode().split("\0"))
    differences = {}
    for index, pattern in patterns.items():
        for path in (*FILES, *FOLDERS):
            is_matched = matches(path, pattern, os.getcwd(), is_folder=path in FOLDERS)
            if is_matched != (f"{index}/{path}" in ignored):
                differences[pattern] = path
    assert differences == {}


@pytest.mark.parametrize(
    ("pattern", "path", "fits"),
    [
        ("./x", "x", True),
        ("./x", "a/x", False),
        ("./a/*/m.onnx", "a/b/m.onnx", True),
        ("../models/x.onnx", "../models/x.onnx", True),
        ("../models/x.onnx", "models/x.onnx", False),
        ("../../*/x.onnx", "../../models/x.onnx", True),
        ("../models", "../models/a/x.onnx", True),
        ("*.onnx", "../models/x.onnx", True),
        ("**/old/*", "../models/old/x.onnx", True),
        ("*/x.onnx", "../x.onnx", False),
        ("models", "../models/x.onnx", False),
        (".*", "../x.onnx", False),
        ("#1.onnx", "#1.onnx", True),
        ("!x", "!x", True),
        ("!x", "x", False),
    ],
)
def test_what_git_has_no_answer_for(pattern, path, fits):
    assert matches(path, pattern, os.getcwd()) is fits


@pytest.mark.parametrize("pattern", ["m\\", "m[9-0].onnx", "m[[:digit:]].onnx"])
def test_one_that_cannot_be_read_is_one_line(gkcheck, pattern):
    put("m1.onnx", healthy())
    code, out, err = gkcheck(".", "--exclude", pattern)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert f"cannot read the pattern `{pattern}`" in err
