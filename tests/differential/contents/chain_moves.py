"""The ways to extend a chain. Each computes with elements that can end up as sizes or indices."""

from contextlib import suppress

import numpy as np
from chain_builder import Chain, Refused
from onnx import helper, numpy_helper, parser

NODES = 18
MOVES = []
UNARY = ("Abs", "Neg", "Sign", "Relu", "Floor", "Ceil", "Round", "Sqrt", "Log", "Not", "Identity", "Reciprocal")
ARITHMETIC = ("Add", "Add", "Sub", "Sub", "Mul", "Mul", "Min", "Max", "Pow")
COMPARISONS = ("Less", "Greater", "LessOrEqual", "GreaterOrEqual", "Equal")
CASTS = ("int64", "int64", "int64", "int32", "float32", "float32", "float16", "float64", "bool", "uint8", "int8")


def move(weight=1):
    return lambda function: MOVES.extend([function] * weight)


def grown(seed):
    chain = Chain(seed)
    while len(chain.kernels) < NODES:
        with suppress(Refused):
            chain.dice.choice(MOVES)(chain)
    return chain


def size(chain):
    """A scalar: a small number, an axis of some tensor, or any integer so far."""
    kind = chain.dice.random()
    if kind < 0.3:
        return chain.constant(chain.dice.randint(0, 4))
    if kind < 0.4:
        return chain.pick("int64", 0)
    return chain.add("Gather", chain.add("Shape", chain.dice.choice(["x", chain.pick()])), chain.dice.choice((0, -1)))


def entry(chain, least=-3, most=4):
    """A vector of one element."""
    if chain.dice.random() < 0.7:
        return chain.constant([chain.dice.randint(least, most)])
    return chain.add("Unsqueeze", size(chain), [0])


def shape(chain):
    if chain.dice.random() < 0.6:
        return chain.add("Shape", chain.dice.choice(["x", "ids", chain.pick()]))
    return chain.add("Concat", *[entry(chain, 1, 3) for _ in range(chain.dice.randint(1, 2))], axis=0)


def axis_of(chain, name):
    rank = chain.example[name].ndim
    if not rank:
        raise Refused
    return chain.dice.randrange(-rank, rank)


def number_like(chain, name):
    dtype = chain.example[name].dtype
    choices = (-2, -1, 0, 0, 1, 1, 2, 3, *((0.5, -0.5, 1.5, 0.1) if dtype.kind == "f" else ()))
    return chain.constant(np.array(chain.dice.choice(choices)).astype(dtype), dtype)


