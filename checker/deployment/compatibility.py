"""Whether a model can stand in for an earlier one: it takes what that took, and gives the same shapes.

The solver only proposes sizes. A size is reported as broken once the old model is proved to run there, and a replay of
the new one fails or gives another shape.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...rules import Dim, Truth, all_of, at_most, equal, less, negate
from ...rules.algebra.conditions import Comparison
from ...rules.algebra.dims import Substitution, by_age
from ...rules.algebra.notation import shape_text
from ...rules.algebra.scope import Scope
from ...rules.records import NamedTuple
from ..diagnose.settling import PROMISE_BUDGET
from ..diagnose.wording import listed
from ..pipeline import check
from ..readable.full import Report
from ..readers.detect import Source
from ..report import Change, Example, Finding, Limitation, Port, Record
from ..solver.budget import Budget
from ..solver.search import Point, Search
from .changes import (
    BREAKING,
    COMPATIBLE,
    UNDECIDED,
    Difference,
    Pair,
    change_finding,
    folded_changes,
    paired,
    port_changes,
    value_changes,
)
from .sides import Shapes, Side, is_plain, ranges_of

# Where there is no condition to refute, every dim is tried near each of these.
PROBED_SIZES = (2, 1, 3, 64, 1001)
MAX_TRIES = 3
MAX_NAMED = 6


class Earlier(NamedTuple):
    """The model to compare with, under the name that the user knows it by. A stored report has no `source`."""

    name: str
    report: Record
    source: Source | None = None


class Need(NamedTuple):
    """What one side requires of the shared sizes. `truth` is None if that cannot be stated."""

    truth: Truth | None
    text: str
    axes: tuple[tuple[str, int], ...]  # By the old model's names for its inputs.
    when: str = ""


def with_comparison(report: Report, source: Source, earlier: Earlier) -> Report:
    """The report, with all that changed since the earlier model. Both are compared as they are declared."""
    with Scope():
        review = Review(Side(earlier.report, earlier.source), Side(check(source), source), earlier.name)
        found = review.findings()
    proved = () if report.errors or any(finding.severity != "note" for finding in found) else (review.claim(),)
    return report._replace(findings=(*found, *report.findings), proved=(*report.proved, *proved))


class Review:
    def __init__(self, old: Side, new: Side, name: str) -> None:
        self.old = old
        self.new = new
        self.name = name
        self.inputs = paired(old.report.inputs, new.report.inputs)
        self.outputs = paired(old.report.outputs, new.report.outputs)
        self.aligned = [pair for pair in self.inputs if pair.is_aligned]
        self.search = Search(Budget(PROMISE_BUDGET), {})
        self.symbols = old.make_symbols()
        self.accepted = [Need(old.truth(term), term.text, term.axes, term.when) for term in old.report.contract]
        self._share_sizes()
        self.terms = list(map(self._need, new.report.contract))
        self.needs = [*self._declared_needs(), *self.terms]

    def findings(self) -> list[Finding]:
        old, new = self.old.report, self.new.report
        found = port_changes("input", old.inputs, new.inputs, self.inputs)
        found += port_changes("output", old.outputs, new.outputs, self.outputs)
        found += value_changes(old.assumes, new.assumes, self.inputs)
        if new.errors:
            return [*found, change_finding(UNDECIDED, "the sizes were not compared, as the new model has errors")]
        sizes = self._lost_sizes()
        if not sizes and not new.complete:
            sizes = [self._probed()]
        outputs = [(pair.old.name, change) for pair in self.outputs if (change := self._output_change(pair))]
        return [*found, *sizes, *_output_findings(outputs), *self._gains()]

    def claim(self) -> str:
        claim = f"it takes all that {self.name} accepts, and gives the same shapes"
        ports = [pair.new for pair in (*self.inputs, *self.outputs)]
        untold = [f"`{port.name}`" for port in ports if port.shape is None or None in port.shape]
        return f"{claim}, leaving aside the sizes in {listed(untold)} that no input dim tells" if untold else claim

    def _axes(self) -> Iterator[tuple[Pair, int, Dim, int | str | None]]:
        """Each axis of an input that both have, with its size and what the new model declares for it."""
        for pair in self.aligned:
            for axis, (before, after) in enumerate(zip(pair.old.shape or (), pair.new.shape or ())):
                if (size := self.old.size(before)) is not None:
                    yield pair, axis, size, after

    def _share_sizes(self) -> None:
        """Each of the new model's names stands for the size at the first axis that has it."""
        labelled = [(label, size) for _, _, size, label in self._axes() if isinstance(label, str)]
        for label, size in sorted(labelled, key=lambda entry: not is_plain(entry[0])):
            if self.new.size(label) is None:
                self.new.named[label] = size

    def _declared_needs(self) -> Iterator[Need]:
        """Fixed sizes, ranges, and axes that share a name."""
        for pair, axis, size, label in self._axes():
            declared = self.new.size(label)
            lo, hi = ranges_of(pair.new)[axis]
            is_inside = all_of(size == 0 or at_most(lo, size), hi is None or at_most(size, hi))
            truth = None if declared is None else all_of(equal(size, declared), is_inside)
            yield Need(truth, f"{pair.new.name} {pair.new.text}", ((pair.old.name, axis),))

    def _need(self, term: Limitation) -> Need:
        old_names = {pair.new.name: pair.old.name for pair in self.inputs}
        axes = tuple((old_names.get(name, name), axis) for name, axis in term.axes)
        return Need(self.new.truth(term), term.text, axes, term.when)

    def _lost_sizes(self) -> list[Finding]:
        found: dict[object, Finding] = {}
        judged: set[object] = {True}
        for need in self.needs:
            if (key := need.text if need.truth is None else need.truth) in judged:
                continue
            judged.add(key)
            given = _truths(self.accepted, need.when)
            if need.truth is None or not self._is_implied(need.truth, given):
                finding = self._refusal(need, given)
                found.setdefault((finding.rule, finding.node or need.text), finding)
        return list(found.values())

    def _is_implied(self, truth: Truth, given: list[Truth]) -> bool:
        """The solver may give up on several unbounded dims, where one term alone is plainly the same or tighter."""
        return any(_is_within(term, truth) for term in given) or self.search.refutes([*given, negate(truth)])

    def _refusal(self, need: Need, given: list[Truth]) -> Finding:
        """Of a need that the old contract does not imply."""
        change = Change("sizes", self._old_terms(need), need.text)
        points = self._probes(given) if need.truth is None else self._breaches(need.truth, given)
        finding = self._first_failure(points, need.truth)
        if finding is None:
            message = f"could not decide whether all sizes that {self.name} accepts work: the model needs {need.text}"
            return change_finding(UNDECIDED, message, change)
        note = f"it now needs {need.text}, where {self.name} had {change.before}"
        return finding._replace(notes=(note, *finding.notes), change=change)

    def _old_terms(self, need: Need) -> str:
        ports = {port.name: port for port in self.old.report.inputs}
        stated = [(ports[name], axis) for name, axis in need.axes if axis < len(_shape(ports.get(name)))]
        labels = {_shape(port)[axis] for port, axis in stated}
        terms = [
            term.text
            for term in self.accepted
            if any(label in labels for name, axis in term.axes for label in _shape(ports.get(name))[axis : axis + 1])
        ]
        return " and ".join(terms or dict.fromkeys(f"{port.name} {port.text}" for port, _ in stated)) or "no such dim"

    def _probed(self) -> Finding:
        """The new contract may lack terms, so a few sizes are tried."""
        unchecked = self.new.report.coverage.unchecked
        why = f"{unchecked:,} of its nodes could not be checked" if unchecked else "its contract is not complete"
        message = f"could not prove that the model runs at all sizes that {self.name} accepts: {why}"
        return self._first_failure(self._probes(_truths(self.accepted)), None) or change_finding(UNDECIDED, message)

    def _first_failure(self, points: Iterator[Point], about: Truth | None) -> Finding | None:
        """A proved break if there is one, or else a size that fails, and that the old model may have taken."""
        suspect = None
        for point in points:
            replay = self.new.replay(self._new_shapes(point))
            if replay is None or not replay.errors:
                continue
            if (before := self.old.replay(self._old_shapes(point))) and before.errors:
                continue
            example = self._example(point, about)
            where = _where(example)
            cause = replay.errors[0]
            finding = cause._replace(notes=(f"at {where}: {cause.message}",), works=None, fails=example, similar=())
            if self._worked(point):
                message = f"{self.name} works at {where}, and this model fails there"
                return finding._replace(rule=BREAKING.name, message=message, hint=BREAKING.hint)
            message = f"the model fails at {where}, and it could not be decided whether {self.name} works there"
            suspect = suspect or finding._replace(
                rule=UNDECIDED.name, severity=UNDECIDED.severity, message=message, hint=UNDECIDED.hint
            )
        return suspect

    def _worked(self, point: Point) -> bool:
        """Whether the old model is proved to run at these sizes."""
        if replay := self.old.replay(self._old_shapes(point)):
            return replay.complete
        is_met = all(need.truth is not None and self.search.holds(need.truth, point) for need in self.accepted)
        return is_met and self.old.report.complete

    def _breaches(self, truth: Truth, given: list[Truth]) -> Iterator[Point]:
        """A contract may leave out sizes that work, so a few ever larger ones are tried."""
        beyond: list[Truth] = []
        for _ in range(MAX_TRIES):
            point = self.search.attempt([*given, negate(truth), *beyond])
            if point is None:
                return
            yield self._completed(point)
            if isinstance(truth, bool):
                return
            beyond = [less(point[symbol], symbol.dim) for symbol in truth.symbols if symbol in point]

    def _probes(self, given: list[Truth]) -> Iterator[Point]:
        for size in PROBED_SIZES:
            near = dict.fromkeys(self.symbols, size)
            if (point := self.search.attempt(given, near)) is not None:
                yield self._completed(point, near)

    def _completed(self, point: Point, near: Point | None = None) -> Point:
        return {symbol: self.search.default(symbol, near or {}) for symbol in self.symbols} | point

    def _old_shapes(self, point: Point) -> Shapes:
        shapes = {port.name: self._shape_at(port, point) for port in self.old.report.inputs}
        return {name: shape for name, shape in shapes.items() if shape is not None}

    def _new_shapes(self, point: Point) -> Shapes:
        shapes = self._old_shapes(point)
        return {pair.new.name: shapes[pair.old.name] for pair in self.aligned if pair.old.name in shapes}

    def _shape_at(self, port: Port, point: Point) -> list[int] | None:
        """Of an input or output of the old model."""
        sizes = self._sizes_at(port, point)
        numbers = [size for size in sizes if isinstance(size, int)]
        return numbers if port.shape is not None and len(numbers) == len(sizes) else None

    def _sizes_at(self, port: Port, point: Point) -> list[Dim | None]:
        substitute = Substitution(point)
        return [None if size is None else substitute(size) for size in map(self.old.size, _shape(port))]

    def _example(self, point: Point, about: Truth | None) -> Example:
        is_whole = about is None or isinstance(about, bool)
        symbols = self.symbols if is_whole else sorted(getattr(about, "symbols", ()), key=by_age)
        sizes = {symbol.name: point[symbol] for symbol in symbols[:MAX_NAMED]}
        return Example(sizes, dict(self._new_shapes(point)))

    def _output_change(self, pair: Pair) -> tuple[Difference, Example | None] | None:
        if not pair.is_aligned or pair.old.dtype != pair.new.dtype:
            return None  # That is reported already.
        before, after = pair.old.text, pair.new.text
        words = f"was {before}, and is now {after}"
        dims = list(zip(_shape(pair.old), _shape(pair.new)))
        if any(isinstance(old, int) and isinstance(new, int) and old != new for old, new in dims):
            return Difference(BREAKING, words, before, after), None
        given = [*_truths(self.accepted), *_truths(self.needs)]
        is_decided = True
        for axis, (old, new) in enumerate(dims):
            sizes = self.old.size(old), self.new.size(new)
            same = None if sizes[0] is None or sizes[1] is None else equal(sizes[0], sizes[1])
            if same is True or (same is not None and self._is_implied(same, given)):
                continue
            for point in self._probes(given) if same is None else self._breaches(same, given):
                if sizes_there := self._differing_at(pair, axis, point):
                    example = self._example(point, same)
                    return Difference(BREAKING, f"{words}: at {_where(example)}, {sizes_there}", before, after), example
            is_decided &= old is None and new is None
        if is_decided:
            return None
        return Difference(UNDECIDED, f"could not be compared: it {words}", before, after), None

    def _differing_at(self, pair: Pair, axis: int, point: Point) -> str:
        """How the axis differs at these sizes, if it is proved to."""
        new = self.new.replay(self._new_shapes(point))
        if new is None or new.errors or not self._worked(point):
            return ""
        old = self.old.replay(self._old_shapes(point))
        before = _output_shape(old, pair.old.name) if old else self._sizes_at(pair.old, point)
        after = _output_shape(new, pair.new.name)
        sizes = [shape[axis] for shape in (before, after) if axis < len(shape) and isinstance(shape[axis], int)]
        return f"{shape_text(before)} became {shape_text(after)}" if len(set(sizes)) == 2 else ""

    def _gains(self) -> list[Finding]:
        freed = [
            (pair.old.name, Difference(COMPATIBLE, f"has a dynamic axis now: {after}", pair.old.text, after))
            for pair in self.aligned
            if (after := pair.new.text) and any(map(_is_freed, _shape(pair.old), _shape(pair.new)))
        ]
        found = folded_changes("input", freed)
        if not self.new.report.complete or any(need.truth is None for need in self.needs):
            return found
        for term in self.accepted:
            given = _truths(self.needs, term.when)
            if term.truth is None or self._is_implied(term.truth, given):
                continue
            if point := self.search.attempt([*given, negate(term.truth)]):
                example = self._example(self._completed(point), term.truth)
                now = " and ".join(need.text for need in self.terms if set(need.axes) & set(term.axes)) or "no limit"
                message = f"{self.name} needed {term.text}, and this model also works at {example}"
                found.append(change_finding(COMPATIBLE, message, Change("sizes", term.text, now)))
        return found


