import pickle

import numpy as np
import pytest
import scipy.sparse

import ndfuse as nd
import sparse_checks as checks
from ndfuse import sparse
from sparse_checks import FORMATS, assert_equal, made, scattered


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float32", "float64", "complex128"])
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("check", checks.ARRAY_CHECKS)
def test_like_dense(check, format, dtype):
    for shape in [(7, 9), (1, 1), (0, 4), (4, 0), (40, 3)]:
        check(format, dtype, shape)


@pytest.mark.parametrize("format", FORMATS)
def test_triplets(format):
    checks.check_triplets(format)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("format", FORMATS)
def test_triangular_solves(format, dtype):
    checks.check_triangular(format, dtype)
    with pytest.raises(nd.LinAlgError, match="diagonal at column 1"):
        sparse.solve_triangular(made(np.diag([1, 0, 1]), format), [1, 1, 1])
    with pytest.raises(nd.DTypeError, match="not int64"):
        sparse.trsm(made(np.eye(3), format), nd.arange(3))


def test_duplicates_add_up_before_a_function_sees_them():
    x = abs(sparse.csr_array(([5, -2, 4], ([0, 0, 1], [2, 2, 0]))))
    assert (x.nnz, x.toarray().tolist()) == (2, [[0, 0, 3], [4, 0, 0]])


@pytest.mark.parametrize("format", FORMATS)
def test_constructors_take_what_scipys_take(format):
    a = scattered((4, 6))
    given = [
        a,
        a.tolist(),
        (3, 5),
        *(
            scipy.sparse.csr_array(a).asformat(name)
            for name in [*FORMATS, "lil", "dok", "dia", "bsr"]
        ),
        scipy.sparse.csc_matrix(a),
        ([1, 0, 2], ([1, 0, 1], [2, 2, 2])),
        (np.array([True, True]), np.array([[1, 1], [0, 0]], "uint8")),
        *[([1.0, 2, 3, 0], [2, 0, 2, 1], [0, 3, 3, 4])] * (format != "coo"),
    ]
    for arg1 in given:
        for options in ({}, {"dtype": "complex64", "copy": True}):
            ours = getattr(sparse, f"{format}_array")(arg1, **options)
            theirs = getattr(scipy.sparse, f"{format}_array")(arg1, **options)
            if options and theirs.dtype != ours.dtype:
                theirs = theirs.astype("complex64")
            theirs.sum_duplicates()
            assert_equal(ours, theirs.toarray())
            for back in (ours.to_scipy(), pickle.loads(pickle.dumps(ours)).to_scipy()):
                assert (back.format, back.nnz) == (format, theirs.nnz)
                np.testing.assert_array_equal(back.toarray(), theirs.toarray(), strict=True)


@pytest.mark.parametrize(
    ("error", "words", "arg1", "shape"),
    [
        (nd.IndexingError, r"row\[1\] is 3, .* length 3", ([1, 2], ([0, 3], [0, 0])), (3, 3)),
        (nd.IndexingError, r"col\[0\] is -1", ([1], ([0], [-1])), None),
        (nd.IndexingError, "row", ([1], (np.array([1 << 63], "uint64"), [0])), None),
        (nd.IndexingError, r"indices\[0\] is 2", ([1], [2], [0, 1]), (1, 2)),
        (nd.IndexingError, "indptr", ([1, 1], [0, 1], [0, 2, 1]), None),
        (nd.IndexingError, "indptr", ([1, 1], [0, 1], [1, 2]), None),
        (nd.IndexingError, "indptr", ([1, 1], [0, 1], [0, 3]), None),
        (nd.ShapeError, "indptr has 2", ([1], [0], [0, 1]), (2, 2)),
        (nd.ShapeError, "does not fit", ([1, 2], ([0], [0])), None),
        (nd.ShapeError, "2 rows for 1", ([1], ([0, 1], [0])), None),
        (nd.ShapeError, "needs a shape", ([], ([], [])), None),
        (nd.ShapeError, "matrix", (-1, 2), None),
        (nd.ShapeError, "matrix", [1, 2], None),
        (nd.ShapeError, r"not \(3, 3\)", [[1, 2]], (3, 3)),
        (nd.DTypeError, "integers", ([1], ([0.5], [0])), None),
    ],
)
def test_bad_input_is_refused(error, words, arg1, shape):
    with pytest.raises(error, match=words):
        sparse.csr_array(arg1, shape)


def test_values_are_writable_and_indices_are_not():
    data, row = nd.asarray([1.0, 2.0]), nd.asarray([0, 1], dtype="int32")
    x = sparse.coo_array((data, (row, row)))
    turned, own = x.T, x[:, :]
    data[...], row[...] = 7, 7
    x.data *= 3
    x.data[0] = 5
    assert_equal(turned, np.diag([5.0, 6]))
    assert_equal(own, np.diag([1.0, 2]))
    for indices in (x.row, x.tocsr().indptr, x.tocsc().indices):
        with pytest.raises(nd.ArgumentError, match="read-only"):
            indices[0] = 1


