"""Times each interface of the `gkcheck` beside this Python, as whole processes, next to onnx's C++ checker.

python .dev/benchmark.py            generated graphs
python .dev/benchmark.py FOLDER     every .onnx file in the folder
"""

import json
import statistics
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

GKCHECK = str(Path(sys.executable).with_name("gkcheck"))
PEER = [sys.executable, "-c", "import onnx, sys; [onnx.checker.check_model(p, full_check=True) for p in sys.argv[1:]]"]
API = [sys.executable, "-c", "import sys; from gkcheck.checker import check; check(sys.argv[1])"]
# A child starts with its parent's peak memory, so a small process has to start it.
MEASURE = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))
"""
ROUNDS = 5
WIDTH = 64


def measure(command):
    """The median seconds, and the peak MB."""
    runs = []
    while len(runs) < ROUNDS and sum(run[0] for run in runs) < 5:
        printed = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *map(str, command)])
        runs.append([float(number) for number in printed.split()])
        if runs[-1][2] not in (0, 1):
            raise SystemExit(f"could not run: {command}")
    return statistics.median(run[0] for run in runs), max(run[1] for run in runs)


def row(label, command, peer=None):
    seconds, megabytes = measure(command)
    theirs = measure([*PEER, *peer])[0] if peer else None
    compared = f"{theirs:.3f} | {theirs / seconds:.1f}x" if theirs else " | "
    print(f"| {label} | {seconds:.3f} | {megabytes:.0f} | {compared} |", flush=True)
    return theirs and theirs / seconds


def layers(count, is_faulty=False):
    """Ten nodes a layer, as (operator, inputs, attributes, output): heads split by a Shape chain, and a residual."""
    for index in range(count):
        steps = [
            ("MatMul", ["in", "weights"], {}),
            ("Add", [0, "short" if is_faulty else "bias"], {}),
            ("Shape", [1], {"end": 2}),
            ("Concat", [2, "heads"], {"axis": 0}),
            ("Reshape", [1, 3], {}),
            ("Softmax", [4], {}),
            ("Shape", ["in"], {}),
            ("Reshape", [5, 6], {}),
            ("Relu", [7], {}),
            ("Add", [8, "in"], {}),
        ]
        names = {"in": f"layer{index - 1}.9" if index else "x", **{step: f"layer{index}.{step}" for step in range(10)}}
        for step, (op, inputs, attributes) in enumerate(steps):
            yield op, [names.get(name, name) for name in inputs], attributes, names[step]


def write_onnx(path, nodes, is_faulty=False, spare_weights=0, table=None, shape=("batch", "sequence", WIDTH)):
    made = [
        helper.make_node(op, ins, [out], f"/{out}/{op}", **attrs)
        for op, ins, attrs, out in layers(nodes // 10, is_faulty)
    ]
    arrays = {"weights": np.zeros((WIDTH, WIDTH), "f"), "bias": np.zeros(WIDTH, "f"), "short": np.zeros(WIDTH - 1, "f")}
    arrays |= {"heads": np.array([4, -1])} | {f"spare{i}": np.zeros(2**16, "f") for i in range(4 * spare_weights)}
    if table:  # Positions into a table give the solver a contract to find, and examples to replay.
        arrays |= {"table": np.zeros(table, "f"), "zero": np.array(0), "one": np.array(1)}
        chain = [
            ("Shape", ["x"]),
            ("Gather", ["p0", "one"]),
            ("Range", ["zero", "p1", "one"]),
            ("Gather", ["table", "p2"]),
        ]
        made[:0] = [helper.make_node(op, inputs, [f"p{i}"]) for i, (op, inputs) in enumerate(chain)]
    return save(path, made, arrays, shape, shape)


def save(path, nodes, arrays, takes, gives):
    """A model from the input `x` to its last node's output."""
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, takes)
    y = helper.make_tensor_value_info(nodes[-1].output[0], onnx.TensorProto.FLOAT, gives)
    graph = helper.make_graph(nodes, "g", [x], [y], [numpy_helper.from_array(a, name) for name, a in arrays.items()])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)]), path)
    return path


def write_distinct(path, count):
    """Every other node makes the tensor longer, so no two apply their rule to the same facts."""
    nodes = []
    for index in range(count):
        source = f"t{index - 1}" if index else "x"
        if index % 2:
            nodes.append(helper.make_node("Relu", [source], [f"t{index}"]))
        else:
            nodes.append(helper.make_node("Concat", [source, "row"], [f"t{index}"], axis=0))
    return save(path, nodes, {"row": np.zeros((1, WIDTH), "f")}, [1, WIDTH], [None, WIDTH])


