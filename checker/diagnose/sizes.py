"""Judges all the undecided requirements of a model together."""

from __future__ import annotations

from collections.abc import Iterable

from ...rules import findings
from ...rules.algebra.conditions import Truth, divides, equal, negate
from ..infer.engine import Engine
from ..infer.trace import Stated, Survey, is_by_size
from ..report import Finding
from ..solver.budget import Effort, GaveUp
from ..solver.constraints import Need, connected, gather
from ..solver.contract import Contract
from ..solver.search import Point, Search, isolate, symbols_of
from ..solver.wording import listed
from .as_declared import AsDeclared
from .describe import Describer
from .examples import Examples
from .verdicts import is_for_solver

# About a second for a model, and a few more for promises, whose proof the user asked for.
MODEL_EFFORT = 1_500_000
PROMISE_EFFORT = 4_000_000
GROUP_EFFORT = 400_000


class Judge:
    def __init__(self, survey: Survey, engine: Engine, describe: Describer, is_sound: bool) -> None:
        self.survey, self.describe, self.sizes = survey, describe, describe.sizes
        steps = {s: divides(p.step, s.dim - p.lo) for s, p in self.sizes.promised.items()}
        self.search = Search(Effort(MODEL_EFFORT + PROMISE_EFFORT * bool(steps)), steps)
        refuted = [stated for stated in survey.refuted if not is_for_solver(stated)]
        broken = {stated.place.node for stated in refuted if stated.requirement.rule.severity == "error"}
        self.is_sound = is_sound
        self.examples = Examples(engine, describe, broken, is_sound)
        self.needs = gather([*survey.undecided, *filter(is_for_solver, survey.refuted)])
        self.base: Point = {symbol: self.search.default(symbol, {}) for symbol in self.sizes.axes}
        self.findings: list[Finding] = []
        self.warned_dims: set[str] = set()
        self.open: list[Need] = []  # What the solver gave up on.
        self.unproved: dict[str, str] = {}  # Promised dims by name, and why they are not proved.

    def run(self, as_declared: AsDeclared | None = None) -> None:
        """A dim that only pins or promises fix is no fault, so warnings are held against the model `as_declared`."""
        solved = [group for group in connected(self.needs) if self.satisfy(group)]
        self.prefer_every_branch()
        for group in solved:
            try:
                if not self.keeps_promises(group):
                    continue
            except GaveUp:
                self.give_up(group, (s.name for s in symbols_of(n.exact for n in group) if s in self.sizes.promised))
                continue
            group = [need for need in group if not need.exact.symbols <= self.sizes.promised.keys()]
            contract = Contract(group, self.base, self.search, self.examples)
            try:
                with self.search.effort.at_most(2 * GROUP_EFFORT):
                    names = {symbol.name for symbol in contract.symbols}
                    contract.warn()
                    if contract.findings and as_declared and names.isdisjoint(as_declared.warned_dims):
                        contract.findings.clear()
                    if contract.findings:
                        self.warned_dims |= names
                    elif self.examples.is_sound:
                        contract.note()
            except GaveUp:
                contract.is_open = True
            self.findings += contract.findings
            self.open += group if contract.is_open and all(f.severity == "note" for f in contract.findings) else ()
        if (
            self.open
            and self.is_sound
            and not self.unproved
            and not any(finding.severity == "error" for finding in self.findings)
        ):
            shown = listed([f"`{symbol.name}`" for symbol in symbols_of(need.exact for need in self.open)])
            message = f"could not work out all the sizes of {shown} that work"
            self.findings.append(self.describe.brief(self.open[0].stated[0].place, findings.UNDECIDED_SIZES, message))

    def satisfy(self, group: list[Need]) -> bool:
        """Moves `base` to where the group holds, naturally if it can. Returns whether there is such a place."""
        found = self.search.attempt((need.natural for need in group), effort=GROUP_EFFORT)
        if found is None:
            try:
                with self.search.effort.at_most(GROUP_EFFORT):
                    found = self.search.find(need.exact for need in group)
            except GaveUp:
                self.give_up(group, self.sizes.promises)  # The model may not run at all.
                self.set_aside(group)
                return False
        if found is None:
            self.report_conflict(group)
            return False
        self.base |= found
        return True

    def give_up(self, group: list[Need], names: Iterable[str]) -> None:
        self.open += group
        self.unproved |= dict.fromkeys(names, "the model's conditions are past what the solver can settle")

    def set_aside(self, group: list[Need]) -> None:
        """No example will meet these needs, so their failures say nothing about other groups."""
        self.examples.is_sound = False
        self.examples.broken.update(stated.place.node for need in group for stated in need.stated)

    def prefer_every_branch(self) -> None:
        """Which branch the data takes is not known, so an example had better suit them all."""
        guarded = (
            stated.requirement.condition for stated in self.survey.undecided if not is_by_size(stated.place.when)
        )
        if wishes := list(filter(is_by_size, guarded)):
            self.base |= self.search.attempt([*(need.natural for need in self.needs), *wishes], self.base) or {}

    def report_conflict(self, group: list[Need]) -> None:
        core = self.core(group)
        last = core[-1].stated[0]
        self.set_aside(group)
        symbols = symbols_of(need.exact for need in core)
        is_promised = any(symbol in self.sizes.promised for symbol in symbols)
        scope = f"{'promised ' if is_promised else ''}size of {listed([f'`{symbol.name}`' for symbol in symbols])}"
        finding = self.describe.finding(last.place, last.requirement)
        if len(core) == 1:
            notes: tuple[str, ...] = (f"this needs {last.condition}, which holds at no {scope}",)
            self.findings.append(finding._replace(notes=notes))
            return
        nodes = listed(list(dict.fromkeys(need.stated[0].place.node.label for need in core)))
        notes = tuple(f"{need.stated[0].place.node.label} needs {need.stated[0].condition}"[:300] for need in core[:6])
        rule = findings.CONFLICTING_SIZES
        self.findings.append(
            finding._replace(rule=rule.name, message=f"no {scope} suits {nodes} at once", notes=notes, hint=rule.hint)
        )

    def core(self, group: list[Need]) -> list[Need]:
        """A few needs that conflict, as early in the graph as can be."""
        end = next(
            (end for end in range(1, len(group)) if self.search.refutes(need.exact for need in group[:end])), len(group)
        )
        core = group[:end]
        for need in reversed(core[:-1]):
            rest = [other for other in core if other is not need]
            if self.search.refutes(other.exact for other in rest):
                core = rest
        return core

    def keeps_promises(self, group: list[Need]) -> bool:
        promised = self.sizes.promised
        if not any(symbol in promised for need in group for symbol in need.exact.symbols):
            return True
        from ..solver.promises import breach

        point = breach(group, promised, self.base, self.search)
        if point is None:
            return True
        fails = self.base | point
        links = [need.natural for need in group if not isinstance(need.natural, bool) and isolate(need.natural)]
        fails |= self.search.attempt([*links, *(equal(s.dim, size) for s, size in point.items())], fails) or {}
        works = self.base | (self.search.attempt([need.natural for need in group], fails) or {})
        texts = listed([promised[symbol].text(symbol.name) for symbol in point])
        at = " ".join(f"{symbol.name}={size}" for symbol, size in point.items())
        finding = self.examples.finding(
            findings.BROKEN_PROMISE, f"promised {texts}, but the model fails at {at}", group, works, fails
        )
        if finding is None:
            why = f"at {at} the graph breaks the spec, and what happens is up to the runtime"
            self.unproved |= {symbol.name: why for symbol in point}
        else:
            self.findings.append(finding)
        return False

    def stale(self, claims: list[Stated]) -> list[Stated]:
        """The declared shapes that are wrong at some size at which the model runs."""
        verdicts: dict[Truth, bool] = {}
        for claim in claims:
            if claim.condition not in verdicts:
                verdicts[claim.condition] = bool(
                    self.search.attempt([*(need.exact for need in self.needs), negate(claim.condition)])
                )
        return [claim for claim in claims if verdicts[claim.condition]]

    def doubts(self) -> dict[str, str]:
        """Why a promise is not proved, for each dim that has such a reason."""
        promises, doubts = self.sizes.promises, dict(self.unproved)
        for stated in self.survey.undecided if promises else ():
            condition, own = stated.condition, stated.requirement.condition
            if isinstance(condition, bool) or is_by_size(condition) or stated.requirement.rule.severity != "error":
                continue
            if is_by_size(own) and self.search.refutes([negate(own), *(need.exact for need in self.needs)]):
                continue
            is_lost = any(symbol.lost for symbol in condition.symbols)
            why = "has shapes too involved to follow" if is_lost else "depends on the data too"
            for name in promises if is_lost else (symbol.name for symbol in condition.symbols):
                doubts.setdefault(name, f"what {stated.place.node.label} needs {why}")
        return {name: doubts[name] for name in promises if name in doubts}
