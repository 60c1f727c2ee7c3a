"""Grows a random graph from a seed, move by move, while the runtime says which moves work."""

import math
from random import Random

from graph_builder import FLOAT, Builder, Value
from graph_control_moves import any_move
from graph_runs import NoVerdict, input_shapes

# The box: by the number of dims, the largest size of each.
LARGEST = {1: 10, 2: 6, 3: 4}
MAX_NODES = 40
MAX_TRIES = 100
MAX_ELEMENTS = 500
MAX_RANK = 5
# How often a move is kept that fails at more sizes or data than before, and one that fails always.
NARROWING = 0.3
FAULT = 0.03


def grow(seed, runtime):
    random = Random(seed)
    g = Builder(random)
    dims = ["N", "M", "K"][: g.pick(1, 1, 2, 2, 2, 3)]
    largest = LARGEST[len(dims)]
    traced = {dim: g.between(2, largest) for dim in dims}
    probes = [traced, dict.fromkeys(dims, 1), dict.fromkeys(dims, largest)]
    _declare_inputs(g, dims)
    g.values = [Value(name, tuple(shape)) for name, shape in input_shapes(g.model(), traced).items()]
    wanted = g.between(10, MAX_NODES - 5)
    failures = 0
    for _ in range(MAX_TRIES):
        if len(g.nodes) >= wanted:
            break
        kept_nodes = list(g.nodes)
        kept_inputs = list(g.inputs)
        name = any_move(g, g.pick(*g.values, *g.values[-2:] * 2))
        outcomes = _try_out(g, runtime, probes)
        if outcomes and not outcomes[0].runs and len(g.nodes) >= 10 and g.chance(FAULT):
            break
        if outcomes and outcomes[0].runs:
            failing = sum(bool(outcome.complaints) + (not outcome.runs) for outcome in outcomes)
            if failing <= failures or g.chance(NARROWING):
                failures = failing
                shape = outcomes[0].runs[0][name]
                g.values += [Value(name, shape)] if shape else []
                continue
        g.nodes = kept_nodes
        g.inputs = kept_inputs
    return g.model()


def _declare_inputs(g, dims):
    """Every dim is on some input, and a dim may be on several."""
    cut = g.between(1, len(dims))
    second = dims[cut:] or g.pick([], [g.pick(*dims)])
    for name, axes in (("x", dims[:cut]), ("y", second)):
        if axes:
            shape = axes + [g.between(1, 4) for _ in range(g.between(0, 3 - len(axes)))]
            g.random.shuffle(shape)
            g.input(name, FLOAT, shape)


def _try_out(g, runtime, probes):
    """The outcome at each probe, or None if the graph is too large or gets no verdict."""
    if len(g.nodes) > MAX_NODES:
        return None
    model = g.model().SerializeToString()
    try:
        outcomes = [runtime.outcome(model, sizes) for sizes in probes]
    except NoVerdict:
        return None
    shapes = (shape for outcome in outcomes for run in outcome.runs for shape in run.values())
    return outcomes if all(math.prod(s) <= MAX_ELEMENTS and len(s) <= MAX_RANK for s in shapes) else None
