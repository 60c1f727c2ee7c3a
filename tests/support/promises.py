"""Holds a promise against onnxruntime."""

import re
from itertools import product

import numpy as np
from onnx import helper
from support.runtime import run

from gkcheck.checker import check


def feeds_at(model, sizes, fill=1, **given):
    """Inputs at these sizes, all of one value, but for those given."""
    stored = {tensor.name for tensor in model.graph.initializer}
    feeds = {}
    for value in model.graph.input:
        kind = value.type.tensor_type
        shape = [sizes[dim.dim_param] if dim.dim_param else dim.dim_value for dim in kind.shape.dim]
        if value.name not in stored:
            feeds[value.name] = np.full(shape, fill, helper.tensor_dtype_to_np_dtype(kind.elem_type))
    return feeds | given


def runs(model, sizes=None, fill=1, **given):
    return not isinstance(run(model, feeds_at(model, sizes or {}, fill, **given)), str)


def verdict(model, **dims):
    """`proved`, `broken` or `undecided`, once onnxruntime has borne it out. Each dim needs a promise `(lo, hi)`."""
    report = check(model, dims=dims)
    rules = {finding.rule for finding in report.errors}
    assert bool(report.proved) != bool(rules)
    if rules == {"undecided-promise"}:
        return "undecided"
    points = [dict(zip(dims, sizes)) for sizes in product(*(range(lo, hi + 1) for lo, hi in dims.values()))]
    assert all(runs(model, point, fill) for point in points for fill in (0, 1)) == bool(report.proved)
    return "proved" if report.proved else "broken"


def accepted(report, **sizes):
    """Whether the `accepts` lines, which are Python expressions, admit these sizes."""
    lines = [re.sub(r"(.*) where (.*)", r"(\1) or not (\2)", line) for line in report.accepts]
    return all(eval(line, {}, sizes) for line in lines)
