"""Narrows the promises by relations between dims, and promises the dims that only a relation names."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import inf

from ...rules import Dim, Truth, all_of, at_most, negate
from ...rules.algebra.conditions import substituted
from ...rules.algebra.dims import INT64_MAX, Kind, Substitution, Symbol, by_age
from ..errors import OptionError
from ..infer.inputs import Inputs, Promise, Relations, no_such
from ..infer.relation_text import Reader
from ..solver.budget import GaveUp
from ..solver.search import Search
from .settling import PROMISE_BUDGET, search_within
from .wording import listed, quoted

# A dim that may be larger than this is taken to have no upper end.
FAR = 2**40
# The bounds of `past` and `seq` in turn give that of `total == past + seq`.
TIGHTENINGS = 2


def related_inputs(
    inputs_under: Callable[[Mapping[str, Promise]], Inputs], promises: Mapping[str, Promise], texts: Sequence[str]
) -> Inputs:
    """A dim without a range of its own gets the tightest that the relations are proved to leave it."""
    inputs = inputs_under(promises)
    symbols = _relate(inputs, texts)
    names = {symbol.name for symbol in symbols}
    unranged = names - inputs.promises.keys()
    implied: dict[str, Promise] = {}
    for _ in range(TIGHTENINGS if unranged else 0):
        search = search_within(inputs, PROMISE_BUDGET)
        implied |= {s.name: _implied_promise(s, inputs.relations.start, search) for s in symbols if s.name in unranged}
        inputs = inputs_under({**promises, **implied})
        symbols = _relate(inputs, texts)
    if not names and inputs.relations.truth is not True:
        # What is left of them limits a fed value, and no promise may be told without that.
        if not inputs.promises:
            raise OptionError(f"`{texts[0]}` names no dynamic dim: give an input its value with --input-value")
        names = set(inputs.promises)
    inputs.relations = inputs.relations._replace(names=tuple(name for name in inputs.promises if name in names))
    return inputs


def _relate(inputs: Inputs, texts: Sequence[str]) -> list[Symbol]:
    """Puts the inputs under the relations, and gives the dims that those name."""
    named = _names(inputs)
    truths = []
    symbols: set[Symbol] = set()
    for text in texts:
        truth, used = _read(text, named, inputs)
        truths.append(truth)
        symbols.update(symbol for size in used if not isinstance(size, int) for symbol in size.symbols)
    dims = sorted(symbols & inputs.axes.keys(), key=by_age)
    inputs.relations = Relations(all_of(*truths), tuple(texts))
    said = listed([f"`{text}`" for text in texts])
    try:
        start = search_within(inputs, PROMISE_BUDGET).find(truths)
    except GaveUp:
        raise OptionError(f"could not find any sizes that meet {said}: give each dim a small range") from None
    if start is None:
        unranged = [symbol for symbol in dims if symbol not in inputs.promised]
        why = f" (without a range, {quoted(unranged)} can be no less than 1)" if unranged else ""
        raise OptionError(f"no sizes meet {said} within the other options, so nothing would be promised{why}")
    inputs.relations = inputs.relations._replace(start={s: size for s, size in start.items() if s.is_input})
    return dims


def _names(inputs: Inputs) -> dict[str, Dim]:
    """What a relation may speak of: dims by name or by axis, and inputs of one element by their value."""
    named: dict[str, Dim] = {}
    for name, fact in inputs.facts.items():
        if fact.ranked:
            named |= {f"{name}[{axis}]": size for axis, size in enumerate(fact.shape)}
            if fact.is_short and fact.size == 1 and fact.values:
                named[name] = fact.dims()[0]
    # A name like `past + seq` whose parts are dims is read as the sum that it is.
    own = {name: size for name, size in inputs.named.items() if name in inputs.promises or _is_called(size, name)}
    return named | inputs.pins | own


def _is_called(size: Dim, name: str) -> bool:
    if isinstance(size, int):
        return name.isidentifier()
    return isinstance(size.atom, Symbol) and size.atom.name == name


def _read(text: str, named: Mapping[str, Dim], inputs: Inputs) -> tuple[Truth, list[Dim]]:
    if not isinstance(text, str):
        raise OptionError(f'a relation is a string like "past+seq<=2048", not {text!r}')
    reader = Reader(named)
    try:
        truth = reader.read(text)
    except ValueError as error:
        raise OptionError(f"`{text}` is no relation: {error}") from None
    if reader.unknown:
        lacked = no_such("dynamic dim", reader.unknown[0], list(inputs.named))
        complaint = OptionError(f"in `{text}`: {lacked}")
        complaint.unknown_relations = (text,)
        raise complaint
    if any(symbol.kind not in (Kind.INPUT, Kind.FED) for symbol in getattr(truth, "symbols", ())):
        raise OptionError(f"`{text}` is too intricate to be a promise")
    return truth, [named[name] for name in reader.used]


def _implied_promise(symbol: Symbol, start: Mapping[Symbol, int], search: Search) -> Promise:
    member = start.get(symbol, int(symbol.lo))
    lo = farthest(member, int(symbol.lo), lambda size: not search.refutes([at_most(symbol.dim, size)]))
    if symbol.hi == inf and not search.refutes([at_most(FAR, symbol.dim)]):
        return Promise(lo, INT64_MAX)
    end = FAR if symbol.hi == inf else int(symbol.hi)
    return Promise(lo, farthest(member, end, lambda size: not search.refutes([at_most(size, symbol.dim)])))


def farthest(start: int, end: int, holds: Callable[[int], bool]) -> int:
    """Bisects from `start`, where it holds, towards `end`. It does not hold one step past the result."""
    if holds(end):
        return end
    while abs(end - start) > 1:
        middle = (start + end) // 2
        if holds(middle):
            start = middle
        else:
            end = middle
    return start


def require_single_items(inputs: Inputs, batch: Symbol) -> None:
    """Items are compared with what they give alone, so the relations have to allow each of them alone."""
    search = search_within(inputs, PROMISE_BUDGET)
    alone = [
        substituted(part, Substitution({batch: 1})) for part in search.relations_on([batch]) if batch in part.symbols
    ]
    if not all(search.refutes([inputs.relations.truth, negate(truth)]) for truth in alone):
        raise OptionError(
            f"each item of a batch is compared with itself alone, but a relation may rule out {batch.name}=1"
        )