def converted(chain, name, dtype):
    return chain.add("Cast", name, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def partner(chain, name):
    """Of the same dtype."""
    return number_like(chain, name) if chain.dice.random() < 0.5 else chain.pick(chain.example[name].dtype)


def indices(chain):
    if chain.dice.random() < 0.6:
        return chain.pick("int64")
    return chain.constant(chain.dice.choice((0, -1, 1, [0], [0, 1], [1, 0, 1], [[0], [-1]])))


@move(4)
def count(chain):
    start = chain.dice.choice((0, 0, 0, 1, -2, size(chain)))
    chain.add("Range", start, chain.dice.choice((size(chain), size(chain), -1)), chain.dice.choice((1, 1, 1, 2, -1)))


@move(2)
def fill(chain):
    value = np.array([chain.dice.choice((0, 0, 1, 2, -1))]).astype(chain.dice.choice(("int64", "float32", "bool")))
    chain.add("ConstantOfShape", shape(chain), value=numpy_helper.from_array(value))


@move()
def table(chain):
    values = np.arange(chain.dice.choice((1, 3, 6, 300))) + chain.dice.choice((0, 0, 1, -2))
    chain.add("Identity", chain.dice.choice((values, values[::-1], values % 3, values.reshape(1, -1))))


@move()
def measure(chain):
    chain.add(chain.dice.choice(("Shape", "Size")), chain.pick())


@move(3)
def unary(chain):
    chain.add(chain.dice.choice(UNARY), chain.pick())


@move(6)
def binary(chain):
    a = chain.pick()
    operators = ("And", "Or", "Xor") if chain.example[a].dtype == bool else ARITHMETIC * 2 + COMPARISONS
    chain.add(chain.dice.choice(operators), *chain.dice.sample([a, partner(chain, a)], 2))


@move(2)
def divide(chain):
    """A divisor of 0 would kill the process."""
    a = chain.pick()
    divisor = chain.dice.choice((chain.constant(chain.dice.choice((1, 2, 3, -2))), chain.add("Size", "ids")))
    op, attributes = chain.dice.choice((("Div", {}), ("Mod", {}), ("Mod", {"fmod": 1})))
    if chain.example[a].dtype.itemsize > 1:
        chain.add(op, a, chain.add("CastLike", divisor, a), **attributes)


@move(3)
def cast(chain):
    converted(chain, chain.pick(), chain.dice.choice(CASTS))


@move(2)
def choose(chain):
    a = chain.pick()
    compared = chain.add(chain.dice.choice(COMPARISONS), a, partner(chain, a))
    condition = chain.dice.choice((compared, compared, chain.pick("bool")))
    chain.add("Where", condition, *chain.dice.sample([a, partner(chain, a)], 2))


@move()
def clip(chain):
    a = chain.pick()
    chain.add("Clip", a, *[chain.dice.choice(("", number_like(chain, a))) for _ in "ab"])


@move(4)
def view(chain):
    a = chain.pick()
    order = chain.dice.sample(range(chain.example[a].ndim), chain.example[a].ndim)
    match chain.dice.randrange(5):
        case 0:
            chain.add("Reshape", a, chain.dice.choice(([-1], [-1], [1, -1], [-1, 1], [-1, 2], shape(chain))))
        case 1 if len(order) < 4:
            chain.add("Unsqueeze", a, [chain.dice.randint(-1, len(order))])
        case 2:
            chain.add("Squeeze", a, [axis_of(chain, a)])
        case 3 if order:
            chain.add("Transpose", a, perm=order)
        case _:
            chain.add("Flatten", a, axis=chain.dice.randint(0, len(order)))


@move(2)
def repeat(chain):
    a = chain.pick()
    if chain.dice.random() < 0.6:
        chain.add("Expand", a, shape(chain))
    else:
        chain.add("Tile", a, [chain.dice.choice((0, 1, 1, 2, 2)) for _ in chain.example[a].shape])


@move(4)
def cut(chain):
    a = chain.pick()
    end = chain.dice.choice((entry(chain), entry(chain), [2**63 - 1], [-(2**63)], [999]))
    chain.add("Slice", a, entry(chain), end, [axis_of(chain, a)], [chain.dice.choice((1, 1, 1, 2, -1))])


@move(3)
def join(chain):
    a = chain.pick()
    others = [chain.pick(chain.example[a].dtype, chain.example[a].ndim) for _ in range(chain.dice.randint(0, 2))]
    chain.add("Concat", a, *others, axis=axis_of(chain, a))


@move()
def split(chain):
    a = chain.pick()
    chain.add("Split", a, outputs=2, num_outputs=2, axis=axis_of(chain, a))


@move()
def pad(chain):
    a = chain.pick()
    pads = [chain.dice.choice((0, 0, 1, 2, -1)) for _ in "ab"]
    mode = chain.dice.choice(("constant", "constant", "edge"))
    fill = chain.dice.choice(("", number_like(chain, a)))
    chain.add("Pad", a, [abs(n) for n in pads] if mode == "edge" else pads, fill, [axis_of(chain, a)], mode=mode)


@move(4)
def gather(chain):
    a = chain.pick()
    op = chain.dice.choice(("Gather", "Gather", "Gather", "GatherElements", "GatherND"))
    axis = axis_of(chain, a)
    chain.add(op, a, indices(chain), **({} if op == "GatherND" else {"axis": axis}))


@move()
def scatter(chain):
    a, places = chain.pick(), indices(chain)
    updates = chain.add("Expand", partner(chain, a), chain.add("Shape", places))
    reduction = chain.dice.choice(("none", "none", "add", "max"))
    chain.add("ScatterElements", a, places, updates, axis=axis_of(chain, a), reduction=reduction)


@move(3)
def reduce(chain):
    a = chain.pick()
    op = chain.dice.choice(("ReduceSum", "ReduceSum", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceMean"))
    chain.add(op, a, chain.dice.choice(("", [axis_of(chain, a)])), keepdims=chain.dice.randint(0, 1))


@move(2)
def accumulate(chain):
    a = chain.pick()
    chain.add("CumSum", a, axis_of(chain, a), exclusive=chain.dice.randint(0, 1), reverse=chain.dice.randint(0, 1))


@move(3)
def search(chain):
    a = chain.pick()
    match chain.dice.randrange(5):
        case 0:
            chain.add(chain.dice.choice(("ArgMax", "ArgMin")), a, axis=axis_of(chain, a), keepdims=0)
        case 1:
            chain.add("TopK", a, entry(chain, 1, 2), outputs=2, axis=axis_of(chain, a))
        case 2:
            chain.add("NonZero", a)
        case 3:
            chain.add("Unique", a, outputs=4)
        case _:
            chain.add("Compress", a, chain.pick("bool", 1), axis=axis_of(chain, a))


@move()
def pattern(chain):
    match chain.dice.randrange(3):
        case 0:
            chain.add("Trilu", chain.pick(rank=2), upper=chain.dice.randint(0, 1))
        case 1:
            chain.add("EyeLike", chain.pick(rank=2))
        case _:
            chain.add("OneHot", chain.pick("int64", 1), 3, [0, 1])


@move(3)
def scale(chain):
    """As exporters compute a size in floats."""
    dtype = chain.dice.choice(("float32", "float32", "float64", "float16"))
    a = converted(chain, chain.dice.choice((size(chain), chain.pick("int64"))), dtype)
    for _ in range(chain.dice.randint(1, 3)):
        number = chain.constant(chain.dice.choice((0.1, 0.25, 0.5, 0.7, 1, 1.5, 2, 3, 7, -2, 1 / 3)), dtype)
        other = chain.dice.choice((number, number, converted(chain, chain.add("Size", "ids"), dtype)))
        a = chain.add(chain.dice.choice(("Mul", "Mul", "Div", "Div", "Add", "Sub")), a, other)
    converted(chain, chain.add(chain.dice.choice(("Floor", "Ceil", "Round", "Identity")), a), "int64")


@move()
def resize(chain):
    a = converted(chain, chain.pick(), "float32")
    axis = axis_of(chain, a) % chain.example[a].ndim
    factor = chain.constant([chain.dice.choice((0.5, 0.7, 1.5, 2, 0.1))], "float32")
    chain.add("Resize", a, *chain.dice.choice((("", factor), ("", "", entry(chain, 1)))), axes=[axis])


@move(2)
def pair_up(chain):
    """Index tuples, each of whose entries has its own limits."""
    a = chain.pick("int64", 1)
    columns = [chain.add("Expand", name, chain.add("Shape", a)) for name in (a, partner(chain, a))]
    tuples = chain.add("Concat", *[chain.add("Unsqueeze", column, [-1]) for column in columns], axis=-1)
    data = chain.pick(rank=2)
    if chain.dice.random() < 0.5:
        chain.add("GatherND", data, tuples)
    else:
        chain.add("ScatterND", data, tuples, chain.add("Expand", partner(chain, data), chain.add("Shape", a)))


def step_of(chain, before, after, trip):
    """The text of a node or two, from one integer vector to the next."""
    text = chain.dice.choice(
        (
            *(f"{{1}} = {op}({{0}}, {other})" for op in ("Add", "Sub", "Mul", "Min", "Max") for other in ("two", trip)),
            *("{1} = Neg({0})", "{1} = Identity({0})", "{1} = Div({0}, two)", "{1} = Mod({0}, two)"),
            *("{1} = Concat<axis=0>({0}, two)", "{1} = Concat<axis=0>({0}, {0})", "{1} = Slice({0}, one, far)"),
            *("{1} = Shape({0})", "{1} = ReduceSum({0})", "{1} = Slice({0}, zero, two)", "{1} = Gather({0}, one)"),
        )
    )
    return text.format(before, after)


STORED = "<int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] far = {999}>"


@move(3)
def loop(chain):
    steps = [step_of(chain, *names, "i") for names in (("before", "half"), ("half", "after"), ("after", "item"))]
    test = chain.dice.choice(("more = Identity(go)", "n = ReduceMax<keepdims=0>(after) more = Less(n, i)"))
    header = "b (int64 i, bool go, int64[?] before) => (more, after, item)"
    body = parser.parse_graph(f"{header} {STORED} {{ {' '.join(steps)} {test} }}")
    condition = chain.dice.choice(("", chain.constant(True, bool)))
    trips = chain.add("Min", size(chain), 11)
    chain.add("Loop", trips, condition, chain.pick("int64", 1), outputs=2, body=body)


@move(2)
def branch(chain):
    a = chain.pick("int64", 1)
    texts = (f"{name} () => ({name}) {STORED} {{ {step_of(chain, a, name, 'one')} }}" for name in ("yes", "no"))
    then, otherwise = map(parser.parse_graph, texts)
    condition = chain.add(chain.dice.choice(COMPARISONS), size(chain), size(chain))
    chain.add("If", condition, then_branch=then, else_branch=otherwise)
