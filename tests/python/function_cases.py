"""Calls of each function on a matrix, beside what NumPy or SciPy makes of them, for any device."""

import warnings
from dataclasses import dataclass

import numpy as np
import scipy.spatial.distance
import scipy.special

import ndfuse as nd

ANY = [
    "float64",
    "bool",
    "int8",
    "uint16",
    "int64",
    "float16",
    "float32",
    "complex64",
    "complex128",
]
ORDERED = ["float64", "int8", "int32", "uint32", "int64", "uint64", "float16", "float32"]
NUMBERS = ["float64", "int16", "float32", "complex128"]
REALS = ["float64", "int32", "float32"]
FLOATS = ["float64", "float32"]


@dataclass
class Case:
    call: object
    oracle: object
    dtypes: list
    exact: bool
    takes_empty: bool


CASES = {}


def case(name, dtypes, call, oracle=None, *, exact=True, empty=True):
    """`call(xp, x)` serves NumPy too, unless there is an `oracle(x)`."""
    CASES[name] = Case(call, oracle or (lambda x: call(np, x)), dtypes, exact, empty)


def close(name, dtypes, call, oracle=None, *, empty=True):
    case(name, dtypes, call, oracle, exact=False, empty=empty)


def written(x, key, value):
    x = x.copy()
    x[key] = value
    return x


def added(add_at, x, key, value):
    x = x.copy()
    add_at(x, key, value)
    return x


def holed(xp, x):
    """With NaN for the twos, and for all of the second row."""
    rows = xp.arange(x.shape[0])[:, None]
    return xp.where((x == 2) | (rows == 1), xp.nan, x)


def whole(xp, x):
    return xp.astype(xp.abs(x), xp.int64)


def descending_order(x, axis=-1):
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, stable=True), axis)


def distances(x, y, metric):
    if metric == "jaccard":
        x, y = x != 0, y != 0
    return scipy.spatial.distance.cdist(x, y, {"manhattan": "cityblock"}.get(metric, metric))


case("mask", ANY, lambda xp, x: x[x != 0])
case("mask of rows", ANY, lambda xp, x: x[x[:, 0] != 0])
case("index list", ANY, lambda xp, x: x[:, [3, -1, 3, 0]])
case("index pairs", ANY, lambda xp, x: x[xp.arange(x.shape[0])[::-1], [2]])
case("write through a mask", ANY, lambda xp, x: written(x, x != 0, True))
case("write values through a mask", ANY, lambda xp, x: written(x, x != 0, x[x != 0][::-1]))
case("write through indices", ANY, lambda xp, x: written(x, (..., [4, 0, 4]), x[:, :3]))
case(
    "add_at",
    ANY[2:],
    lambda xp, x: added(nd.add_at, x, (..., [1, 1, -1, 1]), x[:, :4]),
    lambda x: added(np.add.at, x, (..., [1, 1, -1, 1]), x[:, :4]),
)
case("take", ANY, lambda xp, x: xp.take(x, [[1, 0], [-2, 1]], axis=1))
case("take_along_axis", REALS, lambda xp, x: xp.take_along_axis(x, whole(xp, x) % 5, axis=1))
case("nonzero", ANY, lambda xp, x: xp.nonzero(x))

case("concat", ANY, lambda xp, x: xp.concat([x, xp.astype(x[:, :2] != 0, xp.int16), x], axis=-1))
case("concat flat", ANY, lambda xp, x: xp.concat([x, x.T], axis=None))
case("stack", ANY, lambda xp, x: xp.stack([x, x[::-1]], axis=1))
case("repeat", ANY, lambda xp, x: xp.repeat(x, 3))
case("repeat each", ANY, lambda xp, x: xp.repeat(x, xp.arange(x.shape[1]) % 3, axis=1))
case("tile", ANY, lambda xp, x: xp.tile(x, (2, 1, 3)))
case("roll", ANY, lambda xp, x: (xp.roll(x, -1000), xp.roll(x, (1, -2), axis=(1, 0))))
case("triangles", ANY, lambda xp, x: (xp.tril(x, k=1), xp.triu(x, k=-2)))
case(
    "meshgrid",
    ANY,
    lambda xp, x: (*xp.meshgrid(x[:, 0], x[:, 1]), *xp.meshgrid(x[:, 0], x[:3, 1], indexing="ij")),
)
case("pad", NUMBERS, lambda xp, x: xp.pad(x, ((1, 2), (0, 3)), constant_values=7))
for mode in ("edge", "reflect", "symmetric", "wrap"):
    case(f"pad {mode}", ANY, lambda xp, x, mode=mode: xp.pad(x[:3], (2, 11), mode), empty=False)
