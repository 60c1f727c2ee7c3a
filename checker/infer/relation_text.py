"""Reads a relation between dims, like `past + seq <= 2048`, as `accepts` prints them. It is parsed, never evaluated."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Mapping

from ...rules import Dim, Truth, all_of, any_of, at_most, equal, implies, less, maximum, minimum, negate
from ...rules.algebra.conditions import choose
from ...rules.algebra.dims import INT64_MAX

ARITHMETIC: dict[type, Callable[[Dim, Dim], Dim]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
COMPARISONS: dict[type, Callable[[Dim, Dim], Truth]] = {
    ast.Eq: equal,
    ast.NotEq: lambda a, b: negate(equal(a, b)),
    ast.Lt: less,
    ast.LtE: at_most,
    ast.Gt: lambda a, b: less(b, a),
    ast.GtE: lambda a, b: at_most(b, a),
}
EXTREMES = {"min": minimum, "max": maximum}
SYNTAX = "write it like past+seq<=2048, with + - * // %, min, max, comparisons, in, and, or, not and where"


class Reader:
    """`used` gathers the names that it met, and `unknown` those that stand for nothing. Raises `ValueError`."""

    def __init__(self, named: Mapping[str, Dim]) -> None:
        self.named = named
        self.used: list[str] = []
        self.unknown: list[str] = []

    def read_size(self, text: str) -> Dim:
        try:
            return self._size(ast.parse(self._plain(text), mode="eval").body)
        except (SyntaxError, RecursionError, MemoryError):
            raise ValueError(SYNTAX) from None

    def read(self, text: str) -> Truth:
        plain = re.sub(r"([0-9]+)\s*\.\.\s*([0-9]+)", r"_run(\1, \2)", self._plain(text))
        claim, *settings = re.split(r"\bwhere\b", plain)
        try:
            truths = [self._truth(ast.parse(part.strip(), mode="eval").body) for part in (claim, *settings)]
        except (SyntaxError, RecursionError, MemoryError):
            raise ValueError(SYNTAX) from None
        return implies(all_of(*truths[1:]), truths[0])

    def _plain(self, text: str) -> str:
        # A dim may be called `input:0[1]` or `lambda`, so each name gives way to an identifier first.
        names = "|".join(map(re.escape, sorted(self.named, key=len, reverse=True))) or "(?!)"
        return re.sub(rf"(?<!\w)(?:{names})(?![\w(\[])", self._identifier, text)

    def _identifier(self, match: re.Match[str]) -> str:
        self.used.append(match[0])
        return f"_dim{len(self.used) - 1}"

    def _truth(self, node: ast.expr) -> Truth:
        match node:
            case ast.BoolOp(op, values):
                join = all_of if isinstance(op, ast.And) else any_of
                return join(*map(self._truth, values))
            case ast.UnaryOp(ast.Not(), operand):
                return negate(self._truth(operand))
            case ast.Compare(left, ops, comparators):
                return all_of(*map(self._comparison, (left, *comparators), ops, comparators))
        raise ValueError(SYNTAX)

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Truth:
        if type(op) in COMPARISONS:
            return COMPARISONS[type(op)](self._size(left), self._size(right))
        if not isinstance(op, (ast.In, ast.NotIn)):
            raise ValueError(SYNTAX)
        size = self._size(left)
        members = right.elts if isinstance(right, (ast.Tuple, ast.List, ast.Set)) else [right]
        is_among = any_of(*(self._matches(size, member) for member in members))
        return is_among if isinstance(op, ast.In) else negate(is_among)

    def _matches(self, size: Dim, member: ast.expr) -> Truth:
        match member:
            case ast.Call(ast.Name("_run"), [lo, hi], []):
                return all_of(at_most(self._size(lo), size), at_most(size, self._size(hi)))
        return equal(size, self._size(member))

    def _size(self, node: ast.expr) -> Dim:
        match node:
            case ast.Constant(int(number)) if number <= INT64_MAX:
                return int(number)
            case ast.Name(name) if name.startswith("_dim") and name[4:] in map(str, range(len(self.used))):
                return self.named[self.used[int(name[4:])]]
            case ast.Name() | ast.Subscript(ast.Name(), ast.Constant()):
                self.unknown.append(ast.unparse(node))
                return 1
            case ast.UnaryOp(ast.USub(), operand):
                return -self._size(operand)
            case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
                second = self._size(right)
                if second == 0 and isinstance(op, (ast.FloorDiv, ast.Mod)):
                    raise ValueError("it divides by 0")
                return ARITHMETIC[type(op)](self._size(left), second)
            case ast.Call(ast.Name(name), [_, _, *_] as among, []) if name in EXTREMES:
                return EXTREMES[name](*map(self._size, among))
            case ast.IfExp(when, then, otherwise):
                return choose(self._truth(when), self._size(then), self._size(otherwise))
        raise ValueError(SYNTAX)
