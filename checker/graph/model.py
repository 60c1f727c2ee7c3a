"""The one graph type that every reader produces."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from ...rules.dialects import dialect_named
from ...rules.records import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...rules import Rule, Tensor

# Exporters write these for any dim that they cannot name, so two of them need not be equal.
PLACEHOLDERS = frozenset(("none", "null", "nan", "unk", "unknown", "dynamic", "dyn", "any"))


class Declared(NamedTuple):
    """A type as the file states it. A dim is a size, a name or None; `dims` is None for an unknown rank.

    For a sequence or an optional, `dtype` is the whole type and `dims` belong to the tensors inside.
    """

    dtype: str | None = None
    dims: tuple[int | str | None, ...] | None = None
    format: str = "ND"
    ranges: tuple[tuple[int, int | None], ...] | None = None  # One pair for each dim; a high end of None is open.


def axis_name(input: str, axis: int) -> str:
    """The name by which an axis is known, whatever the model calls it."""
    return f"{input}[{axis}]"


def is_placeholder(name: str) -> bool:
    return name.lower() in PLACEHOLDERS or not any(map(str.isalpha, name))


class Reference:
    """An attribute inside a function that takes its value from the call."""

    def __init__(self, name: str) -> None:
        self.name = name


class Call:
    """An operator with its attributes. Nodes that share one share their results, so readers reuse them.

    An attribute is an int, float, str, `Tensor`, `Graph`, `Declared` or `Reference`, or a tuple of such.
    `descriptors` is what the file states of the node's own ports, which only the dialect reads.
    """

    __slots__ = ("attributes", "bodies", "descriptors", "domain", "name", "opset", "output_count", "overload")

    def __init__(
        self,
        domain: str,
        name: str,
        opset: int,
        attributes: dict[str, Any],
        output_count: int,
        overload: str = "",
        descriptors: Any = None,
    ) -> None:
        self.domain, self.name, self.opset, self.overload = domain, name, opset, overload
        self.attributes, self.output_count, self.descriptors = attributes, output_count, descriptors
        self.bodies: dict[Graph, str] = {}  # Each subgraph, with the attribute that holds it.
        for key, value in attributes.items():
            if type(value) is Graph:
                self.bodies[value] = key
            elif type(value) is tuple and value and type(value[0]) is Graph:
                self.bodies |= {item: key for item in value if type(item) is Graph}


class Node:
    """An empty name among the inputs or outputs is one left out. `notes` is the exporter's stack trace, if any."""

    __slots__ = ("call", "inputs", "line", "name", "notes", "outputs")

    def __init__(
        self, name: str, call: Call, inputs: list[str], outputs: list[str], notes: bytes = b"", line: int | None = None
    ) -> None:
        self.name = name
        self.call = call
        self.inputs = inputs
        self.outputs = outputs
        self.notes = notes
        self.line = line

    @property
    def label(self) -> str:
        return self.name or next((name for name in self.outputs if name.strip("\0")), self.call.name)

    @property
    def reads(self) -> list[str]:
        """Its inputs, and the tensors that its subgraphs capture."""
        if not self.call.bodies:
            return self.inputs
        return [*self.inputs, *(name for body in self.call.bodies for name in body.captured)]


class Graph:
    def __init__(self, name: str = "") -> None:
        self.name = name
        self.template: Graph | None = None  # In a function's instance, the body as the file has it.
        self.nodes: list[Node] = []
        self.inputs: dict[str, Declared] = {}
        self.constants: dict[str, Tensor] = {}  # One that is also an input is only its default.
        self.outputs: list[str] = []
        self.declared: dict[str, Declared] = {}  # Claims about outputs and inner tensors.
        # Set by the structure check.
        self.captured: list[str] = []
        self.unresolved: set[str] = set()

    @property
    def original(self) -> Graph:
        """It is no attribute, as a graph that refers to itself is freed only by a slow garbage collection."""
        return self.template or self

    @cached_property
    def producers(self) -> dict[str, int]:
        """The index of the node that makes each tensor. Like `readers`, it is for after the nodes are sorted."""
        return {name: index for index, node in enumerate(self.nodes) for name in node.outputs}

    @cached_property
    def readers(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for index, node in enumerate(self.nodes):
            for name in node.inputs:
                found.setdefault(name, []).append(index)
        return found

    def walk(self) -> Iterator[Graph]:
        """This graph and all its subgraphs."""
        yield self
        for node in self.nodes:
            for body in node.call.bodies:
                yield from body.walk()


class Function:
    def __init__(self, graph: Graph, defaults: dict[str, Any]) -> None:
        self.graph, self.defaults = graph, defaults


class Fault(NamedTuple):
    """A finding that reading the file, or its structure alone, brings to light."""

    rule: Rule
    message: str
    node: Node | None = None
    scope: tuple[str, ...] = ()
    hint: str = ""


class Model:
    """`dialect` is named `onnx`, `ge` or `mindspore`. Functions are keyed by domain, name and overload."""

    def __init__(self, graph: Graph, dialect: str) -> None:
        self.graph = graph
        self.dialect = dialect_named(dialect)
        self.functions: dict[tuple[str, str, str], Function] = {}
        self.faults: list[Fault] = []
        self.is_traced_by_torch = False  # By the TorchScript exporter, as opposed to dynamo.
        # Why each constant that can bear on a shape has no contents, by its name or that of its node's output.
        self.unread: dict[str, str] = {}

    def graphs(self) -> Iterator[Graph]:
        """The main graph, each function's body, and all their subgraphs."""
        for root in (self.graph, *(function.graph for function in self.functions.values())):
            yield from root.walk()
