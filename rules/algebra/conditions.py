"""Questions about dims. Each answers True, False, or a `Condition` that holds at some sizes only."""

from __future__ import annotations

from collections.abc import Iterable
from math import gcd

from .dims import (
    Atom,
    Bound,
    Dim,
    Expr,
    Extreme,
    Namer,
    Quotient,
    Substitution,
    Symbol,
    bounds,
    cancel,
    dim_text,
    floor_div,
    interned_atom,
    leading,
    lower_bound,
    of_atom,
    operand_text,
    plain_name,
    polynomial,
    upper_bound,
)
from .scope import current_scope, once_a_scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn, TypeAlias

Truth: TypeAlias = "bool | Condition"
MAX_UNFOLDED_DEPTH = 4


class Condition:
    """An interned, undecided statement about sizes."""

    __slots__ = ("depth", "negation", "symbols", "weight")

    def __init__(self, symbols: frozenset[Symbol], weight: int, depth: int) -> None:
        self.symbols, self.weight, self.depth = symbols, weight, depth
        self.negation: Truth | None = None  # What `negate` found.

    def __bool__(self) -> NoReturn:
        raise TypeError("an undecided condition is neither true nor false: compare it with `is True` or `is False`")

    def __repr__(self) -> str:
        return self.text(plain_name)

    def text(self, name: Namer) -> str:
        """The condition as a Python expression."""
        raise NotImplementedError


class Comparison(Condition):
    """`dim == 0`, `dim != 0` or `dim >= 0`."""

    __slots__ = ("dim", "relation")

    def __init__(self, dim: Expr, relation: str) -> None:
        self.dim, self.relation = dim, relation
        super().__init__(dim.symbols, dim.weight, dim.depth)

    def text(self, name: Namer) -> str:
        dim, relation = self.dim, self.relation
        if relation != ">=" and (quotient := remainder_of(dim)):
            return f"{operand_text(quotient.top, name)} % {operand_text(quotient.bottom, name)} {relation} 0"
        left = polynomial({m: c for m, c in dim.terms.items() if c > 0}, 0)
        right = left - dim
        if isinstance(left, int) or (isinstance(right, Expr) and len(right.terms) < len(left.terms)):
            left, right = right + dim.constant, left + dim.constant
            relation = relation.replace(">", "<")
        return f"{dim_text(left, name)} {relation} {dim_text(right, name)}"


class Junction(Condition):
    """Its parts joined by `and` or by `or`."""

    __slots__ = ("parts", "word")

    def __init__(self, word: str, parts: tuple[Condition, ...]) -> None:
        self.word, self.parts = word, parts
        symbols = frozenset().union(*[part.symbols for part in parts])
        super().__init__(symbols, sum(part.weight for part in parts), 1 + max(part.depth for part in parts))

    def text(self, name: Namer) -> str:
        texts = (f"({part.text(name)})" if isinstance(part, Junction) else part.text(name) for part in self.parts)
        return f" {self.word} ".join(texts)


class Choice(Atom):
    """`then if when else otherwise`. A bool tensor holds these as 1 or 0."""

    __slots__ = ("otherwise", "then", "when")

    def __init__(self, when: Condition, then: Dim, otherwise: Dim) -> None:
        self.when, self.then, self.otherwise = when, then, otherwise
        super().__init__((when, then, otherwise))

    def limits(self) -> tuple[Bound, Bound]:
        (a, b), (c, d) = bounds(self.then), bounds(self.otherwise)
        return min(a, c), max(b, d)

    def rebuilt(self, substitute: Substitution) -> Dim:
        return choose(substituted(self.when, substitute), substitute(self.then), substitute(self.otherwise))

    def cases(self) -> tuple[Dim, ...]:
        return self.then, self.otherwise

    def text(self, name: Namer) -> str:
        return f"({dim_text(self.then, name)} if {self.when.text(name)} else {dim_text(self.otherwise, name)})"


@once_a_scope
def _comparison(dim: Expr, relation: str) -> Truth:
    if len(dim.terms) == 1:
        (((atom, *others), coefficient),) = dim.terms.items()
        if not others and isinstance(atom, Choice) and isinstance(atom.then, int) and isinstance(atom.otherwise, int):
            first, second = (compare(case * coefficient + dim.constant, relation) for case in atom.cases())
            if first is second:
                return first
            return atom.when if first is True else negate(atom.when)
    return Comparison(dim, relation)


def compare(dim: Dim, relation: str) -> Truth:
    """`dim` against 0, by `==`, `!=` or `>=`."""
    if relation == ">=":
        return at_most(0, dim)
    return equal(dim, 0) if relation == "==" else negate(equal(dim, 0))


def equal(a: Dim, b: Dim) -> Truth:
    if a == b:
        return True
    gap = a - b
    return gap == 0 if isinstance(gap, int) else _is_zero(gap)


@once_a_scope
def _is_zero(difference: Expr) -> Truth:
    (gap,) = cancel(difference)
    if isinstance(gap, int):
        return gap == 0
    lo, hi = bounds(gap)
    if lo > 0 or hi < 0 or gap.constant % gcd(*gap.terms.values()):
        return False
    if lo == hi:
        return True
    for (atom, *others), coefficient in gap.terms.items():
        # `min(a, b) == a` says `a <= b`.
        if isinstance(atom, Extreme) and not others and abs(coefficient) == 1:
            case = of_atom(atom) - gap * coefficient
            if case in atom.among:
                return all_of(*(at_most(case, dim) if atom.pick is min else at_most(dim, case) for dim in atom.among))
    if gap.terms[leading(gap)] < 0:
        gap = -gap
    assert isinstance(gap, Expr)
    return _comparison(gap, "==")


