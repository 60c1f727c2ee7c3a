"""What propagation leaves behind: one frame for each run of a graph, and one step for each application of a rule."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ...rules import Op, Tensor, Truth, Unknown
from ...rules.findings import Requirement
from ..errors import describe_exception
from ..graph.model import Graph, Node

if TYPE_CHECKING:
    from ...rules.authoring.op import Spelling
    from ...rules.authoring.site import Site

# How far a node was checked, from best to worst.
CHECKED, BORROWED, BLIND, NO_RULE = range(4)


class Entry(NamedTuple):
    """A run of a subgraph or function, and the condition under which it happens."""

    label: str
    frame: Frame
    when: Truth


class Step:
    """Every node with the same call and the same input facts shares one."""

    __slots__ = (
        "coverage",
        "doubt",
        "entries",
        "inputs",
        "is_notable",
        "lints",
        "op",
        "outputs",
        "requirements",
        "spelling",
    )

    def __init__(self, inputs: tuple[Tensor | None, ...]) -> None:
        self.inputs = inputs
        self.outputs: tuple[Tensor, ...] = ()
        self.spelling: Spelling | None = None
        self.op: Op | None = None
        self.coverage = CHECKED
        self.doubt = ""  # The rule's own reason for a BLIND step.
        self.requirements: Sequence[Requirement] = ()
        self.lints: Sequence[Callable[[Site], None]] = ()
        self.entries: Sequence[Entry] = ()
        self.is_notable = False

    @property
    def has_fault(self) -> bool:
        return any(requirement.is_fault for requirement in self.requirements)


class Frame:
    """`steps` runs parallel to the graph's nodes. `caller` is the node of `parent` that entered the graph."""

    def __init__(self, graph: Graph, parent: Frame | None = None, caller: Node | None = None) -> None:
        self.graph, self.parent, self.caller = graph, parent, caller
        self.depth: int = parent.depth + 1 if parent else 0
        self.facts: dict[str, Tensor | None] = {"": None}
        self.steps: list[Step] = []
        self.notable: list[tuple[Node, Step]] = []
        self.crashes: dict[Node, str] = {}

    @contextmanager
    def guarding(self, node: Node) -> Iterator[None]:
        """For the parts of a rule that run after propagation. An exception in one spoils only that node."""
        try:
            yield
        except Unknown:
            pass
        except Exception as error:
            self.crashes.setdefault(node, describe_exception(error))

    @cached_property
    def producers(self) -> dict[str, tuple[Node, Step]]:
        return {name: (node, step) for node, step in zip(self.graph.nodes, self.steps) for name in node.outputs}

    @cached_property
    def readers(self) -> dict[str, list[tuple[Node, Step]]]:
        found: dict[str, list[tuple[Node, Step]]] = {}
        for pair in zip(self.graph.nodes, self.steps):
            for name in pair[0].inputs:
                found.setdefault(name, []).append(pair)
        return found

    def home(self, name: str) -> tuple[Frame, str]:
        """The frame that defines a tensor, and its name there: outer scopes and function arguments are followed."""
        graph = self.graph
        if self.parent is None or self.caller is None:
            return self, name
        if name in graph.captured:
            return self.parent.home(name)
        if name in graph.inputs and graph not in self.caller.call.bodies:
            return self.parent.home(dict(zip(graph.inputs, self.caller.inputs)).get(name, ""))
        return self, name
