"""Finds the lines of a text graph's nodes, since the parsers keep no positions."""

from __future__ import annotations

import re
from collections.abc import Callable

from ...graph.model import Model, Node


def locate(model: Model, text: str, pattern: str, name_of: Callable[[Node], str]) -> None:
    """Each node gets the line on which `pattern` captures its name, if just one does."""
    lines: dict[str, int | None] = {}
    line = 1
    position = 0
    for match in re.finditer(pattern, text):
        line += text.count("\n", position, match.start())
        position = match.start()
        lines[match[1]] = None if match[1] in lines else line
    for graph in model.graphs():
        for node in graph.nodes:
            node.line = lines.get(name_of(node))
