"""Dims: plain ints, or interned canonical polynomials over symbols, floor division, min and max.

`==` on dims is identity: it says "written alike", never "differ". Ask `conditions.equal` for that.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from math import gcd, inf
from operator import attrgetter

from .scope import current_scope, once_a_scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

Dim: TypeAlias = "int | Expr"
Monomial: TypeAlias = "tuple[Atom, ...]"
TermsKey: TypeAlias = "frozenset[tuple[Monomial, int]]"
Namer: TypeAlias = "Callable[[Symbol], str]"
Bound: TypeAlias = float  # An int, or an infinity.

INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1
# Past these an expression is replaced by an unknown, so that no graph makes the algebra explode.
MAX_WEIGHT = 2000
MAX_DEPTH = 40
MAX_AMONG = 8
MAX_COEFFICIENT = 2**256
PROOF_STEPS = 48

by_age = attrgetter("age")


class Kind(Enum):
    """What decides a size that is no integer."""

    INPUT = "an input's dim"
    FED = "a value that the caller feeds"
    DATA = "the data"
    COUNT = "the data, which can give every count within its limits"
    UNTRACKED = "the input sizes, in a way that the algebra cannot follow"
    DISPUTED = "a node that is at fault"


BY_DATA = (Kind.FED, Kind.DATA, Kind.COUNT)


class Atom:
    """A factor that polynomial arithmetic cannot look into."""

    __slots__ = ("age", "depth", "hi", "lo", "symbols", "weight")

    def __init__(self, parts: Iterable[Any] = ()) -> None:
        scope = current_scope()
        self.age = scope.atom_count = scope.atom_count + 1
        self.lo, self.hi = self.limits()
        self.symbols: frozenset[Symbol] = frozenset()
        self.weight = self.depth = 1
        for part in parts:
            if not isinstance(part, int):
                self.symbols |= part.symbols
                self.weight += part.weight
                self.depth = max(self.depth, part.depth + 1)

    def limits(self) -> tuple[Bound, Bound]:
        return self.lo, self.hi

    def rebuilt(self, substitute: Substitution) -> Dim:
        raise NotImplementedError

    def text(self, name: Namer) -> str:
        raise NotImplementedError

    def cases(self) -> tuple[Dim, ...]:
        """Dims of which this atom always equals one, if there are such."""
        return ()


class Symbol(Atom):
    """A size. `origin` is the node that made it, unless it belongs to an input.

    One with a symbolic `limit` is only ever used through `capped`, the atom that is the lesser of the two.
    """

    __slots__ = ("capped", "is_input", "kind", "limit", "name", "ordinal", "origin")

    def __init__(self, name: str, lo: Bound, hi: Bound, kind: Kind = Kind.INPUT) -> None:
        self.lo = max(lo, INT64_MIN)
        self.hi = hi
        super().__init__()
        scope = current_scope()
        scope.symbol_count += 1
        scope.data_sizes += kind in BY_DATA
        self.name, self.kind = name, kind
        self.origin, self.ordinal = scope.origin, scope.data_sizes
        self.limit: Dim | None = None
        self.capped: Atom | None = None
        self.is_input = kind is Kind.INPUT
        self.symbols = frozenset((self,))

    @property
    def dim(self) -> Dim:
        return of_atom(self)

    def within(self, lo: Bound, hi: Bound) -> Symbol:
        """A twin with another range. Dims never change, so narrowing a symbol means substituting its twin."""
        twin = Symbol(self.name, lo, hi, self.kind)
        twin.origin, twin.ordinal = self.origin, self.ordinal
        return twin

    def rebuilt(self, substitute: Substitution) -> Dim:
        return substitute.values[self]

    def text(self, name: Namer) -> str:
        return name(self)


def plain_name(symbol: Symbol) -> str:
    """A size that the data decides is named after the node that makes it."""
    if symbol.name or symbol.kind not in BY_DATA or symbol.origin is None:
        return symbol.name or "?"
    words = "".join(c if c.isascii() and c.isalnum() else " " for c in symbol.origin.label).split()
    return "_".join([f"n{symbol.ordinal}" if symbol.ordinal > 1 else "n", *words])


class Quotient(Atom):
    __slots__ = ("bottom", "top")

    def __init__(self, top: Dim, bottom: Dim) -> None:
        self.top, self.bottom = top, bottom
        super().__init__((top, bottom))

    def limits(self) -> tuple[Bound, Bound]:
        (lo, hi), (least, most) = bounds(self.top), bounds(self.bottom)
        if isinstance(self.bottom, int):
            return _floor(lo, least), _floor(hi, least)
        if lo < 0 or least < 0:
            return -inf, inf
        # The quotient rises with its top and falls with its bottom. A bottom of 0 gives 0.
        return lo // most if least and most != inf else 0, _floor(hi, max(least, 1))

    def rebuilt(self, substitute: Substitution) -> Dim:
        return floor_div(substitute(self.top), substitute(self.bottom))

    def text(self, name: Namer) -> str:
        return f"{operand_text(self.top, name)}//{operand_text(self.bottom, name)}"


class Extreme(Atom):
    """The `min` or the `max` of several dims."""

    __slots__ = ("among", "pick")

    def __init__(self, pick: Callable[..., Any], among: tuple[Dim, ...]) -> None:
        self.pick, self.among = pick, among
        super().__init__(among)

    def limits(self) -> tuple[Bound, Bound]:
        lows, highs = zip(*map(bounds, self.among))
        return self.pick(lows), self.pick(highs)

    def rebuilt(self, substitute: Substitution) -> Dim:
        return _extreme(self.pick, tuple(map(substitute, self.among)))

    def cases(self) -> tuple[Dim, ...]:
        return self.among

    def text(self, name: Namer) -> str:
        if own := next((symbol for symbol in self.symbols if symbol.capped is self), None):
            return name(own)
        return f"{self.pick.__name__}({', '.join(dim_text(dim, name) for dim in self.among)})"


class Expr:
    """A constant plus a sum of integer multiples of monomials. `lo` and `hi` are cheap bounds; see `bounds`."""

    __slots__ = ("constant", "depth", "hi", "key", "least", "lo", "most", "symbols", "terms", "weight")

    def __init__(self, terms: dict[Monomial, int], constant: int, key: TermsKey) -> None:
        self.terms, self.constant, self.key = terms, constant, key
        self.least: Bound | None = None  # What `lower_bound` found.
        self.most: Bound | None = None  # What `upper_bound` found.
        symbols: frozenset[Symbol] = frozenset()
        lo: Bound = constant
        hi: Bound = constant
        weight = depth = 0
        for monomial, coefficient in terms.items():
            low: Bound = coefficient
            high: Bound = coefficient
            for atom in monomial:
                low, high = _times(low, high, atom.lo, atom.hi)
                symbols = symbols | atom.symbols if symbols else atom.symbols
                weight += atom.weight
                if atom.depth > depth:
                    depth = atom.depth
            lo += low
            hi += high
        self.lo, self.hi, self.symbols, self.weight, self.depth = lo, hi, symbols, weight, depth

    @property
    def atom(self) -> Atom | None:
        """The atom that this expression consists of, if it is no more than that."""
        if not self.constant and len(self.terms) == 1:
            ((monomial, coefficient),) = self.terms.items()
            if coefficient == 1 and len(monomial) == 1:
                return monomial[0]
        return None

    def __add__(self, other: Dim) -> Dim:
        if isinstance(other, int):
            return polynomial(self.terms, self.constant + other, self.key) if other else self
        return _sum(self, other, 1)

    __radd__ = __add__

    def __sub__(self, other: Dim) -> Dim:
        return self + -other if isinstance(other, int) else _sum(self, other, -1)

    def __rsub__(self, other: int) -> Dim:
        return polynomial({m: -c for m, c in self.terms.items()}, other - self.constant)

    def __neg__(self) -> Dim:
        return self * -1

    def __mul__(self, other: Dim) -> Dim:
        if other in (0, 1):
            return self if other else 0
        return self._scaled(other)

    @once_a_scope
    def _scaled(self, other: Dim) -> Dim:
        if isinstance(other, int):
            return polynomial({m: c * other for m, c in self.terms.items()}, self.constant * other)
        if len(self.terms) * other.weight + len(other.terms) * self.weight > 4 * MAX_WEIGHT:
            return _lost(*_times(self.lo, self.hi, other.lo, other.hi))
        terms: dict[Monomial, int] = {}
        right = _all_terms(other).items()
        for first, a in _all_terms(self).items():
            for second, b in right:
                monomial = tuple(sorted(first + second, key=by_age))
                terms[monomial] = terms.get(monomial, 0) + a * b
        constant = terms.pop((), 0)
        return polynomial({m: c for m, c in terms.items() if c}, constant)

    __rmul__ = __mul__

    def __floordiv__(self, other: Dim) -> Dim:
        return floor_div(self, other)

    def __rfloordiv__(self, other: int) -> Dim:
        return floor_div(other, self)

    def __mod__(self, other: Dim) -> Dim:
        return self - other * floor_div(self, other)

    def __rmod__(self, other: int) -> Dim:
        return other - self * floor_div(other, self)

    def __repr__(self) -> str:
        return dim_text(self)


class Substitution:
    """Replaces symbols in dims, and simplifies what that leaves."""

    def __init__(self, values: Mapping[Symbol, Dim]) -> None:
        self.values = values
        self.keys = frozenset(values)
        self.done: dict[Any, Any] = {}

    def __call__(self, dim: Dim) -> Dim:
        if isinstance(dim, int) or self.keys.isdisjoint(dim.symbols):
            return dim
        total: Dim | None = self.done.get(dim)
        if total is None:
            total = dim.constant
            for monomial, coefficient in dim.terms.items():
                term: Dim = coefficient
                for atom in monomial:
                    if atom not in self.done:
                        self.done[atom] = of_atom(atom) if self.keys.isdisjoint(atom.symbols) else atom.rebuilt(self)
                    term = term * self.done[atom]
                total = total + term
            self.done[dim] = total
        return total


def unknown(lo: Bound = 0, hi: Bound = inf) -> Dim:
    """A new size that the data decides."""
    return Symbol("", lo, hi, Kind.DATA).dim


def untracked(lo: Bound = 0, hi: Bound = inf) -> Dim:
    """A new size that a rule cannot express. A run at concrete input sizes may tell it."""
    return Symbol("", lo, hi, Kind.UNTRACKED).dim


def disputed() -> Dim:
    """A new size behind a fault."""
    return Symbol("", 0, inf, Kind.DISPUTED).dim


def between(lo: Dim, hi: Dim, kind: Kind = Kind.DATA) -> Dim:
    """A new size from `lo` to `hi`. The limits are part of the expression, so every use knows of them."""
    if lo == hi:
        return lo
    if isinstance(lo, int) and isinstance(hi, int):
        return Symbol("", min(lo, hi), hi, kind).dim
    symbol = Symbol("", lower_bound(lo), inf, kind)
    size = minimum(maximum(symbol.dim, lo), hi)
    symbol.limit, symbol.capped = hi, getattr(size, "atom", None)
    return size


def _lost(lo: Bound, hi: Bound) -> Dim:
    current_scope().has_lost_any = True
    return untracked(lo if abs(lo) <= INT64_MAX else -inf, hi if abs(hi) <= INT64_MAX else inf)


def is_known(dim: Dim) -> bool:
    """Whether the dim follows from the sizes of the inputs alone."""
    return isinstance(dim, int) or all(symbol.is_input for symbol in dim.symbols)


def is_fed(dim: Dim) -> bool:
    """Whether a value that the caller feeds is part of the dim."""
    return not isinstance(dim, int) and any(symbol.kind is Kind.FED for symbol in dim.symbols)


def simpler(*dims: Dim) -> Dim:
    """Of dims that are equal, the one that says most."""
    return dims[0] if dims.count(dims[0]) == len(dims) else min(dims, key=_complexity)


def _complexity(dim: Dim) -> tuple[bool, int, int]:
    if isinstance(dim, int):
        return False, 0, 0
    return not is_known(dim), dim.weight, max(symbol.age for symbol in dim.symbols)


def of_atom(atom: Atom) -> Dim:
    return int(atom.lo) if atom.lo == atom.hi else polynomial({(atom,): 1}, 0)


def polynomial(terms: dict[Monomial, int], constant: int, key: TermsKey | None = None) -> Dim:
    """A caller that has the terms' key saves hashing them again."""
    if not terms:
        return constant
    key = key or frozenset(terms.items())
    interned = current_scope().interned
    found: Expr | None = interned.get((constant, key))
    if found is None:
        if max(abs(constant), *map(abs, terms.values())) > MAX_COEFFICIENT:
            return _lost(-inf, inf)
        found = Expr(terms, constant, key)
        if found.weight > MAX_WEIGHT or found.depth > MAX_DEPTH:
            return _lost(found.lo, found.hi)
        interned[constant, key] = found
    return found


