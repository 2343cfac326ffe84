import itertools
import math

import numpy as np
import pytest

import ndfuse as nd
from support import DTYPES, INTEGERS, assert_close, assert_same, sample

SHAPES = [
    (),
    (1,),
    (7,),
    (3000,),
    (40_000,),
    (5, 3),
    (300, 17),
    (3, 20_000),
    (70, 1, 90),
    (9, 40, 6),
]
EXACT = ["min", "max", "any", "all", "count_nonzero", "argmin", "argmax"]


def axis_choices(name, rank):
    several = [] if name.startswith("arg") else [(), *itertools.combinations(range(rank), 2)]
    return [None, *range(-rank, 0), *several]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", [*EXACT, "sum", "mean", "var", "std"])
def test_against_numpy(name, dtype):
    for shape, transposed in itertools.product(SHAPES, [False, True]):
        x = sample(shape, dtype)
        x, ours = (x.T, nd.asarray(x).T) if transposed else (x, nd.asarray(x))
        for axis in axis_choices(name, x.ndim):
            options = {"axis": axis, "keepdims": transposed}
            actual = getattr(nd, name)(ours, **options)
            expected = np.asarray(getattr(np, name)(x, **options))
            if name in EXACT or expected.dtype.kind in "iu":
                assert_same(actual, expected)
                continue
            wide = x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)
            exact = np.asarray(getattr(np, name)(wide, **options)).astype(expected.dtype)
            error = 8 * np.finfo(expected.dtype).eps
            count = x.size // expected.size if name == "sum" else 1
            assert_close(actual, exact, error, 4 * float(error) * math.sqrt(count))


@pytest.mark.parametrize("dtype", DTYPES)
def test_products(dtype):
    x = sample((3, 4), dtype)
    for axis in (None, 0, 1):
        expected = np.asarray(np.prod(x, axis=axis))
        rtol = 20 * np.finfo(dtype).eps if expected.dtype.kind in "fc" else 0
        if np.isfinite(expected).all():
            assert_close(nd.prod(x, axis=axis), expected, rtol)


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
def test_sums_of_extreme_integers_do_not_wrap_early(dtype):
    ends = [True] if dtype == "bool" else [np.iinfo(dtype).min, np.iinfo(dtype).max]
    for end, shape in itertools.product(ends, [(300_001,), (50, 3001), (3, 70_001), (9000, 9)]):
        x = np.full(shape, end, dtype)
        assert_same(nd.sum(x, axis=-1), np.asarray(np.sum(x, axis=-1)))


@pytest.mark.parametrize("name", ["min", "max", "argmin", "argmax"])
def test_the_first_extreme_of_a_long_run_is_found_anywhere(name):
    for extreme, place in itertools.product([np.nan, -20, 20], [0, 4095, 4096, 150_000, 299_999]):
        x = sample(300_001, "float32")
        x[[place, -1]] = extreme
        assert_same(getattr(nd, name)(x), np.asarray(getattr(np, name)(x)))


def test_a_dtype_applies_to_the_elements_first():
    x = np.array([100.7, 100.7, 100.7])
    assert_same(nd.sum(x, dtype=nd.int8), np.asarray(np.sum(x, dtype="int8")))
    assert_same(nd.prod(x, dtype=nd.uint16), np.asarray(np.prod(x, dtype="uint16")))


@pytest.mark.parametrize("length", [5, 500, 50_000])
def test_sums_of_infinities(length):
    x = np.ones((3, length))
    x[:2, 1] = np.inf
    x[1, -1] = -np.inf
    for ours in (nd.asarray(x), nd.asarray(x, order="F")):
        assert_same(nd.sum(ours, axis=1), np.array([np.inf, np.nan, length]))


def test_a_long_sum_is_as_good_as_an_exact_one():
    x = np.random.default_rng(0).random(3_000_000)
    assert float(nd.sum(x)) == pytest.approx(math.fsum(x), rel=3e-16, abs=0)


def test_correction():
    x = sample((6, 4))
    assert_close(nd.var(x, axis=0, correction=1.5), np.var(x, axis=0, ddof=1.5), 1e-14)
    assert math.isnan(nd.std(x, correction=24))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("name", ["min", "max", "argmin", "argmax"])
@pytest.mark.parametrize("odd", [0, complex(0, np.nan), complex(np.nan, 0), complex(0, np.inf)])
@pytest.mark.parametrize("length", [1, 7, 8, 37, 3000])
def test_complex_extremes_break_ties_and_find_nans(dtype, name, odd, length):
    rng = np.random.default_rng(length)
    x = (rng.integers(-9, 10, (40, length)) + 1j * rng.integers(-2, 3, (40, length))).astype(dtype)
    x[np.arange(40), rng.integers(length, size=40)] = odd
    for axis in (None, 1):
        got = getattr(nd, name)(nd.asarray(x), axis=axis)
        np.testing.assert_array_equal(np.asarray(got), getattr(np, name)(x, axis=axis))
