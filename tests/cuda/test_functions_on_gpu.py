"""The cases that the CPU is held to, and sizes at which the GPU's own steps repeat."""

import os
import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest

import ndfuse as nd

FUNCTIONS = runpy.run_path(Path(__file__).resolve().parents[1] / "python/function_cases.py")
# On the stand-ins, each new layout and dtype has its kernels compiled, which takes long.
THOROUGH = os.environ.get("NDFUSE_LONG_TESTS") or not os.environ.get("NDFUSE_TEST_STAND_INS")


def host(x):
    assert x.device == "cuda:0"
    return np.asarray(x.to_device("cpu"))


@pytest.mark.parametrize("name", FUNCTIONS["CASES"])
def test_like_numpy(name):
    case = FUNCTIONS["CASES"][name]
    runs = [("strided", case.dtypes[0])]
    if THOROUGH:
        runs += [("strided", "float32")] * ("fft" in name and "float32" in case.dtypes)
        runs += [("pending", case.dtypes[-1]), *[("empty", case.dtypes[0])] * case.takes_empty]
    with np.errstate(all="ignore"):
        for layout, dtype in runs:
            FUNCTIONS["check"](name, layout, dtype)


@pytest.mark.parametrize("dtype", ["int8", "float16"])
def test_narrow_dtypes(dtype):
    x = np.random.default_rng(0).integers(-128, 128, 999).astype(dtype)
    order = np.argsort(x, stable=True)
    np.testing.assert_array_equal(host(nd.argsort(x)), order)
    np.testing.assert_array_equal(host(nd.searchsorted(x[order], x)), x[order].searchsorted(x))
    if dtype == "int8":
        sums = nd.cumulative_sum(x, dtype=dtype)
        np.testing.assert_array_equal(host(sums), np.cumsum(x, dtype=dtype))


def test_long_sorts_scans_and_scatters():
    rng = np.random.default_rng(0)
    x = rng.choice([np.nan, 0.0, -0.0, *rng.normal(size=99)], 70_001)
    bins = rng.integers(0, 50, len(x))
    np.testing.assert_array_equal(host(nd.argsort(x)), np.argsort(x, stable=True))
    np.testing.assert_array_equal(host(nd.cumulative_sum(bins)), np.cumsum(bins))
    np.testing.assert_array_equal(host(nd.bincount(bins)), np.bincount(bins))
    np.testing.assert_array_equal(host(nd.asarray(x)[x > 0]), x[x > 0])
    np.testing.assert_array_equal(
        host(nd.bincount(bins, np.nan_to_num(x))), np.bincount(bins, np.nan_to_num(x))
    )


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.random(999),
        lambda rng: rng.integers(-5, 3 * 2**61, 999),
        lambda rng: rng.bernoulli(0.3, 999),
        lambda rng: rng.binomial([5, 500], 0.3, (500, 2)),
        lambda rng: rng.permutation(999),
        lambda rng: rng.choice(3, 999, p=[1, 2, 3]),
        lambda rng: rng.normal(size=999, dtype="float32"),
        lambda rng: rng.lognormal(size=999),
        lambda rng: rng.exponential(size=999),
        lambda rng: rng.truncated_normal(1, 3, 999),
    ],
)
def test_draws_are_the_cpus(draw):
    actual = host(draw(nd.random.Generator(7)))
    with nd.Context(default_device="cpu"):
        expected = np.asarray(draw(nd.random.Generator(7)))
    if actual.dtype.kind == "f":
        np.testing.assert_array_max_ulp(actual, expected, 32)
    else:
        np.testing.assert_array_equal(actual, expected, strict=True)


def test_a_loop_of_one_element_whose_position_equals_a_constant():
    assert nd.arange(1, device="cuda").tolist() == [0]


def test_lists_and_pickles():
    x = nd.asarray([[1, 2], [3, 4]]).T
    assert x.tolist() == host(pickle.loads(pickle.dumps(x))).tolist() == [[1, 3], [2, 4]]
    with pytest.raises(nd.DeviceError, match="to_device"):
        x[nd.asarray([0], device="cpu")]


def test_a_transform_whose_sums_overflow_before_they_are_divided():
    found = nd.fft.ifft(nd.full(4, 2.0**127, dtype=nd.complex64))
    assert found.to_device("cpu").tolist() == pytest.approx([2.0**127, 0, 0, 0], abs=2.0**107)
