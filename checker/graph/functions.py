"""Gives a function's body the attributes of one call."""

from __future__ import annotations

from copy import copy

from .model import Call, Graph, Node, Reference

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def instantiate(graph: Graph, arguments: dict[str, Any]) -> Graph:
    """The graph with each attribute reference filled in, or dropped if the call leaves it out."""
    nodes = [_instantiate_node(node, arguments) for node in graph.nodes]
    if nodes == graph.nodes:
        return graph
    instance = copy(graph)
    instance.nodes, instance.template = nodes, graph.original
    return instance


def _instantiate_node(node: Node, arguments: dict[str, Any]) -> Node:
    call = node.call
    attributes = {}
    for name, value in call.attributes.items():
        if not isinstance(value, Reference):
            attributes[name] = instantiate(value, arguments) if isinstance(value, Graph) else value
        elif value.name in arguments:
            attributes[name] = arguments[value.name]
    if attributes == call.attributes:
        return node
    instance = copy(node)
    instance.call = Call(call.domain, call.name, call.opset, attributes, call.output_count, call.overload)
    return instance
