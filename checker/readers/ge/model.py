"""Builds the graph of a GE model from its records, whichever form the file had."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ....rules import GE, Rule, Tensor, findings
from ....rules.dialects.ge.descriptors import Descriptor, NodeDescriptors
from ....rules.dialects.ge.dialect import closes_loop
from ....rules.facts.layouts import LETTERED, ND
from ...errors import MAX_NESTING, MAX_NODES, Unreadable
from ...graph.model import Call, Declared, Fault, Graph, Model, Node
from ..common.contents import left_out, record_unread
from .schema import Record
from .tensors import attribute, data_fault, declaration, read_constant, read_descriptor

INPUT_TYPES = ("Data", "RefData", "AippData")
VARIABLE_TYPES = ("Variable", "VariableV2")
# An operator gets these once the compiler has chosen its kernel.
COMPILER_MARKS = ("imply_type", "_fe_imply_type", "_ge_attr_op_kernel_lib_name", "fusion_scope")
FRAMEWORK_FORMATS = {0: "NCHW", 1: "NCHW", 3: "NHWC", 5: "NCHW"}  # Caffe, MindSpore, TensorFlow and ONNX.
MAX_OUTPUTS = 4096
EDGE = re.compile(r"(.+):(-1|[0-9]{1,9})", re.DOTALL)


def build_model(record: Record, may_lack_attributes: bool = False) -> Model:
    graphs = record.get("graph") or (record,)
    ops = [op for graph in graphs for op in graph.get("op", ())]
    if not ops:
        raise Unreadable("the GE model has no operators")
    if len(ops) > MAX_NODES:
        raise Unreadable(f"it has {len(ops):,} nodes, and the limit is {MAX_NODES:,}")
    builder = Builder(record, ops, may_lack_attributes)
    builder.unused = {graph.get("name", ""): graph for graph in graphs[1:]}
    model = Model(builder.graph(graphs[0], None, ()), "ge")
    model.faults = builder.faults
    record_unread(model, left_out)
    for name in builder.unused:
        message = f"no operator names the subgraph `{name}`, so it was not checked"
        model.faults.append(Fault(findings.UNCHECKED_OPERATOR, message, hint="list it in a `subgraph_name`"))
    return model


class Operator:
    """An OpDef with its edges and descriptors read."""

    def __init__(self, record: Record, describe: Callable[[Record, bool], Descriptor]) -> None:
        self.record, self.name, self.type = record, record.get("name", ""), record.get("type", "")
        if not (self.name and self.type):
            raise Unreadable(f"the operator `{self.name or self.type}` has no {'type' if self.name else 'name'}")
        edges = [self._edge(text) for text in record.get("input", ())]
        self.edges = [(source, index) for source, index in edges if index >= 0]
        self.controls = [source for source, index in edges if index < 0]
        self.inputs = [describe(port, self._states_scalar(port)) for port in record.get("input_desc", ())]
        self.outputs = [describe(port, self._states_scalar(port)) for port in record.get("output_desc", ())]
        self.inputs += [Descriptor()] * (len(self.edges) - len(self.inputs))

    def _edge(self, text: str) -> tuple[str, int]:
        if not text:
            return "", 0
        if not (match := EDGE.fullmatch(text)):
            raise Unreadable(f"the operator `{self.name}` has the input {text[:80]!r}, which is no `producer:index`")
        return match[1], int(match[2])

    def _states_scalar(self, port: Record) -> bool:
        """An input's shape is never inferred, so an empty one that was set is a scalar's.

        GE marks a shape as set. TorchAir notes PyTorch's own description beside it.
        """
        if self.type not in INPUT_TYPES:
            return False
        return bool(attribute(port, "origin_shape_initialized", int) or attribute(port, "_meta", str))

    @property
    def is_fused(self) -> bool:
        return (attribute(self.record, "fusion_scope", int) or 0) > 0


class Builder:
    def __init__(self, model: Record, ops: list[Record], may_lack_attributes: bool) -> None:
        self.may_lack_attributes = may_lack_attributes
        self.faults: list[Fault] = []
        self.unused: dict[str, Record] = {}
        self.used: set[str] = set()
        self.calls: dict[tuple[Any, ...], Call] = {}
        self.descriptors: dict[tuple[int, bool], Descriptor] = {}
        self.is_compiled = "memory_size" in model.get("attr", ()) or any(
            op.get("output_i") or not op.get("attr", {}).keys().isdisjoint(COMPILER_MARKS) for op in ops
        )
        # The briefest dumps keep little but names and edges.
        self.is_bare = not any(op.get("input_desc") or op.get("output_desc") for op in ops)
        chosen = re.search(r"--input_format[= ]+(\w+)", attribute(model, "atc_cmdline", str) or "")
        framework = attribute(model, "framework_type", int)
        default = chosen[1] if chosen else FRAMEWORK_FORMATS.get(-1 if framework is None else framework)
        self.default_format = default if default in LETTERED else ND

    def descriptor(self, port: Record, states_scalar: bool) -> Descriptor:
        """Ports that are written alike may share a record, which is then read once."""
        key = id(port), states_scalar
        if key not in self.descriptors:
            self.descriptors[key] = read_descriptor(port, self.is_compiled or states_scalar)
        return self.descriptors[key]

    def graph(self, record: Record, parent: Node | None, scope: tuple[str, ...]) -> Graph:
        graph = Graph(record.get("name", ""))
        ops = [Operator(op, self.descriptor) for op in record.get("op", ())]
        by_name = {op.name: op for op in ops}
        for op in ops:
            for source, index in op.edges:
                producer = by_name.get(source)
                if producer and not producer.record.get("output_desc") and index < MAX_OUTPUTS:
                    producer.outputs += [Descriptor()] * (index + 1 - len(producer.outputs))
        if parent:
            graph.inputs = {f"input {position}": Declared() for position in range(len(parent.inputs))}
            graph.outputs = [""] * len(parent.outputs)
        for op in ops:
            node = self.node(op, by_name, scope)
            graph.nodes.append(node)
            if op.type in INPUT_TYPES:
                node.inputs = [self.fed(graph, op, by_name) if parent is None else _argument(graph, op)]
            elif op.type == "NetOutput":
                _set_outputs(graph, op, node.inputs, is_root=parent is None)
        return graph

    def fed(self, graph: Graph, op: Operator, by_name: dict[str, Operator]) -> str:
        """Declares a graph input, under the operator's name as ATC's `--input_shape` has it."""
        name = f"{op.name} " if op.name.rpartition(":")[0] in by_name else op.name
        declared = declaration(op.inputs[0])
        if declared.dtype is None and op.record.get("output_desc"):
            declared = declared._replace(dtype=read_descriptor(op.record["output_desc"][0], is_inferred=True).dtype)
        graph.inputs[name] = declared
        return name

    def node(self, op: Operator, by_name: dict[str, Operator], scope: tuple[str, ...]) -> Node:
        if op.type in (*INPUT_TYPES, *VARIABLE_TYPES):
            op.edges, op.inputs = [], (op.outputs or op.inputs or [Descriptor()])[:1]
        producers = [by_name.get(source) for source, _ in op.edges]
        inputs = [source and f"{source}:{index}" for source, index in op.edges]
        for position, producer in enumerate(producers):
            if producer and closes_loop(producer.type, op.type):
                inputs[position] = ""
        while inputs and not op.edges[len(inputs) - 1][0]:
            inputs.pop()
        attributes = {key: _value(value) for key, value in op.record.get("attr", {}).items() if key[:1] != "_"}
        call = Call(GE, op.type, 1, attributes, len(op.outputs))
        node = Node(op.name, call, inputs, [f"{op.name}:{index}" for index in range(len(op.outputs))])
        self.attach_subgraphs(op, node, scope)
        call.descriptors = NodeDescriptors(
            tuple(op.inputs),
            tuple(op.outputs),
            tuple([_described(producer, index) for producer, (_, index) in zip(producers, op.edges)]),
            is_compiled=self.is_compiled,
            is_bare=self.is_bare,
            may_lack_attributes=self.may_lack_attributes,
            is_fused=self.is_compiled and op.is_fused,
            has_subgraphs=bool(call.bodies),
            is_format_locked=bool(attribute(op.record, "_format_locked", int)),
            default_format=self.default_format if op.type in INPUT_TYPES else ND,
        )
        if not (call.bodies or any(isinstance(value, Tensor) for value in attributes.values())):
            # Equal layers share a call, and so one application of their rule.
            node.call = self.calls.setdefault((op.type, call.descriptors, repr(attributes)), call)
        self.faults += [Fault(rule, message, node, scope) for rule, message in self.own_faults(op, by_name)]
        return node

    def own_faults(self, op: Operator, by_name: dict[str, Operator]) -> list[tuple[Rule, str]]:
        missing = (name for name in op.controls if name not in by_name)
        found = [(findings.UNDEFINED_TENSOR, f"it waits for `{name}`, which is never defined") for name in missing]
        value = None if self.is_compiled else attribute(op.record, "value", dict)
        if value and (message := data_fault(value)):
            found.append((findings.INVALID_TENSOR, message))
        return found

    def attach_subgraphs(self, op: Operator, node: Node, scope: tuple[str, ...]) -> None:
        names = op.record.get("subgraph_name", ())
        if names and len(scope) >= 2 * MAX_NESTING:
            raise Unreadable(f"its subgraphs are nested more than {MAX_NESTING} deep")
        for name in names:
            if name in self.used:
                raise Unreadable(f"the subgraph `{name}` belongs to more than one operator, or to itself")
            if name in self.unused:
                self.used.add(name)
                node.call.bodies[self.graph(self.unused.pop(name), node, (*scope, op.name, name))] = name
        node.call.attributes["subgraphs"] = tuple(node.call.bodies) if len(node.call.bodies) == len(names) else ()


def _value(value: Any) -> Any:
    return read_constant(value) if isinstance(value, dict) else value


def _described(producer: Operator | None, index: int) -> Descriptor | None:
    """A producer's own word on an output. One with subgraphs may state the greatest shape of its branches."""
    if producer is None or index >= len(producer.outputs) or producer.record.get("subgraph_name"):
        return None
    return producer.outputs[index]


def _argument(graph: Graph, op: Operator) -> str:
    name = f"input {attribute(op.record, '_parent_node_index', int)}"
    return name if name in graph.inputs else ""


def _set_outputs(graph: Graph, op: Operator, names: list[str], is_root: bool) -> None:
    if is_root:
        graph.outputs += filter(None, names)
        return
    places = [attribute(port, "_parent_node_index", int) for port in op.record.get("input_desc", ())]
    for name, place in zip(names, places if any(place is not None for place in places) else range(len(names))):
        if place is not None and 0 <= place < len(graph.outputs):
            graph.outputs[place] = name
