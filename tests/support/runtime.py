"""Holds gkcheck against onnxruntime."""

import multiprocessing
import os
import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from typing import NamedTuple

import numpy as np
import onnxruntime
from hypothesis import HealthCheck, settings
from onnx import helper, numpy_helper

from gkcheck.checker import check

onnxruntime.set_default_logger_severity(4)
# GKCHECK_EXAMPLES=2000 is the long mode.
differential = settings(
    max_examples=int(os.environ.get("GKCHECK_EXAMPLES", "25")),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
# What onnxruntime says when it lacks a kernel, which is no verdict on the model.
NO_VERDICT = ("NOT_IMPLEMENTED", "Could not find an implementation")
# How often onnxruntime has run each operator that was tried.
RUNS = Counter()


class Fed(NamedTuple):
    """An operand that is a graph input, so that gkcheck knows its shape and dtype only."""

    array: np.ndarray


def fed(*shape, dtype="float32", fill=1):
    return Fed(np.full(shape, fill, dtype))


def ints(values):
    """A constant operand. Any numpy array is one."""
    return np.array(values, np.int64)


def run(model, feeds):
    """The outputs, or the runtime's complaint as a string."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)
    except Exception as error:
        return str(error)


@cache
def _worker():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["hypothesis", "onnx", "onnxruntime", "pytest"])
    return ProcessPoolExecutor(1, context)


def run_apart(model, feeds):
    """Like `run`, in another process: some kernels divide by the size of an empty operand."""
    try:
        return _worker().submit(run, model, feeds).result()
    except BrokenProcessPool:
        _worker.cache_clear()
        return "the process crashed"


def loads(source):
    """Whether the runtime accepts a model, given as a path or as bytes."""
    try:
        onnxruntime.InferenceSession(source)
    except Exception:
        return False
    return True


def array_of(operand):
    return operand.array if isinstance(operand, Fed) else np.asarray(operand)


def build(nodes, operands, outputs, opset, symbolic, ml_opset=5, empty=0):
    """A model over named operands. If it is `symbolic`, each non-empty axis of a fed one has a name of its own.

    An empty axis is declared as `empty`.
    """
    inputs = [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(operand.array.dtype),
            [f"{name}_{axis}" if symbolic and size else size or empty for axis, size in enumerate(operand.array.shape)],
        )
        for name, operand in operands.items()
        if isinstance(operand, Fed)
    ]
    stored = [numpy_helper.from_array(np.asarray(o), name) for name, o in operands.items() if not isinstance(o, Fed)]
    graph = helper.make_graph(nodes, "g", inputs, list(map(helper.make_empty_tensor_value_info, outputs)), stored)
    opsets = [helper.make_opsetid(*pair) for pair in (("", opset), ("com.microsoft", 1), ("ai.onnx.ml", ml_opset))]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def assert_graph_agrees(nodes, operands, outputs, opset=21, exact=True, may_miss=(), ml_opset=5, no_verdict=()):
    """If the runtime runs it, there is no error and each shape and dtype is its own. If it refuses, so do we.

    `exact=False` allows unknown sizes. `may_miss` lists phrases of refusals that the spec does not share: the node
    may stay open. `no_verdict` lists those that are about neither shapes nor constants.
    A graph of ONNX's own operators that runs is tried once more, with some axes made empty.
    """
    case = Case(nodes, operands, outputs, opset, ml_opset)
    has_run = case.assert_agrees(exact, may_miss, no_verdict)
    for node in nodes:
        RUNS[node.op_type] += has_run
    if has_run and case.is_standard and (emptied := case.emptied()):
        emptied.assert_agrees(False, may_miss, no_verdict)


class Case(NamedTuple):
    nodes: list
    operands: dict
    outputs: list
    opset: int
    ml_opset: int

    def model(self, symbolic=False, empty=0):
        return build(self.nodes, self.operands, self.outputs, self.opset, symbolic, self.ml_opset, empty)

    @property
    def feeds(self):
        return {name: operand.array for name, operand in self.operands.items() if isinstance(operand, Fed)}

    @property
    def is_standard(self):
        return all(node.domain in ("", "ai.onnx.ml") for node in self.nodes)

    @property
    def has_empty(self):
        return any(array_of(operand).size == 0 for operand in self.operands.values())

    def emptied(self):
        """With one fed axis made empty and, mostly, all others of its size. None if nothing is fed."""
        choices = [(name, axis) for name, array in self.feeds.items() for axis in range(array.ndim)]
        if not choices:
            return None
        dice = random.Random(self.model().SerializeToString())
        chosen, axis = dice.choice(choices)
        size = self.feeds[chosen].shape[axis]
        reach = dice.choice(("axis", "fed", "fed", "all"))

        def cut(name, operand):
            array = array_of(operand)
            if reach == "axis":
                places = [axis] if name == chosen else []
            elif reach == "all" or isinstance(operand, Fed):
                places = [place for place, other in enumerate(array.shape) if other == size]
            else:
                places = []
            array = array[(*(slice(0 if place in places else None) for place in range(array.ndim)), ...)]
            return Fed(array) if isinstance(operand, Fed) else array

        return self._replace(operands={name: cut(name, operand) for name, operand in self.operands.items()})

    def promised(self, empty):
        """The report with each fed axis a dim that is promised at its size, and the empty ones at `empty`."""
        feeds = self.feeds
        dims = {f"{name}_{axis}": size for name in feeds for axis, size in enumerate(feeds[name].shape) if size}
        if any(array.size == 0 for array in feeds.values()):
            dims["empty"] = empty
        return check(self.model(symbolic=True, empty="empty"), dims=dims)

    def assert_agrees(self, exact, may_miss, no_verdict):
        """Returns whether the runtime runs it."""
        static = self.model()
        ran = (run_apart if self.has_empty else run)(static, self.feeds)
        report = check(static, shapes=True)
        assert "internal-error" not in [finding.rule for finding in report.findings], report.findings
        if not isinstance(ran, str):
            self.assert_accepts(report, ran, exact)
        elif not any(phrase in ran for phrase in (*NO_VERDICT, *no_verdict)):
            self.assert_refuses(report, ran, self.has_empty or any(phrase in ran for phrase in may_miss))
        return not isinstance(ran, str)

    def assert_refuses(self, report, complaint, may_stay_open):
        if not report.errors:
            assert may_stay_open, f"missed: {complaint}"
            # Where only onnx's inference objects, as it loads static shapes, a promise is rightly proved.
            if not isinstance(run_apart(self.model(symbolic=True, empty="empty"), self.feeds), str):
                return
            assert report.coverage.unchecked, f"neither refused nor left open: {complaint}"
        for empty in (0, (0, 1)) if self.has_empty else (0,):
            assert not self.promised(empty).proved, f"proved: {complaint}"

    def assert_accepts(self, report, ran, exact):
        assert not report.errors, report.errors
        reports = [report]
        # Symbolic shapes follow the spec, which says nothing of what the runtime merely tolerates.
        if not any(finding.rule == "spec-violation" for finding in report.findings):
            reports.append(check(self.model(symbolic=True), shapes=True))
            assert not reports[-1].errors, reports[-1].errors
            if self.has_empty:
                errors = self.promised(0).errors
                assert {error.rule for error in errors} <= {"undecided-promise"}, errors
            elif exact and self.is_standard and report.coverage.unchecked:
                stored = self._replace(operands=self.operands | self.feeds)
                assert not (gaps := check(stored.model())).coverage.unchecked, gaps.findings
        for report in reports:
            sizes = {name: self.feeds[at.input].shape[at.axis] for name, at in report.symbols.items() if at.input}
            for name, array in zip(self.outputs, ran):
                if isinstance(array, np.ndarray):
                    _assert_describes(report.tensors[name], sizes, array, exact and report is reports[0])


def _assert_describes(info, sizes, array, exact):
    assert info.dtype == ("string" if array.dtype == object else array.dtype.name)
    if info.shape is None:
        assert not exact, "unknown rank"
        return
    got = [evaluate(dim, sizes) for dim in info.shape]
    assert len(got) == array.ndim, f"{info.text} is not {array.shape}"
    for size, seen in zip(got, array.shape):
        assert size == seen or (size is None and not exact), f"{info.text} is not {array.shape}"


def evaluate(dim, sizes):
    """A dim of a report at these sizes, or None if it depends on the data."""
    try:
        return eval(dim, {}, sizes) if isinstance(dim, str) else dim
    except NameError:
        return None


def assert_agrees(op, *operands, outputs=1, domain="", **attributes):
    """`assert_graph_agrees` for one node. An operand or attribute that is None is left out."""
    keywords = "opset", "exact", "may_miss", "ml_opset", "no_verdict"
    options = {name: attributes.pop(name) for name in keywords if name in attributes}
    names = [f"x{position}" if operand is not None else "" for position, operand in enumerate(operands)]
    while names and not names[-1]:
        names.pop()
    results = [f"y{position}" for position in range(outputs)]
    node = helper.make_node(op, names, results, domain=domain)
    for name, value in attributes.items():
        if value is not None:
            node.attribute.append(helper.make_attribute(name, value, attr_type=7 if value in ([], ()) else None))
    named = {name: operand for name, operand in zip(names, operands) if name}
    assert_graph_agrees([node], named, results, **options)
