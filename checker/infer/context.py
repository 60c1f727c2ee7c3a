"""The context in which the engine applies a rule. Unlike a bare one, it can enter subgraphs and functions."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping

from ...rules import Context, Dim, Op, Tensor, Trait, Truth, Unranked, findings
from ...rules.algebra.conditions import is_by_size
from ...rules.algebra.dims import Kind, between
from ...rules.algebra.scope import current_scope
from ...rules.authoring.binding import Binder
from ...rules.authoring.context import Run
from ...rules.authoring.signature import Dtypes
from ..graph.model import Call, Function, Graph, Node
from .frames import Entry, Frame
from .inputs import Inputs, fact_of
from .numbering import Numbering

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol

    class Propagator(Protocol):
        inputs: Inputs
        is_exact: bool
        numbering: Numbering
        unrolls: bool
        has_taken_as_given: bool
        has_summarised: bool
        instances: dict[Call, Graph]
        fitting: dict[Hashable, tuple[Dtypes, Binder]]
        calling: list[Function]
        unloadable: set[Graph]

        def run(self, frame: Frame, inputs: Mapping[str, Tensor | None]) -> Frame: ...


# How many trips of a loop are followed one by one: in a run that unrolls, and otherwise in a loop of the main graph.
EXACT_TRIPS = 256
USUAL_TRIPS = 8


class NodeContext(Context):
    def __init__(self, engine: Propagator, frame: Frame, node: Node, inputs: tuple[Tensor | None, ...], opset: int):
        super().__init__(inputs, node.call.output_count, opset)
        self.engine, self.frame, self.node = engine, frame, node
        self.entries: list[Entry] = []
        self.has_read_graph = False

    @property
    def unroll_limit(self) -> int:
        if self.engine.unrolls:
            return EXACT_TRIPS
        self.engine.has_summarised = True
        return USUAL_TRIPS if self.frame.parent is None else 0

    def takes_as_given(self, condition: Truth) -> bool:
        if isinstance(condition, bool):
            return condition
        # A promise is judged at every size, the odd ones too.
        is_promised = condition.symbols <= self.engine.inputs.promised.keys()
        if self.engine.is_exact or is_promised or not is_by_size(condition):
            return False
        self.engine.has_taken_as_given = True
        return True

    @property
    def is_replay(self) -> bool:
        return self.engine.unrolls

    def is_stored(self, tensor: Tensor) -> bool:
        self.has_read_graph = True
        frame, name = self.frame.home(self.node.inputs[self.inputs.index(tensor)])
        if made := frame.producer(name):
            return not made[0].inputs and tensor.values is not None
        return name in frame.graph.constants and name not in frame.graph.inputs

    def _sources(self, tensor: Tensor | None) -> list[str]:
        """An operand's name. A tensor that the rule made itself may come from any of the inputs."""
        return [name for name, fact in zip(self.node.inputs, self.inputs) if fact is tensor] or self.node.inputs

    def decider(self, tensor: Tensor | None = None) -> Kind:
        from .lineage import DATA, lineage

        return Kind.DATA if lineage(self.frame, self._sources(tensor)) & DATA else Kind.UNTRACKED

    def has_plain_sizes(self, tensor: Tensor, if_ranked: Tensor | None = None) -> bool:
        from .load_time import SIZES, known_if_ranked

        self.has_read_graph = True
        ranked = self._sources(if_ranked)[0] if if_ranked and if_ranked in self.inputs else ""
        known = [known_if_ranked(self.frame, name, ranked, self._look_into) for name in self._sources(tensor)]
        return min(known) == SIZES

    def _fails_to_load(self, frame: Frame) -> bool:
        """No size bears on it, but a replay's sizes can hide it, so it is remembered."""
        if frame.fails:
            from .load_faults import fails_to_load

            if fails_to_load(frame, self._look_into):
                self.engine.unloadable.add(frame.graph)
        return frame.graph in self.engine.unloadable

    def _look_into(self, dead: Frame) -> Frame:
        self.engine.run(dead, {})
        current_scope().origin = self.node
        return dead

    def count_of(self, mask: Tensor) -> Dim:
        name = next((name for name, fact in zip(self.node.inputs, self.inputs) if fact is mask), None)
        if name is None:
            return super().count_of(mask)
        from .masks import counted_tensor, is_free

        kind = self.decider(mask)
        count = between(0, mask.size, Kind.COUNT if kind is Kind.DATA and is_free(self.frame, name) else kind)
        return self.engine.numbering.first_count(*counted_tensor(self.frame, name), mask.size, count)

    def run(self, body: Any, inputs: Iterable[Tensor], when: Truth | None = True) -> Run:
        given = list(inputs)
        label = self.node.call.bodies[self._graph(body)]
        if not len(body.inputs.keys() - body.constants) <= len(given) <= len(body.inputs):
            self.fail(findings.ARITY, "`{}` must take {} inputs, but takes {}", label, len(given), len(body.inputs))
        return self._enter(label, body, given, when)

    def declared_inputs(self, body: Any) -> list[Tensor]:
        return [fact_of(declared, lambda _: None) for declared in self._graph(body).inputs.values()]

    def declared_outputs(self, body: Any) -> list[Tensor]:
        declared = self._graph(body).declared
        return [fact_of(declared[name], lambda _: None) if name in declared else Unranked() for name in body.outputs]

    def _graph(self, body: Any) -> Graph:
        if not isinstance(body, Graph):
            self.fail(findings.ATTRIBUTE_TYPE, "a subgraph attribute holds no graph")
        return body

    def _enter(self, label: str, graph: Graph, inputs: Iterable[Tensor | None], when: Truth | None = True) -> Run:
        scope = current_scope()
        first_age = scope.atom_count + 1
        frame = Frame(graph, self.frame, self.node)
        frame.is_fed_back = isinstance(self.op, Op) and Trait.FEEDBACK in self.op.traits
        self.engine.run(frame, dict(zip(graph.inputs, inputs)))
        scope.origin = self.node

        def happens(when: Truth) -> None:
            self.entries.append(Entry(label, frame, when))

        def has_plain_ranks() -> bool:
            from .load_time import knows_outputs

            return knows_outputs(frame, self._look_into)

        if when is not None:
            happens(when)
        outputs = [frame.facts[name] or Unranked() for name in graph.outputs]
        return Run(outputs, frame.fails, happens, first_age, has_plain_ranks, lambda: self._fails_to_load(frame))

    def call_function(self, function: Function, may_omit_outputs: bool = False) -> list[Tensor]:
        from ..graph.functions import instantiate

        engine, call, graph = self.engine, self.node.call, function.graph
        if any(function is caller for caller in engine.calling):
            self.fail(findings.RECURSIVE_FUNCTION, "function `{}` calls itself", call.name)
        template = "function `{}` has {} {}, but the call has {}"
        if len(self.inputs) > len(graph.inputs):
            self.fail(findings.ARITY, template, call.name, len(graph.inputs), "inputs", len(self.inputs))
        missing = len(graph.outputs) - call.output_count
        if missing < 0 or (missing and not may_omit_outputs):
            self.fail(findings.ARITY, template, call.name, len(graph.outputs), "outputs", call.output_count)
        if call not in engine.instances:
            engine.instances[call] = instantiate(graph, function.defaults | call.attributes)
        engine.calling.append(function)
        try:
            return self._enter(call.name, engine.instances[call], self.inputs).outputs
        finally:
            engine.calling.pop()
