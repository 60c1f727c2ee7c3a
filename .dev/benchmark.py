"""Times each interface of the `gkcheck` beside this Python, as whole processes, next to onnx's C++ checker.

python .dev/benchmark.py              generated graphs
python .dev/benchmark.py SECTION...   some of: graphs, options, promises, deployment, formats, detectors, api, files
python .dev/benchmark.py FOLDER       every .onnx file in the folder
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
from google.protobuf import text_format
from onnx import helper, numpy_helper

from gkcheck.checker.readers.ge.proto import model_class

GKCHECK = str(Path(sys.executable).with_name("gkcheck"))
PEER = [sys.executable, "-c", "import onnx, sys; [onnx.checker.check_model(p, full_check=True) for p in sys.argv[1:]]"]
API = [sys.executable, "-c", "import sys; from gkcheck.checker import check; check(sys.argv[1])"]
WARM = """
import statistics, sys, timeit
from gkcheck.checker import check
from onnx.checker import check_model
for call in (lambda: check(sys.argv[1]), lambda: check_model(sys.argv[1], full_check=True)):
    print(statistics.median(timeit.repeat(call, "import gc; gc.enable()", number=1, repeat=8)[1:]))
"""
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
SMALL_AND_LARGE = (2000, 20_000)


def measure(command, exit_codes):
    """The median seconds, and the peak MB."""
    runs = []
    while len(runs) < ROUNDS and sum(run[0] for run in runs) < 5:
        printed = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *map(str, command)])
        runs.append([float(number) for number in printed.split()])
        if runs[-1][2] not in exit_codes:
            raise SystemExit(f"exit code {runs[-1][2]:.0f} from {command}")
    return statistics.median(run[0] for run in runs), max(run[1] for run in runs)


def row(label, command, peer=None, exit_codes=(0,)):
    """An input that is refused is quick, so a row counts only with the expected exit code."""
    seconds, megabytes = measure(command, exit_codes)
    theirs = measure([*PEER, *peer], (0, 1))[0] if peer else None
    return show(label, seconds, f"{megabytes:.0f}", theirs)


def show(label, seconds, megabytes, theirs):
    compared = f"{theirs:.3f} | {theirs / seconds:.1f}x" if theirs else " | "
    print(f"| {label} | {seconds:.3f} | {megabytes} | {compared} |", flush=True)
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


def write_traced(path, count):
    """Each layer splits heads by constant targets, which hold the batch of 1 that it was traced at."""
    arrays = {"weights": np.zeros((WIDTH, WIDTH), "f")}
    nodes = []
    for index in range(count // 5):
        arrays |= {f"split{index}": np.array([1, 16, 4, WIDTH // 4]), f"join{index}": np.array([1, 16, WIDTH])}
        steps = {"MatMul": ["weights"], "Reshape": [f"split{index}"], "Softmax": []}
        for op, others in (*steps.items(), ("Reshape", [f"join{index}"]), ("Relu", [])):
            source = nodes[-1].output[0] if nodes else "x"
            nodes.append(helper.make_node(op, [source, *others], [f"t{len(nodes)}"]))
    return save(path, nodes, arrays, [1, 16, WIDTH], [1, 16, WIDTH])


def write_detector(path, classes):
    """For each class, a threshold and then a suppression decide how many boxes are left."""
    arrays = {"limit": np.array([100]), "overlap": np.array([0.5], "f"), "floor": np.array(0.3, "f")}
    arrays |= {"first": np.array([0]), "first_two": np.array([0, 1]), "four": np.array([4]), "one": np.array([1])}
    arrays |= {"two": np.array(2)}
    nodes = [helper.make_node("Slice", ["x", "first", "four", "one"], ["boxes"])]
    for index in range(classes):
        arrays[f"column{index}"] = np.array(4 + index)
        steps = [
            ("Gather", ["x", f"column{index}"], {"axis": 1}),
            ("Greater", [0, "floor"], {}),
            ("NonZero", [1], {}),
            ("Squeeze", [2, "first"], {}),
            ("Gather", ["boxes", 3], {}),
            ("Gather", [0, 3], {}),
            ("Unsqueeze", [4, "first"], {}),
            ("Unsqueeze", [5, "first_two"], {}),
            ("NonMaxSuppression", [6, 7, "limit", "overlap"], {}),
            ("Gather", [8, "two"], {"axis": 1}),
            ("Gather", [4, 9], {}),
        ]
        names = {step: f"class{index}.{step}" for step in range(len(steps))}
        for step, (op, inputs, attributes) in enumerate(steps):
            nodes.append(helper.make_node(op, [names.get(name, name) for name in inputs], [names[step]], **attributes))
    nodes.append(helper.make_node("Concat", [f"class{index}.10" for index in range(classes)], ["kept"], axis=0))
    return save(path, nodes, arrays, ["anchors", 4 + classes], [None, 4])


def write_repository(folder, models):
    for index in range(models):
        (folder / f"model{index}/1").mkdir(parents=True)
        write_onnx(folder / f"model{index}/1/model.onnx", 200)
        (folder / f"model{index}/config.pbtxt").write_text(
            f'backend: "onnxruntime" max_batch_size: 8\n'
            f'input {{ name: "x" data_type: TYPE_FP32 dims: [-1, {WIDTH}] }}\n'
            f'output {{ name: "layer19.9" data_type: TYPE_FP32 dims: [-1, {WIDTH}] }}\n'
        )
    return folder


def torchair_dump(count):
    """As TorchAir writes a graph: only the input has a shape, and each output notes PyTorch's description."""
    note = 'attr { key: "_meta" value { s: "Tensor(dtype=torch.float16, shape=torch.Size([8, 64]))" } }'
    given = f'output_desc {{ dtype: DT_FLOAT16 shape {{ dim: 8 dim: 64 }} layout: "ND" {note} }}'
    ports = f'input_desc {{ layout: "ND" }} output_desc {{ layout: "ND" {note} }}'
    ops = [f'op {{ name: "n0" type: "Data" {given} }}']
    ops += [f'op {{ name: "n{i + 1}" type: "Relu" input: "n{i}:0" {ports} }}' for i in range(count)]
    return "\n".join(["graph {", *ops, "}"])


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


