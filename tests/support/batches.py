"""What onnxruntime shows of a batch: its items are run together, and alone."""

import numpy as np
from onnx import helper

from .runtime import run

BATCHES = (2, 3)


def feeds_for(model, batch):
    """Random inputs, and the axis of `N` in each that has it. Integers are 0 or 1, so that they may be indices."""
    dice = np.random.default_rng(batch)
    feeds, axes = {}, {}
    for value in model.graph.input:
        dims = [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]
        shape = [batch if dim == "N" else 5 if isinstance(dim, str) else dim for dim in dims]
        dtype = helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        drawn = dice.normal(size=shape) if dtype.kind == "f" else dice.integers(0, 2, shape)
        feeds[value.name] = np.asarray(drawn, dtype)
        if "N" in dims:
            axes[value.name] = dims.index("N")
    return feeds, axes


def conduct(model):
    """`apart`, `mixes` or `fails`. An output may have the items along an axis of their own, or be the same for all."""
    verdict = "apart"
    for batch in BATCHES:
        feeds, axes = feeds_for(model, batch)
        items = [feeds | {name: feeds[name].take([at], axis) for name, axis in axes.items()} for at in range(batch)]
        results = [run(model, given) for given in (feeds, *items)]
        if any(isinstance(result, str) for result in results):
            return "fails"
        if not all(_is_apart(whole, parts) for whole, *parts in zip(*results)):
            verdict = "mixes"
    return verdict


def _is_apart(whole, parts):
    def agrees(other):
        return other.shape == whole.shape and np.allclose(whole, other, rtol=1e-3, atol=1e-4, equal_nan=True)

    if len({part.shape for part in parts}) > 1:
        return False
    stacks = [np.concatenate(parts, axis) for axis, size in enumerate(parts[0].shape) if size == 1]
    return all(map(agrees, parts)) or any(map(agrees, stacks))


def verdict(report):
    """`proved`, `broken` or `undecided`."""
    if not report.errors:
        assert any("what it gives alone" in text for text in report.proved)
        return "proved"
    assert not report.proved
    assert "internal-error" not in [error.rule for error in report.errors], str(report)
    return "undecided" if all(error.rule == "undecided-promise" for error in report.errors) else "broken"
