"""Writes a dim as a function of the shapes that exist where a node runs."""

from __future__ import annotations

from functools import reduce

from ...rules import Dim, Tensor, bounds
from ...rules.algebra.dims import Atom, Quotient, Substitution, of_atom
from .edits import Blocked, Computed, Live, Size


class LiveSizes:
    """The first tensor of one run of a graph that has each size. A subgraph also sees those of `outer`."""

    def __init__(self, pinned: Substitution, outer: LiveSizes | None) -> None:
        self.pinned = pinned
        self.axes: dict[Dim, Live] = dict(outer.axes) if outer else {}

    def add(self, name: str, fact: Tensor | None) -> None:
        for axis, size in enumerate(fact.shape if name and fact and fact.ranked else ()):
            if not isinstance(size, int):
                self.axes.setdefault(self.pinned(size), Live(name, axis))

    def size(self, dim: Dim) -> Size:
        return self._written(self.pinned(dim))

    def _written(self, dim: Dim) -> Size:
        if isinstance(dim, int):
            return dim
        if dim in self.axes:
            return self.axes[dim]
        terms: list[Size] = [dim.constant] if dim.constant else []
        for monomial, coefficient in dim.terms.items():
            factors: list[Size] = [coefficient] if coefficient != 1 else []
            factors += map(self._atom, monomial)
            terms.append(reduce(lambda left, right: Computed("*", left, right), factors))
        return reduce(lambda left, right: Computed("+", left, right), terms)

    def _atom(self, atom: Atom) -> Size:
        dim = of_atom(atom)
        if dim in self.axes:
            return self.axes[dim]
        # A runtime's division rounds towards zero.
        if isinstance(atom, Quotient) and bounds(atom.top)[0] >= 0 and bounds(atom.bottom)[0] > 0:
            return Computed("//", self._written(atom.top), self._written(atom.bottom))
        for size, live in self.axes.items():
            if isinstance(times := size // dim, int) and times > 0 and times * dim == size:
                return Computed("//", live, times)
        raise Blocked(f"it needs the size {dim}, which no tensor before it has")
