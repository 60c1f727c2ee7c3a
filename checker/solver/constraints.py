"""The distinct conditions that a model puts on its input sizes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...rules.algebra.conditions import (
    Comparison,
    Condition,
    Junction,
    Truth,
    all_of,
    any_of,
    compare,
    equal,
    floor_of,
    implies,
    negate,
    substituted,
)
from ...rules.algebra.dims import (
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
from ...rules.algebra.notation import remainder_of
from ..infer.trace import Stated, is_by_size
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
    def is_multiple(self) -> bool:
        """Whether it says that a product of input sizes is a multiple of a constant."""
        quotient = self.is_equation and isinstance(self.exact, Comparison) and remainder_of(self.exact.dim)
        top = quotient.top if quotient and isinstance(quotient.bottom, int) else 0
        return not isinstance(top, int) and len(top.terms) == 1 and top.depth == 1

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
    return _merged(_simplified(needs))


def _split(exact: Truth, natural: Truth, stated: list[Stated]) -> Iterator[Need]:
    parts = conjuncts([exact]) or []
    for part in parts:
        yield Need(part, natural if len(parts) == 1 and natural is not False else part, stated)


def _simplified(needs: list[Need]) -> Iterator[Need]:
    """Each need in the light of the others. Once `height >= 32` is needed, no other has to allow for less."""
    floors: dict[Symbol, int] = {}
    for symbol, least in filter(None, (floor_of(need.exact) for need in needs)):
        floors[symbol] = max(floors.get(symbol, 0), least)
    twins = {symbol: Symbol(symbol.name, least, symbol.hi) for symbol, least in floors.items() if least < symbol.hi}
    there = Substitution({symbol: twin.dim for symbol, twin in twins.items()})
    back = Substitution({twin: symbol.dim for symbol, twin in twins.items()})
    even: dict[Atom, Condition] = {}  # Quotients that leave no remainder, and the need that says so.
    for need in needs:
        exact = substituted(need.exact, there)
        if floor_of(need.exact) or exact is False:
            yield need
            continue
        used: list[Condition] = []
        plain = _multiplied_out(exact, even, used)
        if plain is False:  # It holds only where a division leaves a remainder.
            yield from _split(refuted := negate(all_of(*used)), refuted, need.stated)
            continue
        natural = _multiplied_out(substituted(need.natural, there), even, [])
        yield from _split(substituted(plain, back), substituted(natural, back), need.stated)
        quotient = isinstance(exact, Comparison) and exact.relation == "==" and remainder_of(exact.dim)
        if quotient and bounds(quotient.bottom)[0] > 0 and isinstance(stated := substituted(plain, back), Condition):
            even[quotient] = stated


def _multiplied_out(truth: Truth, even: dict[Atom, Condition], used: list[Condition]) -> Truth:
    """Once a Reshape's -1 has to divide evenly, `(batch*length)//9 == batch` can read `length == 9`."""
    if even and isinstance(truth, Junction):
        return (all_of if truth.word == "and" else any_of)(*(_multiplied_out(part, even, used) for part in truth.parts))
    while even and isinstance(truth, Comparison) and len(truth.symbols) > 1:
        dim = truth.dim
        quotient = next((atom for monomial in dim.terms for atom in monomial if atom in even), None)
        if not isinstance(quotient, Quotient):
            break
        factor = from_terms({rest: c for m, c in dim.terms.items() if (rest := without(m, [quotient])) is not None})
        scaled = (dim - factor * of_atom(quotient)) * quotient.bottom + factor * quotient.top
        if not is_known(scaled):
            break
        used.append(even[quotient])
        truth = compare(scaled, truth.relation)
    return truth


def _merged(needs: Iterable[Need]) -> list[Need]:
    merged: dict[Condition, Need] = {}
    for need in needs:
        merged.setdefault(need.exact, need._replace(stated=[])).stated.extend(need.stated)
    return list(merged.values())


def connected(needs: list[Need]) -> list[list[Need]]:
    by_condition = {need.exact: need for need in needs}
    return [[by_condition[condition] for condition in group] for group in components(list(by_condition))]
