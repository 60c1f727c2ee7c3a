"""Requirements on a size that the data decides, which only some of its values meet."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from ...rules import findings, negate
from ...rules.algebra.conditions import Condition, substituted
from ...rules.algebra.dims import Kind, Substitution, Symbol, bounds
from ...rules.facts.scalars import is_dim
from ...rules.findings import UNJUDGED, Requirement
from ...rules.records import NamedTuple
from ..infer.trace import Obligation
from ..report import Finding
from ..solver.budget import GaveUp
from ..solver.search import QUESTION, Point, Search
from ..solver.solution import Solution
from .describe import Describer
from .ledger import unknowns
from .wording import listed

# Two unrelated large sizes for all other symbols. A verdict on one symbol counts only if it is the same at both.
SETTINGS = (4099, 6151)
HANDFUL = 3
MAX_CONDITIONS = 200


class Shortfall(NamedTuple):
    """`symbol` has values at which the obligation fails, such as `example`."""

    obligation: Obligation
    symbol: Symbol
    example: int
    text: str
    is_traced: bool = False  # Only a constant size works.


def shortfalls(obligations: Iterable[Obligation], solution: Solution) -> list[Shortfall]:
    judged: dict[Condition, Shortfall | None] = {}
    found = []
    for obligation in obligations:
        condition = obligation.condition
        if isinstance(condition, bool) or obligation.requirement.rule in UNJUDGED:
            continue
        if condition not in judged and len(judged) < MAX_CONDITIONS:
            candidates = (_shortfall(obligation, condition, s, solution) for s in reversed(unknowns(condition)))
            judged[condition] = next(filter(None, candidates), None)
        if shortfall := judged.get(condition):
            found.append(shortfall._replace(obligation=obligation))
    return found


def _shortfall(obligation: Obligation, condition: Condition, symbol: Symbol, solution: Solution) -> Shortfall | None:
    if symbol.kind is not Kind.COUNT and not _is_axis_size(symbol, obligation):
        return None
    # Nothing says that any other unknown can be as large as it is about to be set, so it must not matter.
    has_others = any(other is not symbol and other.kind is not Kind.COUNT for other in unknowns(condition))
    if has_others and not _fails_at_nothing(condition, symbol):
        return None
    search = solution.search
    with suppress(GaveUp), search.budget.at_most(QUESTION):
        points = [_setting(condition, symbol, size, solution) for size in SETTINGS]
        top = min(_greatest(symbol, point) for point in points)
        first, second = (_verdicts(condition, symbol, point, top, search) for point in points)
        if first == second and all(first):
            return _described(obligation, symbol, *first, top)
    return None


def _fails_at_nothing(condition: Condition, symbol: Symbol) -> bool:
    """Whether a count of 0 fails, whatever the other symbols are."""
    return symbol.kind is Kind.COUNT and symbol.lo == 0 and substituted(condition, Substitution({symbol: 0})) is False


def _is_axis_size(symbol: Symbol, obligation: Obligation) -> bool:
    shapes = (fact.shape for fact in obligation.visit.step.inputs if fact and fact.ranked)
    is_data = symbol.kind in (Kind.DATA, Kind.UNTRACKED) and symbol.limit is None
    is_made_earlier = symbol.origin is not obligation.visit.node
    return (
        is_data
        and is_made_earlier
        and any(symbol in getattr(size, "symbols", ()) for shape in shapes for size in shape)
    )


def _setting(condition: Condition, subject: Symbol, size: int, solution: Solution) -> Point:
    """Large sizes for every other symbol, which meet the contract and differ from each other."""
    others = sorted({*condition.symbols, *getattr(subject.limit, "symbols", ())} - {subject}, key=lambda s: s.age)
    near = {}
    for index, symbol in enumerate(others):
        highest = symbol.hi - (size != SETTINGS[0])
        near[symbol] = int(max(min(size + 2 * index, highest), symbol.lo))
    contract = [constraint.exact for constraint in solution.bearing_on(others)]
    return near | (solution.search.find(contract, near) or {})


def _greatest(symbol: Symbol, point: Point) -> int:
    cap = SETTINGS[0] if symbol.limit is None else bounds(Substitution(point)(symbol.limit))[0]
    return int(min(cap, symbol.hi, SETTINGS[0]))


def _verdicts(
    condition: Condition, symbol: Symbol, point: Point, top: int, search: Search
) -> tuple[list[int], list[int]]:
    """The first sizes that work, with `top` for any beyond it, and the first that fail."""

    def sizes(truth: Condition | bool) -> list[int]:
        admitted = search.sizes_of([truth], symbol, point) if isinstance(truth, Condition) else None
        if admitted is None or admitted.known < min(top, 256):
            raise GaveUp
        return list(islice(admitted.upward(0), 2 * HANDFUL))

    works = list(dict.fromkeys(min(size, top) for size in sizes(condition)))
    return works, [size for size in sizes(negate(condition)) if size <= top]


def _described(
    obligation: Obligation, symbol: Symbol, works: list[int], fails: list[int], top: int
) -> Shortfall | None:
    maker = f"`{symbol.origin.label}` ({symbol.origin.call.name})" if symbol.origin else "the data"
    is_traced = len(works) <= HANDFUL and works[-1] < top and works[-1] > 1
    if symbol.kind is not Kind.COUNT:
        # Nothing tells which sizes the data can give, but it hardly gives the same one every time.
        text = f"needs the size from {maker} to be exactly {works[-1]}, probably the one at export"
        return Shortfall(obligation, symbol, works[-1] + 1, text, True) if is_traced else None
    if is_traced:
        text = f"needs {maker} to find exactly {works[-1]}, probably the number at export"
        return Shortfall(obligation, symbol, works[-1] + 1, text, True)
    if len(works) <= HANDFUL and works[-1] < top:
        text = f"works only when {maker} finds {_amounts(works)}"
    elif fails[0] == symbol.lo and works[0] > fails[-1] > 0:
        text = f"fails when {maker} finds fewer than {works[0]}"
    elif len(fails) <= HANDFUL and fails[-1] < top:
        text = f"fails when {maker} finds {_amounts(fails)}"
    elif fails == list(range(fails[0], fails[-1] + 1)) and works[-1] < fails[0]:
        text = f"fails when {maker} finds more than {fails[0] - 1}"
    else:
        text = f"fails when {maker} finds {', '.join(map(str, fails[:HANDFUL]))} and many other numbers"
    return Shortfall(obligation, symbol, fails[0], text)


def _amounts(counts: list[int]) -> str:
    return listed([{0: "nothing", 1: "exactly one"}.get(count, str(count)) for count in counts], word="or")


def count_findings(found: list[Shortfall], describe: Describer) -> list[Finding]:
    """A run ends at the first node that fails, so that one stands for the others with the same complaint."""
    by_text: dict[str, list[Shortfall]] = {}
    for shortfall in found:
        by_text.setdefault(shortfall.text, []).append(shortfall)
    result = []
    for first, *others in by_text.values():
        requirement, visit = first.obligation
        rule = findings.TRACED_COUNT if first.is_traced else findings.FAILING_COUNT
        finding = describe.finding(visit, Requirement(False, rule, first.text, blamed=requirement.blamed))
        similar = dict.fromkeys(other.obligation.visit.node.label for other in others)
        similar.pop(visit.node.label, None)
        result.append(finding._replace(notes=(f"at {first.example}: {_message_at(first)}",), similar=tuple(similar)))
    return result


def _message_at(shortfall: Shortfall) -> str:
    symbol, requirement = shortfall.symbol, shortfall.obligation.requirement
    substitute = Substitution({symbol: shortfall.example})
    if symbol.capped is not None:
        substitute.done[symbol.capped] = shortfall.example

    def put(value: object) -> object:
        if type(value) in (tuple, list):
            return tuple(map(put, value))  # type: ignore[call-overload]
        return substitute(value) if is_dim(value) else value

    return requirement._replace(arguments=tuple(map(put, requirement.arguments))).message
