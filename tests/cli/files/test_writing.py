"""A write that is cut short leaves every file as it was, and no other behind."""

import os
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support.command_line import contents, put
from support.models import parse

from gkcheck.cli.files.writing import COPIED_AT_ONCE

resource = pytest.importorskip("resource")

OPTIONS = ("--fix", "--annotate", "--output-file", "--write-baseline")
REPAIR = ("vendor/m.onnx", "--batch=1..8", "--fix=served/copy.onnx")


@pytest.fixture
def with_room_for(gkcheck, monkeypatch):
    """Runs the command while the system refuses to let any file grow past a size, as a full disk does."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python would keep the bytecode that the limit cuts short.

    def run(size, *arguments):
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        try:
            return gkcheck(*arguments)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    return run


def interrupted(path, *arguments):
    """Runs the command, which gets a real SIGINT just before its draft would become the file at `path`."""
    code = f"""
import os, signal, sys
from gkcheck.cli.main import main

def interrupt(event, arguments):
    if event == "os.rename" and arguments[1] == os.path.realpath({path!r}):
        os.write(2, b"sent")
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(interrupt)
sys.exit(main())
"""
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True)
    assert (done.returncode, done.stderr.strip()) == (128 + signal.SIGINT, b"sent")


def traced():
    return parse("float[batch,4] x", "y = Reshape (x, t)", "int64[3] t = {2,2,2}")


def put_model_with_weights(columns=1024):
    model = parse("float[1,4] x", "a = MatMul (x, w) y = Reshape (a, t)", "int64[3] t = {1,2,-1}")
    model.graph.initializer.append(numpy_helper.from_array(np.arange(4.0 * columns, dtype="f").reshape(4, -1), "w"))
    os.mkdir("vendor")
    onnx.save(model, "vendor/m.onnx", save_as_external_data=True, location="weights.bin")


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("exists", [False, True])
def test_a_full_disk(gkcheck, with_room_for, option, exists):
    put("m.onnx", traced())
    if exists:
        gkcheck("m.onnx", option, "out")
    before = contents()
    assert (Path("out") in before) == exists
    result = with_room_for(64, "m.onnx", option, "out")
    assert (result.code, result.err, contents()) == (2, "error: cannot write out: File too large\n", before)


def test_a_disk_that_fills_with_weights(with_room_for):
    put_model_with_weights()
    before = contents()
    result = with_room_for(4096, *REPAIR)
    assert (result.code, "cannot write served/weights.bin" in result.err, contents()) == (2, True, before)


@pytest.mark.parametrize("option", OPTIONS)
def test_ctrl_c_keeps_the_earlier_file(gkcheck, option):
    gkcheck(put("m.onnx", parse("float[2] x", "y = Relu (x)")), option, "out")
    put("m.onnx", traced())
    before = contents()
    interrupted("out", "m.onnx", option, "out")
    assert contents() == before


def test_ctrl_c_leaves_no_copy_without_its_weights(gkcheck):
    put_model_with_weights()
    before = contents()
    interrupted("served/weights.bin", *REPAIR)
    assert contents() == before
    interrupted("served/copy.onnx", *REPAIR)
    assert contents() == before | {Path("served/weights.bin"): before[Path("vendor/weights.bin")]}
    assert gkcheck(*REPAIR).code == 0


def test_weights_are_copied_without_being_held(gkcheck, monkeypatch):
    put_model_with_weights(columns=COPIED_AT_ONCE)
    assert gkcheck("vendor/m.onnx", "--fix=vendor/copy.onnx").code == 0  # Imports all that a repair needs.
    monkeypatch.setattr("gkcheck.checker.readers.mapped.MappedFile.view", out_of_memory)
    tracemalloc.start()
    result = gkcheck(*REPAIR)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    weights = Path("vendor/weights.bin").read_bytes()
    assert (result.code, Path("served/weights.bin").read_bytes() == weights) == (0, True)
    assert peak < len(weights) / 2


def out_of_memory(*arguments):
    raise MemoryError


@pytest.mark.parametrize("option", ["--fix", "--annotate"])
def test_a_model_too_large_to_copy(gkcheck, monkeypatch, option):
    put("m.onnx", traced())
    monkeypatch.setattr(onnx.ModelProto, "SerializeToString", out_of_memory)
    result = gkcheck("m.onnx", option, "out")
    assert (result.code, os.listdir()) == (2, ["m.onnx"])
    assert "save its weights as external data" in result.out + result.err
