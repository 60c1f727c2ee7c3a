"""The heart of the product: symbolic shapes through Reshape, Squeeze, Unsqueeze, Expand and broadcasting."""

import pytest
from support.models import checked, result, shape


def vector(name, values):
    return f"int64[{len(values)}] {name} = {{{', '.join(map(str, values))}}}"


SQUEEZE = {
    "named axis": ("[N,1,8]", [1], "N,8", []),
    "negative axis": ("[N,8,1]", [-1], "N,8", []),
    "no axes": ("[1,3,1]", [], "3", []),
    "unknown rank": ("[]", [0], "*", []),
    "not one": ("[N,3]", [1], "N", ["squeeze-not-one"]),
    "forces a dim": ("[N,8]", [0], "8", ["fixed-dim"]),
    "out of range": ("[N,8]", [2], "*", ["axis-out-of-range"]),
    "rank varies": ("[N,1]", [], "*", ["rank-varies"]),
}


@pytest.mark.parametrize("opset", [11, 21])
@pytest.mark.parametrize("case", SQUEEZE)
def test_squeeze(case, opset):
    x, axes, *expected = SQUEEZE[case]
    call = "Squeeze(x)" if not axes else f"Squeeze<axes={axes}>(x)" if opset < 13 else "Squeeze(x, axes)"
    assert result(f"float{x} x", f"y = {call}", vector("axes", axes), opset=opset) == tuple(expected)


RESHAPE = {
    "solves -1": ("N,T,8", [-1, 8], "N*T,8", []),
    "copies by 0": ("N,T,8", [0, 0, 2, 4], "N,T,2,4", []),
    "to a scalar": ("1,1", [], "", []),
    "wrong count": ("2,3,4", [2, 5], "2,?", ["reshape-size"]),
    "wrong at any size": ("N,3,4", [0, 5], "N,?", ["reshape-size"]),
    "not a multiple": ("2,3", [-1, 4], "?,?", ["reshape-size"]),
    "two -1": ("2,3", [-1, -1], "*", ["reshape-target"]),
    "below -1": ("2,3", [-2, 3], "*", ["reshape-target"]),
    "0 past the rank": ("6", [2, 0], "*", ["reshape-target"]),
    "-1 beside 0": ("0,4", [0, -1], "0,?", ["reshape-target"]),
    "overflow": ("4", [2**62, 4], "*", ["reshape-target"]),
    "traced batch": ("N,6", [1, 2, 3], "1,2,3", ["fixed-dim"]),
}


@pytest.mark.parametrize("case", RESHAPE)
def test_reshape(case):
    x, target, *expected = RESHAPE[case]
    assert result(f"float[{x}] x", "y = Reshape(x, target)", vector("target", target)) == tuple(expected)


BROADCAST = {
    "equal": ("N,8", "N,8", "N,8", []),
    "bias": ("N,T,8", "8", "N,T,8", []),
    "two names are not equated": ("N,8", "M,8", "max(N, M),8", []),
    "a size allows itself and 1": ("N,4", "8,4", "8,4", ["fixed-dim"]),
    "unequal": ("N,3", "N,4", "N,?", ["broadcast"]),
    "empty": ("0,1", "1,4", "0,4", []),
}


@pytest.mark.parametrize("case", BROADCAST)
def test_broadcast(case):
    a, b, expected, alarms = BROADCAST[case]
    assert result(f"float[{a}] a, float[{b}] b", "y = Add(a, b)") == (expected.replace(", ", ","), alarms)


def test_a_target_is_followed_through_shape_gather_and_concat():
    body = """
        s = Shape(x)
        n = Gather(s, first)
        t = Gather(s, second)
        rows = Mul(n, t)
        target = Concat<axis=0>(rows, heads)
        y = Reshape(x, target)
    """
    constants = ", ".join([vector("first", [0]), vector("second", [1]), vector("heads", [4, -1])])
    assert result("float[N,T,32] x", body, constants) == ("N*T,4,8", [])


def test_a_target_of_unknown_values_still_gives_the_rank():
    assert result("float[2,6] x, int64[3] target", "y = Reshape(x, target)") == ("?,?,?", [])


def test_independent_faults_all_show_and_none_echoes():
    body = """
        [squeeze] a = Squeeze(x, second)
        b = Relu(a)
        [product] c = MatMul(b, w)
        d = Add(c, bias)
        [view] e = Reshape(z, wrong)
        f = Add(e, z)
        [mix] y = Mul(d, scale)
    """
    inputs = "float[N,3,4] x, float[5,6] w, float[6] bias, float[2,6] z, double[1] scale"
    report = checked(inputs, body, f"{vector('second', [1])}, {vector('wrong', [2, 5])}")
    assert [(f.node, f.rule) for f in report.errors] == [
        ("squeeze", "squeeze-not-one"),
        ("product", "dim-mismatch"),
        ("view", "reshape-size"),
        ("mix", "dtype-mismatch"),
    ]
    assert shape(report) == "N,6"


def test_the_trace_leads_to_the_transpose_that_moved_the_axis():
    body = "[swap] a = Transpose<perm=[0,2,1]>(x)\n b = Relu(a)\n c = Tanh(b)\n [project] y = MatMul(c, w)"
    (finding,) = checked("float[N,5,8] x, float[8,2] w", body).errors
    data = finding.operands[0]
    assert data.traced == "5 at axis 2"
    assert [hop.name for hop in data.origin] == ["c", "swap", "x"]


def test_the_trace_leads_to_the_stride_that_shrank_the_axis():
    body = "[down] a = Conv<strides=[2], pads=[1,1]>(x, w)\n b = Relu(a)\n y = Add(b, x)"
    (finding,) = checked("float[1,4,16] x, float[4,4,3] w", body).errors
    assert "down (Conv strides=[2] pads=[1, 1] from 16)" in map(str, finding.operands[0].origin)


@pytest.mark.parametrize("dtype", [1, 7])
def test_the_last_position_of_a_range_is_known_in_any_dtype(dtype):
    body = f"""
        s = Shape(x)
        length = Gather(s, zero)
        counted = Range(zero, length, one)
        positions = Cast<to={dtype}>(counted)
        last = Gather(positions, back)
        size = Cast<to=7>(last)
        y = ConstantOfShape(size)
    """
    assert result("float[T] x", body, f"int64 zero = {{0}}, int64 one = {{1}}, {vector('back', [-1])}") == ("T - 1", [])
