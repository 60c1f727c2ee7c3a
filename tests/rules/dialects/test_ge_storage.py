"""The storage formulas, against arrays that are really padded and cut into blocks."""

import random

import numpy as np
import pytest
from support.expressions import symbol

from gkcheck.rules.algebra.notation import shape_text
from gkcheck.rules.facts.storage import default_c0, storage_shape


def blocks(array, axis, length):
    """The axis as two: the blocks, and the places in each."""
    pads = [(0, -size % length if position == axis else 0) for position, size in enumerate(array.shape)]
    padded = np.pad(array, pads)
    return padded.reshape(*array.shape[:axis], -1, length, *array.shape[axis + 1 :])


def nc1hwc0(nchw, c0):
    return np.moveaxis(blocks(nchw, 1, c0), 2, -1)


def ndc1hwc0(ncdhw, c0):
    return nc1hwc0(ncdhw, c0).swapaxes(1, 2)


def fractal_z(filters, c0):
    return blocks(np.moveaxis(nc1hwc0(filters, c0), 0, -2).reshape(-1, len(filters), c0), 1, 16)


def fractal_z_c04(filters, c0):
    rows = blocks(filters, 1, 4).reshape(len(filters), -1)
    return blocks(blocks(rows, 1, c0).swapaxes(0, 1), 1, 16)


def fractal_nz(matrices, c0):
    rank = matrices.ndim
    return np.moveaxis(blocks(blocks(matrices, rank - 1, c0), rank - 2, 16), -2, -4)


@pytest.mark.parametrize("c0", [8, 16, 32])
@pytest.mark.parametrize(
    ("storage", "block", "origins"),
    [
        ("NC1HWC0", nc1hwc0, "NCHW NHWC HWCN CHWN"),
        ("NC1HWC0_C04", lambda array, _: nc1hwc0(array, 4), "NCHW NHWC"),
        ("NDC1HWC0", ndc1hwc0, "NCDHW NDHWC"),
        ("FRACTAL_Z", fractal_z, "NCHW HWCN"),
        ("FRACTAL_Z_3D", fractal_z, "NCDHW DHWCN DHWNC"),
        ("FRACTAL_Z_C04", fractal_z_c04, "NCHW HWCN"),
    ],
)
def test_named_formats(storage, block, origins, c0):
    draw = random.Random(0).randint
    for origin in origins.split() * 5:
        sizes = {"N": draw(1, 40), "C": draw(1, 4 if storage == "FRACTAL_Z_C04" else 70)}
        sizes |= {letter: draw(1, 3) for letter in "DHW"}
        stored = block(np.ones([sizes[letter] for letter in "NCDHW" if letter in origin]), c0)
        assert storage_shape(tuple(sizes[letter] for letter in origin), origin, storage, c0) == stored.shape


@pytest.mark.parametrize("c0", [16, 32])
@pytest.mark.parametrize("shape", [(1, 1), (17, 33), (3, 16, 64), (2, 3, 5, 100)])
def test_fractal_nz(shape, c0):
    assert storage_shape(shape, "ND", "FRACTAL_NZ", c0) == fractal_nz(np.ones(shape), c0).shape


def test_vectors_and_matrices():
    assert storage_shape((40,), "ND", "FRACTAL_NZ") == fractal_nz(np.ones((40, 1)), 16).shape
    assert storage_shape((70, 20), "ND", "FRACTAL_Z", 32) == fractal_z(np.ones((20, 70, 1, 1)), 32).shape


@pytest.mark.parametrize(("groups", "filters", "channels"), [(32, 1, 1), (40, 1, 1), (2, 24, 8), (32, 4, 4), (3, 5, 7)])
def test_groups_are_merged_until_they_fill_whole_blocks(groups, filters, channels):
    merged = next(e for e in range(1, groups + 1) if e == groups or not (e * filters % 16 or e * channels % 16))
    bundles = [fractal_z(np.ones((merged * filters, merged * channels, 3, 3)), 16) for _ in range(0, groups, merged)]
    origin = (groups * filters, channels, 3, 3)
    assert storage_shape(origin, "NCHW", "FRACTAL_Z", groups=groups) == np.concatenate(bundles).shape


@pytest.mark.parametrize(
    ("shape", "format", "names", "nchw"),
    [
        ((40,), "NHWC", "", (1, 40, 1, 1)),
        ((40, 5), "NCHW", "", (1, 40, 5, 1)),
        ((40, 5), "NHWC", "", (1, 1, 40, 5)),
        ((3, 40, 5), "HWCN", "", (5, 40, 1, 3)),
        ((5, 40), "NCHW", "NC", (5, 40, 1, 1)),
        ((2, 40, 3, 3), "ND", "", (2, 40, 3, 3)),
    ],
)
def test_short_shapes_are_filled_out(shape, format, names, nchw):
    assert storage_shape(shape, format, "NC1HWC0", axis_names=names) == nc1hwc0(np.ones(nchw), 16).shape


def test_dims_may_be_symbols():
    assert shape_text(storage_shape((1, symbol("C"), 2, 2), "NCHW", "NC1HWC0")) == "[1, (C + 15)//16, 2, 2, 16]"


def test_what_has_no_formula():
    assert storage_shape((2, 3), "ND", "NC1HWC0") is None
    assert storage_shape((1, 2, 3, 4), "NCHW", "FRACTAL_ZN_LSTM") is None
    assert storage_shape((1, 2, 3, 4, 5), "NCDHW", "NC1HWC0") is None
    assert (default_c0("int8"), default_c0("float16")) == (32, 16)
