"""Folders, and many files."""

import os

import numpy as np
import pytest
from onnx import numpy_helper
from support.command_line import broken, healthy, put

OTHER_FILES = {
    "package.json": '{"dependencies": {}}',
    "tsconfig.json": '{ // A comment.\n"compilerOptions": {}}',
    "records.json": '{"a": 1}\n{"a": 2}\n',
    "labels.json": '["cat", "dog"]',
    "requirements.txt": "onnx\n",
    "log.txt": "[INFO] started\n",
    "empty.txt": "",
    "config.pbtxt": 'name: "model"\nplatform: "onnxruntime_onnx"\n',
    "input_0.pb": numpy_helper.from_array(np.zeros((1, 3), np.float32), "x").SerializeToString(),
}


def found(gkcheck, *arguments):
    return list(gkcheck(*arguments, "--output-format=json").files)


def test_what_a_walk_takes(gkcheck):
    wanted = ["a.onnx", "b.ONNX", "c.pb", "m/a.onnx", "m/deep/a.onnx", "z/a.onnx"]
    for path in (*reversed(wanted), ".git/a.onnx", "node_modules/a.onnx", "env/a.onnx", "a.bin", "._a.onnx"):
        put(path, healthy())
    put("env/pyvenv.cfg", "")
    os.symlink("..", "m/up")
    os.mkfifo("pipe.onnx")
    assert found(gkcheck, ".", "m", "./a.onnx") == ["./a.onnx", *wanted[1:]]


@pytest.mark.parametrize("name", OTHER_FILES)
def test_other_files_are_passed_over_unless_named(gkcheck, name):
    put("d/m.onnx", healthy())
    put(f"d/{name}", OTHER_FILES[name])
    result = gkcheck("d")
    assert result.code == 0 and "1 file without a graph" in result.out
    assert gkcheck(f"d/{name}").code == 2


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.onnx", "<html></html>"), ("a.onnx", ""), ("a.air", "text"), ("a.json", '{"dialect": "onnx", "nodes": [')],
)
def test_what_should_be_a_graph_is_not_passed_over(gkcheck, name, content):
    put(f"d/{name}", content)
    put("d/m.onnx", broken())
    result = gkcheck("d")
    assert (result.code, result.rules) == (2, ["unreadable", "broadcast"])


def test_a_loop_of_links(gkcheck):
    os.symlink("b.onnx", "a.onnx")
    os.symlink("a.onnx", "b.onnx")
    result = gkcheck(".")
    assert (result.code, result.rules) == (2, ["unreadable"] * 2)


def test_a_folder_without_a_graph_is_no_pass(gkcheck):
    put("docs/notes.txt", "notes")
    put("docs2/m.onnx", healthy())
    result = gkcheck("docs", "docs2")
    assert result.code == 2 and "docs: error[unreadable]: the folder holds no graph" in result.out


def test_exclude(gkcheck):
    put("gkcheck.toml", 'exclude = ["old"]')
    paths = put("a.onnx", healthy()), put("b.onnx", healthy()), put("old/c.onnx", broken())
    assert found(gkcheck, ".", "--exclude=b.*") == ["a.onnx"]
    assert found(gkcheck, "old") == found(gkcheck, "old/c.onnx") == ["old/c.onnx"]
    assert found(gkcheck, *paths, "--force-exclude") == ["a.onnx", "b.onnx"]
    assert gkcheck("old/c.onnx", "--force-exclude") == (0, "nothing was checked: every path is excluded\n", "")


def test_a_pattern_for_folders_spares_the_files_beside_them(gkcheck):
    for path in ("a/m.onnx", "a/old/m.onnx", "a/.m.onnx"):
        put(path, healthy())
    assert found(gkcheck, ".", "--exclude=a/*/", "--exclude=.*") == ["a/m.onnx"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.onnx", ["a.onnx", "b.onnx"]),
        ("?.onnx", ["a.onnx", "b.onnx"]),
        ("v[1]/*.onnx", ["v[1]/c.onnx"]),
        ("**/c.onnx", ["v1/c.onnx", "v[1]/c.onnx"]),
        ("v?", ["v1/c.onnx"]),
    ],
)
def test_wildcards_that_no_shell_expanded(gkcheck, pattern, expected):
    for path in ("b.onnx", "a.onnx", "v1/c.onnx", "v[1]/c.onnx"):
        put(path, healthy())
    assert found(gkcheck, pattern) == list(map(os.path.normpath, expected))


def test_a_wildcard_without_a_match_is_no_pass(gkcheck):
    result = gkcheck(put("a.onnx", healthy()), "*.air")
    assert (result.code, result.rules) == (2, ["unreadable"])


@pytest.mark.skipif(os.name != "posix", reason="no name holds a star")
def test_a_name_with_a_star_is_no_pattern(gkcheck):
    put("a.onnx", healthy())
    assert found(gkcheck, put("*.onnx", healthy())) == ["*.onnx"]