def _output_findings(changes: list[tuple[str, tuple[Difference, Example | None]]]) -> list[Finding]:
    examples = {difference: example for _, (difference, example) in changes}
    return [
        finding._replace(fails=example)
        for difference, example in examples.items()
        for finding in folded_changes("output", [(name, own) for name, (own, _) in changes if own == difference])
    ]


def _truths(needs: Sequence[Need], when: str = "") -> list[Truth]:
    """Those that always apply, and those of this setting."""
    return [need.truth for need in needs if need.truth is not None and need.when in ("", when)]


def _is_within(tighter: Truth, wider: Truth) -> bool:
    if isinstance(tighter, Comparison) and isinstance(wider, Comparison) and tighter.relation == wider.relation == ">=":
        return at_most(tighter.dim, wider.dim) is True
    return tighter is wider


def _where(example: Example) -> str:
    """A model without dynamic dims has only its shapes to show."""
    shapes = [f"{name}:{','.join(map(str, shape))}" for name, shape in example.shapes.items()]
    return str(example) or " ".join(shapes[:MAX_NAMED])


def _shape(port: Port | None) -> tuple[int | str | None, ...]:
    return (port and port.shape) or ()


def _output_shape(report: Record, name: str) -> Sequence[object]:
    return next(_shape(port) for port in report.outputs if port.name == name)


def _is_freed(before: object, after: object) -> bool:
    return isinstance(before, int) and isinstance(after, str)