def graphs(folder):
    for nodes in (1000, 20_000, 200_000):
        path = write_onnx(folder / "model.onnx", nodes)
        row(f"{nodes:,} nodes", [GKCHECK, path], [path])
    for nodes in (20_000, 200_000):
        path = write_distinct(folder / "model.onnx", nodes)
        row(f"{nodes:,} nodes that all differ", [GKCHECK, path], [path])
    path = write_onnx(folder / "model.onnx", 200_000, table=512)
    row("200,000 nodes with a size contract", [GKCHECK, path], [path])
    path = write_onnx(folder / "model.onnx", 1000, spare_weights=1000)
    row("1,000 nodes, 1 GB in 4,000 weights", [GKCHECK, path], [path])


def options(folder):
    for nodes in SMALL_AND_LARGE:
        path = write_onnx(folder / "model.onnx", nodes, table=512)
        row(f"{nodes:,} nodes, `--shapes`", [GKCHECK, path, "--shapes"])
        row(f"{nodes:,} nodes, `--annotate`", [GKCHECK, path, f"--annotate={folder}/out.onnx"])
        path = write_traced(folder / "model.onnx", nodes)
        row(f"{nodes:,} nodes, `--fix`", [GKCHECK, path, "--batch=1..64", f"--fix={folder}/fixed.onnx"])
    path = write_onnx(folder / "model.onnx", 10_000, is_faulty=True)
    for name in ("full", "concise", "json", "sarif", "github", "junit", "markdown"):
        row(f"1,000 findings as `{name}`", [GKCHECK, path, f"--output-format={name}"], exit_codes=(1,))


def promises(folder):
    for nodes in SMALL_AND_LARGE:
        path = write_onnx(folder / "model.onnx", nodes, table=512)
        row(f"{nodes:,} nodes, `--dim`", [GKCHECK, path, "--dim=batch=1..64", "--dim=sequence=1..512"])
        row(f"{nodes:,} nodes, `--batch`", [GKCHECK, path, "--batch=1..64"])
    path = write_onnx(folder / "model.onnx", 2000, table=512)
    for count in (10, 100):
        gears = ";".join(f"{gear},{5 * gear}" for gear in range(1, count + 1))
        row(f"2,000 nodes, {count} gears", [GKCHECK, path, f"--input_shape=x:-1,-1,{WIDTH}", f"--dynamic_dims={gears}"])


def deployment(folder):
    for models in (10, 100):
        row(f"a Triton repository of {models} models", [GKCHECK, write_repository(folder / str(models), models)])
    for nodes in SMALL_AND_LARGE:
        old = write_onnx(folder / "old.onnx", nodes, table=512)
        new = write_onnx(folder / "new.onnx", nodes, table=1024)
        row(f"{nodes:,} nodes, `--compatible-with`", [GKCHECK, new, f"--compatible-with={old}"])


def formats(folder):
    def as_json(make):
        return lambda nodes: json.dumps(make(nodes)).encode()

    contents = {
        "JSON graph": as_json(json_graph),
        "graph kernel": as_json(graph_kernel),
        "GE JSON": as_json(ge_model),
        "single operators": as_json(single_operators),
        "TorchAir dump": lambda nodes: torchair_dump(nodes).encode(),
        "TorchAir `.air`": lambda nodes: text_format.Parse(
            torchair_dump(nodes), model_class(set())()
        ).SerializeToString(),
        "ONNX JSON": lambda nodes: write_onnx(folder / "model.json", nodes).read_bytes(),
    }
    for label, make in contents.items():
        for nodes in SMALL_AND_LARGE:
            (folder / "graph").write_bytes(make(nodes))
            row(f"{label}, {nodes:,} nodes", [GKCHECK, folder / "graph"])


def detectors(folder):
    for classes in (8, 80):
        path = write_detector(folder / "model.onnx", classes)
        row(f"a detector of {classes} classes", [GKCHECK, path], [path])


def api(folder):
    for nodes in SMALL_AND_LARGE:
        path = write_onnx(folder / "model.onnx", nodes, table=512)
        row(f"{nodes:,} nodes, Python API", [*API, path], [path])
        ours, theirs = map(float, subprocess.check_output([sys.executable, "-c", WARM, path]).split())
        show(f"{nodes:,} nodes, a warm call of the API", ours, "", theirs)


def files(folder):
    for count in (100, 1000):
        paths = [write_onnx(folder / f"{index}.onnx", 100 + index % 10 * 20) for index in range(count)]
        row(f"a folder of {count:,} files", [GKCHECK, folder], paths)


SECTIONS = {
    section.__name__: section for section in (graphs, options, promises, deployment, formats, detectors, api, files)
}

if __name__ == "__main__":
    print("| Input | Seconds | Peak MB | onnx checker | Ratio |\n|---|--:|--:|--:|--:|")
    names = sys.argv[1:] or list(SECTIONS)
    if names[0] not in SECTIONS:
        ratios = [row(path.name, [GKCHECK, path], [path], (0, 1)) for path in sorted(Path(sys.argv[1]).rglob("*.onnx"))]
        print(f"\nGeometric mean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x")
    else:
        for name in names:
            with tempfile.TemporaryDirectory() as scratch:
                SECTIONS[name](Path(scratch))
