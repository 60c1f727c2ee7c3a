"""Propagation: applies each node's rule to the facts of its inputs, once for each distinct case."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

from ..rules import Context, Tensor, Truth, Unknown, Unranked, findings, registry
from ..rules.binding import bind
from ..rules.context import Refused
from ..rules.dims import INT64_MAX, Symbol
from ..rules.schema import Schema, find_schema, newest_opset
from ..rules.tensor import MAX_RANK
from .declarations import Sizes
from .errors import MAX_NESTING, Unreadable, describe_exception
from .frames import BLIND, BORROWED, NO_RULE, Entry, Frame, Step
from .graph import Call, Function, Graph, Model, Node

# Nodes that one propagation may visit inside loops and functions. Nesting multiplies them.
MAX_INNER_VISITS = 3_000_000
MAX_INNER_STEPS = 60_000
SUBGRAPH_STEPS = 20  # What a node with subgraphs counts for.


class NodeContext(Context):
    """A context that can enter the node's subgraphs."""

    def __init__(self, engine: Engine, frame: Frame, node: Node, inputs: tuple[Tensor | None, ...]) -> None:
        call = node.call
        super().__init__(inputs, call.output_count, call.opset or newest_opset(call.domain) or 1)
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
        self.instances: dict[Call, Graph] = {}
        self.calling: list[Function] = []
        self.visits = self.inner_steps = 0
        self.met_unknown_operator = False

    def propagate(self, inputs: dict[str, Tensor]) -> Frame:
        self.visits = self.inner_steps = 0
        self.met_unknown_operator = False
        return self.run(Frame(self.model.graph), inputs)

    def intern(self, fact: Tensor) -> Tensor:
        return self.interned.setdefault(fact.key(), fact)

    def run(self, frame: Frame, inputs: dict[str, Tensor] | dict[str, Tensor | None]) -> Frame:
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
        if len(inputs) > 1 and len(set(inputs)) < len(inputs):
            # Operands are told apart by identity, so equal facts need a copy each.
            inputs = tuple([fact and fact.__copy__() for fact in inputs])
        step, ctx = Step(inputs), NodeContext(self, frame, node, inputs)
        symbols_before = Symbol.count
        self.inner_steps += (frame.parent is not None) * (SUBGRAPH_STEPS if call.bodies else 1)
        try:
            outputs = self.infer(call, step, ctx)
        except (Unreadable, MemoryError):
            raise
        except Exception as error:
            ctx.report(findings.INTERNAL_ERROR, "the rule raised {}", describe_exception(error))
            outputs, step.coverage = [Unranked()] * call.output_count, BLIND
        if ctx.requirements and any(requirement.condition is False for requirement in ctx.requirements):
            from .recovery import recover

            ctx.requirements, outputs = recover(ctx.requirements, outputs)
        step.outputs = tuple([self.intern(_within_limits(ctx, fact)) for fact in outputs])
        if ctx.unchecked and step.coverage <= BLIND:
            step.coverage, step.doubt = BLIND, ctx.unchecked
        if ctx.requirements or ctx.lints or ctx.entries or step.coverage:
            step.requirements, step.lints, step.entries = ctx.requirements, ctx.lints, ctx.entries
            step.is_notable = True
        # An unknown size belongs to one node, and a subgraph reads more than the node's inputs.
        if Symbol.count == symbols_before and not call.bodies:
            self.steps[key] = step
        return step

    def infer(self, call: Call, step: Step, ctx: NodeContext) -> list[Tensor]:
        opset = ctx.opset
        schema = find_schema(call.domain, call.name, opset)
        outputs: list[Tensor] = []
        dtypes: dict[str, str | None] = {}
        try:
            if call.descriptors:
                call.descriptors.enter(ctx)
                step.inputs = ctx.inputs
            function = self.model.functions.get((call.domain, call.name, call.overload))
            if function and not schema:
                outputs = self.call_function(function, call, ctx)
            elif (spelling := registry.find(call.domain, call.name, opset)) and _is_current(call, schema, spelling):
                step.spelling = spelling
                if schema:
                    schema.verify_call(ctx, call.attributes)
                    dtypes = schema.verify_dtypes(ctx)
                op = step.op = ctx.op = bind(spelling, ctx, call.attributes)
                try:
                    op.verify(ctx)
                except Unknown:
                    step.coverage = BLIND
                result = op.infer(ctx)
                outputs = [result] if isinstance(result, Tensor) else list(result)
            else:
                from .fallback import without_rule

                borrowed, schema = without_rule(call, ctx), None
                outputs, step.coverage = borrowed or [], NO_RULE if borrowed is None else BORROWED
        except Unknown:
            step.coverage = BLIND
        except Refused:
            pass
        if len(outputs) != call.output_count:
            outputs = (outputs + [Unranked()] * call.output_count)[: call.output_count]
        if schema:
            outputs = [schema.typed(ctx, position, fact, dtypes) for position, fact in enumerate(outputs)]
        return call.descriptors.leave(ctx, outputs) if call.descriptors else outputs

    def call_function(self, function: Function, call: Call, ctx: NodeContext) -> list[Tensor]:
        from .functions import instantiate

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


def _is_current(call: Call, schema: Schema | None, spelling: Any) -> bool:
    """Whether the rule was written for the operator as this opset has it."""
    newest = newest_opset(call.domain)
    if newest is None or not spelling.module.startswith("gkcheck."):
        return True
    if schema is None or call.opset <= newest:
        return schema is not None
    from .fallback import is_unchanged

    return is_unchanged(call, newest)


def _within_limits(ctx: Context, fact: Tensor) -> Tensor:
    if not fact.ranked:
        return fact
    count = 1
    for dim in fact.shape:
        if type(dim) is int:
            count *= dim or 1
    if count > INT64_MAX:
        ctx.report(findings.INVALID_SIZE, "the result {} has more elements than 64 bits can count", fact.shape)
    return fact if count <= INT64_MAX and len(fact.shape) <= MAX_RANK else fact.unranked()