@pytest.mark.parametrize("side", [1 << 31, 1 << 40])
def test_indices_are_as_wide_as_the_shape_needs(side):
    with nd.Context(max_primary_memory="1M"):
        x = sparse.coo_array(([1.0, 2, 3, 4], ([side - 1, 0, side - 1, 5], [7, side - 1, 7, 5])))
        assert (x.shape, x.row.dtype, made(np.eye(2)).indices.dtype) == (
            (side, side),
            nd.int64,
            nd.int32,
        )
        both = x + x.T
        assert both.row.tolist() == [0, 5, 7, side - 1, side - 1]
        assert both.data.tolist() == [2, 8, 4, 2, 4]
        assert x[side - 2 :, 6:8].toarray().tolist() == [[0, 0], [0, 4]]
        wide = sparse.csr_array(([2.0, 3], ([0, 1], [side - 1, 4])))
        assert (made(np.ones((1, 2))) @ wide).col.tolist() == [4, side - 1]


def test_zero_preserving_functions():
    a = scattered((5, 5)) / 5
    for name in [
        "abs",
        "asin",
        "atanh",
        "ceil",
        "expm1",
        "isnan",
        "log1p",
        "negative",
        "round",
        "sign",
        "sin",
        "square",
        "tanh",
    ]:
        checks.assert_near(
            getattr(sparse, name)(made(a)).astype("float64"), getattr(np, name)(a) * 1.0
        )
    assert_equal(made(a) ** 2, a**2)
    with pytest.raises(nd.ArgumentError, match="0 to 0"):
        made(a) ** 0


def test_nan():
    a = np.array([[np.nan, 0, -1], [0, 0, -2]])
    for axis in (None, 0, 1):
        assert_equal(made(a).max(axis), a.max(axis))
        assert_equal(made(a).min(axis), a.min(axis))
    assert_equal(made(a) * made(np.eye(2, 3, 1)), a * np.eye(2, 3, 1))


@pytest.mark.parametrize("symbol", "+-@")
def test_a_scipy_matrix_may_be_on_either_side(symbol):
    a, b = scipy.sparse.csr_array(scattered((5, 5))), scipy.sparse.csr_array(np.tri(5))
    expected = eval(f"a {symbol} b").toarray()
    for left, right in [(a, sparse.csr_array(b)), (sparse.csr_array(a), b)]:
        found = eval(f"left {symbol} right", {"left": left, "right": right})
        np.testing.assert_allclose(found.toarray(), expected)


def test_large_products_with_uneven_rows_agree_with_scipy_on_any_threads():
    rng = np.random.default_rng(0)
    n = 30_000
    row = np.minimum(rng.zipf(1.3, 200_000), n) - 1
    theirs = scipy.sparse.csr_array(
        (rng.random(len(row)), (row, rng.integers(0, n, len(row)))), (n, n)
    )
    a, b = sparse.csr_array(theirs), rng.random((n, 3))
    thin = scipy.sparse.random_array((n, 500), density=0.004, rng=rng, format="csr")
    results = []
    for threads in (1, 2):
        with nd.Context(max_threads=threads):
            results.append([np.asarray(x) for x in (a @ b[:, 0], a.T @ b, (a @ thin).toarray())])
    expected = [theirs @ b[:, 0], theirs.T @ b, (theirs @ thin).toarray()]
    for alone, shared, wanted in zip(*results, expected, strict=True):
        np.testing.assert_array_equal(alone, shared)
        np.testing.assert_allclose(alone, wanted, 1e-12)


def test_shapes_that_do_not_fit():
    x = made(np.ones((2, 3)))
    for call in (
        lambda: x + x.T,
        lambda: x @ x,
        lambda: x @ np.ones(2),
        lambda: x * np.ones((4, 2, 3)),
    ):
        with pytest.raises(nd.ShapeError):
            call()
    for index in (2, (0, -4), ([0], [1]), (0, 0, 0)):
        with pytest.raises(IndexError):
            x[index]


@pytest.mark.parametrize(
    ("diagonals", "options"),
    [
        ([[1.0, 2, 3]], {"offsets": [0]}),
        ([1.0, 2, 3], {}),
        ([5.0], {"offsets": 1, "format": None}),
        (np.arange(4.0), {"offsets": -1}),
        ([[1.0, 2], [3.0, 4, 5], [6.0]], {"offsets": [-1, 0, 2]}),
        ([-1.0, 2.0, -1.0], {"offsets": [-1, 0, 3], "shape": (4, 6)}),
        ([[1.0, 2, 3], [7.0]], {"offsets": [-2, 1], "shape": (6, 3)}),
    ],
)
def test_diagonals(diagonals, options):
    expected = scipy.sparse.diags_array(diagonals, **options).toarray()
    np.testing.assert_array_equal(sparse.diags_array(diagonals, **options).toarray(), expected)


@pytest.mark.parametrize("format", FORMATS)
def test_the_format_and_dtype_of_a_band(format):
    for name, given in [("diags_array", [1.0, 2.0]), ("eye_array", 2)]:
        ours, theirs = (
            getattr(x, name)(given, format=format, dtype="float32") for x in (sparse, scipy.sparse)
        )
        assert (ours.format, ours.dtype) == (theirs.format, theirs.dtype)
        np.testing.assert_array_equal(ours.toarray(), theirs.toarray())


def test_diagonals_that_do_not_fit():
    with pytest.raises(nd.ShapeError, match="2 places at offset 1"):
        sparse.diags_array([[1, 2, 3], [1, 2, 3]], offsets=[0, 1])
    with pytest.raises(nd.IndexingError, match="offset -9"):
        sparse.diags_array([1], offsets=[-9], shape=(2, 2))
    with pytest.raises(nd.ArgumentError, match="as many offsets"):
        sparse.diags_array([1, 2], offsets=[0, 1, 2])
