"""The cases that the CPU is held to, and sizes at which the GPU's own steps repeat."""

import math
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
REAL = "NDFUSE_TEST_STAND_INS" not in os.environ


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
    weights = np.nan_to_num(x)
    exact = [math.fsum(weights[bins == k]) for k in range(50)]
    np.testing.assert_array_max_ulp(host(nd.bincount(bins, weights)), exact, 1)


def assert_same_bits(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert actual.tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    "dtype", ["float32", *["float64", "int16", "uint8", "int64"] * bool(THOROUGH)]
)
@pytest.mark.parametrize(
    "shape", [(700, 5), (3, 2048), (2, 2049), (3, 9000), *[(3_000_001,)] * REAL]
)
def test_sorts_are_stable(shape, dtype):
    rng = np.random.default_rng(0)
    values = [*rng.normal(size=999) * 50, *[np.nan, -np.nan, -0.0, np.inf] * ("float" in dtype)]
    x = rng.choice([0, *values], shape).astype("int64" if "int" in dtype else dtype).astype(dtype)
    assert_same_bits(host(nd.sort(x)), np.take_along_axis(x, np.argsort(x, stable=True), -1))
    backwards = np.argsort(-x.astype("float64"), stable=True)
    assert_same_bits(host(nd.argsort(x, descending=True)), backwards)


@pytest.mark.parametrize(
    "shape", [(1, 33, 1), (3, 8193, 1), (2, 1100, 3), (4096, 40, 1), *[(1, 40_000_001, 1)] * REAL]
)
def test_scans(shape):
    x = np.random.default_rng(0).integers(-9, 10, shape).astype("float64")
    x[:, :2] = -0.0
    assert_same_bits(host(nd.cumulative_sum(x, axis=1)), np.cumsum(x, axis=1))


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
def test_no_part_of_a_product_overflows_by_itself(dtype):
    for x in (np.arange(9000), np.tile([2.0**60, 2.0**60, 2.0**-60, 2.0**-60], 2500)[2:]):
        x = x.astype(dtype)
        np.testing.assert_array_equal(host(nd.cumulative_prod(x)), np.cumprod(x))
        assert complex(nd.prod(x)) == np.cumprod(x)[-1]
    columns = np.tile([2.0**99, 2.0**-99], (2, 3000)).T.astype(dtype)
    assert host(nd.prod(columns, axis=0)).tolist() == [1, 1]


@pytest.mark.parametrize("size", [7, 6000, 200_000])
@pytest.mark.parametrize("run", [(), (3,)])
def test_the_last_of_equal_indices_wins(size, run):
    rng = np.random.default_rng(0)
    where, values = rng.integers(-size, size, 9000), rng.random((9000, *run))
    expected = rng.random((2 * size, *run))
    x = nd.asarray(expected)
    x[::-2][where] = expected[::-2][where] = values
    assert_same_bits(host(x), expected)


@pytest.mark.parametrize("size", [40, 100_000])
@pytest.mark.parametrize(
    "dtype", ["float32", "complex128", "int16", *["float16", "uint64"] * bool(THOROUGH)]
)
def test_each_sum_of_add_at_is_as_good_as_its_own_terms(size, dtype):
    rng = np.random.default_rng(0)
    where = rng.integers(40, size=9000) * (size // 40)
    terms = rng.integers(1, 99, (9000, 2)).astype(dtype)
    if dtype in ("float32", "complex128"):
        terms *= (2.0 ** (where // (size // 40) * 6 - 140))[:, None] * (
            1 - 2j if "x" in dtype else 1
        )
    x = nd.zeros((size, 3), dtype=dtype)
    nd.add_at(x[::-1, 1:], where, terms)
    expected = np.zeros((size, 3), "float64" if dtype == "float16" else dtype)
    np.add.at(expected[::-1, 1:], where, terms)
    np.testing.assert_array_equal(host(x), expected.astype(dtype))


def test_long_sums_of_add_at_keep_special_values():
    inf, tiny = np.inf, 5e-324
    pairs = [[inf, 1], [inf, -inf], [np.nan, 1], [-inf, -inf], [-0.0, -0.0], [0.0, -0.0]]
    terms = np.repeat([*pairs, [tiny, tiny], [1e308, 1e308], [1e308, -1e308]], 200, axis=0)
    terms[-200:] /= 1024
    where = np.repeat(np.arange(9), 400)
    expected = np.full(10, -0.0)
    x = nd.asarray(expected)
    nd.add_at(x, where, terms.ravel())
    with np.errstate(all="ignore"):
        np.add.at(expected, where, terms.ravel())
    assert list(map(str, host(x))) == list(map(str, expected))


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex128"])
def test_gathers_check_their_indices(dtype):
    a = np.arange(6 * 7 * 8).reshape(6, 7, 8).astype(dtype)
    i = np.array([[5, -6], [0, -1]], "int32")
    for view in (np.s_[:], np.s_[::-1, 1:, 1:]):
        for key in ((i,), (i, i.T), (i, i.T, i)):
            assert_same_bits(host(nd.asarray(a)[view][key]), a[view][key])
    for index in (6, -7, -(2**63)):
        with pytest.raises(IndexError, match=f"index {index} is out of range for axis 0"):
            nd.asarray(a)[nd.asarray([0, index])]


@pytest.mark.parametrize("share", [0.001, 0.5, 1])
def test_masks_of_several_pieces(share):
    x = np.random.default_rng(0).random(3_000_001 if REAL else 9001, "float32")
    mask = nd.asarray(x < share)[1:]
    assert_same_bits(host(nd.asarray(x)[1:][mask]), x[1:][x[1:] < share])
    assert_same_bits(host(nd.nonzero(mask)[0]), np.flatnonzero(x[1:] < share))


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
def test_transforms_along_several_axes_are_one_job(name):
    x = np.random.default_rng(0).normal(size=(2, 3, 4, 5, 2)).view("complex128")[..., 0]
    x = x.real if name == "rfftn" else x
    for lengths in [(4, 6), (3, 4, 7)]:
        axes = tuple(range(-len(lengths), 0))
        with nd.current_context().child(profiling=True) as context:
            found = host(getattr(nd.fft, name)(nd.asarray(x), s=lengths, axes=axes))
        assert sum(record.ops.endswith("fft") for record in context.profile().passes) == 1
        np.testing.assert_allclose(found, getattr(np.fft, name)(x, lengths, axes), atol=1e-13)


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
