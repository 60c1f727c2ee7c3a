"""The distinct conditions that a model puts on its input sizes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...rules.conditions import (
    Comparison,
    Condition,
    Junction,
    Truth,
    all_of,
    any_of,
    compare,
    equal,
    implies,
    substituted,
)
from ...rules.dims import (
    Atom,
    Dim,
    Extreme,
    Quotient,
    Substitution,
    Symbol,
    bounds,
    from_terms,
    is_known,
    of_atom,
    without,
)
from ...rules.notation import remainder_of
from ..survey import Stated, is_by_size
from .lines import simple_bounds
from .search import components, conjuncts


class Need(NamedTuple):
    """`natural` implies `exact`, and leaves out the sizes that work only because an axis happens to be 1 or empty."""

    exact: Condition
    natural: Truth
    stated: list[Stated]

    @property
    def matched(self) -> tuple[Dim, ...]:
        return self.stated[0].requirement.matched

    @property
    def is_equation(self) -> bool:
        """Whether it equates two sizes, as opposed to capping one at the length of a table."""
        main = self.exact if isinstance(self.natural, bool) else self.natural
        is_equality = isinstance(main, Comparison) and main.relation == "=="
        return is_equality and not any(map(_is_capped, (main.dim, *self.matched)))  # type: ignore[attr-defined]

    @property
    def joins_two_paths(self) -> bool:
        """Whether it matches two axes that scale with the input, as opposed to an axis and a constant."""
        sizes = [dim for dim in self.matched if not isinstance(dim, int)]
        is_axis = all(axis is not None for _, axis in self.stated[0].requirement.blamed)
        return (
            is_axis
            and len(sizes) == 2
            and any(dim.depth > 1 for dim in sizes)
            and all(d.symbols <= self.exact.symbols for d in sizes)
        )


def _is_capped(dim: Dim) -> bool:
    if isinstance(dim, int):
        return False
    atoms = [atom for monomial in dim.terms for atom in monomial if isinstance(atom, Extreme)]
    return any(
        (atom.pick is min and isinstance(atom.among[-1], int) and atom.among[-1] > 1)
        or any(map(_is_capped, atom.among))
        for atom in atoms
    )


def gather(stated: Iterable[Stated]) -> list[Need]:
    """In the order of a run. What depends on the data is left out."""
    repeats: dict[tuple[Truth, Truth], list[Stated]] = {}
    for item in stated:
        repeats.setdefault((item.requirement.condition, item.place.when), []).append(item)
    needs: list[Need] = []
    for items in repeats.values():
        requirement, place = items[0]
        if requirement.rule.severity == "error" and is_by_size(exact := items[0].condition):
            same = equal(*requirement.matched) if requirement.matched else False
            natural = exact if same is False or not is_by_size(same) else implies(place.when, same)
            needs += _split(exact, natural, items)
    return _merged(_without_exact_quotients(list(_narrowed(needs))))


def _split(exact: Truth, natural: Truth, stated: list[Stated]) -> Iterator[Need]:
    parts = conjuncts([exact]) or []
    for part in parts:
        yield Need(part, natural if len(parts) == 1 and natural is not False else part, stated)


def _narrowed(needs: list[Need]) -> Iterator[Need]:
    """Once `height >= 32` is needed, other conditions need not allow for less. That often pulls them apart."""
    floors: dict[Symbol, int] = {}
    for need in needs:
        if len(need.exact.symbols) == 1:
            (symbol,) = need.exact.symbols
            floors[symbol] = max(floors.get(symbol, 0), simple_bounds([need.exact], symbol)[0])
    twins = {s: Symbol(s.name, lo, s.hi) for s, lo in floors.items() if s.lo < lo < s.hi}
    there = Substitution({symbol: twin.dim for symbol, twin in twins.items()})
    back = Substitution({twin: symbol.dim for symbol, twin in twins.items()})
    for need in needs:
        (symbol, *others) = need.exact.symbols
        is_bound = not others and not simple_bounds([need.exact], symbol)[2]
        exact, natural = (True, True) if is_bound else (substituted(substituted(t, there), back) for t in need[:2])
        yield from [need] if is_bound or exact is False else _split(exact, natural, need.stated)


def _without_exact_quotients(needs: list[Need]) -> Iterator[Need]:
    """Once a Reshape's -1 is needed to divide evenly, `(batch*length)//9 == batch` can read `length == 9`."""
    exact: dict[Atom, Quotient] = {}

    def simplified(truth: Truth) -> Truth:
        if isinstance(truth, Junction):
            return (all_of if truth.word == "and" else any_of)(*map(simplified, truth.parts))
        while isinstance(truth, Comparison) and len(truth.symbols) > 1:
            dim = truth.dim
            quotient = next((exact[atom] for monomial in dim.terms for atom in monomial if atom in exact), None)
            if quotient is None:
                break
            factor = from_terms({rest: c for m, c in dim.terms.items() if (rest := without(m, [quotient])) is not None})
            scaled = (dim - factor * of_atom(quotient)) * quotient.bottom + factor * quotient.top
            if not is_known(scaled):
                break
            truth = compare(scaled, truth.relation)
        return truth

    for need in needs:
        condition = simplified(need.exact) if exact else need.exact
        if isinstance(need.exact, Comparison) and need.exact.relation == "==":
            quotient = remainder_of(need.exact.dim)
            if quotient and bounds(quotient.bottom)[0] > 0:
                exact[quotient] = quotient
        yield from (
            [need]
            if condition is False
            else _split(
                condition, simplified(need.natural) if condition is not need.exact else need.natural, need.stated
            )
        )


def _merged(needs: Iterable[Need]) -> list[Need]:
    merged: dict[Condition, Need] = {}
    for need in needs:
        merged.setdefault(need.exact, need._replace(stated=[])).stated.extend(need.stated)
    return list(merged.values())


def connected(needs: list[Need]) -> list[list[Need]]:
    by_condition = {need.exact: need for need in needs}
    return [[by_condition[condition] for condition in group] for group in components(list(by_condition))]
