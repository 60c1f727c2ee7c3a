"""What propagation leaves behind: one frame for each run of a graph, and one step for each application of a rule."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...rules import AxisMap, Op, Tensor, Truth, Undecided
from ...rules.authoring.op import Spelling
from ...rules.facts.tensors import each_of
from ...rules.findings import UNJUDGED, Assumption, Requirement
from ...rules.records import NamedTuple
from ..errors import describe_exception
from ..graph.model import Graph, Node

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Entry(NamedTuple):
    """A run of a subgraph or function, and the condition under which it happens."""

    label: str
    frame: Frame
    when: Truth


class Step:
    """Every node with the same call and the same input facts shares one."""

    # Most steps have nothing of the following, and then need no place for it.
    requirements: Sequence[Requirement] = ()
    assumptions: Sequence[Assumption] = ()
    lints: Sequence[Callable[[Any], None]] = ()
    entries: Sequence[Entry] = ()
    cases: Sequence[tuple[Truth, Step]] = ()  # If an operand has one of several ranks, a step for each.
    spelling: Spelling | None = None
    adapter: Op | None = None  # The spelling's rule with its fields bound, and `op` is what that lowers to.
    op: Op | None = None
    is_borrowed = False  # It has no rule, and went through the operator's function body in onnx.
    has_read_graph = False  # Its rule asked where an operand comes from, so it holds for one node only.
    is_notable = False  # It has any of the above lists.
    fails = False  # No run gets past it.

    def __init__(self, inputs: tuple[Tensor | None, ...], opset: int = 1) -> None:
        self.inputs, self.opset = inputs, opset
        self.outputs: tuple[Tensor, ...] = ()

    @property
    def has_fault(self) -> bool:
        return any(requirement.is_fault for requirement in self.requirements)

    @property
    def is_unjudged(self) -> bool:
        """Whether it has no rule, or one that gave up."""
        return any(requirement.rule in UNJUDGED for requirement in self.requirements)

    def axis_map(self, output: int) -> AxisMap | None:
        """Where the axes of an output come from, if the rule says. Only the node's own operands are named.

        For a sequence, the map speaks of each tensor in it.
        """
        fact = each_of(self.outputs[output])
        try:
            links = self.op.map_axes(output, fact.shape) if self.op else None
        except Undecided:
            return None
        except (ArithmeticError, LookupError, ValueError):
            if self.has_fault or self.is_unjudged:  # Like `infer`, a map counts on the requirements.
                return None
            raise
        return links if links is not None and len(links) == fact.rank else None

    def position_of(self, operand: Tensor) -> int | None:
        return self.inputs.index(operand) if operand in self.inputs else None


class Guard:
    """For the parts of a rule that run after propagation. An exception in one spoils only that node."""

    def __init__(self, crashes: dict[Node, str], node: Node) -> None:
        self.crashes, self.node = crashes, node

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, Exception) and not isinstance(error, Undecided):
            self.crashes.setdefault(self.node, describe_exception(error))
        return isinstance(error, Exception)


class Frame:
    """`steps` runs parallel to the graph's nodes. `caller` is the node of `parent` that entered the graph."""

    is_fed_back = False  # Its inputs are the results of the trip before.

    def __init__(self, graph: Graph, parent: Frame | None = None, caller: Node | None = None) -> None:
        self.graph, self.parent, self.caller = graph, parent, caller
        self.depth: int = parent.depth + 1 if parent else 0
        self.facts: dict[str, Tensor | None] = {"": None}
        self.steps: list[Step] = []
        self.notable: list[tuple[Node, Step]] = []
        self.crashes: dict[Node, str] = {}
        self.marks: dict[str, int] = {}  # See `lineage`.
        self.marks_by_step: dict[tuple[Step, int], list[int]] = {}
        self.marked = 0
        self.known_at_load: dict[str, int] = {}  # See `load_time`.
        self.loaded = 0

    @property
    def fails(self) -> bool:
        return any(step.fails for _, step in self.notable)

    def guarding(self, node: Node) -> Guard:
        return Guard(self.crashes, node)

    def producer(self, name: str) -> tuple[Node, Step] | None:
        """The node that makes a tensor, if it has been run."""
        index = self.graph.producers.get(name)
        if index is None or index >= len(self.steps):
            return None
        return self.graph.nodes[index], self.steps[index]

    def readers(self, name: str) -> list[tuple[Node, Step]]:
        indices = self.graph.readers.get(name, ())
        return [(self.graph.nodes[index], self.steps[index]) for index in indices if index < len(self.steps)]

    def is_constant(self, name: str) -> bool:
        """Whether the tensor is stored in the model."""
        frame, name = self.home(name)
        made = frame.producer(name)
        return not made[0].inputs and not made[0].call.bodies if made else name in frame.graph.constants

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
