"""The array functions at the ends of each dtype's range."""

import mpmath
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import scipy.spatial.distance
import scipy.stats

import ndfuse as nd
from support import assert_close, assert_same


@pytest.mark.parametrize("scale", [1e20, 1e-25])
def test_squares_that_float32_cannot_hold(scale):
    x = np.array([[scale, 2 * scale, 4 * scale], [1, 3, 2], [3 * scale, scale, 0]], "float32")
    assert_close(nd.corrcoef(x), np.corrcoef(x).astype("float32"), 1e-6)
    for metric in ("cosine", "euclidean"):
        expected = scipy.spatial.distance.cdist(x[:2], x[2:], metric)
        assert_close(nd.cdist(x[:2], x[2:], metric), expected.astype("float32"), 1e-6)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_plain_numbers_are_rounded_to_16_bits(dtype):
    x = nd.asarray([0.1, 0.2, 0.35, 0.7], dtype=dtype)
    assert nd.isclose(x, 0.1).tolist() == [True, False, False, False]
    assert nd.histogram(x, 3, range=(0.1, 0.7))[0].tolist() == [2, 1, 1]
    assert nd.histogram(x, 2, range=(0, 1e5))[0].tolist() == [4, 0]


@pytest.mark.parametrize(
    ("xp", "fp"), [([1, 2], [-np.inf, 1]), ([1, 2], [1, np.inf]), ([-np.inf, 2], [1, 3])]
)
def test_interpolating_beside_an_infinity(xp, fp):
    assert_same(nd.interp([1.5, 2], xp, fp), np.interp([1.5, 2], xp, fp))


@pytest.mark.parametrize(("start", "step"), [(2**64 - 2, 1), (2**64 - 5000, 1), (0, 2**62 + 1)])
def test_a_range_to_the_end_of_uint64(start, step):
    assert nd.arange(start, 2**64, step, dtype="uint64").tolist() == list(range(start, 2**64, step))


def test_a_range_past_the_dtype_is_refused():
    for stop, step, dtype in [(2**65, 2**62, "uint64"), (300, 1, "int8"), (10**30, 10**29, None)]:
        with pytest.raises(OverflowError):
            nd.arange(0, stop, step, dtype=dtype)


def test_clipping_by_integers_of_the_other_sign():
    x = nd.asarray([0, 2**53 + 1, 2**64 - 1], dtype="uint64")
    assert nd.clip(x, np.int64(-5), np.int64(2**60 + 1)).tolist() == [0, 2**53 + 1, 2**60 + 1]
    y = nd.asarray([-1, 2**62 + 1])
    assert nd.clip(y, np.uint64(0), np.uint64(2**64 - 1)).tolist() == [0, 2**62 + 1]


@pytest.mark.parametrize("mode", ["constant", "edge", "wrap", "reflect", "symmetric"])
def test_padding_that_cannot_fit_is_refused_at_once(mode):
    with nd.Context(max_primary_memory=1 << 20), pytest.raises(MemoryError):
        nd.pad(nd.asarray([1, 2]), 2**40, mode=mode)


def test_an_average_is_not_of_integers():
    x = nd.asarray([1, 0, 3])
    for method in (x.mean, x.var, x.std):
        with pytest.raises(nd.DTypeError, match="cast the result"):
            method(dtype="int64")


def test_membership_at_any_rank():
    x = nd.asarray([[1, 2], [3, 4]])
    assert (2 in x, 5 in x, 2.5 in x) == (True, False, False)


def test_covariances_about_a_large_mean():
    x = np.float32([[1e7, 1e7 + 1, 1e7, 1e7 + 1], [0, 1, 0, 1]])
    assert_close(nd.cov(x), np.cov(x).astype("float32"), 1e-6)
    assert np.isnan(nd.corrcoef(np.float32([[0.1] * 7, [0.3] * 7]))).all()


