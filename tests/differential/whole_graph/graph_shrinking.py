"""Makes a graph smaller for as long as it still shows a fault."""

import copy

from graph_builder import reads, walk, with_nodes
from onnx.shape_inference import infer_shapes


def shrink(model, shows_fault):
    while True:
        count = len(model.graph.node)
        for name in reversed([node.output[0] for node in model.graph.node]):
            candidates = (with_nodes(model, nodes) for nodes in _without(model, name) if nodes)
            model = next(filter(shows_fault, candidates), model)
        if len(model.graph.node) == count:
            return model


def _without(model, name):
    """Lists of nodes that lack the maker of `name`: its readers go too, or they read an earlier tensor."""
    nodes = list(model.graph.node)
    maker = next(node for node in nodes if name in node.output)
    others = [node for node in nodes if node is not maker]
    yield _still_fed(others, maker.output)
    # A stand-in of another dtype could turn a size into data, and so show another fault than the one found.
    dtypes = _dtypes(model)
    for output in sorted(set().union(*map(reads, others)).intersection(maker.output)):
        for earlier in sorted(reads(maker) & dtypes.keys()):
            if dtypes[earlier] == dtypes.get(output):
                yield _still_fed(_redirected(others, output, earlier), maker.output)


def _dtypes(model):
    graph = infer_shapes(model).graph
    return {info.name: info.type.tensor_type.elem_type for info in (*graph.input, *graph.value_info)}


def _still_fed(nodes, lost):
    lost = set(lost)
    kept = []
    for node in nodes:
        if lost.isdisjoint(reads(node)):
            kept.append(node)
        else:
            lost.update(node.output)
    return kept


def _redirected(nodes, old, new):
    nodes = copy.deepcopy(nodes)
    for node in walk(nodes):
        node.input[:] = [new if name == old else name for name in node.input]
    return nodes
