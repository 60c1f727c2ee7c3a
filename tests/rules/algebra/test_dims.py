"""The dim algebra against plain integers."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.expressions import condition_trees, dim_trees, plain, symbol, symbolic
from support.runtime import differential

from gkcheck.rules import at_most, bounds, equal, minimum
from gkcheck.rules.algebra.conditions import substituted
from gkcheck.rules.algebra.dims import Substitution, Symbol, is_known

NAMES = ["a", "b", "c"]
points = st.lists(st.fixed_dictionaries(dict.fromkeys(NAMES, st.integers(1, 40))), min_size=4, max_size=4)
thorough = settings(differential, max_examples=differential.max_examples * 12)


def fresh():
    return [Symbol(name, 1, float("inf")) for name in NAMES]


@thorough
@given(dim_trees(NAMES), points)
def test_a_dim_has_the_value_of_its_expression(tree, points):
    symbols = fresh()
    dim = symbolic(tree, symbols)
    lo, hi = bounds(dim)
    for sizes in points:
        expected = plain(tree, sizes)
        assert Substitution({s: sizes[s.name] for s in symbols})(dim) == expected
        assert eval(str(dim), {}, sizes) == expected
        assert lo <= expected <= hi


@thorough
@given(condition_trees(NAMES), points)
def test_a_condition_holds_where_its_expression_does(tree, points):
    symbols = fresh()
    truth = symbolic(tree, symbols)
    for sizes in points:
        expected = plain(tree, sizes)
        assert substituted(truth, Substitution({s: sizes[s.name] for s in symbols})) is expected
        assert eval(str(truth), {}, sizes) is expected


def test_five_strides_collapse():
    size = symbol("H")
    for _ in range(5):
        size = (size + 2 - 3) // 2 + 1
    assert str(size) == "(H + 31)//32"


def test_a_product_divides_by_its_factors():
    batch, past, length = map(symbol, ("B", "P", "T"))
    assert batch * (past + length) * 64 // (4 * (past + length)) is 16 * batch


def test_padding_to_a_multiple_simplifies():
    size = symbol("H")
    assert str(size + (7 - size % 7) % 7) == "7*((H + 6)//7)"


def test_conditions_come_in_their_simplest_form():
    length = symbol("T")
    assert str(equal(minimum(length, 512), length)) == "T <= 512"
    assert str(at_most(1, (length - 400) // 320 + 1)) == "T >= 400"
    assert at_most((length + 1) // 2, length) is True
    assert equal(2 * length, 7) is False


def test_an_undecided_condition_is_no_bool():
    with pytest.raises(TypeError):
        bool(equal(symbol("N"), 8))


def test_an_expression_that_keeps_doubling_becomes_unknown():
    size = symbol("a") + symbol("b")
    for _ in range(200):
        size = size * size + size // 3
    assert not is_known(size)