def test_a_variance_whose_drift_cannot_be_squared():
    x = np.full(1000, 1.1e24, "float32")
    x[::2] = np.nextafter(x[0], np.float32("inf"))
    assert float(nd.nanvar(x)) == pytest.approx(np.var(x.astype(float)), rel=1e-4)


def test_the_edges_of_a_histogram_stay_apart():
    for edges in (2**60 + np.array([0, 1, 9]), np.array([-5, -2, 7])):
        expected = np.histogram(edges, edges, density=True)[0]
        assert_close(nd.histogram(edges, edges, density=True)[0], expected, 1e-15)
    for x, ends in [([1e8, 1e8], None), ([1, 2], (0, 1e39))]:
        with pytest.raises(nd.ArgumentError, match="cannot tell apart"):
            nd.histogram(np.float32(x), 3, range=ends)


def test_a_median_is_rounded_once():
    pairs = np.vstack([np.random.default_rng(0).normal(size=(99, 2)), [-1e16, 1e16 + 2]])
    assert_same(nd.median(pairs, axis=1), np.median(pairs, axis=1))
    assert nd.median([1.5e308, 1.7e308]) == 1.6e308


def test_a_few_choices_from_very_many():
    rng = nd.random.default_rng(0)
    assert len(set(rng.choice(10**15, 3, replace=False).tolist())) == 3
    draws = np.array([rng.choice(32, 4, replace=False).tolist() for _ in range(1500)])
    assert all(len(set(row)) == 4 for row in draws)
    for place in draws.T:
        assert scipy.stats.chisquare(np.bincount(place, minlength=32)).pvalue > 1e-3


def test_draws_with_extreme_parameters():
    rng = nd.random.default_rng(0)
    narrow = np.asarray(rng.truncated_normal(1e-17, 2e-17, 2000))
    assert scipy.stats.kstest(narrow, "uniform", (1e-17, 1e-17)).pvalue > 1e-3
    assert np.mean(np.asarray(rng.choice(2, 4000, p=[5e-324] * 2))) == pytest.approx(0.5, abs=0.03)
    odd = np.asarray(rng.binomial(2**52, 0.5, 4000)) % 2
    assert odd.mean() == pytest.approx(0.5, abs=0.03)
    with pytest.raises(nd.ArgumentError, match="2\\^52"):
        rng.binomial(2**52 + 1, 0.5)


