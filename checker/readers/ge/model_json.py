"""A GE model as ATC writes it in JSON."""

from __future__ import annotations

from typing import Any

from ...errors import NoGraph, Unreadable
from ...graph.model import Model
from .model import build_model
from .schema import from_json


def read_model_json(document: dict[str, Any]) -> Model:
    if not any(isinstance(graph, dict) and "op" in graph for graph in document["graph"]):
        raise NoGraph("it is JSON with a `graph` list, but no item of that has GE's `op` list")
    try:
        record = from_json(document, {})
    except RecursionError:
        raise Unreadable("the JSON is nested too deeply") from None
    return build_model(record)
