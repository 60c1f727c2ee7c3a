"""Propagation: applies each node's rule to the facts of its inputs, once for each distinct case."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

from ...rules import Context, Tensor, Truth, Unranked, findings
from ...rules.algebra.conditions import floor_of
from ...rules.algebra.dims import Bound, Symbol, interned, set_floors
from ...rules.findings import Requirement
from ..errors import MAX_NESTING, Unreadable, describe_exception
from ..graph.model import Call, Function, Graph, Model, Node
from .dispatch import Target, infer, resolve
from .frames import BLIND, NO_RULE, Entry, Frame, Step
from .inputs import Sizes

# Nodes that one propagation may visit inside loops and functions. Nesting multiplies them.
MAX_INNER_VISITS = 3_000_000
MAX_INNER_STEPS = 60_000
MAX_REBOUNDED = 2000
SUBGRAPH_STEPS = 20  # What a node with subgraphs counts for.


class NodeContext(Context):
    """A context that can enter the node's subgraphs."""

    def __init__(self, engine: Engine, frame: Frame, node: Node, inputs: tuple[Tensor | None, ...], opset: int) -> None:
        super().__init__(inputs, node.call.output_count, opset)
        self.engine, self.frame, self.node = engine, frame, node
        self.entries: list[Entry] = []

    def run(self, body: Any, inputs: Iterable[Tensor], when: Truth = True, quietly: bool = False) -> list[Tensor]:
        given = list(inputs)
        if not isinstance(body, Graph):
            self.fail(findings.ATTRIBUTE_TYPE, "a subgraph attribute holds no graph")
        label = self.node.call.bodies[body]
        if not len(body.inputs.keys() - body.constants) <= len(given) <= len(body.inputs):
            self.fail(findings.ARITY, "`{}` must take {} inputs, but takes {}", label, len(given), len(body.inputs))
        return self.enter(label, body, given, when, quietly)

    def enter(
        self, label: str, graph: Graph, inputs: Iterable[Tensor | None], when: Truth = True, quietly: bool = False
    ) -> list[Tensor]:
        frame = self.engine.run(Frame(graph, self.frame, self.node), dict(zip(graph.inputs, inputs)))
        if not quietly:
            self.entries.append(Entry(label, frame, when))
        return [frame.facts[name] or Unranked() for name in graph.outputs]