@pytest.mark.parametrize("dtype", ["float32", "complex64", "float64", "complex128"])
def test_covariances_whose_sums_of_products_overflow(dtype):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3, 5000)) + (1j * rng.normal(size=(3, 5000)) if "complex" in dtype else 0)
    root = 2.0 ** (np.finfo(dtype).maxexp // 2 - 2)
    units = np.array([[root], [1 / root], [1]])
    expected = (np.cov(x) * (units * units.T)).astype(dtype)
    assert_close(nd.cov((x * units).astype(dtype)), expected, 1e-3)
    # Here even the sum behind the mean overflows.
    huge = ((x + 9) * (root**2 / 4)).astype(dtype)
    assert_close(nd.corrcoef(huge), np.corrcoef(x).astype(dtype), 1e-3)
    assert np.array_equal(np.diag(nd.cov(huge)).real, [np.inf] * 3)


def assert_parts_close(actual, expected, rtol):
    """NumPy's own comparison takes any two complex numbers with a NaN part for equal."""
    for part in (np.real, np.imag):
        np.testing.assert_allclose(part(np.asarray(actual)), part(expected), rtol, equal_nan=False)


@pytest.mark.parametrize(
    "a",
    [
        np.diag([2000.0, 0]),
        np.diag([2000 + 1j, 1j, 900]),
        [[2000, 1j], [0, 1]],
        [[2000, -1], [-1, 2000]],
        [[2000, 1], [-3, 1]],
        [[2000 + 1j, 1], [1j, 1]],
        [[-1e-3, 1, 0], [0, 2000, 1], [0, 0, -1e-3]],
        [[1, 0, 0], [-1, 2000, 0], [1, 0, 1]],
        scipy.linalg.block_diag([[3000, 1], [1, 3]], [[1, 2], [3, 4]], [[800, -1], [0, 0]]),
    ],
)
def test_an_overflow_in_expm_spoils_nothing_else(a):
    exact = np.array(mpmath.expm(mpmath.matrix(np.asarray(a).tolist())).tolist(), complex)
    batch = nd.linalg.expm(np.stack([a, np.zeros_like(a)]))
    assert_parts_close(batch, np.stack([exact, np.eye(len(a))]), 1e-11)


@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "ihfft", "fftn", "ifftn", "rfftn"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_scaling_a_transform_makes_no_nan_of_an_infinity(dtype, name, norm):
    x = np.array([[np.inf, 1, 0, 0], [0, 0, 0, 2]], dtype)
    assert_parts_close(
        getattr(nd.fft, name)(x, norm=norm), getattr(np.fft, name)(x, norm=norm), 1e-6
    )


def test_a_long_transform_of_an_infinity():
    x = np.zeros(1 << 18)
    x[0] = np.inf
    assert_parts_close(nd.fft.ifft(x), np.fft.ifft(x), 0)


@pytest.mark.parametrize("name", ["ifft", "irfft", "ifftn", "irfftn"])
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_transforms_whose_sums_overflow_before_they_are_divided(dtype, name):
    x = np.random.default_rng(0).uniform(1, 2, (6, 37, 2)) @ [1, 1j]
    unit = 2.0 ** (np.finfo(dtype).maxexp - 3)
    found = np.asarray(getattr(nd.fft, name)((x * unit).astype(dtype))) / unit
    np.testing.assert_allclose(found, getattr(np.fft, name)(x), 0, 20 * np.finfo(dtype).eps)


@pytest.mark.parametrize("end", [complex(np.inf, 2), complex(2, -np.inf)])
def test_interpolating_beside_a_complex_infinity(end):
    given = ([0, 0.25, 1, 1.5], [0, 1, 2], [1 + 1j, end, 3j])
    assert_parts_close(nd.interp(*given), np.interp(*given), 1e-15)


@pytest.mark.parametrize("shape", [(30, 3), (3, 30)])
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_least_squares_at_the_ends_of_the_range(dtype, shape):
    rng = np.random.default_rng(0)
    a, b = rng.integers(-8, 9, shape), rng.integers(-8, 9, shape[0])
    limits = np.finfo(dtype)
    for unit in (2.0 ** (limits.maxexp - 4), 2.0 ** (limits.minexp - 12)):
        fit = nd.linalg.lstsq((a * unit).astype(dtype), (b * unit).astype(dtype))
        assert_close(fit.solution, np.linalg.lstsq(a, b)[0].astype(dtype), 0, 20 * limits.eps)


def test_a_sparse_mean_whose_sum_overflows():
    a = scipy.sparse.csr_array(np.array([[3e38, 1], [3e38, 0], [0, 2]], "float32"))
    assert_close(nd.sparse.mean(a, 0), a.mean(0), 1e-6)


def test_real_sparse_factors_keep_the_parts_of_a_right_side_apart():
    x = nd.sparse.solve(nd.sparse.eye_array(1) * -2, [complex(4, np.inf)])
    assert_parts_close(x, [complex(-2, -np.inf)], 0)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
@pytest.mark.parametrize("length", [4, 8, 12, 1000, 100_000])
def test_no_part_of_a_product_overflows_by_itself(dtype, length):
    big = 2.0 ** (np.finfo(dtype).maxexp * 3 // 4)
    for pattern in ([big, 1 / big], [1 / big, big, big, 1 / big], [0, big, big, big]):
        x = np.resize(pattern, (3, length)).astype(dtype)
        for a, axis in ((x[0], None), (x, 1), (x.T.copy(), 0), (x, (0, 1))):
            assert_same(nd.prod(nd.asarray(a), axis=axis), np.prod(a, axis=axis))
    assert nd.prod(nd.arange(length, dtype=dtype)) == 0
