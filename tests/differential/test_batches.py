"""Random graphs that move, fold and work across a batch. Whatever is proved, onnxruntime has to bear out."""

import os
import random
from collections import Counter
from math import prod

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from support.batches import conduct, feeds_for, verdict
from support.runtime import run

from gkcheck.checker import check

GRAPHS = int(os.environ.get("GKCHECK_EXAMPLES", "25"))
STEPS = 14
INPUTS = {"x": ["N", 2, 4], "z": [2, "N", 2, 2], "w": [2, 4]}


class Draft:
    """A graph that grows by one step at a time. `shapes` holds each tensor's shape at a batch of 1 and of 2."""

    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.nodes, self.stored = [], []
        self.shapes = {name: [[n if d == "N" else d for d in dims] for n in (1, 2)] for name, dims in INPUTS.items()}

    def model(self, output):
        inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, dims) for name, dims in INPUTS.items()]
        graph = helper.make_graph(self.nodes, "g", inputs, [helper.make_empty_tensor_value_info(output)], self.stored)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)

    def add(self, op, *inputs, outputs=1, **attributes):
        names = [f"t{len(self.nodes)}_{position}" for position in range(outputs)]
        self.nodes.append(helper.make_node(op, inputs, names, **attributes))
        return self.dice.choice(names)

    def constant(self, values, dtype="int64"):
        self.stored.append(numpy_helper.from_array(np.asarray(values, dtype), f"c{len(self.stored)}"))
        return self.stored[-1].name

    def weights(self, *shape):
        return self.constant(np.reshape([self.dice.uniform(-1, 1) for _ in range(prod(shape))], shape), "float32")

    def sizes(self, alone, pair):
        """A vector that has these values at a batch of 1 and of 2, and is linear in the batch."""
        slopes = np.subtract(pair, alone)
        if not slopes.any():
            return self.constant(alone)
        scaled = self.add("Mul", self.add("Shape", "x", end=1), self.constant(slopes))
        return self.add("Add", scaled, self.constant(alone - slopes))

    def batch(self):
        return self.add("Squeeze", self.add("Shape", "x", end=1), self.constant([0]))

    def counter(self):
        return self.add("Range", self.constant(0), self.batch(), self.constant(1))

    def any(self):
        names = list(self.shapes)
        return self.dice.choice(names[-2:] if self.dice.random() < 0.6 else names)

    def axis(self, x):
        return self.dice.randrange(max(len(self.shapes[x][0]), 1))

    def grow(self):
        """The result of one more step, or None if it does not run."""
        kept = len(self.nodes), len(self.stored)
        x = self.any()
        if not self.shapes[x][0]:
            return None
        result = self.dice.choice(STEP_KINDS)(self, x, self.axis(x), *self.shapes[x])
        model = self.model(result)
        runs = [run(model, feeds_for(model, batch)[0]) for batch in (1, 2, 3)]
        if any(isinstance(ran, str) or not 0 < ran[0].size < 2000 or ran[0].ndim > 5 for ran in runs):
            del self.nodes[kept[0] :], self.stored[kept[1] :]
            return None
        self.shapes[result] = [list(ran[0].shape) for ran in runs[:2]]
        return result


def reshape(draft, x, axis, alone, pair):
    dice, rest, target = draft.dice, prod(alone), []
    for _ in range(dice.randrange(4)):
        target.append(dice.choice([size for size in (1, 2, 2, 3, 4) if rest % size == 0]))
        rest //= target[-1]
    target.insert(dice.randrange(len(target) + 1), rest)
    place, grown = dice.randrange(len(target)), list(target)
    grown[place] *= prod(pair) // prod(alone)
    if dice.random() < 0.4:
        target[place] = grown[place] = -1
    return draft.add("Reshape", x, draft.sizes(target, grown))


