"""What a graph-kernel file says of an operator's inputs and outputs, and whether a fact agrees with that."""

from __future__ import annotations

from ... import Dim, Tensor, Truth, Unranked, all_of, equal, untracked
from ...facts.layouts import ND
from ...records import NamedTuple
from .formats import is_default


class Descriptor(NamedTuple):
    """A dim is a size, a symbol's name or None. `dims` is None for an unknown rank."""

    dtype: str | None
    dims: tuple[int | str | None, ...] | None
    format: str


class KernelDescriptors(NamedTuple):
    uses: tuple[Descriptor, ...]
    is_repeat: tuple[bool, ...]  # An earlier use said the same of that input, and has been judged.
    outputs: tuple[Descriptor, ...]
    exports: tuple[tuple[int, Descriptor], ...] = ()  # What the kernel's own outputs say, by output position.


def is_exact(declared: Descriptor, fact: Tensor) -> bool:
    """Whether the descriptor states just the fact's type, as most do. Then there is nothing to judge or to merge."""
    return fact.ranked and declared == (fact.dtype, fact.shape, fact.format)


def described(declared: Descriptor) -> Tensor:
    if declared.dims is None:
        return Unranked(declared.dtype, declared.format)
    shape = [dim if isinstance(dim, int) else untracked() for dim in declared.dims]
    return Tensor(declared.dtype, shape, format=declared.format)


def agreement(declared: Descriptor, fact: Tensor, symbols: dict[str, Dim] | None = None) -> Truth:
    """Whether the descriptor fits the fact. `[]` is `[1]`, NCHW is the default format, and a scalar has no layout."""
    if fact.dtype and declared.dtype != fact.dtype:
        return False
    if declared.dims is None or not fact.ranked:
        return True
    dims, shape = declared.dims or (1,), fact.shape or (1,)
    is_same_format = declared.format == fact.format or (is_default(declared.format) and is_default(fact.format))
    if len(dims) != len(shape) or not (is_same_format or shape == (1,)):
        return False
    if dims == shape:
        return True
    pairs = list(zip(dims, shape))
    if symbols and any(equal(symbols[dim], size) is False for dim, size in pairs if dim in symbols):
        return False
    return all_of(*(equal(dim, size) for dim, size in pairs if isinstance(dim, int)))


def merged(declared: Descriptor, fact: Tensor) -> Tensor:
    """All that a descriptor and a fact that agree know together, in the descriptor's rank and format."""
    if not fact.ranked:
        return described(declared)
    shape = fact.shape
    if declared.dims is not None and declared.dims != shape:
        shape = tuple(dim if isinstance(dim, int) else size for dim, size in zip(declared.dims, shape or (1,)))
    return Tensor(declared.dtype, shape, fact.values, fact.span, declared.format)


def declared_text(declared: Descriptor) -> str:
    dims = "..." if declared.dims is None else ", ".join("-1" if dim is None else str(dim) for dim in declared.dims)
    return f"{declared.dtype}[{dims}]{_format_text(declared.format)}"


def fact_text(fact: Tensor) -> str:
    return f"{fact}{_format_text(fact.format)}"


def _format_text(format: str) -> str:
    return "" if format == ND else f" {format}"
