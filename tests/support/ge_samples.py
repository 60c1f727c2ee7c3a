"""Small GE files, and parts of them, that several tests start from."""

from support.ge import blocked, const, data, desc, model, net_output, op_def

CONV = {"strides": [1, 1, 1, 1], "pads": [1, 1, 1, 1]}


def small_model(target=(-1, 96)):
    image = desc([-1, 3, 4, 4], layout="NCHW", shape_range=[[1, 8], [3, 3], [4, 4], [4, 4]])
    ports = [desc(layout="NCHW"), desc(layout="NCHW"), {"layout": "FORMAT_RESERVED"}]
    return model(
        net_output("cast:0 x:-1"),
        data("x", image, index=0),
        op_def("w", "Const", value={"t": {"desc": desc([6, 3, 3, 3], layout="NCHW")}}),
        op_def("conv", "Conv2D", ["x:0", "w:0", ""], ports, **CONV),
        op_def("scope:relu", "LeakyRelu", "conv:0", negative_slope=0.5),
        const("target", target),
        op_def("flat", "Reshape", "scope:relu:0 target:0"),
        op_def("cast", "Cast", "flat:0", dst_type={"dt": 1}),
    )


FIVE_D = blocked([1, 2, 8, 8, 16], "NC1HWC0", [1, 20, 8, 8], "NCHW")


def branch(index, type="Relu", **attrs):
    result = net_output("y:0", [desc(_parent_node_index=0)])
    return [data("arg", desc(), _parent_node_index=index), op_def("y", type, "arg:0", **attrs), result]


def tensor(shape, type="float16", format="ND", **more):
    return {"format": format, "shape": shape, "type": type, **more}


def single(op, ins, outs, **attrs):
    listed = [{"name": name, "type": kind, "value": value} for name, (kind, value) in attrs.items()]
    return [{"op": op, "input_desc": ins, "output_desc": outs, "attr": listed}]


AXIS = tensor([1], "int32", is_const=True, const_value=[0])
OMITTED = {"format": "RESERVED", "shape": [], "type": "UNDEFINED"}
DYNAMIC = tensor([-1, 8], shape_range=[[2, 9]])
