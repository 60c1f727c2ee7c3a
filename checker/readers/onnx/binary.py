"""Reads a serialised ONNX ModelProto."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ....rules.authoring.op import ML, ONNX
from ....rules.dialects.onnx.schemas import newest_opset
from ....rules.findings import REDEFINED_TENSOR, SPEC_VIOLATION, UNKNOWN_OPSET, Rule
from ...errors import MAX_NESTING, MAX_NODES, NoGraph, Unreadable
from ...graph.model import Call, Declared, Fault, Function, Graph, Model, Node, Reference
from ..contents import record_unread
from ..wire import FIXED32, VARINT, Buffer, Message, fields, tag_of, text
from .fields import (
    AttributeField,
    FunctionField,
    GraphField,
    ModelField,
    NodeField,
    OpsetField,
    TensorField,
    ValueInfoField,
)
from .tensors import TensorReader, declared_type

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Nodes and types are too many to make a `Message` of each, so their fields are told by whole tags.
INPUT = tag_of(NodeField.INPUT)
OUTPUT = tag_of(NodeField.OUTPUT)
NODE_NAME = tag_of(NodeField.NAME)
OP_TYPE = tag_of(NodeField.OP_TYPE)
ATTRIBUTE = tag_of(NodeField.ATTRIBUTE)
DOC = tag_of(NodeField.DOC_STRING)
DOMAIN = tag_of(NodeField.DOMAIN)
OVERLOAD = tag_of(NodeField.OVERLOAD)
METADATA = tag_of(NodeField.METADATA_PROPS)
NAMES = frozenset((INPUT, OUTPUT, NODE_NAME))
SIGNATURE = frozenset((OP_TYPE, ATTRIBUTE, DOMAIN, OVERLOAD))
REMARKS = frozenset((DOC, METADATA))
VALUE_NAME = tag_of(ValueInfoField.NAME)
VALUE_TYPE = tag_of(ValueInfoField.TYPE)
# The field that holds an attribute's value, by the number of its `AttributeType`.
ATTRIBUTE_FIELDS = {
    1: AttributeField.F,
    2: AttributeField.I,
    3: AttributeField.S,
    4: AttributeField.T,
    5: AttributeField.G,
    6: AttributeField.FLOATS,
    7: AttributeField.INTS,
    8: AttributeField.STRINGS,
    9: AttributeField.TENSORS,
    10: AttributeField.GRAPHS,
    11: AttributeField.SPARSE_TENSOR,
    12: AttributeField.SPARSE_TENSORS,
    13: AttributeField.TP,
    14: AttributeField.TYPE_PROTOS,
}
# The tags of the fields that hold numbers. Any other is a payload.
VALUE_TAGS = {
    AttributeField.F: (tag_of(AttributeField.F, FIXED32),),
    AttributeField.I: (tag_of(AttributeField.I, VARINT),),
    AttributeField.FLOATS: (tag_of(AttributeField.FLOATS, FIXED32), tag_of(AttributeField.FLOATS)),
    AttributeField.INTS: (tag_of(AttributeField.INTS, VARINT), tag_of(AttributeField.INTS)),
}
MAX_SHARED = 256  # Longer runs of bytes seldom repeat, and are slow to hash.
NOT_IMPORTED = 0
IR_WITH_DEFAULTS = 4  # Until then, every initializer had to be listed as an input.


def read_model(proto: Message, path: str | None) -> Model:
    """External tensors are looked for beside `path`."""
    if ModelField.GRAPH not in proto:
        raise NoGraph("it is an ONNX model that holds no graph")
    model = Model(Graph(), "onnx")
    tensors = TensorReader(path, model.faults)
    opsets = _opsets(proto.messages(ModelField.OPSET_IMPORT))
    if not opsets:
        raise Unreadable("the model imports no opset: the file is cut short, or its `opset_import` was never set")
    if not proto.has_integer(ModelField.IR_VERSION):
        raise Unreadable("the model has no IR version, so onnxruntime refuses it: set its `ir_version`")
    model.faults += unknown_opsets(opsets)
    graph = model.graph = GraphReader(tensors, opsets).graph(proto.message(ModelField.GRAPH))
    if proto.integer(ModelField.IR_VERSION) < IR_WITH_DEFAULTS:
        graph.inputs = {name: declared for name, declared in graph.inputs.items() if name not in graph.constants}
    for function in proto.messages(ModelField.FUNCTIONS):
        _add_function(model, function, tensors, opsets)
    tensors.report_misfits()
    # Of PyTorch's two exporters, only the newer records where each node came from in its metadata.
    if proto.text(ModelField.PRODUCER_NAME) == "pytorch":
        model.is_traced_by_torch = not any(_is_stack_trace(node.notes) for node in graph.nodes if node.notes)
    if tensors.unread:
        record_unread(model, tensors.unread.get)
    return model


def _add_function(model: Model, proto: Message, tensors: TensorReader, opsets: dict[str, int]) -> None:
    from .function_opsets import settle_opsets

    domain = proto.text(FunctionField.DOMAIN) or ONNX
    name = proto.text(FunctionField.NAME)
    key = (domain, name, proto.text(FunctionField.OVERLOAD))
    if key in model.functions:
        hint = "delete one, or give it a name or an overload of its own"
        model.faults.append(Fault(REDEFINED_TENSOR, f"two functions are named `{domain}.{name}`", hint=hint))
    function = model.functions[key] = read_function(proto, tensors, opsets)
    model.faults += settle_opsets(function.graph, _opsets(proto.messages(FunctionField.OPSET_IMPORT)), opsets)


def read_function(proto: Message, tensors: TensorReader, opsets: dict[str, int]) -> Function:
    reader = GraphReader(tensors, opsets | _opsets(proto.messages(FunctionField.OPSET_IMPORT)))
    graph = Graph(proto.text(FunctionField.NAME))
    graph.inputs = dict.fromkeys(proto.texts(FunctionField.INPUT), Declared())
    graph.outputs = proto.texts(FunctionField.OUTPUT)
    graph.nodes = reader.nodes(proto.payloads(FunctionField.NODE))
    return Function(graph, dict(map(reader.attribute, proto.payloads(FunctionField.ATTRIBUTE_PROTO))))


def _opsets(imports: list[Message]) -> dict[str, int]:
    return {entry.text(OpsetField.DOMAIN) or ONNX: entry.integer(OpsetField.VERSION) for entry in imports}


def unknown_opsets(opsets: dict[str, int]) -> Iterator[Fault]:
    for domain in (ONNX, ML):
        version = opsets.get(domain, 1)
        newest = newest_opset(domain) or 1
        if version > newest:
            from onnx import defs

            newest = max(newest, defs.onnx_opset_version() if domain == ONNX else defs.onnx_ml_opset_version())
        if not 1 <= version <= newest:
            yield Fault(UNKNOWN_OPSET, f"the model imports {domain} opset {version}, but opsets run from 1 to {newest}")
            opsets[domain] = max(version, NOT_IMPORTED)


def _is_set(attribute: Message, number: int) -> bool:
    return not attribute.last.keys().isdisjoint(VALUE_TAGS.get(number) or (tag_of(number),))


def _notes(remarks: list[tuple[int, Buffer]]) -> bytes:
    """The last that may say where a node comes from."""
    for tag, value in reversed(remarks):
        if tag == DOC or _is_stack_trace(value):
            return bytes(value)
    return b""


def _is_stack_trace(entry: Buffer) -> bool:
    """By the key that a metadata entry starts with."""
    return bytes(entry[:40]).find(b"stack_trace") >= 0


def _leading_names(node: Buffer) -> tuple[str, list[str], list[str], Buffer]:
    """The name, inputs and outputs that a node starts with, and its other fields. An unusual one stays among those."""
    if not isinstance(node, bytes):
        return "", [], [], node
    name = ""
    inputs = []
    outputs = []
    end = 0
    try:
        while (tag := node[end]) in NAMES and (size := node[end + 1]) < 128:
            end += 2 + size
            value = node[end - size : end].decode()
            if tag == INPUT:
                inputs.append(value)
            elif tag == OUTPUT:
                outputs.append(value)
            else:
                name = value
    except (IndexError, UnicodeDecodeError):
        return "", [], [], node
    return name, inputs, outputs, node[end:]


class GraphReader:
    def __init__(self, tensors: TensorReader, opsets: dict[str, int]) -> None:
        self.tensors = tensors
        self.opsets = opsets
        self.calls: dict[tuple[Any, ...], Call] = {}
        self.attributes: dict[Buffer, tuple[str, Any]] = {}
        self.types: dict[Buffer, Declared] = {}
        self.depth = 0

    def graph(self, proto: Message) -> Graph:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise Unreadable(f"subgraphs are nested more than {MAX_NESTING} deep")
        graph = Graph(proto.text(GraphField.NAME))
        graph.nodes = self.nodes(proto.payloads(GraphField.NODE))
        stored = []
        for payload in proto.payloads(GraphField.INITIALIZER):
            tensor = Message((payload,))
            stored.append((tensor.text(TensorField.NAME), self.tensors.dense(tensor)))
        stored += map(self.tensors.sparse, proto.messages(GraphField.SPARSE_INITIALIZER))
        inputs = list(map(self.value_info, proto.payloads(GraphField.INPUT)))
        outputs = list(map(self.value_info, proto.payloads(GraphField.OUTPUT)))
        graph.constants = dict(stored)
        graph.inputs = dict(inputs)
        graph.outputs = [name for name, _ in outputs]
        graph.declared = dict([*map(self.value_info, proto.payloads(GraphField.VALUE_INFO)), *outputs])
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
        return list(map(self.node, payloads))

    def node(self, payload: Buffer) -> Node:
        """Writers put the names first. The rest is the same in many nodes, and is then read only once."""
        name, inputs, outputs, rest = _leading_names(payload)
        key = (len(outputs), rest) if len(rest) <= MAX_SHARED else ()
        if call := self.calls.get(key):
            return Node(name, call, inputs, outputs)
        signature = []
        remarks = []
        found = fields(rest)
        for field in found:
            tag, value = field
            if tag in SIGNATURE:
                signature.append(field)
            elif tag in REMARKS:
                remarks.append(field)
            elif tag == INPUT:
                inputs.append(text(value))
            elif tag == OUTPUT:
                outputs.append(text(value))
            elif tag == NODE_NAME:
                name = text(value)
        # Hashing a large payload would read the weights in it.
        is_small = type(rest) is bytes or all(type(value) is bytes for _, value in signature)
        call = self.shared_call(signature, len(outputs)) if is_small else self.call(signature, len(outputs))
        if key and len(signature) == len(found) and not call.bodies:
            self.calls[key] = call
        return Node(name, call, inputs, outputs, _notes(remarks))

    def shared_call(self, signature: list[tuple[int, Buffer]], output_count: int) -> Call:
        key = (output_count, *signature)
        call = self.calls.get(key) or self.call(signature, output_count)
        if not call.bodies:
            self.calls[key] = call
        return call

    def call(self, signature: list[tuple[int, Buffer]], output_count: int) -> Call:
        last = dict(signature)
        domain = text(last.get(DOMAIN, b"")) or ONNX
        if domain not in self.opsets:
            self.opsets[domain] = NOT_IMPORTED
            message = f"the domain {domain} is used, but never imported"
            self.tensors.faults.append(Fault(UNKNOWN_OPSET, message, hint="add it to `opset_import`"))
        attributes = dict([self.attribute(value) for tag, value in signature if tag == ATTRIBUTE])
        name = text(last.get(OP_TYPE, b""))
        overload = text(last.get(OVERLOAD, b""))
        return Call(domain, name, self.opsets[domain], attributes, output_count, overload)

    def attribute(self, payload: Buffer) -> tuple[str, Any]:
        if len(payload) <= MAX_SHARED and payload in self.attributes:
            return self.attributes[payload]
        proto = Message((payload,))
        name = proto.text(AttributeField.NAME)
        if reference := proto.text(AttributeField.REF_ATTR_NAME):
            return name, Reference(reference)
        number = ATTRIBUTE_FIELDS.get(proto.integer(AttributeField.TYPE))
        if number is None or not _is_set(proto, number):
            # A value in another field than its type names is mistyped, and the schema check will say so.
            number = next((n for n in ATTRIBUTE_FIELDS.values() if _is_set(proto, n)), number)
        attribute = name, self.attribute_value(proto, number)
        if len(payload) <= MAX_SHARED and number not in (AttributeField.G, AttributeField.GRAPHS):
            self.attributes[payload] = attribute
        return attribute

    def attribute_value(self, proto: Message, number: int | None) -> Any:
        match number:
            case AttributeField.F:
                return (0.0, *proto.floats(number))[-1]
            case AttributeField.I:
                return proto.integer(number)
            case AttributeField.S:
                return proto.text(number)
            case AttributeField.T:
                return self.tensors.dense(proto.message(number))
            case AttributeField.G:
                return self.graph(proto.message(number))
            case AttributeField.FLOATS:
                return proto.floats(number)
            case AttributeField.INTS:
                return tuple(proto.integers(number))
            case AttributeField.STRINGS:
                return tuple(proto.texts(number))
            case AttributeField.TENSORS:
                return tuple(map(self.tensors.dense, proto.messages(number)))
            case AttributeField.GRAPHS:
                return tuple(map(self.graph, proto.messages(number)))
            case AttributeField.TP:
                return declared_type(proto.message(number))
            case AttributeField.TYPE_PROTOS:
                return tuple(map(declared_type, proto.messages(number)))
            case AttributeField.SPARSE_TENSOR:
                return self.tensors.sparse(proto.message(number))[1]
            case AttributeField.SPARSE_TENSORS:
                return tuple(self.tensors.sparse(item)[1] for item in proto.messages(number))
        return None

    def value_info(self, payload: Buffer) -> tuple[str, Declared]:
        name = kind = b""
        for tag, value in fields(payload):
            if tag == VALUE_NAME:
                name = value
            elif tag == VALUE_TYPE:
                kind += value
        if kind not in self.types:
            self.types[kind] = declared_type(Message((kind,)))
        return text(name), self.types[kind]
