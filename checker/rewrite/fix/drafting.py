"""Makes one candidate for the copy: the plan carried out, and the declarations refreshed."""

from __future__ import annotations

from collections.abc import Mapping

import onnx

from ....rules.records import NamedTuple
from ...graph.model import Model
from ...graph.structure import check_structure
from ...infer.engine import Engine
from ...infer.inputs import Inputs
from ...infer.trace import Trace
from ...readers.detect import Draft, read
from ...readers.onnx.in_memory import without_weights
from ...repair.edits import Obstacle
from ...repair.planning import Plan
from ..protos import parse_model
from ..seal import unseal
from .branches import inline_decided
from .declarations import declare_inputs, refresh
from .editing import Editor
from .request import Dims
from .result import Change


class Candidate(NamedTuple):
    proto: onnx.ModelProto
    draft: Draft
    changes: list[Change]
    obstacles: list[Obstacle]


def drafted(original: Draft, model: Model, plan: Plan, shapes: Mapping[str, Dims]) -> Candidate:
    """`model` is the original as it was analysed, and `shapes` are those that the copy's inputs get."""
    proto = parse_model(original.data)
    unseal(proto)
    changes = list(declare_inputs(proto, shapes))
    editor = Editor(model, proto, original.path)
    editor.carry_out(plan)
    is_reshaped = bool(changes or plan.mends)
    changes += editor.changes
    if plan.obstacles or editor.obstacles:
        return Candidate(proto, original, changes, [*plan.obstacles, *editor.obstacles])
    draft = original._replace(data=without_weights(proto)) if changes else original
    copy = read(draft)
    tidied: list[Change] = []
    if not any(fault.rule.severity == "error" for fault in check_structure(copy)):
        inputs = Inputs(copy, {}, {}, {})
        trace = Trace(Engine(copy, inputs).propagate(inputs.facts))
        tidied += refresh(copy, proto, trace, inputs, is_reshaped)
        tidied += inline_decided(copy, proto, trace, inputs)
    if tidied:
        draft = original._replace(data=without_weights(proto))
    return Candidate(proto, draft, changes + tidied, [])
