"""Propagation: applies each node's rule to the facts of its inputs, once for each distinct case."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping

from ...rules import Tensor, Trait, Unranked, findings, negate
from ...rules.algebra.scope import current_scope
from ...rules.authoring.binding import Binder
from ...rules.authoring.signature import Dtypes
from ...rules.facts.dtypes import INTEGER_RANGES
from ...rules.facts.tensors import Either, assuming, either
from ..errors import MAX_NESTING, Unreadable, describe_exception
from ..graph.model import Call, Function, Graph, Model, Node
from .context import NodeContext
from .dispatch import Target, infer, resolve
from .elements import with_named_elements
from .frames import Frame, Step
from .inputs import Inputs
from .numbering import Numbering

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Nodes that one propagation may visit inside loops and functions. Nesting multiplies them.
MAX_INNER_VISITS = 3_000_000
MAX_INNER_STEPS = 60_000
SUBGRAPH_STEPS = 20  # What a node with subgraphs counts for.

Facts = tuple[Tensor | None, ...]


class Engine:
    """Propagates one model, as often as asked: runs at other sizes reuse every step that they have in common.

    An exact engine takes nothing as given.
    """

    def __init__(self, model: Model, inputs: Inputs, is_exact: bool = False) -> None:
        self.model, self.inputs, self.is_exact = model, inputs, is_exact
        self.scope = current_scope()
        self.interned: dict[Hashable, Tensor] = {}
        self.steps: dict[tuple[Any, ...], Step] = {}
        self.targets: dict[tuple[str, str, int, str], Target] = {}
        self.instances: dict[Call, Graph] = {}
        self.fitting: dict[Hashable, tuple[Dtypes, Binder]] = {}  # See `dispatch._verified`.
        self.calling: list[Function] = []
        self.unloadable: set[Graph] = set()  # See `load_faults`.
        self.numbering = Numbering()
        self.visits = self.inner_steps = 0
        self.has_taken_as_given = self.has_summarised = self.unrolls = False

    def propagate(
        self, inputs: Mapping[str, Tensor], until: Callable[[Node, Step], bool] | None = None, unrolls: bool = False
    ) -> Frame:
        """A run on these inputs, which ends early at a node with requirements for which `until` is true.

        One that `unrolls` follows long loops trip by trip.
        """
        self.unrolls, self.numbering = unrolls, Numbering()
        self.visits = self.inner_steps = 0
        try:
            return self.run(Frame(self.model.graph), inputs, until)
        finally:
            self.scope.origin = None

    def intern(self, fact: Tensor) -> Tensor:
        return self.interned.setdefault(fact.key(), fact)

    def run(
        self, frame: Frame, inputs: Mapping[str, Tensor | None], until: Callable[[Node, Step], bool] | None = None
    ) -> Frame:
        graph, facts = frame.graph, frame.facts
        if frame.parent is not None:
            self.count_visits(frame)
            facts.update((name, frame.parent.facts[name]) for name in graph.captured)
        facts.update(dict.fromkeys(graph.inputs))
        for name, fact in (*graph.constants.items(), *inputs.items()):
            facts[name] = fact and self.intern(fact)
        facts.update(dict.fromkeys(graph.unresolved, self.intern(Unranked())))
        fact_of, known, record = facts.__getitem__, self.steps.get, frame.steps.append
        for node in graph.nodes:
            key = (node.call, *map(fact_of, node.inputs)) if node.inputs else (node.call,)
            step = known(key) or self.new_step(frame, node, key)
            record(step)
            outputs = step.outputs
            if step.is_notable:
                frame.notable.append((node, step))
                if until and until(node, step):
                    break
                if step.is_unjudged:
                    outputs = self.declared_outputs(frame, node, step)
            if len(outputs) == 1:
                facts[node.outputs[0]] = outputs[0]
            else:
                facts.update(zip(node.outputs, outputs))
        return frame

    def count_visits(self, frame: Frame) -> None:
        self.visits += len(frame.graph.nodes) + 1
        if frame.depth > 2 * MAX_NESTING:
            raise Unreadable(f"functions and subgraphs are nested more than {2 * MAX_NESTING} deep")
        if self.visits > MAX_INNER_VISITS or self.inner_steps > MAX_INNER_STEPS:
            raise Unreadable(f"its functions and loops expand to more than {MAX_INNER_STEPS:,} distinct nodes")

    def declared_outputs(self, frame: Frame, node: Node, step: Step) -> tuple[Tensor, ...]:
        """At and behind an operator without a rule, the file's own claims are all there is."""
        from .lineage import UNKNOWN_OPERATOR, lineage

        declared = frame.graph.declared
        is_wanted = any(name in declared and not fact.ranked for name, fact in zip(node.outputs, step.outputs))
        if not (is_wanted and lineage(frame, node.outputs) & UNKNOWN_OPERATOR):
            return step.outputs
        return tuple(
            fact if fact.ranked or name not in declared else self.intern(self.inputs.fact(declared[name]))
            for name, fact in zip(node.outputs, step.outputs)
        )

    def new_step(self, frame: Frame, node: Node, key: tuple[Any, ...]) -> Step:
        symbols_before = self.scope.symbol_count
        step = self.apply(frame, node, key[1:])
        if step.op and step.outputs and step.outputs[0].dtype in INTEGER_RANGES and Trait.CHOICE in step.op.traits:
            from .choices import narrowed

            if fact := narrowed(frame, node, step, lambda node, inputs: self.apply(frame, node, inputs).outputs[0]):
                step.outputs = (self.intern(fact),)
                return step
        # A new size belongs to the operands, not to their facts.
        if self.scope.symbol_count != symbols_before:
            return self.numbering.first_like(frame, node, step)
        if not (node.call.bodies or step.has_read_graph):
            self.steps[key] = step
        return step

    def apply(self, frame: Frame, node: Node, inputs: Facts) -> Step:
        call = node.call
        if Either in map(type, inputs):
            return self.apply_by_cases(frame, node, inputs)
        if len(inputs) > 1 and len(distinct := set(inputs)) < len(inputs):
            # Operands are told apart by identity, so a fact that repeats needs a copy.
            inputs = tuple([_taken(fact, distinct) for fact in inputs])
        name = call.domain, call.name, call.opset, call.overload
        target = self.targets.get(name) or self.targets.setdefault(name, resolve(call, self.model))
        step, ctx = Step(inputs, target.opset), NodeContext(self, frame, node, inputs, target.opset)
        self.scope.origin, self.scope.data_sizes = node, 0
        if frame.parent is not None:
            self.inner_steps += SUBGRAPH_STEPS if call.bodies else 1
        try:
            step.outputs = tuple(infer(target, call, step, ctx))
            if ctx.requirements and ctx.has_fault:
                from .recovery import recover

                step.requirements = ctx.requirements
                ctx.requirements, step.outputs = recover(step)
            else:
                step.outputs = tuple([with_named_elements(fact, ctx) for fact in step.outputs])
        except (Unreadable, MemoryError):
            raise
        except Exception as error:
            ctx.report(findings.INTERNAL_ERROR, "the rule raised {}", describe_exception(error))
            ctx.leave_open("its rule raised an exception")
            step.outputs = (Unranked(),) * call.output_count
        step.outputs = tuple(map(self.intern, step.outputs))
        if ctx.has_read_graph:
            step.has_read_graph = True
        if ctx.requirements or ctx.lints or ctx.entries or ctx.assumptions:
            step.requirements, step.assumptions = ctx.requirements, ctx.assumptions
            step.lints, step.entries = ctx.lints, ctx.entries
            step.is_notable = True
            step.fails = ctx.has_fault or any(entry.when is True and entry.frame.fails for entry in ctx.entries)
        return step

    def apply_by_cases(self, frame: Frame, node: Node, inputs: Facts) -> Step:
        """An operand has one shape or another, so the rule sees each under its condition."""
        when = next(fact.when for fact in inputs if isinstance(fact, Either))
        cases = []
        for guard in (when, negate(when)):
            narrowed = tuple(fact and self.intern(assuming(fact, guard)) for fact in inputs)
            cases.append((guard, self.steps.get((node.call, *narrowed)) or self.apply(frame, node, narrowed)))
        (_, then), (_, otherwise) = cases
        step = Step(inputs)
        step.cases, step.is_notable, step.fails = cases, True, then.fails and otherwise.fails
        # A case that fails gives nothing.
        taken = when if then.fails == otherwise.fails else otherwise.fails
        step.outputs = tuple(self.intern(either(a, b, taken)) for a, b in zip(then.outputs, otherwise.outputs))
        return step


def _taken(fact: Tensor | None, unused: set[Tensor | None]) -> Tensor | None:
    if fact not in unused:
        return fact and fact.__copy__()
    unused.remove(fact)
    return fact
