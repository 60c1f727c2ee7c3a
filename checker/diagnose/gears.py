"""Checks a model at each gear, a tuple of sizes that go together, and merges the reports."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ...rules.findings import SEVERITIES
from ...rules.records import NamedTuple
from ..errors import OptionError
from ..graph.model import Model
from ..infer.engine import Engine
from ..infer.inputs import Inputs, Promise
from ..promise import promise_of
from ..readable.full import Report
from ..report import Example, Finding, Limitation
from .signature import signature

Promises = Mapping[str, Promise]
MAX_NAMED = 8


class Gear(NamedTuple):
    sizes: dict[str, int]
    report: Report
    inputs: Inputs

    @property
    def text(self) -> str:
        return ",".join(map(str, self.sizes.values()))

    @property
    def example(self) -> Example | None:
        """Only where the gear leaves no dim open."""
        if self.inputs.axes:
            return None
        fed = {name: fact for name, fact in self.inputs.facts.items() if name not in self.inputs.defaults}
        shapes = {name: [d for d in fact.shape if isinstance(d, int)] for name, fact in fed.items() if fact.ranked}
        return Example(self.sizes, shapes)


def gear_report(
    model: Model,
    check: Callable[[Promises], Report],
    inputs_under: Callable[[Promises], Inputs],
    promises: Promises,
    cases: Sequence[Mapping[str, int]],
) -> Report:
    """The signature has the gears' dims by name, and the tensors are those of the gear with the largest one."""
    gears = []
    for pins in _pins(cases, promises):
        sizes = {name: pin.lo for name, pin in pins.items()}
        gears.append(Gear(sizes, check({**promises, **pins}), inputs_under({**promises, **pins})))
    reports = [gear.report for gear in gears]
    contract = _contract(gears)
    hull = {name: promise_of(name, {gear.sizes[name] for gear in gears}) for name in gears[0].sizes}
    spanning = inputs_under({**promises, **hull})
    inputs, outputs = signature(Engine(model, spanning).propagate(spanning.facts), spanning)
    heaviest = max(gears, key=lambda gear: gear.report.largest.elements if gear.report.largest else 0)
    largest = heaviest.report.largest
    return heaviest.report._replace(
        inputs=inputs,
        outputs=outputs,
        complete=False,
        largest=largest and largest._replace(sizes=heaviest.sizes | largest.sizes),
        findings=tuple(sorted(_findings(gears), key=lambda finding: -SEVERITIES.index(finding.severity))),
        coverage=max((report.coverage for report in reports), key=lambda nodes: (nodes.unchecked, -nodes.unreached)),
        contract=tuple(contract),
        accepts=tuple(term.text for term, is_accepted in contract.items() if is_accepted),
        assumes=tuple(dict.fromkeys(text for report in reports for text in report.assumes)),
        proved=_proved(gears) if all(report.proved for report in reports) else (),
    )


def _pins(cases: Sequence[Mapping[str, int]], promises: Promises) -> list[dict[str, Promise]]:
    if not all(isinstance(case, Mapping) and case and case.keys() == cases[0].keys() for case in cases):
        raise OptionError("each gear must give one size to each of the same dims")
    if both := [name for name in cases[0] if name in promises]:
        raise OptionError(f"`{both[0]}` is promised, and also set by the gears")
    pins = [{name: promise_of(name, case[name]) for name in cases[0]} for case in cases]
    if any(pin.lo < pin.hi for case in pins for pin in case.values()):
        raise OptionError("a gear holds single sizes, and no ranges")
    return pins


def _findings(gears: list[Gear]) -> list[Finding]:
    """A fault that several gears show is told once, as the first of them shows it."""
    met: dict[object, list[tuple[Gear, Finding]]] = {}
    for gear in gears:
        counts: dict[object, int] = {}
        for finding in gear.report.findings:
            place = finding.rule, finding.scope, finding.node, finding.rule == "size-contract" and finding.message
            counts[place] = counts.get(place, 0) + 1
            met.setdefault((place, counts[place]), []).append((gear, finding))
    works = next((gear.example for gear in gears if gear.report.proved), None)
    return [_merged(alike, len(gears), works) for alike in met.values()]


def _merged(alike: list[tuple[Gear, Finding]], gear_count: int, works: Example | None) -> Finding:
    (first, finding), *others = alike
    if len(alike) == gear_count and all(other.message == finding.message for _, other in others):
        note = "at every gear"
    else:
        note = f"at the gear {_named([first])}"
        note += f", and also at {'; '.join(gear.text for gear, _ in others[:MAX_NAMED])}" if others else ""
        note += f" and {len(others) - MAX_NAMED} more" if len(others) > MAX_NAMED else ""
    finding = finding._replace(notes=(*finding.notes, note))
    if finding.severity == "error" and finding.node and finding.rule != "undecided-promise" and not finding.fails:
        return finding._replace(works=works, fails=first.example)
    return finding


def _named(gears: list[Gear]) -> str:
    names = list(gears[0].sizes)
    return f"{','.join(names)}={(';' if len(names) > 1 else ',').join(gear.text for gear in gears)}"


def _contract(gears: list[Gear]) -> dict[Limitation, bool]:
    """Each term, and whether `accepts` lists it. One that not all gears have is said of its own gear."""
    terms: dict[Limitation, bool] = {}
    for gear in gears:
        when = " and ".join(f"{name} == {size}" for name, size in gear.sizes.items())
        for term in gear.report.contract:
            is_common = all(term in other.report.contract for other in gears)
            said = term if is_common else term._replace(text=f"{term.text} where {when}", when=when)
            terms[said] = term.text in gear.report.accepts
    return terms


def _proved(gears: list[Gear]) -> tuple[str, ...]:
    """One line for the gears, if all else that was proved is the same at each."""
    rests = []
    for gear in gears:
        pins = {promise.text(name) for name, promise in gear.inputs.promises.items() if promise.lo == promise.hi}
        rests.append([text for text in gear.report.proved if text not in pins])
    if all(rest == rests[0] for rest in rests):
        return f"the gears {_named(gears)}", *rests[0]
    return tuple("; ".join([f"the gear {_named([gear])}", *rest]) for gear, rest in zip(gears, rests))
