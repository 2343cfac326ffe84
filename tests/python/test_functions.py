"""Each function against NumPy or SciPy, and the edges that small matrices do not reach."""

import math
from fractions import Fraction

import numpy as np
import pytest
import scipy.special

import ndfuse as nd
from function_cases import CASES, check, descending_order
from support import DTYPES, FLOATS, INTEGERS, assert_close, assert_same, data_file, sample


@pytest.mark.parametrize("name", CASES)
def test_like_numpy(name):
    layouts = ["plain", "strided", "pending", "compressed"]
    for layout in [*layouts, "empty"] if CASES[name].takes_empty else layouts:
        for dtype in CASES[name].dtypes:
            print(layout, dtype)
            check(name, layout, dtype)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("dtype", [*FLOATS, "int64", "uint32", "int16", "uint16", "int8", "uint8"])
def test_long_sorts_are_stable(dtype, threads):
    rng = np.random.default_rng(0)
    x = np.frombuffer(rng.bytes(300_007 * np.dtype(dtype).itemsize), dtype).copy()
    x[::3] = (
        x[: len(x[::3])]
        if x.dtype.kind != "f"
        else rng.choice([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, 1], len(x[::3]))
    )
    order = np.argsort(x, stable=True)
    with nd.Context(max_threads=threads):
        assert_same(nd.argsort(x), order)
        result = np.asarray(nd.sort(x))
        down = nd.argsort(x, descending=True)
        assert_same(nd.sort(x, descending=True), x[down])
    np.testing.assert_array_equal(result, x[order])
    np.testing.assert_array_equal(np.signbit(result[result == 0]), np.signbit(x[x == 0]))
    assert_same(down, np.argsort(-x, stable=True) if x.dtype.kind == "f" else descending_order(x))


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, *FLOATS])
def test_a_search_does_not_copy_what_it_searches(dtype):
    x = np.sort(sample(10**6, dtype))
    wanted, stored = sample(9, dtype, 1), nd.asarray(x)
    with nd.Context(max_primary_memory="100K"):
        for side in ("left", "right"):
            assert_same(nd.searchsorted(stored, wanted, side=side), x.searchsorted(wanted, side))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_scans_of_integers_wrap_and_take_only_their_results(dtype):
    x = sample(10**6, dtype) | 1
    stored = nd.asarray(x)
    for name in ("cumulative_sum", "cumulative_prod"):
        with nd.Context(max_primary_memory=x.nbytes * 11 // 10):
            assert_same(getattr(nd, name)(stored, dtype=dtype), getattr(np, name)(x, dtype=dtype))


def test_nan_sorts_last_and_equals_nothing():
    x = nd.asarray([np.nan, 1, np.nan, -np.inf, 1])
    assert nd.argsort(x, descending=True).tolist() == [1, 4, 3, 0, 2]
    assert nd.unique_counts(x).counts.tolist() == [1, 2, 1, 1]
    assert nd.isin(x, x).tolist() == [False, True, False, True, True]
    assert nd.searchsorted(nd.sort(x), [np.inf, np.nan]).tolist() == [3, 3]


def test_integers_of_both_signs_are_searched_exactly():
    big = np.array([0, 2**63 - 1, 2**63, 2**64 - 1], "uint64")
    signed = np.array([-1, 0, 2**63 - 2, 2**63 - 1])
    assert nd.searchsorted(big, signed).tolist() == [0, 0, 1, 1]
    assert nd.searchsorted(signed, big).tolist() == [1, 3, 4, 4]
    assert nd.isin(signed, big).tolist() == [False, True, False, True]
    assert nd.searchsorted(np.array([1, 2], "int8"), 1000).item() == 2


@pytest.mark.parametrize("shape", [(200_001,), (3, 70_001), (70_001, 3), (9, 40, 600)])
def test_long_scans_and_masks(shape):
    x = sample(shape, "int32")
    for axis in range(len(shape)):
        assert_same(nd.cumulative_sum(x, axis), np.cumsum(x, axis))
    for mask in (x > 0, x > 7, x > 99, x < 99):
        for dtype in ("int8", "float16", "float32", "int64", "complex128"):
            assert_same(nd.asarray(x, dtype)[mask], x.astype(dtype)[mask])
        assert_same(nd.nonzero(mask)[-1], np.nonzero(mask)[-1])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("length", [1 << 20, 2 * 729 * 875, 1001 * 1027, 2 * 524_309])
def test_long_transforms(length, dtype):
    x, y = np.random.default_rng(0).standard_normal((2, 2, length), dtype)
    z = x + 1j * y
    for name, given in [("fft", z), ("ifft", z), ("rfft", x), ("irfft", z[:, : length // 2 + 1])]:
        actual = np.asarray(getattr(nd.fft, name)(given, n=length))
        expected = getattr(np.fft, name)(given.astype(np.result_type(given, "float64")), length)
        assert actual.dtype == (dtype if name == "irfft" else z.dtype)
        error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
        assert error < 8 * np.finfo(dtype).eps, name


@pytest.mark.parametrize("shape", [(0,), (0, 0), (2, 0), (0, 3)])
def test_a_mask_may_have_lengths_of_zero(shape):
    x, mask = nd.ones((2, 3)), np.ones(shape, bool)
    assert_same(x[mask], np.ones((2, 3))[mask])
    x[mask] = 5
    nd.add_at(x, mask, 5)
    assert_same(x, np.ones((2, 3)))


@pytest.mark.parametrize("k", [2**63, 2**200, np.int64(9)])
def test_far_diagonals_miss_the_matrix(k):
    x = np.ones((2, 3))
    for result in (nd.eye(2, 3, k=k), nd.eye(2, 3, k=-k), nd.triu(x, k), nd.tril(x, -k)):
        assert_same(result, 0 * x)
    assert_same(nd.tril(x, k), x)
    with pytest.raises(TypeError):
        nd.tril(x, 0.5)


def test_running_sums_of_float32_do_not_drift():
    tenth = np.float32(0.1)
    assert_close(nd.cumulative_sum(nd.full(1 << 20, tenth))[-1], tenth * np.float32(1 << 20), 1e-7)


def test_float_tallies_add_in_the_order_of_the_index():
    x = sample(100_000, "float32")
    bins = np.random.default_rng(0).integers(0, 7, len(x))
    expected = np.zeros(7, "float32")
    np.add.at(expected, bins, x)
    totals = nd.zeros(7, "float32")
    nd.add_at(totals, bins, x)
    assert_same(totals, expected)


def test_exponentials_at_the_edges():
    rows = np.array(
        [[-np.inf, -np.inf], [np.inf, 1], [0, -40], [np.nan, 1], [1e308, 1e308], [-np.inf, 3]]
    )
    assert_close(nd.logsumexp(rows, axis=1), scipy.special.logsumexp(rows, axis=1), 1e-15)
    assert nd.logsumexp(nd.zeros(0)).item() == -math.inf


def test_quantiles_at_the_edges():
    assert nd.median([-1.7e308, 1.7e308]).item() == 0
    assert nd.quantile([1, 2, math.inf], [0.5, 0.75, 1]).tolist() == [2, math.inf, math.inf]
    assert math.isnan(nd.median(nd.zeros(0)))
    assert math.isnan(nd.nanmedian([math.nan]))


def test_near_rows_keep_their_distance():
    a = np.array([[1e8, 1.0]])
    assert nd.cdist(a, a + np.array([0, 0.5])).item() == 0.5
    assert nd.paired_distances([1.0, 0], [1.0, 1e-10], "cosine").item() == pytest.approx(
        5e-21, rel=1e-9, abs=0
    )


@pytest.mark.parametrize(
    "name", ["NumAcc1", "NumAcc2", "NumAcc4", "Michelso", "Lew", "Lottery", "PiDigits"]
)
def test_nist_certified_values(name):
    """What the doubles lack of the decimals is allowed for, and besides that, 2 ULP."""
    lines = data_file(f"nist/{name}.dat").read_text().splitlines()
    certified = [float(line.split(":")[1].split()[0]) for line in lines[40:42]]
    data = [float(line) for line in lines[60:] if line.strip()]
    mean = sum(map(Fraction, data)) / len(data)
    deviation = math.sqrt(sum((Fraction(x) - mean) ** 2 for x in data) / (len(data) - 1))
    for mean_of, std_of in [(nd.mean, nd.std), (nd.nanmean, nd.nanstd)]:
        results = mean_of(data).item(), std_of(data, correction=1).item()
        for result, of_doubles, wanted in zip(
            results, (float(mean), deviation), certified, strict=True
        ):
            assert abs(result - wanted) <= abs(of_doubles - wanted) + 2 * math.ulp(wanted)
            assert result == pytest.approx(wanted, rel=1e-8 if name == "NumAcc4" else 1e-13)


@pytest.mark.parametrize("dtype", DTYPES)
def test_what_is_known_of_dtypes(dtype):
    for kind in (
        "bool",
        "signed integer",
        "unsigned integer",
        "integral",
        "real floating",
        "complex floating",
        "numeric",
    ):
        assert nd.isdtype(dtype, (kind, nd.int8)) == np.isdtype(np.dtype(dtype), (kind, np.int8))
    for other in DTYPES:
        assert nd.can_cast(nd.zeros(1, dtype), other) == np.can_cast(dtype, other)
    for name, fields in [("finfo", "eps smallest_normal"), ("iinfo", "")]:
        if np.dtype(dtype).kind not in {"finfo": "fc", "iinfo": "iu"}[name]:
            with pytest.raises(nd.DTypeError):
                getattr(nd, name)(dtype)
            continue
        for field in ["bits", "min", "max", "dtype", *fields.split()]:
            assert getattr(getattr(nd, name)(dtype), field) == getattr(
                getattr(np, name)(dtype), field
            )


def test_namespace_info():
    ours, theirs = nd.__array_namespace_info__(), np.__array_namespace_info__()
    assert ours.default_dtypes() == theirs.default_dtypes()
    assert ours.dtypes() == theirs.dtypes()
    assert ours.dtypes(kind=("bool", "real floating")) == theirs.dtypes(
        kind=("bool", "real floating")
    )
    assert ours.default_device() == ours.devices()[0] == "cpu"
    assert nd.zeros((1,) * ours.capabilities()["max dimensions"]).ndim == 32


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (nd.ShapeError, r"\(2, 3\) and \(3, 2\)", lambda x: nd.concat([x, x.T])),
        (nd.ArgumentError, "at least one", lambda x: nd.stack([])),
        (nd.ArgumentError, "negative", lambda x: nd.repeat(x, [1, -1], axis=0)),
        (nd.ShapeError, "tile", lambda x: nd.tile(x, (2**40, 2**40))),
        (nd.ShapeError, "2\\^63", lambda x: nd.pad(x, 2**62)),
        (nd.ArgumentError, "'wrap', not 'mean'", lambda x: nd.pad(x, 1, "mean")),
        (nd.ShapeError, "3 is not 2 equal", lambda x: nd.split(x, 2, axis=1)),
        (nd.ShapeError, "limit", lambda x: nd.unstack(nd.zeros((2**40, 0)))),
        (nd.ShapeError, "does not fit", lambda x: nd.sliding_window_view(x, (3, 1))),
        (nd.AxisError, "2", lambda x: nd.sort(x, axis=2)),
        (nd.ArgumentError, "0 to 3, not 4", lambda x: nd.top_k(x, 4)),
        (nd.ArgumentError, "axis is needed", nd.cumulative_sum),
        (nd.ArgumentError, "ascending", lambda x: nd.interp(x, [1, 0], [0, 1])),
        (nd.ArgumentError, "0 to 1", lambda x: nd.quantile(x, 50)),
        (nd.ArgumentError, "all NaN", lambda x: nd.nanargmax(x * np.nan)),
        (nd.ArgumentError, "from 0", lambda x: nd.bincount([1, -1])),
        (nd.ArgumentError, "finite", lambda x: nd.histogram(x / 0)),
        (nd.ShapeError, "one length", lambda x: nd.cdist(x, x.T)),
        (nd.ShapeError, "length 0", lambda x: nd.fft.fft(x, n=0)),
        (nd.DTypeError, "complex", lambda x: nd.fft.rfft(x * 1j)),
        (nd.ArgumentError, "whole", lambda x: nd.isdtype(x.dtype, "whole")),
    ],
)
def test_bad_input(error, words, call):
    with pytest.raises(error, match=words):
        call(nd.ones((2, 3)))


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(300_001,), (3, 70_000), (200, 3000)])
@pytest.mark.parametrize("arrange", [np.asarray, np.sort, np.sign, lambda x: x[..., ::-3]])
def test_selection_among_many(dtype, shape, arrange):
    x = arrange(sample(shape, dtype))
    q = [0, 0.001, 0.25, 0.5, 1]
    np.testing.assert_array_equal(nd.median(x, axis=-1), np.median(x, axis=-1))
    found = nd.quantile(x, q, axis=-1, method="lower")
    np.testing.assert_array_equal(found, np.quantile(x, q, axis=-1, method="lower"))
    values, indices = nd.top_k(x, 50)
    expected = np.argsort(-x, axis=-1, kind="stable")[..., :50]
    np.testing.assert_array_equal(indices, expected)
    np.testing.assert_array_equal(values, np.take_along_axis(x, expected, -1))


def test_selection_with_nans():
    x = sample(300_000)
    x[[5, 200_000]] = np.nan
    assert np.isnan(nd.median(x))
    assert nd.nanmedian(x) == np.nanmedian(x)
    assert nd.top_k(x, 3)[1].tolist() == nd.argsort(x, descending=True)[:3].tolist()
