"""onnx's own operator tests, with small inputs made constant and every declared inner or output shape withheld."""

import warnings

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.backend.test.case.node import collect_testcases

from gkcheck.checker import check


def named(prefix, endings):
    return {f"test_{prefix}_{ending}" for ending in endings.split()}


INEXACT = {
    # The spec and onnxruntime give different sizes.
    *named("averagepool_1d_dilations_same", "lower upper"),
    # The data decides a size.
    *named("image_decoder_decode", "bmp_rgb jpeg2k_rgb jpeg_bgr jpeg_grayscale jpeg_rgb"),
    *named("image_decoder_decode", "png_rgb pnm_rgb tiff_rgb webp_rgb"),
    *named("nonmaxsuppression", "center_point_box_format flipped_coordinates identical_boxes iou_threshold_boundary"),
    *named("nonmaxsuppression", "limit_output_size scalar_inputs single_box two_batches two_classes"),
    *named("nonmaxsuppression", "suppress_by_IOU suppress_by_IOU_and_scores"),
    *named("string_split", "basic consecutive_delimiters empty_string_delimiter maxsplit no_delimiter"),
    *named("strnormalizer_export_monday", "empty_output insensintive_upper_twodim"),
    *named("strnormalizer_export_monday_casesensintive", "lower nochangecase upper"),
    # The elements of a bfloat16 constant are not read.
    *named("range_bfloat16_type", "positive_delta positive_delta_expanded"),
    *named("unique_bfloat16", "sorted_without_axis"),
}


def withhold_shapes(graph):
    del graph.value_info[:]
    for output in graph.output:
        if output.type.HasField("tensor_type"):
            output.type.tensor_type.ClearField("shape")
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                withhold_shapes(attribute.g)


def prepared(case):
    model = onnx.ModelProto()
    model.CopyFrom(case.model)
    for value, data in zip(case.model.graph.input, case.data_sets[0][0]):
        is_small = isinstance(data, np.ndarray | np.generic) and data.size <= 32
        if is_small and value.type.HasField("tensor_type") and model.ir_version > 3:
            model.graph.initializer.append(numpy_helper.from_array(np.asarray(data), value.name))
            model.graph.input.remove(value)
    withhold_shapes(model.graph)
    return model


def verdict(case):
    report = check(prepared(case), shapes=True)
    if report.errors:
        return "rejected"
    is_exact = True
    for output, data in zip(case.model.graph.output, case.data_sets[0][1]):
        if output.type.HasField("tensor_type"):
            info, code = report.tensors[output.name], output.type.tensor_type.elem_type
            dtype = "string" if code == onnx.TensorProto.STRING else helper.tensor_dtype_to_np_dtype(code).name
            shape = tuple(data.dims) if isinstance(data, onnx.TensorProto) else np.shape(data)
            if info.dtype not in (dtype, None) or (info.shape is not None and not admits(info, shape)):
                return "wrong"
            is_exact &= (info.dtype, info.shape) == (dtype, shape)
    return "exact" if is_exact else "unknown"


def admits(info, shape):
    sizes = zip(info.range, shape)
    return len(info.shape) == len(shape) and all(lo <= size and (hi is None or size <= hi) for (lo, hi), size in sizes)


def test_onnx_node_tests():
    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases(None)
    verdicts = {case.name: verdict(case) for case in cases}
    assert len(verdicts) > 2000
    assert {name: seen for name, seen in verdicts.items() if seen in ("rejected", "wrong")} == {}
    assert {name for name, seen in verdicts.items() if seen == "unknown"} == INEXACT
