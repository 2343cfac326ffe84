"""Calls on arrays that fit the cache, which skip the planner, against NumPy."""

import itertools
import operator

import numpy as np
import pytest

import ndfuse as nd
import ndfuse.numpy as xp
from support import DTYPES, assert_close, assert_same, sample

# Views of a 6 x 8 x 10 array that broadcast against each other.
VIEWS = [
    np.s_[:3, :4, :5],
    np.s_[::2, ::2, ::2],
    np.s_[:2:-1, 4:, ::-2],
    np.s_[1, 2:6, 3:8],
    np.s_[3:, 1:2, 5:],
    np.s_[:3, 4:, 7:8],
    np.s_[2, 2, 2, ...],
]
# Below, between and above the sizes at which an op stops running at once.
LENGTHS = [1, 7, 1000, 4096, 4097, 30_000, 70_000]


def pair(shape, dtype="float64", seed=0):
    x = sample(shape, dtype, seed)
    return nd.asarray(x, copy=True), x


@pytest.mark.parametrize("dtypes", [("float64",) * 2, ("int16", "float32"), ("bool", "int64")])
def test_ops_on_any_two_views(dtypes):
    (a, x), (b, y) = (pair((6, 8, 10), dtype, seed) for seed, dtype in enumerate(dtypes))
    for left, right in itertools.product(VIEWS[:-1], VIEWS):
        assert_same(a[left] * b[right], x[left] * y[right])
        assert_same(b[right].sum() > a[left].T, y[right].sum() > x[left].T)
        assert_same(nd.where(a[left] > 0, b[right], 2), np.where(x[left] > 0, y[right], 2))


@pytest.mark.parametrize("write", [operator.iadd, operator.imul, np.copyto])
def test_writes_that_overlap_their_values(write):
    for to, source in itertools.product(VIEWS[:3], VIEWS):
        a, x = pair((6, 8, 10))
        write(a[to], a[source])
        write(x[to], x[source].copy())
        assert_same(a, x)


@pytest.mark.parametrize("n", LENGTHS)
def test_an_op_that_stands_alone(n):
    (a, x), (b, y) = pair((2, n)), pair(n, "int32", 1)
    assert_same(a[1] - b[::-1], x[1] - y[::-1])
    assert_same(a.max(axis=1), x.max(axis=1))
    assert_same((a > 0).sum(axis=1), (x > 0).sum(axis=1))
    earlier, expected = a[0] + 1, x[0] + 1
    for target, value in [(a, b), (x, y)]:
        target[0, 1:] += target[0, :-1]
        target[1] = value
    assert_same(a, x)
    assert_same(earlier, expected)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "float16", "float64"])
