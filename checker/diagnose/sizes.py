"""Turns a solution into the model's contract: warnings where a dim is not really dynamic, and else notes."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ...rules import Rule, findings
from ...rules.algebra.dims import Symbol
from ..infer.inputs import Inputs
from ..report import Finding, Limitation
from ..solver.budget import GaveUp
from ..solver.constraints import Group
from ..solver.contract import Admission, Contract, Term
from ..solver.defects import Defect, first_tie, fixed_dims
from ..solver.limits import Limit
from ..solver.search import Point, symbols_of
from ..solver.solution import GROUP_BUDGET, Solution
from .describe import Describer
from .examples import Examples
from .settling import obligations_of
from .wording import MAX_TEXT, listed, only, quoted, runs, shortened

RULES = {"fixed": findings.FIXED_DIM, "shrunk": findings.SHRUNK_AXIS, "tied": findings.TIED_DIMS}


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
    free = [constraint for constraint in group if not constraint.exact.symbols <= promised.keys()]

    def admission(counts_tolerated: bool) -> Admission:
        def fails_at(point: Point) -> bool:
            return examples.failure(point, counts_tolerated) is not None

        return Admission(free, solution.base, solution.search, promised, fails_at)

    with solution.search.budget.at_most(2 * GROUP_BUDGET):
        try:
            strict = admission(False)
            defects = fixed_dims(strict) or first_tie(strict, examples.inputs.owners)
            if defects and is_own_defect({symbol.name for symbol in strict.symbols}):
                return Sizes(group, defects, [], True)
            contract = admission(True).contract() if examples.is_sound else Contract([], False)
        except GaveUp:
            contract = Contract([], False)
    return Sizes(group, [], *contract)


def size_findings(sizes: Sizes, examples: Examples) -> list[Finding]:
    found: list[Finding] = []
    for defect in sizes.defects:
        new = _finding(RULES[defect.kind], _defect_text(defect, examples.inputs), defect.term, examples)
        if found and (found[-1].node, found[-1].rule) == (new.node, new.rule):
            # One traced Reshape fixes `batch` and `sequence` alike, and is one mistake.
            limit = defect.term.limit
            found[-1] = found[-1]._replace(
                message=f"{found[-1].message}; of {quoted(limit.symbols)}, {only(limit.numbers)}"
            )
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
        need = f"needs {causes[0].condition}, which holds" if is_by_size else "works"
        return finding._replace(notes=(f"this {need} at no {choices}"[: 2 * MAX_TEXT],))
    nodes = listed(list(dict.fromkeys(cause.visit.node.label for cause in causes)))
    notes = tuple(
        f"{cause.visit.node.label} needs {cause.condition}"
        if is_by_size
        else f"{cause.visit.node.label}: {cause.requirement.message}"
        for cause in causes[:6]
    )
    rule = findings.CONFLICTING_SIZES
    message = f"no {choices} suits {nodes} at once"
    return finding._replace(
        rule=rule.name, message=message, notes=tuple(n[: 2 * MAX_TEXT] for n in notes), hint=rule.hint
    )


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
        drift = " and ".join(map(shortened, defect.culprits))
        return f"{message}: beyond that, {drift} differ" if drift else message
    if defect.kind == "shrunk":
        return f"{' and '.join(map(shortened, defect.culprits))} match only where one of them is 1"
    if defect.kind == "fixed":
        return f"{quoted(limit.symbols)} are declared dynamic, but the model needs {limit_text(limit)}"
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
        case "one-of":
            return f"{name} {_among(numbers)}"
        case "remainder":
            period, *remainders = numbers
            missing = set(range(period)).difference(remainders) if len(remainders) == period - 1 > 1 else ()
            return f"{name} % {period} " + (f"!= {min(missing)}" if missing else _among(tuple(remainders)))
    text = str(limit.relation)
    return text if len(text) <= MAX_TEXT else f"a relation between {listed([symbol.name for symbol in limit.symbols])}"


def _among(numbers: tuple[int, ...]) -> str:
    return f"== {numbers[0]}" if len(numbers) == 1 else f"in ({', '.join(runs(numbers))})"


def limitation(limit: Limit, inputs: Inputs) -> Limitation:
    return Limitation(
        limit.kind, tuple(inputs.axes[symbol] for symbol in limit.symbols), limit.numbers, limit_text(limit)
    )