def unfold(draft, x, axis, alone, pair):
    """Splits the axis that grows, with the batch in any place."""
    axis = next((at for at, size in enumerate(alone) if size != pair[at]), axis)
    outer = draft.dice.choice([size for size in range(1, alone[axis] + 1) if alone[axis] % size == 0])
    split = [[*alone[:axis], outer, batch, alone[axis] // outer, *alone[axis + 1 :]] for batch in (1, 2)]
    return draft.add("Reshape", x, draft.sizes(*split))


def move(draft, x, axis, alone, pair):
    op = draft.dice.choice(("Transpose", "Transpose", "Flatten", "Unsqueeze", "Squeeze"))
    if op == "Transpose":
        return draft.add(op, x, perm=draft.dice.sample(range(len(alone)), len(alone)))
    return draft.add(op, x, axis=axis) if op == "Flatten" else draft.add(op, x, draft.constant([axis]))


def combine(draft, x, axis, alone, pair):
    alike = [name for name, shapes in draft.shapes.items() if shapes == [alone, pair]]
    other = draft.dice.choice((draft.any(), draft.dice.choice(alike), draft.dice.choice(alike)))
    op = draft.dice.choice(("Add", "Mul", "MatMul", "Concat", "Concat", "PRelu"))
    return draft.add(op, x, other, **({"axis": axis} if op == "Concat" else {}))


def along_axis(draft, x, axis, alone, pair):
    op = draft.dice.choice(("Softmax", "LpNormalization", "LayerNormalization", "ReduceSum", "CumSum", "TopK"))
    if op in ("Softmax", "LpNormalization"):
        return draft.add(op, x, axis=axis)
    if op == "LayerNormalization":
        return draft.add(op, x, draft.weights(*alone[axis:]), axis=axis)
    if op == "TopK":
        draft.add(op, x, draft.constant([1]), outputs=2, axis=axis)
        return draft.nodes[-1].output[0]
    return draft.add(op, x, draft.constant(axis if op == "CumSum" else [axis]))


def cut(draft, x, axis, alone, pair):
    dice = draft.dice
    if dice.random() < 0.3:
        return draft.add("Split", x, outputs=2, num_outputs=2, axis=axis)
    ends = sorted(dice.sample(range(alone[axis] + 1), 2))
    starts, ends = (draft.sizes([end], [end * dice.choice((1, 2, 2))]) for end in ends)
    return draft.add("Slice", x, starts, ends, draft.constant([axis]), draft.constant([dice.choice((1, 1, 1, 2))]))


def repeat(draft, x, axis, alone, pair):
    times = [[1] * len(alone), [1] * len(alone)]
    times[0][axis], times[1][axis] = draft.dice.choice(((2, 2), (1, 2), (2, 4), (2, 3)))
    op = draft.dice.choice(("Tile", "Expand", "ConstantOfShape"))
    if op == "ConstantOfShape":
        return draft.add("Add", x, draft.add(op, draft.sizes(alone, pair)))
    return draft.add(op, x, draft.sizes(*times))


def index(draft, x, axis, alone, pair):
    dice = draft.dice
    scaled = draft.add("Mul", draft.counter(), draft.constant(dice.choice((1, alone[axis], alone[axis]))))
    indices = draft.add("Add", scaled, draft.constant(dice.choice((0, 0, 1, -1))))
    op = dice.choice(("Gather", "Gather", "GatherND", "ScatterND", "fixed"))
    if op in ("Gather", "fixed"):
        return draft.add("Gather", x, indices if op == "Gather" else draft.constant(dice.choice((0, [0]))), axis=axis)
    tuples = draft.add("Unsqueeze", indices, draft.constant([1]))
    if dice.random() < 0.5:
        tuples = draft.add("Concat", *dice.sample([tuples, draft.add("Mul", tuples, draft.constant(0))], 2), axis=1)
    read = draft.add("GatherND", x, tuples)
    return read if op == "GatherND" else draft.add(op, x, tuples, draft.add("Neg", read))


def index_elements(draft, x, axis, alone, pair):
    shapes = draft.dice.choice(([alone, pair], [alone, alone], [[1] * len(alone)] * 2))
    indices = draft.add("Expand", draft.constant(0), draft.sizes(*shapes))
    read = draft.add("GatherElements", x, indices, axis=axis)
    if draft.dice.random() < 0.5:
        return read
    return draft.add("ScatterElements", x, indices, read, axis=axis, reduction="add")


def use_size(draft, x, axis, alone, pair):
    size = draft.dice.choice((draft.batch, draft.counter, lambda: draft.add("Size", x)))()
    return draft.add("Add", x, draft.add("Cast", size, to=TensorProto.FLOAT))


def layer(draft, x, axis, alone, pair):
    spatial, channels = [1] * (len(alone) - 2), (*alone, 1)[1]
    amounts = [int(at == axis) for at in range(len(alone))]
    return draft.dice.choice(
        (
            lambda: draft.add("Conv", x, draft.weights(2, channels, *spatial)),
            lambda: draft.add("Conv", draft.weights(1, channels * 2, *alone[2:]), x, group=2),
            lambda: draft.add("GlobalAveragePool", x),
            lambda: draft.add("InstanceNormalization", x, draft.weights(channels), draft.weights(channels)),
            lambda: draft.add("MatMul", x, draft.weights(alone[-1], 2)),
            lambda: draft.add("Trilu", x),
            lambda: draft.add("Pad", x, draft.constant([*amounts, *(-amount for amount in amounts)])),
            lambda: draft.add("Resize", x, "", "", draft.sizes(np.add(alone, amounts), np.add(pair, amounts))),
            lambda: draft.add("SpaceToDepth", x, blocksize=2),
            lambda: draft.add("Einsum", x, x, equation=draft.dice.choice(("...ij,...kj->...ik", "i...,i...->..."))),
        )
    )()


STEP_KINDS = (reshape, reshape, unfold, unfold, move, move, combine, combine, along_axis, cut, repeat, index)
STEP_KINDS += (index_elements, use_size, layer, layer)


def outcomes(seed):
    draft = Draft(seed)
    for _ in range(STEPS):
        if result := draft.grow():
            model = draft.model(result)
            report = check(model, batch=(1, 3))
            yield model, report, conduct(model)
            # Little is learnt behind a node that mixes. A batch that is only folded may come apart again.
            if report.errors and not any(word in report.errors[0].message for word in ("folds", "regroups")):
                del draft.shapes[result]


def test_no_proof_is_false_and_most_sound_graphs_are_proved():
    tally = Counter()
    for seed in range(GRAPHS):
        for model, report, seen in outcomes(seed):
            assert verdict(report) != "proved" or seen == "apart", helper.printable_graph(model.graph)
            tally[seen, verdict(report)] += 1
    assert tally["apart", "proved"] > 5 * (tally["apart", "undecided"] + tally["apart", "broken"]), tally
    assert tally["mixes", "broken"] > tally["mixes", "undecided"], tally
