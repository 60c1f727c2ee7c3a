"""The faults in a branch that onnxruntime sees as it loads the model, whether or not the branch is ever taken."""

from __future__ import annotations

from ...rules import Dim
from ...rules.findings import Requirement
from ..graph.model import Node
from .frames import Frame, Step
from .load_time import SIZES, Run, has_all_settings, known_of
from .origins import step_back

MAX_WALK = 64


def fails_to_load(frame: Frame, run: Run) -> bool:
    return any(
        _is_seen(frame, node, step, requirement, run)
        for node, step in frame.notable
        for requirement in step.requirements
        if requirement.is_fault
    )


def _is_seen(frame: Frame, node: Node, step: Step, fault: Requirement, run: Run) -> bool:
    """Whether all that the fault rests on is there at load time: ranks, fixed sizes and stored elements."""
    for position, axis in fault.blamed:
        name, fact = node.inputs[position], step.inputs[position]
        if fact is None or not fact.ranked or not known_of(frame, name, run):
            return False
        if fact.values and axis is None and not frame.is_constant(name):
            return False
        if axis is not None and not isinstance(fact.shape[axis], int):
            return False  # It does no algebra, and so cannot tell that `2*N` is not 1.
        fixed = [index for index, size in enumerate(fact.shape) if isinstance(size, int) and axis in (None, index)]
        if not all(_is_size_seen(frame, name, index, fact.shape[index], run) for index in fixed):
            return False
    return bool(fault.blamed)


def _is_size_seen(frame: Frame, name: str, axis: int, size: Dim, run: Run) -> bool:
    """Whether the axis is handed down from one whose size is declared or stored."""
    for _ in range(MAX_WALK):
        frame, name = frame.home(name)
        if known_of(frame, name, run) == SIZES:
            return True
        declared = frame.graph.inputs.get(name) or frame.graph.declared.get(name)
        dims = (declared and declared.dims) or ()
        if axis < len(dims) and isinstance(dims[axis], int):
            return True
        node, step = frame.producer(name) or (None, None)
        if not (node and step and step.op and has_all_settings(frame, node, step.op)):
            return False
        _, source = step_back(frame, node, step, name, axis)
        if source is None:
            return False
        name, axis = source
        fact = step.inputs[node.inputs.index(name)]
        if fact is None or fact.shape[axis] != size:
            return False
    return False