@once_a_scope
def _sum(left: Expr, right: Expr, sign: int) -> Dim:
    terms = left.terms.copy()
    for monomial, coefficient in right.terms.items():
        if total := terms.get(monomial, 0) + sign * coefficient:
            terms[monomial] = total
        else:
            del terms[monomial]
    return polynomial(terms, left.constant + sign * right.constant)


def _all_terms(dim: Dim) -> dict[Monomial, int]:
    if isinstance(dim, int):
        return {(): dim} if dim else {}
    return {**dim.terms, (): dim.constant} if dim.constant else dim.terms


def _times(a: Bound, b: Bound, c: Bound, d: Bound) -> tuple[Bound, Bound]:
    if a > 0 and c > 0:
        lo, hi = a * c, b * d
    elif a == b != 0:
        lo, hi = (a * c, a * d) if a > 0 else (a * d, a * c)
    else:
        corners = [x * y if x and y else 0 for x in (a, b) for y in (c, d)]
        lo, hi = min(corners), max(corners)
    # Ints must stay small enough to be added to an infinity.
    if abs(lo) >= MAX_COEFFICIENT:
        lo = MAX_COEFFICIENT if lo > 0 else -inf
    if abs(hi) >= MAX_COEFFICIENT:
        hi = inf if hi > 0 else -MAX_COEFFICIENT
    return lo, hi


