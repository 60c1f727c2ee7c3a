"""Lists every node that holds a traced size. A run stops at the first, so the list comes from planning a repair."""

from __future__ import annotations

from ..errors import Unreadable
from ..graph.model import Model
from ..infer.engine import Engine
from ..infer.inputs import Inputs
from ..items.batch_dim import likely_batch
from ..repair.edits import Mend, Obstacle, Stretch
from ..repair.planning import Plan
from ..repair.search import traced_plan
from ..report import Finding
from .wording import listed

MAX_LISTED = 24


def with_holders(traced: list[Finding], model: Model, is_swallowed: bool) -> list[Finding]:
    """The first of these findings gets the list as a note too."""
    engine = Engine(model, Inputs(model, {}, {}, {}))
    try:
        plan = traced_plan(engine, {}, likely_batch(engine.inputs), is_swallowed)
    except Unreadable:
        return traced
    if plan is None or not plan.mends:
        return traced
    places: list[Mend | Obstacle] = [*plan.mends.values(), *plan.obstacles]
    holders = tuple(dict.fromkeys(_path(place.scope, place.node.label) for place in places if place.node))
    is_fixable = not plan.obstacles and not _needs_contents(plan)
    first, *others = (finding._replace(held_in=holders, fixable=is_fixable) for finding in traced)
    if holders != (_path(first.scope, first.node or ""),):
        count = f"{len(holders)} nodes: " if len(holders) > 1 else ""
        note = f"the traced {plan.held.text()} is held in {count}{listed(holders, MAX_LISTED)}"
        first = first._replace(notes=(*first.notes, note))
    return [first, *others]


def _path(scope: tuple[str, ...], label: str) -> str:
    return " > ".join((*scope, label))


def _needs_contents(plan: Plan) -> bool:
    """A check reads no weights, so it cannot tell whether such a constant can be extended."""
    edits = (edit for mend in plan.mends.values() for edit in mend.edits.values())
    return any(isinstance(edit, Stretch) and edit.needs_contents for edit in edits)