case("unstack", ANY, lambda xp, x: xp.unstack(x[:, :3], axis=1))
case("split", ANY, lambda xp, x: (*xp.split(x[:, :6], 3, axis=1), *xp.split(x, [2, 1, 900])))
case(
    "windows",
    ANY,
    lambda xp, x: xp.sliding_window_view(x, 3, axis=1),
    lambda x: np.lib.stride_tricks.sliding_window_view(x, 3, axis=1),
)
case("subarrays", ANY, lambda xp, x: tuple(xp.subarrays(x[:, :3], 0)), lambda x: tuple(x[:, :3].T))

case("sort", [*ANY, "uint64"], lambda xp, x: (xp.sort(x), xp.sort(x, axis=0)))
case("argsort", [*ANY, "uint64"], lambda xp, x: xp.argsort(x, axis=0, stable=True))
case("sort down", ORDERED, lambda xp, x: xp.sort(x, descending=True), lambda x: np.sort(x)[:, ::-1])
case("argsort down", ORDERED, lambda xp, x: xp.argsort(x, descending=True), descending_order)
case(
    "top_k",
    ORDERED,
    lambda xp, x: (*xp.top_k(x, 3), *xp.top_k(x, 2, mode="smallest")),
    lambda x: (
        np.sort(x)[:, :-4:-1],
        descending_order(x)[:, :3],
        np.sort(x)[:, :2],
        np.argsort(x, stable=True)[:, :2],
    ),
)
case("searchsorted", ORDERED, lambda xp, x: xp.searchsorted(xp.sort(x[:, 0]), x, side="right"))
case(
    "searchsorted by a sorter",
    ORDERED,
    lambda xp, x: xp.searchsorted(x[:, 0], x, sorter=xp.argsort(x[:, 0])),
)
case("unique_all", ANY, lambda xp, x: xp.unique_all(x))
case(
    "unique parts",
    REALS,
    lambda xp, x: (*xp.unique_counts(x), *xp.unique_inverse(x), xp.sort(xp.unique_values(x))),
)
case("isin", ANY, lambda xp, x: (xp.isin(x, x[:1, :3]), xp.isin(x, 1, invert=True)))

close(
    "cumulative_sum",
    ["bool", "uint8", *NUMBERS],
    lambda xp, x: xp.cumulative_sum(x, axis=0, include_initial=True),
)
close("cumulative_prod", NUMBERS, lambda xp, x: xp.cumulative_prod(x[:, :9], axis=1))
case(
    "diff",
    ANY,
    lambda xp, x: (xp.diff(x, n=2), xp.diff(x, axis=1, prepend=x[:, :2], append=x[:, :1])),
)
close("interp", REALS, lambda xp, x: xp.interp(x, [-5, -1.5, 0, 4], [2, 7, -1, 3], right=9))

for name in ("nansum", "nanmean", "nanvar", "nanstd", "nanmin", "nanmax", "nanmedian"):
    close(
        name,
        FLOATS,
        lambda xp, x, name=name: getattr(xp, name)(holed(xp, x), axis=1, keepdims=True),
        empty=name != "nanmedian",
    )
close("nanprod", FLOATS, lambda xp, x: xp.nanprod(holed(xp, x[:, :9]), axis=1))
case(
    "nanargmin, nanargmax",
    FLOATS,
    lambda xp, x: (xp.nanargmin(holed(xp, x), axis=0), xp.nanargmax(holed(xp, x))),
    empty=False,
)
close(
    "median",
    REALS,
    lambda xp, x: (xp.median(x), xp.median(x, axis=0), xp.median(holed(xp, x * 1.0), axis=1)),
    empty=False,
)
for method in ("linear", "lower", "higher", "midpoint", "nearest"):
    close(
        f"quantile {method}",
        ["float64", "int32"],
        lambda xp, x, method=method: xp.quantile(x, [0, 0.31, 0.5, 1], axis=1, method=method),
    )
close(
    "nanquantile",
    ["float64"],
    lambda xp, x: xp.nanquantile(holed(xp, x), [0.2, 0.9], axis=1),
    empty=False,
)
case("bincount", REALS, lambda xp, x: xp.bincount(whole(xp, x).ravel(), minlength=3))
case(
    "bincount with weights",
    REALS,
    lambda xp, x: xp.bincount(whole(xp, x)[:, 0], x[:, 1]),
    empty=False,
)
close("histogram", REALS, lambda xp, x: (*xp.histogram(x, 4), xp.histogram(x, [-3, 0, 0.5, 7])[0]))
close(
    "histogram as a density",
    ["float64"],
    lambda xp, x: xp.histogram(x, 8, (-4, 4), density=True, weights=x * x),
    empty=False,
)
close(
    "cov",
    ["float64", "int16", "complex128"],
    lambda xp, x: (xp.cov(x), xp.cov(x, x[:, :2], rowvar=False), xp.cov(x[0])),
    empty=False,
)
close(
    "corrcoef",
    ["float64", "int16", "complex128"],
    lambda xp, x: (xp.corrcoef(x), xp.corrcoef(x[0], x[1])),
    empty=False,
)
close(
    "logsumexp",
    REALS,
    lambda xp, x: xp.logsumexp(x * 200, axis=1),
    lambda x: scipy.special.logsumexp(x * 200, axis=1),
)
close(
    "softmax",
    REALS,
    lambda xp, x: xp.softmax(x + 1000, axis=1),
    lambda x: scipy.special.softmax(x + 1000, axis=1),
)
case("isclose", NUMBERS, lambda xp, x: xp.isclose(x, x[:, ::-1], rtol=0.26, atol=1.1))
case(
    "allclose",
    FLOATS,
    lambda xp, x: xp.asarray(
        [
            xp.allclose(x, x + 1e-9),
            xp.allclose(x, x + 1),
            xp.allclose(holed(xp, x), holed(xp, x), equal_nan=True),
        ]
    ),
)
for metric in ("euclidean", "manhattan", "cosine", "hamming", "jaccard"):
    close(
        f"cdist {metric}",
        ["float64", "int8"],
        lambda xp, x, metric=metric: xp.cdist(x, x[:3], metric),
        lambda x, metric=metric: distances(x, x[:3], metric),
    )
    close(
        f"paired {metric}",
        ["float64"],
        lambda xp, x, metric=metric: xp.paired_distances(x, x[::-1], metric),
        lambda x, metric=metric: np.diagonal(distances(x, x[::-1], metric)),
    )

