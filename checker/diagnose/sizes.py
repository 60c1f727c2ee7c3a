"""Turns a solution into the model's contract: warnings where a dim is not really dynamic, and else notes."""

from __future__ import annotations

from collections.abc import Callable

from ...rules import Rule, findings
from ...rules.algebra.dims import Symbol
from ...rules.algebra.notation import value_text
from ...rules.records import NamedTuple
from ..infer.inputs import Inputs
from ..infer.trace import Obligation
from ..report import Finding, Limitation
from ..solver.budget import GaveUp
from ..solver.constraints import Group
from ..solver.contract import Admission, Contract, Term
from ..solver.defects import Defect, first_tie, fixed_dims, odd_remainders
from ..solver.limits import Limit
from ..solver.merging import merge_equal
from ..solver.search import Point, symbols_of
from ..solver.solution import GROUP_BUDGET, Solution
from .describe import Describer
from .examples import Examples
from .settling import obligations_of
from .wording import listed, only, quoted, readable, runs

MAX_CAUSES = 6
RULES = {
    "fixed": findings.FIXED_DIM,
    "shrunk": findings.SHRUNK_AXIS,
    "tied": findings.TIED_DIMS,
    "odd": findings.ODD_REMAINDER,
}


class Sizes(NamedTuple):
    """What one group of constraints admits. It has defects or terms, not both."""

    group: Group
    defects: list[Defect]
    terms: list[Term]
    is_complete: bool

    @property
    def limits(self) -> list[Limit]:
        return [term.limit for term in (*self.terms, *(defect.term for defect in self.defects))]


def admitted_sizes(
    group: Group, solution: Solution, examples: Examples, is_own_defect: Callable[[set[str]], bool]
) -> Sizes:
    """A dim that only pins or promises fix is no fault: `is_own_defect` tells whether the model has it without them."""
    promised = examples.inputs.promised
    merged = merge_equal(group, solution.base, promised, examples.inputs.owners)
    free = [constraint for constraint in merged.group if not constraint.exact.symbols <= promised.keys()]

    def admission(counts_tolerated: bool) -> Admission:
        def fails_at(point: Point) -> bool:
            return examples.failure(merged.spread(point), counts_tolerated) is not None

        return Admission(free, solution.base, solution.search, promised, fails_at)

    def spread(term: Term) -> Term:
        return term._replace(works=merged.spread(term.works), fails=merged.spread(term.fails))

    with solution.search.budget.at_most(2 * GROUP_BUDGET):
        try:
            strict = admission(False)
            fixed = [defect for defect in fixed_dims(strict) if not _is_meant(defect, examples.inputs)]
            defects = fixed or first_tie(strict, examples.inputs.owners)
            if defects and is_own_defect({symbol.name for symbol in strict.symbols}):
                return Sizes(group, [defect._replace(term=spread(defect.term)) for defect in defects], [], True)
            terms, is_complete = admission(True).contract() if examples.is_sound else Contract([], False)
            if (odd := odd_remainders(terms)) and is_own_defect({symbol.name for symbol in strict.symbols}):
                return Sizes(group, [defect._replace(term=spread(defect.term)) for defect in odd], [], True)
            equalities = [term for term in merged.terms if examples.is_sound and examples.failure(term.fails)]
        except GaveUp:
            return Sizes(group, [], [], False)
    return Sizes(group, [], [*equalities, *map(spread, terms)], is_complete and len(equalities) == len(merged.terms))


def names_in(group: Group) -> set[str]:
    return {symbol.name for symbol in symbols_of(constraint.exact for constraint in group)}


def _is_meant(defect: Defect, inputs: Inputs) -> bool:
    from .features import is_feature_axis

    symbol = defect.term.limit.symbols[0]
    own = [constraint for constraint in defect.term.constraints if constraint.exact.symbols == {symbol}]
    causes = (cause for constraint in own or defect.term.constraints[:1] for cause in obligations_of(constraint))
    return any(is_feature_axis(symbol, cause, inputs) for cause in causes)


def size_findings(sizes: Sizes, examples: Examples) -> list[Finding]:
    found: list[Finding] = []
    for defect in sizes.defects:
        new = _finding(RULES[defect.kind], _defect_text(defect, examples.inputs), defect.term, examples)
        limit = defect.term.limit
        if found and (found[-1].node, found[-1].rule) == (new.node, new.rule):
            # One traced Reshape fixes `batch` and `sequence` alike, and is one mistake.
            is_fixed = limit.kind == "one-of"
            more = f"; of {quoted(limit.symbols)}, {only(limit.numbers)}" if is_fixed else f" and {limit_text(limit)}"
            found[-1] = found[-1]._replace(message=found[-1].message + more)
        else:
            found.append(new)
    return found + [_finding(findings.SIZE_CONTRACT, limit_text(term.limit), term, examples) for term in sizes.terms]


