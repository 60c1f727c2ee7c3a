from hypothesis import given
from hypothesis import strategies as st
from runtime import assert_agrees, differential, fed, ints

shapes = st.lists(st.integers(1, 4), max_size=4)
axis_lists = st.lists(st.integers(-4, 4), max_size=3)


@differential
@given(st.lists(st.sampled_from([1, 1, 2]), max_size=4), axis_lists, st.sampled_from([11, 21]))
def test_squeeze(shape, axes, opset):
    if opset < 13:
        assert_agrees("Squeeze", fed(*shape), axes=axes or None, opset=opset)
    else:
        assert_agrees("Squeeze", fed(*shape), ints(axes) if axes else None, opset=opset)


@differential
@given(shapes, axis_lists)
def test_unsqueeze(shape, axes):
    assert_agrees("Unsqueeze", fed(*shape), ints(axes))
