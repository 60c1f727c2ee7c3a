"""Says of each finding whether a repair mends it."""

from __future__ import annotations

from ...rules import findings
from ..graph.model import Model
from ..report import Finding

ALWAYS_FIXABLE = (findings.STALE_SHAPE.name, findings.UNSORTED_NODES.name, findings.RANK_VARIES.name)
# With these the model runs at any batch, so only the finding tells that the batch is held.
SILENT_RULES = (findings.SWALLOWED_BATCH.name, findings.RESIZE_BATCH.name, findings.CONSTANT_OUTPUT.name)
TRACED_RULES = (findings.FIXED_DIM.name, findings.TIED_DIMS.name, findings.BROKEN_PROMISE.name, *SILENT_RULES)


def with_repairs(found: list[Finding], model: Model) -> list[Finding]:
    found = [finding._replace(fixable=finding.rule in ALWAYS_FIXABLE) for finding in found]
    traced = [finding for finding in found if finding.rule in TRACED_RULES]
    if not traced:
        return found
    from .holders import with_holders

    is_swallowed = any(finding.rule in SILENT_RULES for finding in traced)
    completed = iter(with_holders(traced, model, is_swallowed))
    return [next(completed) if finding.rule in TRACED_RULES else finding for finding in found]
