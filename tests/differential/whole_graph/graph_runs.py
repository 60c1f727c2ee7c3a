"""Runs a model in onnxruntime, in a child process, at given sizes and with many fillings of its data."""

import faulthandler
import functools
import math
import multiprocessing
import os
import resource
import signal
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper

SECONDS = 5
MEMORY = 4 << 30
MAX_ELEMENTS = 100_000
# Each filling is tried with both values of a flag. The thorough ones are spent only before a failure is denied.
USUAL_FILLINGS = 6
THOROUGH_FILLINGS = 150
NO_VERDICT = ("NOT_IMPLEMENTED", "Failed to allocate", "bad_alloc")


class NoVerdict(Exception):
    """The runtime crashed, hung, or did not load the model."""


class Outcome(NamedTuple):
    """At one size: the tensors' shapes in each distinct run that ended, and the other runs' complaints."""

    runs: list[dict[str, tuple[int, ...]]]
    complaints: list[str]


class Runtime:
    def __init__(self):
        self.child = None
        self.outcomes = {}

    def outcome(self, model, sizes, fillings=USUAL_FILLINGS):
        """`model` is a serialized ModelProto."""
        key = (model, frozenset(sizes.items()), fillings)
        if key not in self.outcomes:
            self.outcomes[key] = self.ask_child(model, sizes, fillings)
        if self.outcomes[key] is None:
            raise NoVerdict
        return self.outcomes[key]

    def ask_child(self, *question):
        if self.child is None:
            self.child = ProcessPoolExecutor(1, multiprocessing.get_context("fork"), _confine)
        try:
            return self.child.submit(_run_in_time, *question).result()
        except BrokenExecutor:
            self.close()
            return None

    def close(self):
        if self.child is not None:
            self.child.shutdown()
        self.child = None


def input_shapes(model, sizes):
    return {
        info.name: [sizes.get(dim.dim_param, dim.dim_value) for dim in info.type.tensor_type.shape.dim]
        for info in model.graph.input
    }


def _confine():
    onnxruntime.set_default_logger_severity(4)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    # A crash is expected now and then, and is not worth a word.
    faulthandler.disable()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _run_in_time(*question):
    signal.alarm(SECONDS)
    outcome = _run(*question)
    signal.alarm(0)
    return outcome


def _run(serialized, sizes, fillings):
    model, session = _load(serialized)
    shapes = input_shapes(model, sizes)
    if session is None or max(map(math.prod, shapes.values())) > MAX_ELEMENTS:
        return None
    names = [info.name for info in model.graph.output]
    outcome = Outcome([], [])
    for feeds in _feeds(model, shapes, fillings):
        try:
            arrays = session.run(names, feeds)
        except Exception as error:
            if any(phrase in str(error) for phrase in NO_VERDICT):
                return None
            outcome.complaints.append(str(error))
            continue
        run = {name: array.shape for name, array in zip(names, arrays) if isinstance(array, np.ndarray)}
        if run not in outcome.runs:
            outcome.runs.append(run)
    return outcome


@functools.lru_cache(1)
def _load(serialized):
    """The model with every tensor as an output, and its session, or None."""
    model = onnx.load_from_string(serialized)
    del model.graph.output[:]
    model.graph.output.extend(helper.make_empty_tensor_value_info(n) for node in model.graph.node for n in node.output)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.enable_mem_reuse = False
    options.enable_mem_pattern = False
    try:
        return model, onnxruntime.InferenceSession(model.SerializeToString(), options, enable_fallback=False)
    except Exception:
        return model, None


def _feeds(model, shapes, fillings):
    random = np.random.default_rng(0)
    types = {info.name: info.type.tensor_type.elem_type for info in model.graph.input}
    flags = (False, True) if TensorProto.BOOL in types.values() else (False,)
    for filling in range(fillings):
        for flag in flags:
            feeds = {}
            for name, shape in shapes.items():
                if types[name] == TensorProto.BOOL:
                    feeds[name] = np.array(flag)
                elif types[name] == TensorProto.INT64:
                    # The first and the last are in range on every axis that has any.
                    feeds[name] = random.integers(-1, 1, shape)
                else:
                    kind = filling if filling < USUAL_FILLINGS else random.integers(2 * USUAL_FILLINGS)
                    feeds[name] = _floats(kind, shape, random).astype(np.float32)
            yield feeds


def _floats(kind, shape, random):
    ramp = np.arange(1, math.prod(shape) + 1).reshape(shape)
    match kind:
        case 0:
            return random.normal(size=shape)
        case 1:
            return np.zeros(shape)
        case 2:
            return ramp
        case 3:
            return -ramp
        case 4:
            return np.ones(shape)
        case 5:
            return ramp == 1
    share = random.random()
    return (share - random.random(shape)) * 10.0 ** random.integers(-1, 3)
