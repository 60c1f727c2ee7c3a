"""The distinct conditions that a model puts on its input sizes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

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
    is_by_size,
    negate,
    remainder_of,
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
from ...rules.records import NamedTuple
from .search import components, conjuncts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Demand(NamedTuple):
    """One condition as the solver is given it. It has to hold `when` its node is reached."""

    condition: Truth
    when: Truth = True
    matched: tuple[Dim, ...] = ()  # The two sizes, where they have to be equal or to broadcast.
    is_between_axes: bool = False  # Both are sizes of axes, as opposed to entries of a target.
    source: Any = None


class Constraint(NamedTuple):
    """`natural` implies `exact`, and leaves out the sizes that work only because an axis happens to be 1 or empty."""

    exact: Condition
    natural: Truth
    demands: list[Demand]

    @property
    def matched(self) -> tuple[Dim, ...]:
        return self.demands[0].matched

    @property
    def is_equation(self) -> bool:
        """Whether it equates two sizes, as opposed to capping one at the length of a table."""
        main = self.exact if isinstance(self.natural, bool) else self.natural
        if not (isinstance(main, Comparison) and main.relation == "=="):
            return False
        return not any(map(_is_capped, (main.dim, *self.matched)))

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
        if not self.demands[0].is_between_axes or len(sizes) != 2:
            return False
        return any(dim.depth > 1 for dim in sizes) and all(dim.symbols <= self.exact.symbols for dim in sizes)


Group = list[Constraint]  # Constraints that share symbols, in the order of a run.


def _is_capped(dim: Dim) -> bool:
    if isinstance(dim, int):
        return False
    atoms = [atom for monomial in dim.terms for atom in monomial if isinstance(atom, Extreme)]
    return any(
        (atom.pick is min and isinstance(atom.among[-1], int) and atom.among[-1] > 1)
        or any(map(_is_capped, atom.among))
        for atom in atoms
    )


def gather(demands: Iterable[Demand]) -> list[Constraint]:
    """The distinct constraints, in the order of a run."""
    repeats: dict[tuple[Truth, Truth], list[Demand]] = {}
    for demand in demands:
        repeats.setdefault((demand.condition, demand.when), []).append(demand)
    constraints: list[Constraint] = []
    for alike in repeats.values():
        condition, when, matched, *_ = alike[0]
        exact = condition if when is True else implies(when, condition)
        same = equal(*matched) if matched and is_by_size(exact) else exact
        constraints += _split(exact, implies(when, same) if matched and is_by_size(same) else exact, alike)
    return _merged(_simplified(constraints))


def _split(exact: Truth, natural: Truth, demands: list[Demand]) -> Iterator[Constraint]:
    parts = conjuncts([exact]) or []
    for part in parts:
        yield Constraint(part, natural if len(parts) == 1 else part, demands)


def _simplified(constraints: list[Constraint]) -> Iterator[Constraint]:
    """Each constraint in the light of the others. Once `height >= 32` is needed, no other has to allow for less."""
    floors: dict[Symbol, int] = {}
    for symbol, least in filter(None, (floor_of(constraint.exact) for constraint in constraints)):
        floors[symbol] = max(floors.get(symbol, 0), least)
    twins = {symbol: symbol.within(least, symbol.hi) for symbol, least in floors.items() if least < symbol.hi}
    there = Substitution({symbol: twin.dim for symbol, twin in twins.items()})
    back = Substitution({twin: symbol.dim for symbol, twin in twins.items()})
    even: dict[Atom, Condition] = {}  # Quotients that leave no remainder, and the constraint that says so.
    for constraint in constraints:
        exact = substituted(constraint.exact, there)
        if floor_of(constraint.exact) or exact is False:
            yield constraint
            continue
        used: list[Condition] = []
        plain = _multiplied_out(exact, even, used)
        if plain is False:  # It holds only where a division leaves a remainder.
            uneven = negate(all_of(*used))
            yield from _split(uneven, uneven, constraint.demands)
            continue
        natural = _multiplied_out(substituted(constraint.natural, there), even, [])
        yield from _split(substituted(plain, back), substituted(natural, back), constraint.demands)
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


def _merged(constraints: Iterable[Constraint]) -> list[Constraint]:
    merged: dict[Condition, Constraint] = {}
    for constraint in constraints:
        merged.setdefault(constraint.exact, constraint._replace(demands=[])).demands.extend(constraint.demands)
    return list(merged.values())


def connected(constraints: list[Constraint]) -> list[Group]:
    by_condition = {constraint.exact: constraint for constraint in constraints}
    return [[by_condition[condition] for condition in group] for group in components(list(by_condition))]
