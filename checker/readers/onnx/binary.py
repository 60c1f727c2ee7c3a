"""Reads a serialised ONNX ModelProto. Field numbers are those of onnx.proto."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ....rules.authoring.op import ML, ONNX
from ....rules.authoring.schema import newest_opset
from ....rules.findings import REDEFINED_TENSOR, SPEC_VIOLATION, UNKNOWN_OPSET, Rule
from ...errors import MAX_NESTING, MAX_NODES, NoGraph, Unreadable
from ...graph.model import Call, Declared, Fault, Function, Graph, Model, Node, Reference
from ..wire import DELIMITED, Buffer, Fixed, Message, fields, text
from .tensors import NAME, TensorReader, declared_type

# NodeProto's tags: the field number times 8, plus 2 for a length-delimited field.
INPUT, OUTPUT, NODE_NAME, OP_TYPE, ATTRIBUTE, DOC, DOMAIN, OVERLOAD, METADATA = range(10, 82, 8)
# AttributeProto.AttributeType, mapped to the field that holds such a value.
ATTRIBUTE_FIELDS = {1: 2, 2: 3, 3: 4, 4: 5, 5: 6, 6: 7, 7: 8, 8: 9, 9: 10, 10: 11, 11: 22, 12: 23, 13: 14, 14: 15}
NUMERIC_FIELDS: dict[int, tuple[type, ...]] = {2: (Fixed,), 3: (int,), 7: (Fixed, *DELIMITED), 8: (int, *DELIMITED)}
NOT_IMPORTED = 0


def read_model(proto: Message, folder: str | None) -> Model:
    if not proto.payloads(7):
        raise NoGraph("it is a protobuf message, but holds no graph: a tensor, perhaps, or a model that is cut short")
    model = Model(Graph(), "onnx")
    tensors = TensorReader(folder, model.faults)
    opsets = _opsets(proto.messages(8))
    ir_version = proto.integer(1)
    if not opsets and ir_version >= 3:
        raise Unreadable("the model imports no opset: the file is cut short, or its `opset_import` was never set")
    opsets = opsets or {ONNX: 1}
    model.faults += unknown_opsets(opsets)
    model.graph = GraphReader(tensors, opsets).graph(proto.message(7))
    if ir_version < 4:  # Until then, every initializer had to be listed as an input.
        model.graph.inputs = {name: d for name, d in model.graph.inputs.items() if name not in model.graph.constants}
    for function in proto.messages(25):
        key = (function.text(10) or ONNX, function.text(1), function.text(13))
        model.functions[key] = read_function(function, tensors, opsets)
    return model


def read_function(proto: Message, tensors: TensorReader, opsets: dict[str, int]) -> Function:
    reader = GraphReader(tensors, opsets | _opsets(proto.messages(9)))
    graph = Graph(proto.text(1))
    graph.inputs = dict.fromkeys(proto.texts(4), Declared())
    graph.outputs = proto.texts(5)
    graph.nodes = reader.nodes(proto.payloads(7))
    return Function(graph, dict(map(reader.attribute, proto.payloads(11))))


def _opsets(imports: list[Message]) -> dict[str, int]:
    return {entry.text(1) or ONNX: entry.integer(2) for entry in imports}


def unknown_opsets(opsets: dict[str, int]) -> Iterator[Fault]:
    for domain in (ONNX, ML):
        version, newest = opsets.get(domain, 1), newest_opset(domain) or 1
        if version > newest:
            from onnx import defs

            newest = max(newest, defs.onnx_opset_version() if domain == ONNX else defs.onnx_ml_opset_version())
        if not 1 <= version <= newest:
            yield Fault(UNKNOWN_OPSET, f"the model imports {domain} opset {version}, but opsets run from 1 to {newest}")
            opsets[domain] = max(version, NOT_IMPORTED)


def _is_set(attribute: Message, number: int) -> bool:
    kinds = NUMERIC_FIELDS.get(number, DELIMITED)
    return any(type(value) in kinds for value in attribute.values.get(number, ()))


class GraphReader:
    def __init__(self, tensors: TensorReader, opsets: dict[str, int]) -> None:
        self.tensors, self.opsets = tensors, opsets
        self.calls: dict[tuple[Any, ...], Call] = {}
        self.types: dict[Buffer, Declared] = {}
        self.depth = 0

    def graph(self, proto: Message) -> Graph:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise Unreadable(f"subgraphs are nested more than {MAX_NESTING} deep")
        graph = Graph(proto.text(2))
        graph.nodes = self.nodes(proto.payloads(1))
        stored = []
        for payload in proto.payloads(5):
            tensor = Message((payload,))
            stored.append((tensor.text(NAME), self.tensors.dense(tensor)))
        stored += map(self.tensors.sparse, proto.messages(15))
        inputs = list(map(self.value_info, proto.payloads(11)))
        outputs = list(map(self.value_info, proto.payloads(12)))
        graph.constants, graph.inputs = dict(stored), dict(inputs)
        graph.outputs = [name for name, _ in outputs]
        graph.declared = dict([*map(self.value_info, proto.payloads(13)), *outputs])
        if len(graph.constants) < len(stored):
            # onnxruntime takes the last of two initializers with one name.
            self.report_repeats(SPEC_VIOLATION, "initializers", [name for name, _ in stored])
        if len(graph.inputs) < len(inputs):
            self.report_repeats(REDEFINED_TENSOR, "inputs", [name for name, _ in inputs])
        self.depth -= 1
        return graph

    def report_repeats(self, rule: Rule, kind: str, names: list[str]) -> None:
        for name, count in Counter(names).items():
            if count > 1:
                self.tensors.faults.append(Fault(rule, f"two {kind} are named `{name}`"))

    def nodes(self, payloads: list[Buffer]) -> list[Node]:
        if len(payloads) > MAX_NODES:
            raise Unreadable(f"a graph has {len(payloads):,} nodes, and the limit is {MAX_NODES:,}")
        nodes, calls = [], self.calls
        for payload in payloads:
            inputs, outputs, signature = [], [], []
            name = notes = b""
            for field in fields(payload):
                tag, value = field
                if tag == INPUT:
                    inputs.append(str(value, "utf-8", "backslashreplace"))
                elif tag == OUTPUT:
                    outputs.append(str(value, "utf-8", "backslashreplace"))
                elif tag == NODE_NAME:
                    name = value
                elif tag in (OP_TYPE, ATTRIBUTE, DOMAIN, OVERLOAD):
                    signature.append(field)
                elif tag == DOC or (tag == METADATA and b"stack_trace" in bytes(value[:40])):
                    notes = bytes(value)
            # Hashing a large payload would read the weights in it.
            is_small = type(payload) is bytes or all(type(value) is bytes for _, value in signature)
            key = (len(outputs), *signature) if is_small else ()
            call = calls.get(key)
            if call is None:
                call = self.call(signature, len(outputs))
                if key and not call.bodies:
                    calls[key] = call
            nodes.append(Node(text(name), call, inputs, outputs, notes))
        return nodes

    def call(self, signature: list[tuple[int, Buffer]], output_count: int) -> Call:
        last = dict(signature)
        domain = text(last.get(DOMAIN, b"")) or ONNX
        if domain not in self.opsets:
            self.opsets[domain] = NOT_IMPORTED
            message, hint = f"the domain {domain} is used, but never imported", "add it to `opset_import`"
            self.tensors.faults.append(Fault(UNKNOWN_OPSET, message, hint=hint))
        attributes = dict([self.attribute(value) for tag, value in signature if tag == ATTRIBUTE])
        name, overload = text(last.get(OP_TYPE, b"")), text(last.get(OVERLOAD, b""))
        return Call(domain, name, self.opsets[domain], attributes, output_count, overload)

    def attribute(self, payload: Buffer) -> tuple[str, Any]:
        proto = Message((payload,))
        if reference := proto.text(21):
            return proto.text(1), Reference(reference)
        number = ATTRIBUTE_FIELDS.get(proto.integer(20))
        if number is None or not _is_set(proto, number):
            # A value in another field than its type names is mistyped, and the schema check will say so.
            number = next((n for n in ATTRIBUTE_FIELDS.values() if _is_set(proto, n)), number)
        return proto.text(1), self.attribute_value(proto, number)

    def attribute_value(self, proto: Message, number: int | None) -> Any:
        match number:
            case 2:
                return (0.0, *proto.floats(2))[-1]
            case 3:
                return proto.integer(3)
            case 4:
                return proto.text(4)
            case 5:
                return self.tensors.dense(proto.message(5))
            case 6:
                return self.graph(proto.message(6))
            case 7:
                return proto.floats(7)
            case 8:
                return tuple(proto.integers(8))
            case 9:
                return tuple(proto.texts(9))
            case 10:
                return tuple(map(self.tensors.dense, proto.messages(10)))
            case 11:
                return tuple(map(self.graph, proto.messages(11)))
            case 14:
                return declared_type(proto.message(14))
            case 15:
                return tuple(map(declared_type, proto.messages(15)))
            case 22:
                return self.tensors.sparse(proto.message(22))[1]
            case 23:
                return tuple(self.tensors.sparse(item)[1] for item in proto.messages(23))
        return None

    def value_info(self, payload: Buffer) -> tuple[str, Declared]:
        name = kind = b""
        for tag, value in fields(payload):
            if tag == 10:
                name = value
            elif tag == 18:
                kind += value
        if kind not in self.types:
            self.types[kind] = declared_type(Message((kind,)))
        return text(name), self.types[kind]
