"""Takes the many equal dims of a wide model out of a group, so that its contract is worked out for one of each."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ...rules.algebra.conditions import Condition, substituted
from ...rules.algebra.dims import Dim, Substitution, Symbol
from ...rules.records import NamedTuple
from .constraints import Constraint, Group
from .contract import Term
from .limits import Limit
from .search import NATURAL_SIZE, Point, equal_dims, is_equality


class Merged(NamedTuple):
    group: Group  # Over the leaders alone.
    leader_of: dict[Symbol, Symbol]
    terms: list[Term]  # One for each class.

    def spread(self, point: Point) -> Point:
        """The point with every dim at the size of its leader."""
        return point | {symbol: point[leader] for symbol, leader in self.leader_of.items()}


def merge_equal(group: Group, base: Point, promised: Collection[Symbol], owners: Mapping[Symbol, set[str]]) -> Merged:
    """Two dims of one input are never merged, as that tie is worth a warning."""

    def is_plain(constraint: Constraint) -> bool:
        if not (isinstance(constraint.natural, Condition) and is_equality(constraint.natural)):
            return False
        a, b = constraint.natural.symbols
        return base[a] == base[b] and owners[a].isdisjoint(owners[b])

    plain = [constraint for constraint in group if is_plain(constraint)]
    leader_of: dict[Symbol, Symbol] = {}
    terms = []
    for members in equal_dims(constraint.natural for constraint in plain):
        leader = next((symbol for symbol in members if symbol in promised), members[0])
        free = [symbol for symbol in members if symbol is not leader and symbol not in promised]
        if not free:
            continue
        leader_of |= dict.fromkeys(free, leader)
        odd = free[-1]
        behind = [constraint for constraint in plain if odd in constraint.exact.symbols]
        # At 1 they would broadcast.
        apart = {symbol: max(base[symbol], int(min(symbol.hi, NATURAL_SIZE))) for symbol in members}
        terms.append(Term(Limit("equal", (leader, *free)), behind, base, base | apart | {odd: apart[odd] + 1}))
    values: dict[Symbol, Dim] = {symbol: leader.dim for symbol, leader in leader_of.items()}
    substitute = Substitution(values)
    rest = []
    for constraint in group if leader_of else ():
        exact = substituted(constraint.exact, substitute)
        if isinstance(exact, Condition):
            rest.append(constraint._replace(exact=exact, natural=substituted(constraint.natural, substitute)))
    distinct = list({constraint.exact: constraint for constraint in reversed(rest)}.values())[::-1]
    return Merged(distinct if leader_of else group, leader_of, terms)
