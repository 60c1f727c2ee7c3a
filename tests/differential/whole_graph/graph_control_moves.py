"""Moves with branches, loops, sequences and functions. Their bodies are other moves."""

from graph_builder import BOOL, FLOAT, INT, Value
from graph_moves import MOVES, computed_size, some_size


def any_move(g, x):
    return g.pick(*MOVES)(g, x) if g.chance(0.85) else g.pick(*CONTROL_MOVES)(g, x)


def condition(g, x):
    match g.between(0, 3):
        case 0:
            return g.input("flag", BOOL, [])
        case 1:
            return g.Greater(g.total(x), 0.0)
    return g.node(g.pick("Equal", "Less", "Greater"), [computed_size(g, x), g.between(0, 4)])


def branch(g, x):
    taken = g.subgraph(lambda: [any_move(g, x)])
    other = g.subgraph(lambda: [any_move(g, x) if g.chance(0.5) else x])
    return g.If(condition(g, x), then_branch=taken, else_branch=other)


def squeeze_if_one(g, x):
    axis = g.axis(x)
    squeezed = g.subgraph(lambda: [g.Squeeze(x, [axis])])
    return g.If(g.Equal(g.size(x, axis), 1), then_branch=squeezed, else_branch=g.subgraph(lambda: [x]))


def next_state(g, x, state, counter):
    match g.between(0, 4):
        case 0:
            return g.Concat(state, x, axis=0)
        case 1:
            return g.Slice(state, [1], [1000], [0])
        case 2:
            table = g.pick(x, g.weights(g.between(2, 6)))
            return g.Add(state, g.total(g.Gather(table, g.Add(counter, g.pick(0, 0, 1)))))
        case 3:
            return any_move(g, Value(state, x.shape))
    return g.Neg(state)


def loop(g, x):
    """A loop that ends by its trip count, by `i < T`, or early by the data."""
    trips = g.pick(0, 1, 2, 5) if g.chance(0.3) else computed_size(g, x)
    ending = g.pick("count", "count", "counter", "data")
    stacks = g.chance(0.3)

    def body(counter, going, state):
        new = next_state(g, x, state, counter)
        if ending == "counter":
            going = g.Less(g.Add(counter, 1), trips)
        elif ending == "data":
            going = g.Greater(g.total(new), 0.0)
        return [going, new, g.pick(x, state)] if stacks else [going, new]

    limits = ["", g.Less(0, trips)] if ending == "counter" else [trips, True]
    outputs = g.Loop(*limits, x, body=g.subgraph(body, INT, BOOL, FLOAT), outputs=1 + stacks)
    return outputs[1] if stacks else outputs


def scan(g, x):
    def body(total, row):
        emitted = any_move(g, Value(row, x.shape[1:])) if x.rank > 1 and g.chance(0.5) else row
        return [g.Add(total, g.total(row)), emitted]

    return g.Scan(0.0, x, body=g.subgraph(body, FLOAT, FLOAT), num_scan_inputs=1, outputs=2)[1]


def sequence(g, x):
    axis = g.axis(x)
    if g.chance(0.5):
        items = g.SplitToSequence(x, *g.pick([], [2]), axis=axis)
    else:
        items = g.SequenceConstruct(x, g.pick(x, g.other()))
    if g.chance(0.3):
        items = g.SequenceInsert(items, x)
    if g.chance(0.3):
        items = g.SequenceErase(items)
    match g.between(0, 3):
        case 0:
            return g.SequenceAt(items, g.Sub(some_size(g, x), 1))
        case 1:
            return g.ConstantOfShape(g.vector(g.SequenceLength(items)))
    return g.ConcatFromSequence(items, axis=axis, new_axis=g.pick(0, 0, 1))


def function(g, x):
    return g.call(lambda: [any_move(g, x)])


CONTROL_MOVES = [branch, branch, branch, squeeze_if_one, loop, loop, loop, scan, sequence, function]
