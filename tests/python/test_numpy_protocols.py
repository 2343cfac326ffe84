"""NumPy's functions, given ndfuse's arrays."""

import sys

import numpy as np
import pytest

import ndfuse as nd
from support import assert_close, assert_same, sample

FUSED = [
    "np.sin(x) + y",
    "np.add(np.ones(90), x)",
    "np.ones(90) * x",
    "np.float32(2) - x",
    "np.power(np.abs(x), 1.5)",
    "np.where(x > 0, x, 0)",
    "np.sum(x, 0, keepdims=True)",
    "np.std(x, axis=0, ddof=1)",
    "np.amax(x, 1)",
    "np.nansum(x, axis=1)",
    "np.clip(x, 0, 1)",
    "np.transpose(x * 2)",
]
OTHERS = [
    "np.concatenate([x, np.ones((1, 90))], 0)",
    "np.stack((x, y), 1)",
    "np.dot(x, y.T)",
    "np.dot(x.reshape(10, 9, 90), y.reshape(1, 90, 90))",
    "np.dot(x, 2)",
    "np.zeros_like(x, shape=(2, 3))",
    "np.ones_like(x, dtype='int8')",
    "np.ones_like(x, 'int8')",
    "np.full_like(x, 7, shape=4, dtype=np.int16)",
    "np.full_like(x, fill_value=7)",
    "np.cumsum(x)",
    "np.clip(x.astype('int8'), np.array([300]), None)",
    "np.split(x, 2)[1]",
    "np.lib.stride_tricks.sliding_window_view(x[::-1], 3, axis=0)",
    "np.sort(x, axis=None)",
    "np.round(x, 2)",
    "np.reshape(x, (-1,), 'F')",
    "np.sum(x, where=y > 0, axis=0)",
    "np.max(x, axis=0, initial=8.9)",
    "np.add(x, y, dtype='float32')",
    "np.linalg.svd(x, False, False)",
    "np.linalg.solve(x, y)",
    "np.abs(np.linalg.qr(x, mode='r'))",
    "np.linalg.eigh(x, 'U').eigenvalues",
    "np.cbrt(x)",
    "np.modf(x)[1]",
    "np.add.reduce(x)",
    "np.multiply.outer(x[0], y[0])",
    "np.where(x > 8)[1]",
    "np.block([[x, y]])",
    "np.percentile(x, [10, 90], axis=0)",
    "np.roll(x, 2, 1)",
    "np.diff(x, 2, 0)",
    "np.tril(x, -1)",
    "np.isclose(x, y, 0.5)",
    "np.repeat(x, 2, 0)",
    "np.tile(x, 2)",
    "np.flip(x, 0)",
    "np.take(x, [3, 1], axis=1)",
]


@pytest.mark.parametrize("expression", FUSED + OTHERS)
def test_results_are_those_of_numpy_as_arrays_of_ndfuse(expression):
    x, y = sample((90, 90)), sample((90, 90), seed=1)
    actual = eval(expression, {"np": np, "x": nd.asarray(x), "y": nd.asarray(y)})
    assert isinstance(actual, nd.Array)
    assert actual.is_pending or expression not in FUSED
    assert_close(actual, eval(expression), 1e-9, 1e-9)


@pytest.mark.parametrize(
    "statement",
    [
        "np.add(x, 1, out=x)",
        "np.modf(x, out=(None, x))",
        "np.add.at(x, [0, 0], 1)",
        "np.copyto(x, 3)",
        "np.fill_diagonal(x, 0)",
        "np.sum(np.ones((2, 3, 3)), axis=0, out=x)",
    ],
)
def test_writes_arrive_and_leave_earlier_results_alone(statement):
    x = sample((3, 3))
    ours, before = nd.asarray(x), x.copy()
    earlier = nd.broadcast_to(ours, (5000, 3, 3)) * 1
    exec(statement, {"np": np, "x": ours})
    exec(statement, {"np": np, "x": x})
    assert_same(ours, x)
    assert_same(earlier[-1], before)


def test_a_numpy_array_is_updated_in_place():
    x = same = np.ones(3)
    x += nd.arange(3)
    assert x is same
    assert x.tolist() == [1, 2, 3]


def test_other_kinds_of_array_keep_their_meaning():
    masked = np.ma.array([1.0, 2.0], mask=[True, False])
    for total in (np.add(nd.ones(2), masked), nd.ones(2) + masked):
        assert total.tolist() == [None, 3]


def test_errors_are_not_lost_in_falling_back():
    with pytest.raises(TypeError):
        np.bitwise_and(nd.ones(2), 1)
    with pytest.raises(nd.ShapeError):
        np.add(nd.ones(2), nd.ones(3))
    with pytest.raises(np.linalg.LinAlgError):
        np.linalg.inv(nd.ones((2, 2)))
    with pytest.raises(np.exceptions.AxisError):
        np.sum(nd.ones(2), axis=1)


def test_the_size_is_that_of_the_computed_values():
    x = nd.exp(nd.ones(100_000))
    assert 800_000 <= sys.getsizeof(x) < 801_000
    assert not x.is_pending
    assert sys.getsizeof(nd.compress(x)) < 80_000


@pytest.mark.parametrize("code", "?bhilBHILefdFD")
def test_dtypes_describe_themselves_as_numpys_do(code):
    theirs = np.dtype(code)
    assert (nd.DType(theirs).kind, nd.DType(theirs).type) == (theirs.kind, theirs.type)
    assert nd.ones(2).astype(theirs.str[1:]).dtype == theirs


def test_shapes_that_only_numpy_takes():
    x = np.array([1.0, 2, 3])
    for call in (np.triu, lambda x: np.roll(x, (1, 1)), lambda x: np.full_like(x, [4, 5, 6])):
        np.testing.assert_array_equal(call(nd.asarray(x)), call(x))
