"""The owner of one check's symbols and interned expressions."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    Function = TypeVar("Function", bound=Callable[..., object])


class Scope:
    """Dims are made, and compared, inside a `with Scope():`. Each thread has its own, so checks run side by side."""

    def __init__(self) -> None:
        self.interned: dict[Any, Any] = {}
        self.atom_count = 0
        self.symbol_count = 0
        self.has_lost_any = False  # Whether an expression grew past the limits, and was replaced by a symbol.
        self.origin: Any = None  # The node whose rule is running. It is the origin of each new symbol.
        self.data_sizes = 0  # How many sizes that the data decides this node has made.

    def __enter__(self) -> Scope:
        self._token = _entered.set(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.reset(self._token)


# Rules call `unknown()` and `equal(a, b)` as plain functions, so the scope cannot be an argument.
_entered: ContextVar[Scope] = ContextVar("scope")
current_scope = _entered.get


def once_a_scope(function: Function) -> Function:
    """Keeps a pure function's results, which may not be None, until the check ends. Layers ask the same questions."""

    def remembering(*arguments: object) -> object:
        interned, key = current_scope().interned, (function, arguments)
        result = interned.get(key)
        if result is None:
            result = interned[key] = function(*arguments)
        return result

    return remembering  # type: ignore[return-value]
