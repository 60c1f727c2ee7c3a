"""An initializer that is also an input is only a default. The model is checked without it, and then with it."""

from __future__ import annotations

from ...rules import findings
from ..infer.engine import Engine
from ..infer.trace import Trace
from ..report import Finding
from .describe import Describer
from .ledger import classify
from .wording import listed


def default_findings(engine: Engine, describe: Describer) -> list[Finding]:
    """For a model without errors. A default counts if it says more than the input's declaration."""
    graph, facts = engine.model.graph, engine.inputs.facts
    telling = {
        name: stored
        for name in facts
        if (stored := graph.constants.get(name)) and stored.ranked
        if stored.extent() or not facts[name].ranked or stored.shape != facts[name].shape
    }
    if not telling:
        return []
    errors = classify(Trace(engine.propagate(facts | telling))).errors
    rule = findings.FAILING_DEFAULT
    note = f"this is with the default of {listed([f'`{name}`' for name in telling])}, which the caller can override"
    return [
        describe.finding(visit, requirement)._replace(
            rule=rule.name, severity=rule.severity, hint=rule.hint, notes=(note,)
        )
        for requirement, visit in errors[:1]
    ]
