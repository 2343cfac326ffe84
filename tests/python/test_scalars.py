"""Elements and totals are immutable values, which serve wherever NumPy's scalars do."""

import copy
import fractions
import json
import math
import numbers
import operator
import pickle
import statistics

import numpy as np
import pytest

import ndfuse as nd
import ndfuse.numpy
from numpy_oracle import assert_same_outcome, outcome
from support import DTYPES, run_python, sample

LIKE_NUMPY = True
LIBRARIES = {each.__name__: each for each in (copy, fractions, json, math, numbers, pickle, np)}

USES = """
    hash(s) == hash(s.item()), {s: 1}[s.item()], s in {s.item()}
    round(s)
    round(s, 1)
    f"{s} {s!r} {s!s}", "%s" % s
    f"{s:>9.2f}"
    f"{s:d}"
    "%d" % s
    divmod(s, 2), divmod(7, s), s // 2, 7 % s
    -s, abs(s)
    ~s
    int(s), float(s), complex(s), bool(s)
    math.floor(s), math.ceil(s), math.sqrt(abs(s))
    "abcdefghijk"[s]
    list(range(s))
    [0] * s if s.dtype.kind in "iu" else None
    [isinstance(s, kind) for kind in (int, float, numbers.Integral, numbers.Real, numbers.Number)]
    [isinstance(s, kind) for kind in (numpy.generic, numpy.integer, numpy.floating, numpy.ndarray)]
    numpy.isscalar(s), numpy.ndim(s), numpy.asarray(s), numpy.array([s, s])
    s.shape, s.ndim, s.size, s.dtype, s.itemsize, s.real, s.imag, s.T, s.item(), s.tolist()
    s.astype("complex64"), s.sum(), s.conjugate(), s.reshape(1), s[()], s[...], s[None]
    pickle.loads(pickle.dumps(s)), copy.deepcopy(s)
    s == s, s != 1, bool(s == None), bool(s == "a")
    s * numpy.ones(2, "float32"), [1, 2] + s
    len(s)
    iter(s)
    s[()] = 1
    s.is_integer()
""".strip().split("\n    ")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float32", "float64", "complex128"])
@pytest.mark.parametrize("use", USES)
def test_an_element_serves_as_numpys_does(use, dtype):
    x = np.array([3.25]).astype(dtype)
    ours, theirs = (outcome(use, LIBRARIES | {"s": each[0]}) for each in (nd.asarray(x), x))
    assert_same_outcome(ours, theirs)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("symbol", ["+", "-", "*", "/", "//", "%", "<", "==", "&", ">>", "**"])
def test_arithmetic_promotes_as_numpys_does(symbol):
    samples = [np.array([3]).astype(dtype) for dtype in DTYPES]
    pairs = [(nd.asarray(x)[0], x[0]) for x in samples]
    for a in pairs:
        for b in [*pairs, (2, 2), (0.5, 0.5), (True, True), (300, 300)]:
            for code in (f"a {symbol} b", f"b {symbol} a"):
                assert_same_outcome(*(outcome(code, {"a": a[i], "b": b[i]}) for i in (0, 1)))


def test_a_running_total_keeps_its_history():
    total, history = 0, []
    for value in nd.asarray([3.0, 1.0, 2.0]):
        total += value
        history.append(total)
    assert history == [3, 4, 6]


@pytest.mark.parametrize("size", [4, 100_000])
@pytest.mark.parametrize(
    "source",
    ["x[1]", "x.max()", "nd.max(x)", "np.max(x)", "x @ x", "nd.max(x) + 1", "next(iter(x))"],
)
def test_an_update_rebinds_and_promotes(source, size):
    x = nd.arange(size)
    scalar = eval(source)
    expected = eval(source, {"x": np.arange(size), "np": np, "nd": np})
    halved = operator.itruediv(scalar, 2)
    x[...] = -1
    assert (halved.dtype, halved, scalar) == (nd.float64, expected / 2, expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_elements_are_read_and_written_where_numpy_has_them(dtype):
    theirs = sample((70, 80, 3), dtype)
    ours = nd.asarray(theirs)
    earlier, before = nd.where(True, ours, ours), theirs.copy()
    for x, zero in ((ours, nd.arange(1)[0]), (theirs, np.int64(0))):
        view = x[::-2, 1:].T
        view[2, -1, 3], view[zero, 5, -35] = view[-3, zero, 1], True
        view[1, 1, 1] = np.float32(1)
        for key in ((3, 0, 0), (0, 0, -36), (0, 0, 0, 0), (0, 2**70, 0)):
            with pytest.raises((IndexError, OverflowError)):
                view[key] = view[0, 0, 0]
            with pytest.raises((IndexError, OverflowError)):
                view[key]
    assert (ours.tolist(), earlier.tolist()) == (theirs.tolist(), before.tolist())
    with pytest.raises(ValueError, match="read-only"):
        nd.broadcast_to(ours, ours.shape)[0, 0, 0] = 1


def test_nothing_writes_to_a_scalar():
    total = nd.sum(nd.ones(100_000) * 2)
    for view in (total[...], total.reshape(1), nd.asarray(total), nd.expand_dims(total, axis=0)):
        view[...] = 0
    np.asarray(total)[...] = 0
    with pytest.raises(TypeError):
        nd.add_at(total, (), 1)
    assert total == 200_000


def test_a_scalar_is_an_array_of_rank_0_that_may_be_pending():
    total = nd.sum(nd.exp(nd.zeros(100_000)))
    assert (isinstance(total, nd.Array), total.shape, total.is_pending) == (True, (), True)
    assert total.__array_namespace__() is nd
    assert {total: "found"}[100_000] == "found"


def test_without_ndfuse_numpy_a_scalar_has_ndfuses_namespace():
    result = run_python("""
        import statistics
        import numpy as np
        from sklearn.externals.array_api_compat import array_namespace
        x = nd.arange(3.0)
        assert all(array_namespace(s) is nd for s in (x[0], np.sum(x), x.argmax(), x[0] > 1))
        assert (isinstance(x[0], float), statistics.mean(x), round(x[2] / 3, 1)) == (True, 1, 0.7)
    """)
    assert result.returncode == 0, result.stderr


def test_an_array_of_rank_0_is_updated_in_place():
    x = same = nd.zeros(())
    x += 1
    assert same.item() == 1


def test_pythons_libraries_take_elements():
    values = sample(5)
    elements = list(nd.asarray(values))
    assert json.loads(json.dumps(elements)) == values.tolist()
    assert sorted(elements) == sorted(values)
    assert statistics.fmean(elements) == statistics.fmean(values)
    assert fractions.Fraction(nd.arange(4)[3], 6) == 0.5
