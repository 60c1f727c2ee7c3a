"""A config's table that matches no file."""

import os

import pytest
from support.command_line import healthy, put


def configure(pattern, body="dims = { batch = 2 }", path="gkcheck.toml"):
    put("models/new.onnx", healthy())
    return put(path, f'[per-file."{pattern}"]\n{body}')


@pytest.mark.parametrize(
    ("pattern", "arguments", "code"),
    [
        ("models/old.onnx", "models", 2),
        ("models/old.onnx", ".", 2),
        ("./models/old*", "models/", 2),
        ("renamed/old.onnx", ".", 2),
        ("old.onnx", ".", 2),
        ("**/old.onnx", ".", 2),
        ("models/new.onnx", "models", 0),
        ("models", ".", 0),
        ("models/old.onnx", "models/new.onnx", 0),
        ("other/old.onnx", "models", 0),
        ("old.onnx", "models", 0),
        ("../old.onnx", ".", 0),
        ("vendor/old.onnx", ". --exclude=vendor/", 0),
        (".cache/old.onnx", ".", 0),
        ("models/old.onnx", "models --exclude=models", 2),
        ("models/old.onnx", "models --exclude=models --force-exclude", 0),
    ],
)
def test_it_is_an_error_if_its_whole_folder_was_checked(gkcheck, pattern, arguments, code):
    configure(pattern)
    assert gkcheck(*arguments.split()).code == code


def test_the_report_names_it_and_does_not_pass(gkcheck):
    configure("models/old.onnx", 'ignore = ["broadcast"]')
    result = gkcheck("models", "--output-format=json", "--select=cycle")
    assert {path: entry["passed"] for path, entry in result.files.items()} == {
        "models/new.onnx": True,
        "gkcheck.toml": False,
    }
    assert 'per-file."models/old.onnx"' in result.err
    assert "passed" not in gkcheck("models").out


@pytest.mark.parametrize(
    ("pattern", "path", "content", "code"),
    [
        ("models/old*", "models/old.onnx", healthy(), 0),
        ("models/**/a.onnx", "models/.hidden/a.onnx", healthy(), 0),
        ("models/a.bin", "models/a.bin", healthy(), 0),
        ("models/a*", "models/a.onnx.data", "weights", 2),
        ("models/a*", "models/a.json", '["cat", "dog"]', 2),
    ],
    ids=["excluded", "hidden", "a suffix of its own", "weights", "no graph"],
)
def test_a_graph_that_the_walk_left_out_is_a_match(gkcheck, pattern, path, content, code):
    configure(pattern)
    put(path, content)
    assert gkcheck("models", "--exclude=old.onnx").code == code


def test_from_another_folder_and_through_a_link(gkcheck):
    config = configure("../models/old.onnx", path="ci/gkcheck.toml")
    os.symlink("models", "link")
    assert gkcheck("models", "--config", config).code == gkcheck("link", "--config", config).code == 2
