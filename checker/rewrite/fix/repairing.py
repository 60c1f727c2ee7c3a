"""One repair, from the request to a copy that has passed its check."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from ....rules import findings
from ....rules.algebra.dims import Symbol
from ...diagnose.describe import fault_finding
from ...diagnose.fixable import SILENT_RULES, TRACED_RULES
from ...diagnose.wording import listed, quoted
from ...graph.model import Declared, Fault, Model
from ...infer.engine import Engine
from ...infer.inputs import Inputs, Promise
from ...items.batch_dim import batch_name, likely_batch
from ...pipeline import check
from ...readable.full import Report
from ...readers.detect import Draft
from ...repair.edits import Obstacle
from ...repair.held import Held
from ...repair.planning import Plan, Planner
from ...repair.search import traced_plan
from ...report import Finding
from .drafting import Candidate, drafted
from .request import Request, request_for

# A freed batch is proved up to this size, unless a promise names another.
USUAL_BATCH = 64
MAX_CANDIDATES = 4
# A copy that still has one of these is not mended.
UNMENDED = (*TRACED_RULES, findings.FAILING_SIZES.name, findings.UNREAD_ITEMS.name)


class Refusal(Exception):
    """Nothing is written, because of these findings."""

    def __init__(self, found: Iterable[Finding]) -> None:
        self.findings = tuple(found)


class Repairer:
    """`model` is the `original` as read. Its inputs are declared anew, with a name for each axis that changes."""

    def __init__(
        self,
        original: Draft,
        model: Model,
        shapes: Mapping[str, Sequence[int | str]],
        promises: Mapping[str, Promise],
        batch: Promise | None,
        lists_shapes: bool,
    ) -> None:
        self.original, self.model, self.batch, self.lists_shapes = original, model, batch, lists_shapes
        self.request: Request = request_for(model, shapes, batch)
        self.engine = self._declared({})
        self.batch_label = self._batch_label()
        named = Inputs(model, {}, promises, {}).promises
        if batch and self.batch_label:
            named = {**named, self.batch_label: batch}
        # One promised size is a size to declare.
        self.pins = {label: sizes.lo for label, sizes in named.items() if sizes.lo == sizes.hi} | self.request.pins
        self.promises = {label: sizes for label, sizes in named.items() if label not in self.pins}
        self.unproved: list[str] = []

    def repaired(self) -> tuple[Candidate, Report]:
        """Raises `Refusal`."""
        sizes = self._traced_sizes()
        try:
            return self._freed(sizes, self.batch_label)
        except Refusal:
            is_surely_batch = self.batch or self.batch_label == "batch" or likely_batch(self.engine.inputs)
            if is_surely_batch or sizes.get(self.batch_label or "", 1) == 1:
                raise
        return self._freed(sizes, None)

    def _declared(self, pins: Mapping[str, int]) -> Engine:
        inputs = self.model.graph.inputs
        for name, dims in self.request.declared(pins).items():
            inputs[name] = inputs[name]._replace(dims=dims)
        return Engine(self.model, Inputs(self.model, {}, {}, {}))

    def _batch_label(self) -> str | None:
        inputs = self.engine.inputs
        if self.batch:
            return batch_name(inputs)
        if "batch" in inputs.named:
            return "batch"
        first = next((fact for name, fact in inputs.facts.items() if name not in inputs.defaults), None)
        size = first.shape[0] if first and first.ranked and first.rank else 0
        return size.atom.name if not isinstance(size, int) and isinstance(size.atom, Symbol) else None

    def _symbols(self, sizes: Mapping[str, int]) -> dict[Symbol, int]:
        return {symbol: sizes[symbol.name] for symbol in self.engine.inputs.axes if symbol.name in sizes}

    def _batch_symbol(self, label: str | None) -> Symbol | None:
        return next((symbol for symbol in self.engine.inputs.axes if symbol.name == label), None)

    def _traced_sizes(self) -> dict[str, int]:
        """Those that the file declares, and those that its constants give away where a finding points to them."""
        given = self.request.traced
        if len(given) == len(self.engine.inputs.axes):
            return given
        rules = {finding.rule for finding in check(self.original).findings}
        has_dynamic_batch = self.batch is not None and self.batch_label not in given
        if rules.isdisjoint(TRACED_RULES) and not (has_dynamic_batch and self._breaks_batch()):
            return given
        is_swallowed = has_dynamic_batch or not rules.isdisjoint(SILENT_RULES)
        plan = traced_plan(self.engine, self._symbols(given), self._batch_symbol(self.batch_label), is_swallowed)
        if plan is None:
            return given
        found = {symbol.name: size for symbol, size in plan.held.sizes.items()}
        if found.keys() - given.keys() <= self.pins.keys() and not plan.mends:
            return given  # The pins may well suit the model as it is, and the copy's check will tell.
        if plan.is_ambiguous and not found.items() <= (self.pins | given).items():
            raise _refusal(plan.obstacles)
        return found

    def _breaks_batch(self) -> bool:
        return bool(check(self.original, batch=(1, USUAL_BATCH)).errors)

    def _freed(self, sizes: dict[str, int], batch_label: str | None) -> tuple[Candidate, Report]:
        # A pin that no constant contradicts is simply declared. A promised batch stays a dim, for its proof.
        staying = {label: size for label, size in self.pins.items() if sizes.get(label, size) == size}
        if self.batch and self.batch.hi > 1:
            staying.pop(batch_label or "", None)
        self.engine = self._declared(staying)
        held = Held(self._symbols(sizes), self._batch_symbol(batch_label))
        if flat := [symbol.name for symbol in held.others if held.sizes[symbol] == 1]:
            raise _refusal(
                [Obstacle(f"`{min(flat)}` was traced at 1, which cannot be told from an axis that broadcasts")]
            )
        planner = Planner(self.engine, held)
        refusals = []
        plans = planner.plans()
        for plan in islice((plan for plan in plans if not plan.obstacles), MAX_CANDIDATES):
            try:
                return self._judged(planner, plan, batch_label)
            except Refusal as refusal:
                refusals.append(refusal)
                planner.rejected(refusal.findings[0].node or "")
        if refusals:
            raise refusals[0]
        # The constants that cannot be extended stand in the way too.
        first = next(Planner(self.engine, held).plans())
        raise _refusal(drafted(self.original, self.model, first, {}).obstacles)

    def _judged(self, planner: Planner, plan: Plan, batch_label: str | None) -> tuple[Candidate, Report]:
        """A copy that equals the original at the traced batch, and whose items stay apart, is right at every batch."""
        held = plan.held
        needs_proof = bool(held.batch or (self.batch and self._batch_symbol(batch_label)))
        wanted = None if batch_label in self.pins else self.promises.get(batch_label or "", Promise(1, USUAL_BATCH))
        proved: tuple[str, ...] = ()
        if needs_proof and not (wanted and wanted.hi >= max(held.traced_batch, 2)):
            largest = max(self.pins.get(batch_label or "", 2), held.traced_batch, 2)
            pins = {label: size for label, size in self.pins.items() if label != batch_label}
            compared = Promise(1, largest)
            _, dynamic_report = self._checked(planner, plan, pins, compared)
            if batch_label in self.pins:
                # The proof is of a dynamic copy, but the one that is written takes only its own batch.
                pinned = f"{batch_label}={self.pins[batch_label]}"
                proved = tuple(text.replace(compared.text(batch_label), pinned) for text in dynamic_report.proved)
        candidate, report = self._checked(planner, plan, self.pins, wanted if needs_proof else None)
        if held.others:
            names = quoted(symbol for symbol in held.sizes if symbol in held.others)
            claim = f"that other sizes of {names} give what a new export would"
            self.unproved.append(f"{claim}; the copy equals the original at {held.text()}")
        return candidate, report._replace(proved=report.proved or proved)

    def _checked(
        self, planner: Planner, plan: Plan, pins: Mapping[str, int], batch: Promise | None
    ) -> tuple[Candidate, Report]:
        if pins and plan.mends:
            plan = planner.plan(Held(plan.held.sizes, plan.held.batch, self._symbols(pins)), plan.choices)
        candidate = drafted(self.original, self.model, plan, self.request.declared(pins))
        if candidate.obstacles:
            raise _refusal(candidate.obstacles)
        promises = {label: sizes for label, sizes in self.promises.items() if not batch or label != self.batch_label}
        report = check(candidate.draft, dims=promises, batch=batch, shapes=self.lists_shapes)
        if failing := [found for found in report.findings if found.severity == "error" or found.rule in UNMENDED]:
            raise Refusal(map(_in_the_way, failing))
        if plan.held.batch is None:
            self._require_same_ranks(candidate, report)
        return candidate, report

    def _require_same_ranks(self, candidate: Candidate, report: Report) -> None:
        """An output that is declared without an axis which a Squeeze now keeps shows that it was meant to go."""
        squeezes = [change.name for change in candidate.changes if change.kind == "axes"]
        for output in report.outputs if squeezes else ():
            dims = self.model.graph.declared.get(output.name, Declared()).dims
            if dims is not None and output.shape is not None and len(dims) != len(output.shape):
                reason = f"output `{output.name}` is declared with rank {len(dims)}, so {listed(squeezes)} may be meant"
                raise _refusal([Obstacle(f"{reason} to drop a dynamic axis")])


def _refusal(obstacles: Iterable[Obstacle]) -> Refusal:
    return Refusal(fault_finding(Fault(findings.NOT_FIXABLE, *obstacle)) for obstacle in obstacles)


def _in_the_way(finding: Finding) -> Finding:
    """A finding about the copy, as a reason not to write it."""
    rule = findings.NOT_FIXABLE
    message = f"the copy would fail its check with {finding.rule}: {finding.message}"
    return finding._replace(rule=rule.name, severity=rule.severity, message=message, hint=rule.hint, fixable=False)
