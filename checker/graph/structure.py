"""Checks how nodes are wired, and leaves each graph in an order in which it can be propagated."""

from __future__ import annotations

from collections import Counter

from ...rules import Rule, findings
from ...rules.dialects import Dialect
from .model import Call, Fault, Graph, Model, Node

UNUSED = "\0"  # Stands for an output that nothing may read, since the empty name stands for an omitted input.


def check_structure(model: Model) -> list[Fault]:
    faults: list[Fault] = []
    if model.dialect.has_descriptors:
        faults += _descriptor_faults(model.graph, model.dialect, ())
    prepare(model.graph, faults, sorted_by_spec=model.dialect.specifies_order)
    for (_, name, _), function in model.functions.items():
        prepare(function.graph, faults, scope=(name,))
    return faults


def _descriptor_faults(graph: Graph, dialect: Dialect, scope: tuple[str, ...]) -> list[Fault]:
    faults: list[Fault] = []
    found: dict[Call, list[tuple[Rule, str]]] = {}
    for node in graph.nodes:
        call = node.call
        for body, label in call.bodies.items():
            faults += _descriptor_faults(body, dialect, (*scope, node.label, label))
        if call.descriptors:
            if call not in found:
                found[call] = list(dialect.descriptor_faults(call.descriptors))
            faults += [Fault(rule, message, node, scope) for rule, message in found[call]]
    return faults


def prepare(
    graph: Graph,
    faults: list[Fault],
    outer: tuple[set[str], ...] = (),
    scope: tuple[str, ...] = (),
    sorted_by_spec: bool = True,
) -> None:
    given = {"", *graph.inputs, *graph.constants}
    defined, early = _scan(graph, given)
    if len(defined) < len(given) + sum([len(node.outputs) for node in graph.nodes]):
        _report_redefinitions(graph, given, faults, scope)
    if nesting := [node for node in graph.nodes if node.call.bodies]:
        for node in nesting:
            for body, attribute in node.call.bodies.items():
                prepare(body, faults, (defined, *outer), (*scope, node.label, attribute), sorted_by_spec)
        _, early = _scan(graph, given)  # Only now is it known what the subgraphs capture.
    readers: dict[str, Node | None] = {name: node for name, node in early.items() if name not in defined}
    readers |= {name: None for name in graph.outputs if name not in defined and name not in readers}
    for name, reader in readers.items():
        if any(name in names for names in outer):
            graph.captured.append(name)
        else:
            graph.unresolved.add(name)
            what = "the graph's output" if reader is None else "input"
            hint = _suggestion(name, defined) if len(readers) * len(defined) < 200_000 else ""
            faults.append(Fault(findings.UNDEFINED_TENSOR, f"{what} `{name}` is never defined", reader, scope, hint))
    if not defined.isdisjoint(early):
        _sort(graph, faults, scope, sorted_by_spec)


def _scan(graph: Graph, given: set[str]) -> tuple[set[str], dict[str, Node]]:
    """All names that the graph defines, and the first reader of each that is read before it is defined, if ever."""
    defined = set(given)
    early: dict[str, Node] = {}
    for node in graph.nodes:
        if node.call.bodies or not defined.issuperset(node.inputs):
            for name in node.reads:
                if name not in defined:
                    early.setdefault(name, node)
        defined.update(node.outputs)
    return defined, early


def _suggestion(name: str, defined: set[str]) -> str:
    from ...rules.authoring.suggestions import did_you_mean

    return did_you_mean(name, sorted(defined))


def _report_redefinitions(graph: Graph, given: set[str], faults: list[Fault], scope: tuple[str, ...]) -> None:
    counts = Counter([*given, *(name for node in graph.nodes for name in node.outputs)])
    first = dict.fromkeys(given, "an input or initializer")
    for node in graph.nodes:
        for name in node.outputs:
            if name and name in first:
                message = f"`{name}` is already defined by {first[name]}"
                faults.append(Fault(findings.REDEFINED_TENSOR, message, node, scope))
                graph.unresolved.add(name)  # Nobody can say which one its readers mean.
            elif counts[name] > 1:
                first[name] = f"node {node.label}"
        if any(counts[name] > 1 for name in node.outputs):
            node.name = node.label
            node.outputs = [UNUSED if counts[name] > 1 else name for name in node.outputs]


def _sort(graph: Graph, faults: list[Fault], scope: tuple[str, ...], sorted_by_spec: bool) -> None:
    """A depth-first search, which keeps the file's order where it can and cuts each cycle where it closes."""
    producers = {name: node for node in graph.nodes for name in node.outputs}
    order: dict[Node, None] = {}
    early: Fault | None = None
    in_cycle: set[Node] = set()
    for root in graph.nodes:
        path = {} if root in order else {root: iter(root.reads)}
        stack = list(path)
        while stack:
            node = stack[-1]
            name = next(path[node], None)
            if name is None:
                order[path.popitem()[0]] = None
                stack.pop()
            elif (source := producers.get(name)) is None or source in order:
                continue
            elif source in path:
                graph.unresolved.add(name)
                if source not in in_cycle and node not in in_cycle:
                    loop = [source, *reversed(stack[stack.index(source) :])]
                    in_cycle.update(loop)
                    labels = [member.label for member in loop]
                    shown = labels if len(labels) <= 7 else [*labels[:3], f"({len(labels) - 5} more)", *labels[-2:]]
                    faults.append(Fault(findings.CYCLE, f"the nodes form a cycle: {' -> '.join(shown)}", source, scope))
            else:
                if early is None:
                    message = f"`{name}` is read before the node that makes it, {source.label}"
                    early = Fault(findings.UNSORTED_NODES, message, node, scope)
                path[source] = iter(source.reads)
                stack.append(source)
    if early and sorted_by_spec and not in_cycle:
        faults.append(early)
    graph.nodes = list(order)