def _finding(rule: Rule, message: str, term: Term, examples: Examples) -> Finding:
    failure = examples.failure(term.fails, counts_tolerated=True)
    assert failure is not None, "the solver gives only terms that a replay bore out"
    return examples.finding(rule, message, term.constraints, failure, term.works, term.fails)


def undecided_sizes(groups: list[Group], describe: Describer) -> Finding:
    symbols = symbols_of(constraint.exact for group in groups for constraint in group)
    message = f"could not work out all the sizes of {quoted(symbols)} that work"
    return describe.brief(obligations_of(groups[0][0])[0].visit, findings.UNDECIDED_SIZES, message)


def conflict_finding(core: Group, describe: Describer) -> Finding:
    """No sizes, and no data, meet these constraints together."""
    causes = [obligations_of(constraint)[0] for constraint in core]
    symbols = symbols_of(constraint.exact for constraint in core)
    finding = describe.finding(causes[-1].visit, causes[-1].requirement)
    choices = _choices(symbols, describe.inputs)
    is_by_size = all(symbol.is_input for symbol in symbols)
    if len(core) == 1:
        need = f"needs {readable(causes[0].condition)}, which holds" if is_by_size else "works"
        return finding._replace(notes=(f"this {need} at no {choices}",))
    nodes = listed(list(dict.fromkeys(cause.visit.node.label for cause in causes)))
    notes = tuple(_need_text(cause) for cause in causes[:MAX_CAUSES])
    rule = findings.CONFLICTING_SIZES
    return finding._replace(rule=rule.name, message=f"no {choices} suits {nodes} at once", notes=notes, hint=rule.hint)


def _need_text(cause: Obligation) -> str:
    label = cause.visit.node.label
    text = readable(cause.condition)
    return f"{label}: {cause.requirement.message}" if "?" in text else f"{label} needs {text}"


def _choices(symbols: list[Symbol], inputs: Inputs) -> str:
    dims = [symbol for symbol in symbols if symbol.is_input]
    if len(dims) < len(symbols):
        return "size or value of the data"
    is_promised = any(symbol in inputs.promised for symbol in dims)
    return f"{'promised ' if is_promised else ''}size of {quoted(dims)}"


def _defect_text(defect: Defect, inputs: Inputs) -> str:
    limit = defect.term.limit
    if limit.kind == "one-of":
        message = f"{quoted(limit.symbols)} is declared dynamic, but {only(limit.numbers)}"
        drift = " and ".join(map(value_text, defect.culprits))
        return f"{message}: beyond that, {drift} differ" if drift else message
    if defect.kind == "odd":
        return f"the model works only where {limit_text(limit)}"
    if defect.kind == "shrunk":
        return f"{' and '.join(map(value_text, defect.culprits))} match only where one of them is 1"
    if defect.kind == "fixed":
        verb = "is" if len(limit.symbols) == 1 else "are"
        return f"{quoted(limit.symbols)} {verb} declared dynamic, but the model needs {limit_text(limit)}"
    a, b = (symbol for symbol in limit.symbols if symbol.dim in defect.culprits)
    holder = next(name for name in inputs.facts if name in inputs.owners[a] & inputs.owners[b])
    return f"`{a.name}` and `{b.name}` of input `{holder}` are tied: the model needs {limit_text(limit)}"


def limit_text(limit: Limit) -> str:
    name, numbers = limit.symbols[0].name, limit.numbers
    match limit.kind:
        case "at-least":
            return f"{name} >= {numbers[0]}"
        case "at-most":
            return f"{name} <= {numbers[0]}"
        case "equal":
            return " == ".join(symbol.name for symbol in limit.symbols)
        case "one-of":
            return f"{name} {_among(numbers)}"
        case "remainder":
            period, *remainders = numbers
            missing = set(range(period)).difference(remainders) if len(remainders) == period - 1 > 1 else ()
            return f"{name} % {period} " + (f"!= {min(missing)}" if missing else _among(tuple(remainders)))
    return readable(limit.truth)


def _among(numbers: tuple[int, ...]) -> str:
    return f"== {numbers[0]}" if len(numbers) == 1 else f"in ({', '.join(runs(numbers))})"


def limitation(limit: Limit, inputs: Inputs) -> Limitation:
    axes = tuple(inputs.axes[symbol] for symbol in limit.symbols)
    text = limit_text(limit)
    formula = str(limit.truth) if limit.kind == "relation" else text
    return Limitation(limit.kind, axes, limit.numbers, text, formula=formula)
