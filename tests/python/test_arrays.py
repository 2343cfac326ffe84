"""Creation, indexing, views and printing, against NumPy."""

import copy
import itertools

import hypothesis.extra.numpy as hnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ndfuse as nd
from support import DTYPES, assert_close, assert_same, sample

shapes = hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5)


@pytest.mark.parametrize(
    "value",
    [True, 3, 2.5, 1j, [], [[]], [1, 2.5], [[1, 2], [3, 4]], (True, 2), [2**63], range(3),
     [np.float32(1), np.float32(2)], [np.arange(2), [0.5, 1]], np.int8(3), bytearray(b"ab")],
    ids=repr,
)  # fmt: skip
def test_asarray_picks_the_dtype_of_numpy(value):
    assert_same(nd.asarray(value), np.asarray(value))


def test_asarray_refuses():
    endless = []
    endless.append(endless)
    for ragged in ([[1, 2], [3]], [1, [2]], [[1], 2], endless):
        with pytest.raises(nd.ShapeError):
            nd.asarray(ragged)
    for unsupported in ("12", None, [None], {1: 2}, np.array(["a"]), np.array([None])):
        with pytest.raises(nd.DTypeError):
            nd.asarray(unsupported)
    with pytest.raises(OverflowError, match="300"):
        nd.asarray([1, 300], dtype=nd.uint8)
    with pytest.raises(ValueError, match="copy"):
        nd.asarray([1], copy=False)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("order", "CF")
def test_filled_arrays(dtype, order):
    for name, extra in [("zeros", ()), ("ones", ()), ("full", (7,))]:
        expected = getattr(np, name)((3, 4), *extra, dtype=dtype, order=order)
        made = getattr(nd, name)((3, 4), *extra, dtype=dtype, order=order)
        for actual in (made, getattr(nd, f"{name}_like")(made, *extra)):
            assert_same(actual, expected)
            assert actual.strides == expected.strides


def test_ranges():
    for args in [
        (5,),
        (0,),
        (2, 20, 3),
        (5, -5, -2),
        (5, 1),
        (0.5, 3),
        (0, 1, 0.1),
        (1e-3, 70, 0.01),
    ]:
        assert_same(nd.arange(*args), np.arange(*args))
    assert_same(nd.arange(2**63 - 3, 2**63 - 1), np.array([2**63 - 3, 2**63 - 2]))
    for args, endpoint in itertools.product(
        [(0, 1, 7), (3, -2, 1), (1, 1, 3), (0, 1j, 0)], [True, False]
    ):
        assert_close(
            nd.linspace(*args, endpoint=endpoint), np.linspace(*args, endpoint=endpoint), 1e-15
        )
    for rows, cols, k in itertools.product([0, 3], [2, 5], [-4, -1, 0, 2]):
        assert_same(nd.eye(rows, cols, k=k), np.eye(rows, cols, k))


@given(st.data(), shapes)
def test_basic_indexing_reads_and_writes(data, shape):
    index = data.draw(hnp.basic_indices(shape, allow_newaxis=True))
    expected = sample(shape)
    x = nd.asarray(expected)
    assert_same(x[index], np.asarray(expected[index]))
    x[index] = expected[index] = sample(np.shape(expected[index]), seed=1)
    assert_same(x, expected)


@given(st.data(), shapes)
def test_reshape_gives_a_view_when_numpy_does(data, shape):
    index = (*(data.draw(st.slices(n)) for n in shape), ...)
    axes = data.draw(st.permutations(range(len(shape))))
    base = sample(shape)
    theirs, ours = base[index].transpose(axes), nd.permute_dims(nd.asarray(base)[index], axes)
    first = data.draw(st.sampled_from([n for n in range(1, 7) if theirs.size % n == 0]))
    wanted = data.draw(st.permutations([first, 1, -1]))
    assert_same(nd.reshape(ours, wanted), theirs.reshape(wanted))
    shares = np.shares_memory(np.asarray(nd.reshape(ours, wanted)), np.asarray(ours))
    assert shares == np.shares_memory(theirs.reshape(wanted), base)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("moveaxis", ((0, 1), (-1, 0))),
        ("swapaxes", (0, -1)),
        ("matrix_transpose", ()),
        ("expand_dims", ((0, -1),)),
        ("squeeze", (1,)),
        ("squeeze", ()),
        ("flip", ((0, 2),)),
        ("flip", ()),
        ("broadcast_to", ((5, 2, 6, 3, 4),)),
    ],
)
def test_views(name, args):
    x = sample((2, 1, 3, 4))
    assert_same(getattr(nd, name)(nd.asarray(x), *args), getattr(np, name)(x, *args))


def test_results_keep_the_order_of_their_operands():
    x = sample((20, 30, 40))
    for axes in itertools.permutations(range(3)):
        ours, theirs = nd.permute_dims(nd.asarray(x), axes), x.transpose(axes)
        assert (ours + ours[0]).strides == (theirs + theirs[0]).strides
        assert nd.sum(ours, axis=1).strides == np.sum(theirs, axis=1).strides


def test_single_elements_are_copies_so_that_they_swap():
    x = nd.asarray([1, 2])
    x[0], x[1] = x[1], x[0]
    assert [int(v) for v in x] == [2, 1]


def test_copies_are_independent():
    x = nd.zeros(5000)
    copies = [
        copy.copy(x),
        copy.deepcopy(x),
        nd.copy(x),
        nd.asarray(x, copy=True),
        nd.astype(x, x.dtype),
    ]
    x[...] = 1
    assert not any(nd.any(c) for c in copies)
    assert nd.asarray(x) is x


def test_errors_are_also_the_built_in_ones():
    x = nd.ones((2, 3))
    for call, ours, built_in in [
        (lambda: x + nd.ones(2), nd.ShapeError, ValueError),
        (lambda: nd.zeros((2**40, 2**40)), nd.ShapeError, ValueError),
        (lambda: x[2], nd.IndexingError, IndexError),
        (lambda: x[2**70], nd.IndexingError, IndexError),
        (lambda: x[0.5], nd.IndexingError, IndexError),
        (lambda: nd.sum(x, axis=2), nd.AxisError, IndexError),
        (lambda: ~x, nd.DTypeError, TypeError),
        (lambda: nd.empty(2**55), nd.MemoryLimitError, MemoryError),
        (lambda: nd.zeros(1, device="tpu"), nd.DeviceError, RuntimeError),
        (lambda: nd.load("no such file.npy"), nd.FileError, FileNotFoundError),
    ]:
        with pytest.raises(ours) as caught:
            call()
        assert isinstance(caught.value, built_in)


@pytest.mark.parametrize("dtype", DTYPES)
def test_printing(dtype):
    for shape in [(), (0,), (1,), (30,), (2, 3, 4), (2000,), (40, 50), (11, 12, 13)]:
        x = sample(shape, dtype)
        assert str(nd.asarray(x)) == str(x)


@pytest.mark.parametrize(
    "values",
    [[1e-9, 1], [1e20, 5.5], [np.nan, -np.inf, 1.25], [-0.0, 0.0], [1e100, 1e-5], 1e16, 0.1],
)
def test_printing_of_awkward_floats(values):
    assert str(nd.asarray(values)) == str(np.asarray(values))
