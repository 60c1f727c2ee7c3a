"""Random dims and conditions, each paired with the same thing in plain Python."""

import operator

from hypothesis import strategies as st

from gkcheck.rules import all_of, any_of, at_most, choose, divides, equal, maximum, minimum, negate
from gkcheck.rules.algebra.dims import Symbol, floor_div

SYMBOLIC = {
    **{
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
        "//": floor_div,
        "%": lambda a, b: a - b * floor_div(a, b),
    },
    **{"min": minimum, "max": maximum, "if": choose, "==": equal, "<=": at_most, "|": divides},
    **{"and": all_of, "or": any_of, "not": negate},
}
PLAIN = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "//": operator.floordiv, "%": operator.mod},
    **{"min": min, "max": max, "if": lambda c, a, b: a if c else b, "==": operator.eq, "<=": operator.le},
    **{"|": lambda a, b: b % a == 0, "and": operator.and_, "or": operator.or_, "not": operator.not_},
}


def symbol(name, lo=1, hi=float("inf")):
    return Symbol(name, lo, hi).dim


def dim_trees(names, leaves=7):
    name, divisor = st.sampled_from(names), st.integers(2, 7)

    def grown(inner):
        return st.one_of(
            st.tuples(st.sampled_from(["+", "+", "-", "*", "min", "max"]), inner, inner),
            st.tuples(st.sampled_from(["//", "//", "%"]), inner, divisor | divisor | name | st.integers(-4, -1)),
            st.tuples(st.just("if"), st.tuples(st.sampled_from(["==", "<="]), inner, inner), inner, inner),
        )

    return st.recursive(name | name | st.integers(-3, 12), grown, max_leaves=leaves)


def condition_trees(names, leaves=5):
    dims = dim_trees(names, leaves)
    simple = st.tuples(st.sampled_from(["==", "<="]), dims, dims) | st.tuples(st.just("|"), st.integers(2, 6), dims)
    return simple | st.tuples(st.just("not"), simple) | st.tuples(st.sampled_from(["and", "or"]), simple, simple)


def build(tree, operators, values):
    if isinstance(tree, tuple):
        return operators[tree[0]](*(build(part, operators, values) for part in tree[1:]))
    return values.get(tree, tree)


def symbolic(tree, symbols):
    return build(tree, SYMBOLIC, {symbol.name: symbol.dim for symbol in symbols})


def plain(tree, sizes):
    return build(tree, PLAIN, sizes)
