"""Settles on the traced sizes of a model, by trying to free each set of sizes that its constants suggest."""

from __future__ import annotations

from collections.abc import Mapping

from ...rules.algebra.dims import Symbol
from ..infer.engine import Engine
from .edits import Obstacle
from .held import Held
from .planning import Plan, Planner
from .tracing import Detective


def traced_plan(engine: Engine, given: Mapping[Symbol, int], batch: Symbol | None, swallowed: bool) -> Plan | None:
    """The plan at the sizes that fit best. None if no constant holds a dim that is declared dynamic."""
    suspects = Detective(engine, given, batch, swallowed).suspects()
    plans = [Planner(engine, held).best() for held in suspects]
    clear = [plan for plan in plans if not plan.obstacles]
    if not clear:
        return plans[0] if plans else None
    if rival := next((plan for plan in clear if plan.mends != clear[0].mends), None):
        return clear[0]._replace(obstacles=[_either(clear[0].held, rival.held)], is_ambiguous=True)
    return clear[0]


def _either(first: Held, second: Held) -> Obstacle:
    return Obstacle(
        f"it may have been traced at {first.text()} or at {second.text()}, which call for different changes"
    )
