"""Where a com.microsoft rule says that an axis is kept, onnxruntime keeps its positions apart."""

from random import Random

import layers_contrib
import layers_transformer
import numpy as np
import pytest
from support.runtime import Fed, array_of, run

from gkcheck.checker import check
from gkcheck.checker.infer.engine import Engine
from gkcheck.rules import Trait
from gkcheck.rules.facts.axes import How


def kept_axes(node, monkeypatch):
    """Each output and axis that is said to be kept, with the positions and axes of its sources."""
    claims, apply = [], Engine.apply

    def watched(*arguments):
        step = apply(*arguments)
        if Trait.OWN_SCALE in step.op.traits:  # Its map leaves the scale out.
            return step
        for output in range(len(step.outputs)):
            for axis, link in enumerate(step.axis_map(output) or ()):
                if link.how is How.KEPT:
                    claims.append((output, axis, [(step.position_of(s.tensor), s.position) for s in link.sources]))
        return step

    with monkeypatch.context() as patch:
        patch.setattr(Engine, "apply", watched)
        check(node.model())
    return claims


def is_data(operand):
    """Wider integers are indices and lengths, which have to stay valid."""
    return operand is not None and array_of(operand).dtype.name in ("float32", "uint8", "int8")


def scrambled(operand, dice):
    if not is_data(operand):
        return operand
    array = array_of(operand)
    if array is operand and array.dtype != "float32":  # Some kernels restrict their zero points.
        return operand
    values = dice.uniform(0.1, 1 if array.dtype == "float32" else 9, array.shape).astype(array.dtype)
    return Fed(values) if isinstance(operand, Fed) else values


@pytest.mark.parametrize("make", [*layers_transformer.MAKERS, *layers_contrib.MAKERS])
def test_a_change_at_one_position_reaches_no_other(make, monkeypatch):
    random, dice = Random(0), np.random.default_rng(0)
    for _ in range(12):
        node = make(lambda *options: random.choice(options))
        node = node._replace(operands=[scrambled(operand, dice) for operand in node.operands])
        model = node.model()
        feeds = {f"x{position}": o.array for position, o in enumerate(node.operands) if isinstance(o, Fed)}
        before = run(model, feeds)
        assert not isinstance(before, str), before
        for output, axis, sources in kept_axes(node, monkeypatch):
            assert None not in dict(sources), f"{node.op} names an axis that is no operand's"
            changed = {name: array.copy() for name, array in feeds.items()}
            for position, place in sources:
                array = changed.get(f"x{position}")
                if is_data(array) and array.shape[place] > 1:
                    np.moveaxis(array, place, 0)[0] *= 7
            if before[output] is not None:
                old, new = (np.moveaxis(results[output], axis, 0)[1:] for results in (before, run(model, changed)))
                np.testing.assert_allclose(new, old, rtol=1e-4, err_msg=f"axis {axis} of output {output} of {node.op}")