class Engine:
    """Propagates one model, as often as asked: runs at other sizes reuse every step that they have in common."""

    def __init__(self, model: Model, sizes: Sizes) -> None:
        self.model, self.sizes = model, sizes
        self.interned: dict[Hashable, Tensor] = {}
        self.steps: dict[tuple[Any, ...], Step] = {}
        self.targets: dict[tuple[str, str, int, str], Target] = {}
        self.instances: dict[Call, Graph] = {}
        self.calling: list[Function] = []
        self.visits = self.inner_steps = 0
        self.met_unknown_operator = False
        self.floors: dict[Symbol, Bound] | None = None  # While assuming: what each raised floor was before.

    def propagate(self, inputs: dict[str, Tensor], until: Callable[[Node, Step], bool] | None = None) -> Frame:
        """A run on these inputs, which ends early at a node with requirements for which `until` is true."""
        self.visits = self.inner_steps = 0
        self.met_unknown_operator = False
        return self.run(Frame(self.model.graph), inputs, until)

    def propagate_assuming(self) -> Frame:
        """Propagate the declared inputs. Once a node needs `height >= 32`, the nodes behind it may take that as given.

        That keeps their dims simple. But a fault may then be a conflict with that need, which only the solver can name.
        """
        floors: dict[Symbol, Bound] = {}
        self.floors = floors
        try:
            frame = self.propagate(self.sizes.inputs)
        finally:
            self.floors = None
            if floors:
                set_floors(floors)
        if floors and any(step.has_fault for _, step in frame.notable):
            self.steps.clear()
            return self.propagate(self.sizes.inputs)
        return frame

    def assume(self, requirements: list[Requirement]) -> None:
        assert self.floors is not None
        for requirement in requirements:
            found = floor_of(requirement.condition) if requirement.rule.severity == "error" else None
            if found and found[0].lo < found[1] < found[0].hi and len(interned) < MAX_REBOUNDED:
                self.floors.setdefault(found[0], found[0].lo)
                set_floors({found[0]: found[1]})

    def intern(self, fact: Tensor) -> Tensor:
        return self.interned.setdefault(fact.key(), fact)

    def run(
        self, frame: Frame, inputs: Mapping[str, Tensor | None], until: Callable[[Node, Step], bool] | None = None
    ) -> Frame:
        graph, facts = frame.graph, frame.facts
        if frame.parent is not None:
            self.visits += len(graph.nodes) + 1
            if frame.depth > 2 * MAX_NESTING:
                raise Unreadable(f"functions and subgraphs are nested more than {2 * MAX_NESTING} deep")
            if self.visits > MAX_INNER_VISITS or self.inner_steps > MAX_INNER_STEPS:
                raise Unreadable(f"its functions and loops expand to more than {MAX_INNER_STEPS:,} distinct nodes")
            facts.update((name, frame.parent.facts[name]) for name in graph.captured)
        facts.update(dict.fromkeys(graph.inputs))
        for name, fact in (*graph.constants.items(), *inputs.items()):
            facts[name] = fact and self.intern(fact)
        facts.update(dict.fromkeys(graph.unresolved, self.intern(Unranked())))
        fact_of, known, record = facts.__getitem__, self.steps.get, frame.steps.append
        for node in graph.nodes:
            key = (node.call, *map(fact_of, node.inputs))
            step = known(key) or self.apply(frame, node, key)
            record(step)
            outputs = step.outputs
            if step.is_notable:
                frame.notable.append((node, step))
                if until and until(node, step):
                    break
                if step.coverage >= BLIND:
                    outputs = self.declared_outputs(graph, node, step)
            if len(outputs) == 1:
                facts[node.outputs[0]] = outputs[0]
            else:
                facts.update(zip(node.outputs, outputs))
        return frame

    def declared_outputs(self, graph: Graph, node: Node, step: Step) -> tuple[Tensor, ...]:
        """At and behind an operator without a rule, the file's own claims are all there is."""
        self.met_unknown_operator |= step.coverage == NO_RULE
        if not self.met_unknown_operator:
            return step.outputs
        return tuple(
            fact if fact.ranked or name not in graph.declared else self.intern(self.sizes.fact(graph.declared[name]))
            for name, fact in zip(node.outputs, step.outputs)
        )

    def apply(self, frame: Frame, node: Node, key: tuple[Any, ...]) -> Step:
        call, inputs = node.call, key[1:]
        if len(inputs) > 1 and len(distinct := set(inputs)) < len(inputs):
            # Operands are told apart by identity, so a fact that repeats needs a copy.
            inputs = tuple([_taken(fact, distinct) for fact in inputs])
        name = call.domain, call.name, call.opset, call.overload
        target = self.targets.get(name) or self.targets.setdefault(name, resolve(call, self.model))
        step, ctx = Step(inputs), NodeContext(self, frame, node, inputs, target.opset)
        symbols_before = Symbol.count
        self.inner_steps += (frame.parent is not None) * (SUBGRAPH_STEPS if call.bodies else 1)
        try:
            outputs = infer(target, call, step, ctx)
        except (Unreadable, MemoryError):
            raise
        except Exception as error:
            ctx.report(findings.INTERNAL_ERROR, "the rule raised {}", describe_exception(error))
            outputs, step.coverage = [Unranked()] * call.output_count, BLIND
        if ctx.requirements and ctx.has_fault:
            from .recovery import recover

            ctx.requirements, outputs = recover(ctx.requirements, outputs)
        step.outputs = tuple(map(self.intern, outputs))
        if ctx.unchecked and step.coverage <= BLIND:
            step.coverage, step.doubt = BLIND, ctx.unchecked
        if ctx.requirements or ctx.lints or ctx.entries or step.coverage:
            step.requirements, step.lints, step.entries = ctx.requirements, ctx.lints, ctx.entries
            step.is_notable = True
            if self.floors is not None and frame.parent is None:
                self.assume(ctx.requirements)
        # An unknown size belongs to one node, and a subgraph reads more than the node's inputs.
        if Symbol.count == symbols_before and not call.bodies:
            self.steps[key] = step
        return step

    def call_function(self, function: Function, call: Call, ctx: NodeContext) -> list[Tensor]:
        from ..graph.functions import instantiate

        graph = function.graph
        if any(function is caller for caller in self.calling):
            ctx.fail(findings.RECURSIVE_FUNCTION, "function `{}` calls itself", call.name)
        for what, count, most in (
            ("inputs", len(ctx.inputs), len(graph.inputs)),
            ("outputs", call.output_count, len(graph.outputs)),
        ):
            if count > most:
                ctx.fail(findings.ARITY, "function `{}` has {} {}, but the call has {}", call.name, most, what, count)
        if call not in self.instances:
            self.instances[call] = instantiate(graph, function.defaults | call.attributes)
        self.calling.append(function)
        try:
            return ctx.enter(call.name, self.instances[call], ctx.inputs)
        finally:
            self.calling.pop()


def _taken(fact: Tensor | None, unused: set[Tensor | None]) -> Tensor | None:
    if fact not in unused:
        return fact and fact.__copy__()
    unused.remove(fact)
    return fact
