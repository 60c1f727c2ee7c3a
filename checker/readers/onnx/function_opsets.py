"""Settles the opset of each node in a model's own function.

onnxruntime vets a body at the function's opsets, but then inlines it, and runs it at the model's. So a node must be
valid at both, and means what it means at the model's.
"""

from __future__ import annotations

from copy import copy

from ....rules.dialects.onnx.schemas import find_schema
from ....rules.findings import SPEC_VIOLATION, UNDEFINED_OPERATOR
from ...graph.model import Fault, Graph, Node


def settle_opsets(body: Graph, own_opsets: dict[str, int], model_opsets: dict[str, int]) -> list[Fault]:
    """Returns at most one fault for each domain."""
    faults: dict[str, Fault] = {}
    for graph in body.walk():
        for node in graph.nodes:
            domain = node.call.domain
            if domain not in own_opsets:
                message = f"function `{body.name}` uses the domain {domain}, but does not import it"
                hint = "add it to the function's own `opset_import`"
                faults.setdefault(domain, Fault(UNDEFINED_OPERATOR, message, hint=hint))
            elif (opset := model_opsets.get(domain)) and opset != own_opsets[domain]:
                if not _fits(node, own_opsets[domain]):
                    continue  # Its rule reports that.
                node.call = copy(node.call)
                node.call.opset = opset
                if not _fits(node, opset):
                    faults.setdefault(domain, _incompatible(body, node, own_opsets[domain]))
    return list(faults.values())


def _fits(node: Node, opset: int) -> bool:
    """Whether the operator exists at this opset, with the node's number of inputs and its attributes' names."""
    schema = find_schema(node.call.domain, node.call.name, opset)
    if schema is None or schema.is_removed or not schema.min_inputs <= len(node.inputs) <= schema.max_inputs:
        return False
    return schema.takes_any_attribute or node.call.attributes.keys() <= schema.attributes.keys()


def _incompatible(body: Graph, node: Node, own_opset: int) -> Fault:
    """A warning, since a function that is never called does no harm. Each call gets the node's own error."""
    call = node.call
    message = (
        f"function `{body.name}` is written for {call.domain} opset {own_opset}, "
        f"but runs at the model's opset {call.opset}, which its {call.name} does not fit"
    )
    return Fault(SPEC_VIOLATION, message, hint="export the function and the model at one opset")
