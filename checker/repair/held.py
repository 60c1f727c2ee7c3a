"""The dims whose traced sizes a model holds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ...rules import Dim, Shape, Tensor, Truth
from ...rules.algebra.conditions import substituted
from ...rules.algebra.dims import Substitution, Symbol

MULTIPLES = (2, 3, 5)


class Held:
    """`batch` is the one of them that counts items, if any. `pins` are the sizes that the copy is to be fixed at."""

    def __init__(self, sizes: Mapping[Symbol, int], batch: Symbol | None, pins: Mapping[Symbol, int] = {}) -> None:
        self.sizes = sizes
        self.batch = batch if batch in sizes else None
        self.others = frozenset(sizes.keys() - {batch})
        self.traced = Substitution(sizes)
        self.pinned = Substitution(pins)
        self._other_batches = [_scaled(sizes, {batch}, times) for times in MULTIPLES] if self.batch else []
        self._larger = [_scaled(sizes, self.others, times) for times in MULTIPLES]
        halves = {symbol: size // 2 for symbol, size in sizes.items() if symbol in self.others and size > 3}
        self._smaller = Substitution({**sizes, **halves}) if halves else None

    @property
    def traced_batch(self) -> int:
        return self.sizes[self.batch] if self.batch else 1

    def traced_shape(self, fact: Tensor) -> Shape:
        return tuple(map(self.traced, fact.shape))

    def moves(self, size: Dim) -> bool:
        """Whether the size depends on a held dim."""
        return not isinstance(size, int) and not size.symbols.isdisjoint(self.sizes)

    def has_batch(self, size: Dim) -> bool:
        return not isinstance(size, int) and self.batch in size.symbols

    def has_others(self, size: Dim) -> bool:
        return not isinstance(size, int) and not size.symbols.isdisjoint(self.others)

    def shapes(self, fact: Tensor | None) -> bool:
        """Whether the tensor's shape depends on a held dim."""
        return fact is not None and fact.ranked and any(map(self.moves, fact.shape))

    def is_pinned_by(self, condition: Truth) -> bool:
        """Whether it ties a dim to its traced size. A stride's multiple, or the length of a table, does not."""
        if isinstance(condition, bool):
            return not condition
        if any(substituted(condition, probe) is False for probe in self._other_batches):
            return True
        if all(substituted(condition, probe) is not False for probe in self._larger):
            return False
        return self._smaller is None or substituted(condition, self._smaller) is False

    def text(self) -> str:
        return " ".join(f"{symbol.name}={size}" for symbol, size in self.sizes.items())


def _scaled(sizes: Mapping[Symbol, int], symbols: Iterable[Symbol | None], times: int) -> Substitution:
    chosen = set(symbols)
    return Substitution({symbol: size * times if symbol in chosen else size for symbol, size in sizes.items()})