def json_graph(count):
    nodes = [{"op": op, "inputs": ins, "outputs": [out], "attrs": attrs} for op, ins, attrs, out in layers(count // 10)]
    constants = {
        "weights": {"dtype": "float32", "shape": [WIDTH, WIDTH]},
        "bias": {"dtype": "float32", "shape": [WIDTH]},
    }
    constants["heads"] = {"dtype": "int64", "value": [4, -1]}
    inputs = {"x": {"dtype": "float32", "shape": ["batch", "sequence", WIDTH]}}
    return {
        "dialect": "onnx",
        "opset": 21,
        "inputs": inputs,
        "constants": constants,
        "nodes": nodes,
        "outputs": nodes[-1]["outputs"],
    }


def graph_kernel(count):
    tensors = [{"tensor_name": f"t{i}", "shape": [8, WIDTH], "data_type": "float16"} for i in range(count + 1)]
    ops = [{"name": "Mul", "attr": None, "input_desc": [[a], [a]], "output_desc": [b]} for a, b in pairwise(tensors)]
    return {"composite": True, "op": "k", "input_desc": [tensors[:1]], "output_desc": tensors[-1:], "op_desc": ops}


def ge_model(count):
    ports = [{"dtype": "DT_FLOAT16", "layout": "NCHW", "shape": {"dim": [1, 3, 8, 8]}}]
    ops = [{"name": "n0", "type": "Data", "output_desc": ports}]
    ops += [
        {"name": f"n{i + 1}", "type": "Relu", "input": [f"n{i}:0"], "input_desc": ports, "output_desc": ports}
        for i in range(count)
    ]
    return {"graph": [{"name": "g", "op": ops}]}


def single_operators(count):
    ports = ([{"format": "ND", "type": "float16", "shape": [size + 1, WIDTH]}] for size in range(count))
    return [{"op": "Add", "input_desc": port * 2, "output_desc": port} for port in ports]


def generated(folder):
    for nodes in (1000, 20_000, 200_000):
        path = write_onnx(folder / f"{nodes}.onnx", nodes)
        row(f"{nodes:,} nodes", [GKCHECK, path], [path])
    path = write_onnx(folder / "contract.onnx", 200_000, table=512)
    row("200,000 nodes with a size contract", [GKCHECK, path], [path])
    path = write_onnx(folder / "heavy.onnx", 1000, spare_weights=1000)
    row("1,000 nodes, 1 GB in 4,000 weights", [GKCHECK, path], [path])
    for nodes in (1000, 20_000):
        path = write_onnx(folder / "model.onnx", nodes, table=512)
        for options in (
            ["--shapes"],
            ["--dim=batch=1..64", "--dim=sequence=1..512"],
            [f"--annotate={folder}/out.onnx"],
        ):
            row(f"{nodes:,} nodes, `{options[0].partition('=')[0]}`", [GKCHECK, path, *options])
        row(f"{nodes:,} nodes, Python API", [*API, path])
    path = write_onnx(folder / "faulty.onnx", 10_000, is_faulty=True)
    for name in ("full", "concise", "json", "sarif", "github", "junit", "markdown"):
        row(f"1,000 findings as `{name}`", [GKCHECK, path, f"--output-format={name}"])
    for label, make in (
        ("JSON graph", json_graph),
        ("graph kernel", graph_kernel),
        ("GE JSON", ge_model),
        ("single operators", single_operators),
    ):
        for nodes in (100, 20_000):
            (folder / "graph.json").write_text(json.dumps(make(nodes)))
            row(f"{label}, {nodes:,} nodes", [GKCHECK, folder / "graph.json"])
    for nodes in (100, 20_000):
        row(f"ONNX JSON, {nodes:,} nodes", [GKCHECK, write_onnx(folder / "model.json", nodes)])
    (folder / "many").mkdir()
    paths = [write_onnx(folder / f"many/{index}.onnx", 100 + index % 10 * 20) for index in range(1000)]
    row("a folder of 1,000 files", [GKCHECK, folder / "many"], paths)


if __name__ == "__main__":
    print("| Input | Seconds | Peak MB | onnx checker | Ratio |\n|---|--:|--:|--:|--:|")
    if len(sys.argv) > 1:
        ratios = [row(path.name, [GKCHECK, path], [path]) for path in sorted(Path(sys.argv[1]).rglob("*.onnx"))]
        print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x")
    else:
        with tempfile.TemporaryDirectory() as scratch:
            generated(Path(scratch))