for name in ("erf", "erfc", "ndtr", "ndtri", "gammaln", "expit", "logit"):
    close(
        name,
        REALS,
        lambda xp, x, name=name: getattr(xp.special, name)(x / 8),
        lambda x, name=name: getattr(scipy.special, name)(x / 8),
    )

for name, dtypes in {
    "fft": NUMBERS,
    "ifft": NUMBERS,
    "rfft": REALS,
    "irfft": NUMBERS,
    "hfft": NUMBERS,
    "ihfft": REALS,
}.items():
    close(
        name,
        dtypes,
        lambda xp, x, name=name: (
            getattr(xp.fft, name)(x),
            getattr(xp.fft, name)(x, n=5, norm="ortho"),
            getattr(xp.fft, name)(x, n=12, axis=0, norm="forward"),
        ),
        empty=False,
    )
for name, dtypes in {"fftn": NUMBERS, "ifftn": NUMBERS, "rfftn": REALS, "irfftn": NUMBERS}.items():
    close(
        name,
        dtypes,
        lambda xp, x, name=name: (
            getattr(xp.fft, name)(x),
            getattr(xp.fft, name)(x, s=(4, 9), axes=(1, 0)),
        ),
        empty=False,
    )
close("fft of no rows", NUMBERS, lambda xp, x: xp.fft.fft(x[:0]))
case("shifts", ANY, lambda xp, x: (xp.fft.fftshift(x), xp.fft.ifftshift(x, axes=1)))
close(
    "frequencies",
    ["float64"],
    lambda xp, x: (xp.fft.fftfreq(x.shape[1], d=0.1), xp.fft.rfftfreq(x.shape[1])),
)


def values(shape, dtype):
    """Small whole numbers and halves, with many ties."""
    rng = np.random.default_rng(5)
    kind = np.dtype(dtype).kind
    x = rng.integers(0 if kind == "u" else -14, 15, shape) / 2
    if kind == "c":
        x = x + 1j * rng.integers(-2, 3, shape)
    return (x > 0 if kind == "b" else x).astype(dtype)


def operands(layout, dtype):
    """ndfuse's array, and NumPy's."""
    if layout == "strided":
        base = values((23, 16), dtype)
        return nd.asarray(base)[::-2, 1::2].T, base[::-2, 1::2].T
    if layout == "compressed":
        return nd.compress(values((6, 9), dtype)), values((6, 9), dtype)
    base = values({"plain": (6, 9), "empty": (0, 8), "pending": (90, 75)}[layout], dtype)
    x = nd.asarray(base)
    if layout == "pending":
        # An op on a small stored array runs at once, so this goes by way of wider elements.
        x = nd.where(nd.abs(nd.astype(x, nd.complex128)) >= 0, x, x[::-1])
        assert x.is_pending
    return x, base


def check(name, layout, dtype):
    chosen = CASES[name]
    x, base = operands(layout, dtype)
    results = chosen.call(nd, x)
    with warnings.catch_warnings(action="ignore"):
        expected = chosen.oracle(base)
    if not isinstance(expected, tuple):
        results, expected = (results,), (expected,)
    for result, wanted in zip(results, expected, strict=True):
        assert result.device == x.device
        actual = np.asarray(result.to_device("cpu"))
        if chosen.exact or actual.dtype.kind in "iu":
            np.testing.assert_array_equal(actual, wanted, strict=True)
        else:
            tolerance = 30 * np.finfo(actual.dtype).eps
            scale = np.max(np.abs(wanted), where=np.isfinite(wanted), initial=0)
            np.testing.assert_allclose(
                actual, wanted, tolerance, tolerance * scale / 10, strict=True
            )
    np.testing.assert_array_equal(np.asarray(x.to_device("cpu")), base)
