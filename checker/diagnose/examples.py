"""Words a finding around two input sizes, once a replay has borne them out."""

from __future__ import annotations

from collections.abc import Iterable

from ...rules import Rule, findings
from ...rules.algebra.dims import Substitution, Symbol, by_age
from ...rules.findings import Requirement
from ..infer.trace import Obligation
from ..report import Example, Finding
from ..solver.budget import GaveUp
from ..solver.constraints import Constraint
from ..solver.search import Point
from .describe import Describer
from .replay import Replayer
from .settling import obligations_of

MAX_NAMED = 8
TRACER_HINT = (
    "inside PyTorch's own layers, such as MultiheadAttention, export with dynamo=True; in your code, use x.shape[i]"
)


class Examples:
    """Unless the model `is_sound`, no size is said to work."""

    def __init__(self, replayer: Replayer, describe: Describer, is_sound: bool) -> None:
        self.replayer, self.describe, self.is_sound = replayer, describe, is_sound
        self.inputs = describe.inputs

    def failure(self, point: Point, counts_tolerated: bool = False) -> Obligation | None:
        outcome = self.replayer.at(point)
        return outcome.failure or (outcome.first(findings.SPEC_VIOLATION) if counts_tolerated else None)

    def works(self, point: Point) -> bool:
        try:
            outcome = self.replayer.at(point)
        except GaveUp:
            return False
        return self.is_sound and outcome.failure is None and outcome.ledger.is_closed

    def example(self, point: Point, shown: Iterable[Symbol]) -> Example:
        substitute = Substitution(point)
        shapes = {
            name: [size for size in map(substitute, fact.shape) if isinstance(size, int)]
            for name, fact in self.inputs.facts.items()
            if fact.ranked and (name not in self.inputs.defaults or any(not isinstance(d, int) for d in fact.shape))
        }
        # With only a few dims, naming them all gives a command to try.
        axes = self.inputs.axes
        named = axes if len(axes) <= MAX_NAMED // 2 else sorted(axes.keys() & shown, key=by_age)[:MAX_NAMED]
        return Example({symbol.name: point[symbol] for symbol in named}, shapes)

    def finding(
        self, rule: Rule, message: str, constraints: list[Constraint], failure: Obligation, works: Point, fails: Point
    ) -> Finding:
        """A finding at the node that fails first. Its operands are shown as they are at any size, if it can be."""
        node = failure.visit.node
        alike = next((found for c in constraints if _is_at(found := obligations_of(c), failure)), [])
        cause = next((obligation for obligation in alike if obligation.visit.node is node), failure)
        shown = {symbol for constraint in constraints for symbol in constraint.exact.symbols} or fails.keys()
        failing = self.example(fails, shown)
        notes = [f"at {failing}: {failure.requirement.message}" if failing.sizes else failure.requirement.message]
        if rule.severity == "note":
            finding = self.describe.brief(cause.visit, rule, message)
        else:
            from .traced import traced_constant

            may_be_traced = rule in (findings.FIXED_DIM, findings.BROKEN_PROMISE)
            constant = traced_constant(cause, works) if may_be_traced else None
            requirement = Requirement(False, rule, message, blamed=cause.requirement.blamed)
            finding = self.describe.finding(cause.visit, requirement, constant and constant.element)
            if constant and self.replayer.engine.model.is_traced_by_torch and rule is findings.FIXED_DIM:
                finding = finding._replace(hint=TRACER_HINT)
            if constant and rule is findings.FIXED_DIM:
                notes.insert(
                    0, f"{constant.size} is {constant.what}, probably from the size that the model was traced at"
                )
        is_tolerated = failure.requirement.rule is findings.SPEC_VIOLATION
        if is_tolerated:
            notes[-1] += ", which breaks the spec, though onnxruntime goes on"
        return finding._replace(
            notes=tuple(notes),
            works=self.example(works, shown) if self.works(works) else None,
            fails=None if is_tolerated else failing,
            similar=tuple(dict.fromkeys(other.visit.node.label for other in alike if other.visit.node is not node)),
        )


def _is_at(obligations: list[Obligation], failure: Obligation) -> bool:
    return any(obligation.visit.node is failure.visit.node for obligation in obligations)