@pytest.mark.parametrize("n", [20_000, 40_000, 600_000])
def test_extremes_of_a_whole_array(dtype, n):
    odd_ones = [(0, 1), (1, 0)] + [(1, np.nan)] * ("float" in dtype)
    for (usual, odd), place in itertools.product(odd_ones, [[], [0], [n // 2, n - 2], [n - 1]]):
        x = np.full(n, usual, dtype)
        x[place] = odd
        a = nd.asarray(x.reshape(-1, 100), copy=True)
        for name in ["min", "max", "argmin", "argmax", "any", "all"]:
            assert_same(getattr(nd, name)(a), getattr(np, name)(x))


@pytest.mark.parametrize("dtype", DTYPES)
def test_indices_and_masks(dtype):
    a, x = pair((70, 3), dtype)
    rows, mask = np.array([69, -70, 5, 5, -1]), sample((70, 3), "bool", 1)
    for key in [rows, rows.astype("int8"), (rows, 1), mask, mask[:, 0], np.zeros(70, bool)]:
        assert_same(a[key], x[key])
        assert_same(a[::-1][key], x[::-1][key])
    for beyond in (70, -71):
        with pytest.raises(IndexError):
            a[nd.asarray([0, beyond])]


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128", "int64"])
def test_small_products(dtype):
    for m, k, n in itertools.product([1, 3, 8, 17], repeat=3):
        # Whole numbers make every order of the sums exact.
        x, y = (sample(shape, dtype, k).round() for shape in [(m, k), (k, n)])
        a, b = nd.asarray(x, copy=True), nd.asarray(y, copy=True)
        assert_same(a @ b, x @ y)
        assert_same(b.T @ a.T, y.T @ x.T)
        assert_same(a[::-1] @ b[:, 0], x[::-1] @ y[:, 0])
        assert_same(a[0] @ b, x[0] @ y)
        assert a[0] @ b[:, -1] == x[0] @ y[:, -1]


def test_a_repeated_pass_takes_new_arrays_scalars_and_overlaps():
    arrays = [pair((120, 130), seed=seed) for seed in range(3)]
    for step, ((a, x), (b, y)) in enumerate(itertools.product(arrays, repeat=2)):
        for to, source in [(a, b), (x, y)]:
            to[1:-1] = (source[2:] - source[:-2]) * (0.125 * step) + source[1:-1]
        assert_same(a, x)
        assert_same((a * step - b).max(axis=0), (x * step - y).max(axis=0))


@pytest.mark.parametrize("n", LENGTHS)
def test_out(n):
    (a, x), (b, y), (narrow, z) = pair(n), pair((2, n), seed=1), pair(n, "float32")
    for space, p, q, r in [(xp, a, b, narrow), (np, x, y, z)]:
        assert space.add(p, q, out=q) is q
        space.negative(p[::-1], p)
        space.multiply(p, 3, out=q)
        space.subtract(p, q[0], out=r)
        with pytest.raises(TypeError):
            space.add(p, 1j, out=p)
        with pytest.raises(ValueError, match="broadcast"):
            space.add(p, q, out=p)
    for ours, theirs in [(a, x), (b, y), (narrow, z)]:
        assert_same(ours, theirs)


@pytest.mark.parametrize("points", [3, 5000])
def test_interpolation_in_a_long_table(points):
    knots, x = np.sort(sample(4000)), sample(points, seed=1) * 1.1
    assert_close(nd.interp(x, knots, np.sin(knots)), np.interp(x, knots, np.sin(knots)), 0, 1e-14)
    with pytest.raises(nd.ArgumentError, match="ascending"):
        nd.interp(x, knots[::-1], knots)


def test_a_write_among_many_readers_changes_none_of_them():
    a, x = pair(60_000)
    windows = [(a[k : k + 5000] * 2, x[k : k + 5000] * 2) for k in range(0, 55_000, 100)]
    for k in range(0, 60_000, 997):
        a[k] = x[k] = 100
    for ours, theirs in [*windows, (a, x)]:
        assert_same(ours, theirs)


@pytest.mark.parametrize("value", [2.5, 7, -0.0, 1e308, 2**40, True])
def test_functions_of_plain_numbers(value):
    for name in ["sqrt", "negative" if value is not True else "abs", "isfinite", "floor"]:
        ours, theirs = getattr(xp, name)(value), getattr(np, name)(value)
        assert (str(ours.dtype), str(ours)) == (str(theirs.dtype), str(theirs))
    assert str(xp.maximum(value, 3)) == str(np.maximum(value, 3))


def test_numpy_runs_calls_on_numbers_that_ndfuse_lacks():
    def draws(space):
        space.random.seed(3)
        return [space.random.rand(), space.random.randint(9), space.random.normal(1.0, 2, 4)]

    ours, theirs = draws(xp), draws(np)
    assert [(type(x), x) for x in ours[:2]] == [(type(x), x) for x in theirs[:2]]
    assert_same(ours[2], theirs[2])
    with pytest.raises(ValueError, match="negative"):
        xp.random.rand(-1)


def test_items_by_position():
    a, x = pair((4, 5), "int32")
    for place in [(7,), (-1,), (3, -2), ((1, 2),)]:
        for ours, theirs in [(a, x), (a.T[:4], x.T[:4])]:
            assert type(ours.item(*place)) is int
            assert ours.item(*place) == theirs.item(*place)
    for place in [(20,), (-21,), (4, 0)]:
        with pytest.raises(IndexError):
            a.item(*place)


def test_short_forms_of_creation_and_reshaping():
    a, x = pair((4, 6), "float32")
    for ours, theirs in [(a, x), (a.T, x.T), (a[:, ::2], x[:, ::2])]:
        for name in ["zeros_like", "ones_like", "ravel", "transpose"]:
            made, expected = getattr(xp, name)(ours), getattr(np, name)(theirs)
            assert_same(made, expected)
            assert made.strides == expected.strides
        assert xp.empty_like(ours).strides == np.empty_like(theirs).strides
    for bounds in [(5,), (0,), (-3,), (2, 9), (9, 2), (9, -2, -3), (1.5,), (True, 4)]:
        assert_same(xp.arange(*bounds), np.arange(*bounds))
