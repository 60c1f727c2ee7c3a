"""Dims and conditions as Python expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from .conditions import Choice, Comparison, Condition, Junction
from .dims import Atom, Dim, Expr, Extreme, Monomial, Quotient, Symbol, of_atom, polynomial

Namer = Callable[[Symbol], str]


def plain_name(symbol: Symbol) -> str:
    return symbol.name or "?"


def dim_text(dim: Dim, name: Namer = plain_name) -> str:
    if isinstance(dim, int):
        return str(dim)
    terms = sorted(dim.terms.items(), key=lambda term: (term[1] < 0, [atom.age for atom in term[0]]))
    (first, *others), coefficient = terms[0]
    if len(terms) == 1 and coefficient == 1 and not others and isinstance(first, Quotient):
        top = first.top + first.bottom * dim.constant if isinstance(first.bottom, int) else None
        if top is not None:
            return f"{_operand(top, name)}//{first.bottom}"
    signed = [(c, _term_text(monomial, abs(c), name)) for monomial, c in terms]
    if dim.constant:
        signed.insert(0 if coefficient < 0 < dim.constant else len(signed), (dim.constant, str(abs(dim.constant))))
    lead, text = signed[0]
    if lead < 0:
        text = f"-({text})" if "//" in text else f"-{text}"
    return text + "".join(f" {'-' if c < 0 else '+'} {term}" for c, term in signed[1:])


def _term_text(monomial: Monomial, coefficient: int, name: Namer) -> str:
    factors = [str(coefficient)] if coefficient != 1 else []
    alone = not factors and len(monomial) == 1
    for atom in monomial:
        text = _atom_text(atom, name)
        factors.append(f"({text})" if isinstance(atom, Quotient) and not alone else text)
    return "*".join(factors)


def _atom_text(atom: Atom, name: Namer) -> str:
    if isinstance(atom, Symbol):
        return name(atom)
    if isinstance(atom, Quotient):
        return f"{_operand(atom.top, name)}//{_operand(atom.bottom, name)}"
    if isinstance(atom, Extreme):
        return f"{atom.pick.__name__}({', '.join(dim_text(dim, name) for dim in atom.among)})"
    assert isinstance(atom, Choice)
    return f"({dim_text(atom.then, name)} if {condition_text(atom.when, name)} else {dim_text(atom.otherwise, name)})"


def _operand(dim: Dim, name: Namer) -> str:
    bare = isinstance(dim, int) or not (dim.atom is None or isinstance(dim.atom, Quotient))
    return dim_text(dim, name) if bare else f"({dim_text(dim, name)})"


def condition_text(condition: Condition, name: Namer = plain_name) -> str:
    if isinstance(condition, Junction):
        texts = ((part, condition_text(part, name)) for part in condition.parts)
        return f" {condition.word} ".join(f"({text})" if isinstance(part, Junction) else text for part, text in texts)
    assert isinstance(condition, Comparison)
    dim, relation = condition.dim, condition.relation
    if relation != ">=" and (quotient := remainder_of(dim)):
        return f"{_operand(quotient.top, name)} % {_operand(quotient.bottom, name)} {relation} 0"
    left = polynomial({m: c for m, c in dim.terms.items() if c > 0}, 0)
    right = left - dim
    if isinstance(left, int) or (isinstance(right, Expr) and len(right.terms) < len(left.terms)):
        left, right, relation = right + dim.constant, left + dim.constant, relation.replace(">", "<")
    return f"{dim_text(left, name)} {relation} {dim_text(right, name)}"


def remainder_of(dim: Expr) -> Quotient | None:
    """The quotient whose remainder this is, up to sign."""
    for monomial in dim.terms:
        for atom in monomial:
            if isinstance(atom, Quotient) and atom.top - atom.bottom * of_atom(atom) in (dim, -dim):
                return atom
    return None


def shape_text(shape: Iterable[object]) -> str:
    """A shape or a list of values, with `?` for whatever depends on the data."""
    return f"[{', '.join(map(value_text, shape))}]"


def value_text(value: object) -> str:
    if value is None or (isinstance(value, Expr) and not all(symbol.name for symbol in value.symbols)):
        return "?"
    if type(value) in (tuple, list):
        return shape_text(value)  # type: ignore[arg-type]
    return f"{value:g}" if isinstance(value, float) else str(value)