def product(dims: Iterable[Dim]) -> Dim:
    factor = 1
    rest: Dim | None = None
    for dim in dims:
        if isinstance(dim, int):
            factor *= dim
        else:
            rest = dim if rest is None else rest * dim
    return factor if rest is None else rest * factor


def total(dims: Iterable[Dim]) -> Dim:
    result: Dim = 0
    for dim in dims:
        result = result + dim
    return result


def leading(expr: Expr) -> Monomial:
    """The greatest monomial, in an order that multiplication respects."""
    return max(expr.terms, key=_monomial_order)


def _monomial_order(monomial: Monomial) -> tuple[int, list[int]]:
    return len(monomial), [atom.age for atom in reversed(monomial)]


def without(monomial: Monomial, factors: Iterable[Atom]) -> Monomial | None:
    """The monomial divided by these factors, or None if it lacks one."""
    rest = list(monomial)
    for atom in factors:
        if atom not in rest:
            return None
        rest.remove(atom)
    return tuple(rest)


def from_terms(terms: dict[Monomial, int]) -> Dim:
    constant = terms.pop((), 0)
    return polynomial(terms, constant)


def cancel(*dims: Dim) -> list[Dim]:
    """The dims divided by the greatest positive monomial that divides them all."""
    parts = [_all_terms(dim) for dim in dims]
    divisor = gcd(*(c for part in parts for c in part.values())) or 1
    monomials = [m for part in parts for m in part]
    common: list[Atom] = []
    for atom in min(monomials, key=len, default=()):
        if atom.lo > 0 and all(m.count(atom) > common.count(atom) for m in monomials):
            common.append(atom)
    if divisor == 1 and not common:
        return list(dims)
    return [from_terms({without(m, common) or (): c // divisor for m, c in part.items()}) for part in parts]


def _exact_quotient(top: Dim, bottom: Expr) -> Dim | None:
    lead = leading(bottom)
    quotient: Dim = 0
    for _ in range(PROOF_STEPS):
        if isinstance(top, int):
            return None if top else quotient
        first = leading(top)
        rest = without(first, lead)
        if rest is None or top.terms[first] % bottom.terms[lead]:
            return None
        term = from_terms({rest: top.terms[first] // bottom.terms[lead]})
        quotient, top = quotient + term, top - term * bottom
    return None


def floor_div(top: Dim, bottom: Dim) -> Dim:
    """Python's `//`. A zero divisor gives 0: the rule that divides also requires that it is not zero."""
    if isinstance(bottom, int):
        if isinstance(top, int) or bottom == 0:
            return top // bottom if bottom else 0
        return _divide_by_constant(top, bottom) if bottom > 0 else floor_div(-top, -bottom)
    if (exact := _exact_quotient(top, bottom)) is not None:
        return exact
    top, bottom = cancel(top, bottom)
    if isinstance(bottom, int):
        return floor_div(top, bottom)
    lo, hi = bounds(top)
    if lo >= 0 and lower_bound(bottom - top) > 0:
        return 0
    if hi < 0 and lower_bound(bottom + top) >= 0:
        return -1
    return _quotient(top, bottom)


@once_a_scope
def _divide_by_constant(top: Expr, bottom: int) -> Dim:
    if bottom == 1:
        return top
    whole = polynomial({m: c // bottom for m, c in top.terms.items() if not c % bottom}, top.constant // bottom)
    terms = {m: c for m, c in top.terms.items() if c % bottom}
    if not terms:
        return whole
    common = gcd(bottom, *terms.values())
    rest = polynomial({m: c // common for m, c in terms.items()}, top.constant % bottom // common)
    bottom //= common
    assert isinstance(rest, Expr)
    if rest.terms[leading(rest)] < 0:
        return whole - floor_div(bottom - 1 - rest, bottom)
    for (atom, *others), coefficient in rest.terms.items():
        if coefficient == 1 and not others and isinstance(atom, Quotient) and isinstance(atom.bottom, int):
            # (t//a + r)//b == (t + r*a)//(a*b) for a whole r.
            return whole + floor_div(atom.top + (rest - of_atom(atom)) * atom.bottom, atom.bottom * bottom)
    return whole + _quotient(rest, bottom)


def _floor(bound: Bound, divisor: Bound) -> Bound:
    return bound if abs(bound) == inf else bound // divisor


def _quotient(top: Dim, bottom: Dim) -> Dim:
    return interned_atom((Quotient, top, bottom), lambda: Quotient(top, bottom))


def interned_atom(key: object, make: Callable[[], Atom]) -> Dim:
    interned = current_scope().interned
    if key not in interned:
        interned[key] = of_atom(make())
    result: Dim = interned[key]
    return result


def ceil_div(top: Dim, bottom: Dim) -> Dim:
    """The quotient rounded up, for a positive divisor."""
    return floor_div(top + bottom - 1, bottom)


def minimum(*dims: Dim) -> Dim:
    return _extreme(min, dims) if Expr in map(type, dims) else min(dims)  # type: ignore[type-var]


def maximum(*dims: Dim) -> Dim:
    return _extreme(max, dims) if Expr in map(type, dims) else max(dims)  # type: ignore[type-var]


@once_a_scope
def _extreme(pick: Callable[..., Any], dims: tuple[Dim, ...]) -> Dim:
    def beats(a: Dim, b: Dim) -> bool:
        lead = b - a if pick is min else a - b
        return lead >= 0 if isinstance(lead, int) else lead.lo >= 0 or (lead.hi >= 0 and lower_bound(lead) >= 0)

    kept: list[Dim] = []
    for dim in dims:
        atom = None if isinstance(dim, int) else dim.atom
        for part in atom.among if isinstance(atom, Extreme) and atom.pick is pick else (dim,):
            if not any(beats(other, part) for other in kept):
                kept = [*(other for other in kept if not beats(part, other)), part]
        if len(kept) > 4 * MAX_AMONG:
            break  # A later dim might still beat them all, but each costs as much as all before it.
    if len(kept) == 1:
        return kept[0]
    if len(kept) > MAX_AMONG:
        lows, highs = zip(*map(bounds, dims))
        return _lost(pick(lows), pick(highs))
    constants_last = tuple(sorted(kept, key=lambda dim: isinstance(dim, int)))
    return interned_atom((pick, frozenset(kept)), lambda: Extreme(pick, constants_last))


def bounds(dim: Dim) -> tuple[Bound, Bound]:
    """The least and greatest value that the dim may take. They are safe, and need not be reached."""
    return (dim, dim) if isinstance(dim, int) else (lower_bound(dim), upper_bound(dim))


def lower_bound(dim: Dim) -> Bound:
    if isinstance(dim, int):
        return dim
    if dim.least is None:
        dim.least = _least(dim, [PROOF_STEPS]) if _may_cancel(dim) else dim.lo
    return dim.least


def upper_bound(dim: Dim) -> Bound:
    if isinstance(dim, int):
        return dim
    if dim.most is None:
        dim.most = -lower_bound(-dim) if _may_cancel(dim) else dim.hi
    return dim.most


def _may_cancel(dim: Expr) -> bool:
    """Whether a symbol is in it twice."""
    return len(dim.terms) > 1 and sum(len(a.symbols) for m in dim.terms for a in m) > len(dim.symbols)


def _least(dim: Dim, fuel: list[int]) -> Bound:
    """A lower bound that sees terms cancel, found by eliminating the youngest atom again and again.

    Write the dim as `rest + factor * atom`. If `factor >= 0` throughout, putting anything that is at most the atom in
    its place can only lower the dim: its low end, any case of a max, or `(top - c + 1) / c` for `top // c`. A factor
    that is never positive takes an upper limit likewise. Whatever the sign, the atom equals one of its cases.
    """
    if isinstance(dim, int):
        return dim
    fuel[0] -= 1
    if len(dim.terms) == 1 or fuel[0] < 0:
        return dim.lo
    rest, factor, atom = _by_youngest(dim)
    rising = _least(factor, fuel) >= 0
    signed = rising or _least(-factor, fuel) >= 0
    best = dim.lo
    if cases := atom.cases():
        found = [_least(rest + factor * case, fuel) for case in cases]
        any_case_bounds = signed and isinstance(atom, Extreme) and rising == (atom.pick is max)
        best = max(best, max(found) if any_case_bounds else min(found))
    elif signed and isinstance(atom, Quotient) and isinstance(atom.bottom, int):
        top = atom.top - (atom.bottom - 1) if rising else atom.top
        best = max(best, -_floor(-_least(rest * atom.bottom + factor * top, fuel), atom.bottom))
    end = atom.lo if rising else atom.hi
    if signed and abs(end) != inf:
        best = max(best, _least(rest + factor * int(end), fuel))
    return best


@once_a_scope
def _by_youngest(dim: Expr) -> tuple[Dim, Dim, Atom]:
    """The dim as `rest + factor * atom`."""
    atom = max((monomial[-1] for monomial in dim.terms), key=by_age)
    rest = polynomial({m: c for m, c in dim.terms.items() if m[-1] is not atom}, dim.constant)
    return rest, from_terms({m[:-1]: c for m, c in dim.terms.items() if m[-1] is atom}), atom


def dim_text(dim: Dim, name: Namer = plain_name) -> str:
    """The dim as a Python expression."""
    if isinstance(dim, int):
        return str(dim)
    terms = sorted(dim.terms.items(), key=lambda term: (term[1] < 0, [atom.age for atom in term[0]]))
    (first, *others), coefficient = terms[0]
    is_alone = len(terms) == 1 and coefficient == 1 and not others
    if is_alone and isinstance(first, Quotient) and isinstance(first.bottom, int):
        return f"{operand_text(first.top + first.bottom * dim.constant, name)}//{first.bottom}"
    signed = [(c, _term_text(monomial, abs(c), name)) for monomial, c in terms]
    if dim.constant:
        signed.insert(0 if coefficient < 0 < dim.constant else len(signed), (dim.constant, str(abs(dim.constant))))
    lead, text = signed[0]
    if lead < 0:
        text = f"-({text})" if "//" in text else f"-{text}"
    return text + "".join(f" {'-' if c < 0 else '+'} {term}" for c, term in signed[1:])


def _term_text(monomial: Monomial, coefficient: int, name: Namer) -> str:
    factors = [str(coefficient)] if coefficient != 1 else []
    is_alone = not factors and len(monomial) == 1
    for atom in monomial:
        text = atom.text(name)
        factors.append(f"({text})" if isinstance(atom, Quotient) and not is_alone else text)
    return "*".join(factors)


def operand_text(dim: Dim, name: Namer) -> str:
    """In brackets, unless it binds tighter than a division."""
    is_bare = isinstance(dim, int) or not (dim.atom is None or isinstance(dim.atom, Quotient))
    return dim_text(dim, name) if is_bare else f"({dim_text(dim, name)})"
