"""The solver's verdicts against brute force."""

from itertools import product
from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.expressions import condition_trees, plain, symbolic
from support.runtime import differential

from gkcheck.checker.diagnose.sizes import limit_text
from gkcheck.checker.solver.budget import Budget, GaveUp
from gkcheck.checker.solver.constraints import Demand, gather
from gkcheck.checker.solver.contract import Admission
from gkcheck.checker.solver.limits import clauses
from gkcheck.checker.solver.search import Search, conjuncts
from gkcheck.checker.solver.size_sets import solve
from gkcheck.rules import at_most, divides, equal, minimum, negate
from gkcheck.rules.algebra.dims import Symbol

thorough = settings(differential, max_examples=differential.max_examples * 8)


def holds(trees, **sizes):
    return all(plain(tree, sizes) for tree in trees)


@thorough
@given(st.lists(condition_trees(["a"]), min_size=1, max_size=3))
def test_one_symbol_is_solved_exactly(trees):
    a = Symbol("a", 1, inf)
    conditions = conjuncts(symbolic(tree, [a]) for tree in trees)
    sizes = [*range(1, 200), *range(10**6, 10**6 + 30)]
    if conditions is None:
        assert not any(holds(trees, a=size) for size in sizes)
        return
    line = solve(conditions, a, Budget(10**8))
    for size in sizes:
        assert size > line.known or line.has(size) == holds(trees, a=size)
    if line.stretches and line.known == inf:
        for clause in (said := list(clauses(line, a))):
            assert holds(trees, a=clause.works)
            assert not holds(trees, a=clause.fails)
        texts = [text for clause in said if ".." not in (text := limit_text(clause.limit))]
        if len(texts) == len(said):
            assert all(holds(trees, a=size) for size in sizes if all(eval(text, {"a": size}) for text in texts))


@thorough
@given(st.lists(condition_trees(["a", "b", "c"], 4), min_size=1, max_size=3), st.sampled_from([7, 12, inf]))
def test_search_agrees_with_brute_force(trees, hi):
    symbols = [Symbol(name, 1, hi) for name in "abc"]
    try:
        found = Search(Budget(10**8 if hi < inf else 10**5), {}).find([symbolic(tree, symbols) for tree in trees])
    except GaveUp:
        assert hi == inf
        return
    if found is None:
        assert not any(holds(trees, a=a, b=b, c=c) for a, b, c in product(range(1, min(hi, 12) + 1), repeat=3))
    else:
        assert holds(trees, **{symbol.name: found.get(symbol, 1) for symbol in symbols})
        assert all(1 <= size <= hi for size in found.values())


def test_a_long_range_costs_no_more_than_a_short_one():
    a = Symbol("a", 1, inf)
    line = solve([equal(minimum(a.dim, 10**12) // 32 * 32, a.dim)], a, Budget(20_000))
    assert (next(line.upward()), line.last) == (32, 10**12)


def test_a_step_is_part_of_every_question():
    a = Symbol("a", 32, 1024)
    search = Search(Budget(10**5), {a: divides(32, a.dim)})
    assert search.find([negate(divides(8, a.dim))]) is None
    assert search.find([negate(divides(64, a.dim)), at_most(100, a.dim)]) == {a: 160}


def test_it_gives_up_rather_than_guess():
    a, b, c = (Symbol(name, 1, inf).dim for name in "abc")
    with pytest.raises(GaveUp):
        Search(Budget(50_000), {}).find([equal(a * a * a + b * b * b, c * c * c)])


@pytest.mark.parametrize("first", range(20, 60))
def test_halving_a_range_skips_no_size(first):
    a, b = Symbol("a", 1, 64), Symbol("b", 1, 10**4)
    conditions = [equal(a.dim * b.dim, first * 1009), equal(a.dim * a.dim * b.dim, first * first * 1009)]
    assert Search(Budget(10**7), {}).find(conditions) == {a: first, b: 1009}


@pytest.mark.parametrize("is_borne_out", [True, False])
def test_a_limit_that_no_replay_bears_out_is_not_stated(is_borne_out):
    a = Symbol("a", 1, inf)
    group = gather([Demand(at_most(a.dim, 512), True, (), False, None)])
    contract = Admission(group, {a: 2}, Search(Budget(10**6), {}), (), lambda _: is_borne_out).contract()
    assert (len(contract.terms), contract.is_complete) == (is_borne_out, is_borne_out)


def test_strides_are_no_contract_unless_all_their_multiples_work():
    a, b = Symbol("a", 1, inf), Symbol("b", 1, inf)
    conditions = [divides(4, a.dim), divides(4, b.dim), negate(equal((a.dim + 1) // 2 * ((b.dim + 1) // 2), 100 * 102))]
    group = gather(Demand(condition, True, (), False, None) for condition in conditions)
    contract = Admission(group, {a: 4, b: 4}, Search(Budget(10**7), {}), (), lambda _: True).contract()
    assert not (contract.is_complete and all(term.limit.kind == "remainder" for term in contract.terms))


def test_an_irregular_condition_is_not_refuted_by_the_sizes_that_were_tried():
    a = Symbol("a", 1, inf)
    assert not Search(Budget(10**6), {}).refutes([equal(a.dim * a.dim % 1_000_003, 0)])


def test_a_case_that_was_given_up_leaves_the_whole_open():
    a, b = Symbol("a", 1, 2), Symbol("b", 1, inf)
    assert not Search(Budget(10**7), {}).refutes(
        [equal(b.dim * b.dim % 1_000_003, a.dim - 1), at_most(2, b.dim)], 10**7
    )