def at_most(a: Dim, b: Dim) -> Truth:
    gap = b - a
    if isinstance(gap, int):
        return gap >= 0
    return gap.lo >= 0 or _is_not_negative(gap)


@once_a_scope
def _is_not_negative(difference: Expr) -> Truth:
    (gap,) = cancel(difference)
    if lower_bound(gap) >= 0:
        return True
    if upper_bound(gap) < 0:
        return False
    assert isinstance(gap, Expr)
    common = gcd(*gap.terms.values())
    gap = polynomial({m: c // common for m, c in gap.terms.items()}, gap.constant // common)
    assert isinstance(gap, Expr)
    nested = [monomial for monomial in gap.terms if not all(isinstance(atom, Symbol) for atom in monomial)]
    if len(nested) == 1 and len(nested[0]) == 1 and abs(sign := gap.terms[nested[0]]) == 1:
        (atom,) = nested[0]
        rest = gap - of_atom(atom) * sign
        if isinstance(atom, Quotient) and isinstance(atom.bottom, int):
            # t//c >= -r exactly when t >= -r*c, and t//c <= r exactly when t <= r*c + c - 1.
            return at_most(0, rest * atom.bottom + (atom.top if sign > 0 else atom.bottom - 1 - atom.top))
        if isinstance(atom, Extreme) and atom.depth <= MAX_UNFOLDED_DEPTH:
            join = all_of if (atom.pick is min) == (sign > 0) else any_of
            return join(*(at_most(0, rest + dim * sign) for dim in atom.among))
    return _comparison(gap, ">=")


def less(a: Dim, b: Dim) -> Truth:
    return at_most(a + 1, b)


def divides(divisor: Dim, dim: Dim) -> Truth:
    """Whether `dim` is a whole multiple of `divisor`. Only 0 is a multiple of 0."""
    return equal(dim, divisor * floor_div(dim, divisor))


def negate(truth: Truth) -> Truth:
    if isinstance(truth, bool):
        return not truth
    if truth.negation is None:
        truth.negation = _negation(truth)
    return truth.negation


def _negation(truth: Condition) -> Truth:
    if isinstance(truth, Junction):
        return _join("or" if truth.word == "and" else "and", map(negate, truth.parts))
    assert isinstance(truth, Comparison)
    if truth.relation == ">=":
        return less(truth.dim, 0)
    return _comparison(truth.dim, "!=" if truth.relation == "==" else "==")


def all_of(*truths: Truth) -> Truth:
    return truths.count(True) == len(truths) or _join("and", truths)


def any_of(*truths: Truth) -> Truth:
    return True in truths or _join("or", truths)


def implies(premise: Truth, conclusion: Truth) -> Truth:
    return any_of(negate(premise), conclusion)


def _join(word: str, truths: Iterable[Truth]) -> Truth:
    decisive = word == "or"
    parts: dict[Condition, None] = {}
    for truth in truths:
        if truth is decisive:
            return decisive
        if isinstance(truth, Junction) and truth.word == word:
            parts.update(dict.fromkeys(truth.parts))
        elif isinstance(truth, Condition):
            parts[truth] = None
    if len(parts) < 2:
        return next(iter(parts), not decisive)
    interned, key = current_scope().interned, (word, frozenset(parts))
    found: Truth | None = interned.get(key)
    if found is None:
        has_opposites = any(isinstance(part, Comparison) and negate(part) in parts for part in parts)
        found = interned[key] = decisive if has_opposites else Junction(word, tuple(parts))
    return found


def is_by_size(truth: Truth) -> bool:
    """Whether the input sizes alone decide it."""
    return isinstance(truth, bool) or all(symbol.is_input for symbol in truth.symbols)


def remainder_of(dim: Expr) -> Quotient | None:
    """The quotient whose remainder this is, up to sign."""
    for monomial in dim.terms:
        for atom in monomial:
            if isinstance(atom, Quotient) and atom.top - atom.bottom * of_atom(atom) in (dim, -dim):
                return atom
    return None


def floor_of(truth: Truth) -> tuple[Symbol, int] | None:
    """The input size and the number, if this says no more than `size >= number`."""
    if isinstance(truth, Comparison) and truth.relation == ">=" and len(truth.symbols) == 1:
        (size,) = truth.symbols
        if size.is_input and truth.dim.terms == {(size,): 1}:
            return size, -truth.dim.constant
    return None


def choose(when: Truth, then: Dim, otherwise: Dim) -> Dim:
    if isinstance(when, bool):
        return then if when else otherwise
    if then == otherwise:
        return then
    if isinstance(when, Comparison) and when.relation != ">=" and equal(then, otherwise) in (when, negate(when)):
        agree_when_true = equal(then, otherwise) is when
        return otherwise if agree_when_true else then
    return interned_atom((Choice, when, then, otherwise), lambda: Choice(when, then, otherwise))


def substituted(truth: Truth, substitute: Substitution) -> Truth:
    if isinstance(truth, bool) or substitute.keys.isdisjoint(truth.symbols):
        return truth
    result: Truth | None = substitute.done.get(truth)
    if result is None:
        if isinstance(truth, Junction):
            result = _join(truth.word, (substituted(part, substitute) for part in truth.parts))
        else:
            assert isinstance(truth, Comparison)
            result = compare(substitute(truth.dim), truth.relation)
        substitute.done[truth] = result
    return result
