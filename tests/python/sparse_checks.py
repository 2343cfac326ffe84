"""Checks of sparse arrays that hold on any device. Dense NumPy is the oracle."""

import itertools

import mpmath
import numpy as np
import pytest
from ndfuse.blas import Diag, Transpose, Uplo

import ndfuse as nd
from ndfuse import sparse

FORMATS = ["csr", "csc", "coo"]


def host(x):
    if not isinstance(x, nd.SparseArray):
        return np.asarray(x.to_device("cpu"))
    row, col = host(x.row).tolist(), host(x.col).tolist()
    by_rows, by_columns = list(zip(row, col, strict=True)), list(zip(col, row, strict=True))
    orders = {"csr": [by_rows], "csc": [by_columns], "coo": [by_rows, by_columns]}[x.format]
    assert any(places == sorted(set(places)) for places in orders)
    return host(x.toarray())


def scattered(shape, dtype="float64", seed=0, density=0.3):
    """Small whole numbers, whose sums and products are exact."""
    rng = np.random.default_rng([seed, *shape])
    values = rng.integers(-4, 5, shape) + 1j * rng.integers(-4, 5, shape)
    return ((values if "complex" in dtype else values.real) * (rng.random(shape) < density)).astype(
        dtype
    )


def made(a, format="csr"):
    return getattr(sparse, f"{format}_array")(a)


def assert_equal(actual, expected):
    np.testing.assert_array_equal(host(actual), expected, strict=True)


def assert_near(actual, expected, tolerance=1e-11):
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(
        host(actual), expected, 0, tolerance * np.abs(expected).max(initial=0)
    )


def op(a, trans):
    return [a, a.T, a.conj().T][trans]


def check_structure(format, dtype, shape=(7, 9)):
    a = scattered(shape, dtype)
    x = made(a, format)
    assert (x.format, x.shape, x.nnz, x.kind) == (format, shape, np.count_nonzero(a), "sparse")
    for other in FORMATS:
        assert x.asformat(other).format == other
        assert_equal(x.asformat(other), a)
        assert_equal(x.T.asformat(other), a.T)
    for rows, cols in [
        (slice(1, 5), slice(None)),
        (slice(None), slice(2, None, 3)),
        (slice(None, None, -2), slice(-2, 0, -1)),
        (slice(3, 3), slice(99)),
    ]:
        assert x[rows, cols].format == format
        assert_equal(x[rows, cols], a[rows, cols])
    for k in (-99, -2, 0, 3):
        assert_equal(x.diagonal(k), np.diagonal(a, k))
        assert_equal(sparse.tril(x, k), np.tril(a, k))
        assert_equal(sparse.triu(x, k), np.triu(a, k))
    if min(shape) > 2:
        for index in [1, (1, -2), (slice(1, 4), 2), [2, -1, 2], (..., [2, 0]), ([0, 2], 1)]:
            assert_equal(x[index], a[index])


def check_arithmetic(format, dtype, shape=(7, 9)):
    a, b = scattered(shape, dtype), scattered(shape, dtype, 1)
    x = made(a, format)
    for y in (made(b, "csr"), made(b, "csc"), made(b.T, "coo").T, nd.asarray(b)):
        assert_equal(x + y, a + b)
        assert_equal(x * y, a * b)
        if dtype != "bool":
            assert_equal(y - x, b - a)
    assert_equal(x + x, a + a)
    assert_equal(2 * x / 4, 2 * a / 4)
    assert_equal(x * b[:, :1], a * b[:, :1])
    assert_equal(sparse.kron(x, made(b[:2], "csc")), np.kron(a, b[:2]))
    for axis in (None, 0, -1):
        assert_equal(x.sum(axis), a.sum(axis))
        assert_equal(x.count_nonzero(axis), np.count_nonzero(a, axis))
        if a.size:
            assert_near(x.mean(axis), a.mean(axis), 1e-6)
        if a.size and "complex" not in dtype:
            for full in (a, np.where(a == 0, np.ones_like(a), a)):
                assert_equal(made(full, format).max(axis), full.max(axis))
                assert_equal(made(full, format).min(axis), full.min(axis))


def check_products(format, dtype, shape=(7, 9)):
    a, b = scattered(shape, dtype), scattered((shape[1], 5), dtype, 1, 0.6)
    x = made(a, format)
    for dense in (b, b[:, 0], b[:, :0]):
        assert_equal(x @ dense, a @ dense)
        assert_equal(dense.T @ x.T, dense.T @ a.T)
    for other in FORMATS:
        assert_equal(x @ made(b, other), a @ b)


ARRAY_CHECKS = [check_structure, check_arithmetic, check_products]


def check_triplets(format):
    row, col, data = [2, 0, 2, 1, 0, 2], [1, 3, 1, 0, 3, 0], np.array([5.0, 2, -5, 4, 1, 0])
    expected = np.zeros((3, 4))
    np.add.at(expected, (row, col), data)
    places = sparse.TripletMap(row, col, format=format)
    for x in (made((data, (row, col)), format), places.assemble(data)):
        assert (x.format, x.nnz, sparse.eliminate_zeros(x).nnz) == (format, 4, 2)
        assert_equal(x, expected)
    assert_equal(places.assemble(3 * data), 3 * expected)
    assert host(x.row)[host(places.slots)].tolist() == row
    assert host(x.col)[host(places.slots)].tolist() == col


def check_triangular(format, dtype):
    a = scattered((8, 8), dtype) / 8 + 2 * np.eye(8, dtype=dtype)
    for uplo, trans, diag in itertools.product(Uplo, Transpose, Diag):
        used = np.tri(8, k=-diag, dtype=bool)
        used = used if uplo == Uplo.Lower else used.T
        x = made(np.where(used, a, np.nan), format)
        t = op(np.where(used, a, 0) + diag * np.eye(8), trans)
        for b in (scattered((8,), dtype, 1, 1), scattered((8, 3), dtype, 1, 1)):
            solution = nd.asarray(b)
            sparse.trsm(x, solution, uplo=uplo, trans=trans, diag=diag)
            if trans == Transpose.NoTrans:
                options = {"lower": uplo == Uplo.Lower, "unit_diagonal": diag == Diag.Unit}
                assert nd.all(sparse.solve_triangular(x, b, **options) == solution)
            assert_near(solution, np.linalg.solve(t, b), 20 * np.finfo(dtype).eps)


def unsymmetric(n, dtype="float64", seed=0):
    """Its diagonal is mostly zeros, and it is well conditioned."""
    return np.roll(scattered((n, n), dtype, seed, 3 / n) / 8 + 4 * np.eye(n), 2, 0)


def definite(n, dtype="float64"):
    a = scattered((n, n), dtype, 0, 3 / n)
    return a @ a.conj().T + np.eye(n)


def check_factors(factors, a):
    for trans in Transpose:
        rows = op(a, trans).shape[0]
        for b in (scattered((rows,), "float64", 1, 1), scattered((rows, 3), "complex128", 1, 1)):
            assert_near(factors.solve(b, trans=trans), np.linalg.pinv(op(a, trans)) @ b)
    exact = np.linalg.norm(a, 1) * np.linalg.norm(np.linalg.pinv(a), 1)
    assert exact / 4 < float(factors.condition_estimate()) < exact * 1.001
    if a.shape[0] == a.shape[1]:
        for actual, expected in zip(factors.slogdet(), np.linalg.slogdet(a), strict=True):
            assert_near(actual, expected)


def check_direct(factor, a, format):
    """Factors, refactors from another format, and solves a batch."""
    x = made(a, format)
    factors = factor(x)
    check_factors(factors, a)
    rows, cols = (np.linspace(1, 2, n) for n in a.shape)
    changed = rows[:, None] * a * cols
    if np.array_equal(a, a.conj().T):
        changed = (changed + changed.conj().T) / 2
    factors.refactor(made(changed, "csc" if format == "csr" else "csr"))
    sets = np.stack([m[host(x.row), host(x.col)] for m in (changed, a, 2 * a)])
    b = scattered((3, a.shape[0], 2), "float64", 1, 1)
    inverses = np.linalg.pinv(np.stack([changed, a, 2 * a]))
    assert_near(factors.solve_batch(sets, b), inverses @ b)
    assert_near(factors.solve_batch(sets, b[0, :, 0]), inverses @ b[0, :, 0])
    check_factors(factors, changed)
    assert factors.repivot_count == 0
    return factors.method


def check_pivots_that_go_bad():
    def matrix(corner):
        # In any order, the first pivots are on the diagonal.
        return made(np.where(np.eye(4), corner, np.cos(np.arange(16.0) ** 2).reshape(4, 4)))

    for corner in (1e-4, 1e-9, 1e-13, 1e-17, 1e-300):
        factors = sparse.lu(matrix(50.0))
        factors.refactor(matrix(corner))
        a = host(matrix(corner))
        assert_near(factors.slogdet().logabsdet, np.linalg.slogdet(a)[1], 1e-6)
        for trans in (Transpose.NoTrans, Transpose.Trans):
            x = np.array([0.3, 0.7, -1.1, 1.3])
            assert_near(factors.solve(op(a, trans) @ x, trans=trans), x, 1e-13)
    assert factors.repivot_count == 1
    # A large unknown elsewhere must not hide them.
    for corner, large in [(1e-20, 1e15), (1e-14, 1e12)]:
        factors = sparse.lu(made(np.array([[4.0, 1, 0], [1, 4, 0], [0, 0, 1]])))
        factors.refactor(made(np.array([[corner, 1, 0], [1, 1, 0], [0, 0, 1]])))
        np.testing.assert_allclose(host(factors.solve([1, 2, large])), [1, 1, large], 1e-12)
    # The old pivots meet an exact zero, though the matrix is regular.
    pair = ([0, 0, 1, 1], [0, 1, 0, 1])
    factors = sparse.lu(sparse.csr_array(([9.0, 1, 2, 9], pair)))
    factors.refactor(sparse.csr_array(([0.0, 1, 2, 0], pair)))
    assert_near(factors.solve([3, 4]), [2.0, 3.0])
    assert factors.repivot_count == 1


def check_failures(factor):
    a = definite(6)
    x = made(a)
    factors, b = factor(x), np.ones(6)
    other = a.copy()
    other[a == 0] = 1
    for changed in (made(other), made(a[:5, :5]), made(np.roll(a, 1, 0))):
        with pytest.raises(nd.ShapeError, match="pattern"):
            factors.refactor(changed)
    with pytest.raises(nd.LinAlgError, match="not finite in row 0 at column 0"):
        factors.refactor(x * np.nan)
    with pytest.raises(nd.DTypeError, match="real"):
        factors.refactor(x * 1j)
    assert factors.is_usable
    assert_near(factors.solve(b), np.linalg.solve(a, b))

    singular = x * (np.arange(6) != 4) * (np.arange(6) != 4)[:, None]
    with pytest.raises(nd.LinAlgError, match="batch index 1") as caught:
        factors.solve_batch(nd.stack([x.data, singular.data]), b)
    assert (caught.value.batch_index, caught.value.pivot, factors.is_usable) == (1, 4, True)
    for call in (factor, factors.refactor):
        with pytest.raises(nd.LinAlgError, match="at column 4") as caught:
            call(singular)
        assert caught.value.pivot == 4
    assert not factors.is_usable
    for call in (lambda: factors.solve(b), factors.slogdet, factors.condition_estimate):
        with pytest.raises(nd.LinAlgError, match="refactor failed"):
            call()
    factors.refactor(x * 2)
    assert_near(factors.solve(b), np.linalg.solve(2 * a, b))


def check_least_squares(dtype):
    tall = np.vstack([unsymmetric(8, dtype), scattered((5, 8), dtype)])
    deficient = np.column_stack([tall, tall[:, 0] + tall[:, 1]])
    for a, rank in [(tall, 8), (tall.T, 8), (deficient, 8), (deficient.T, 8), (tall * 0, 0)]:
        b = scattered((len(a), 2), dtype, 1, 1)
        best = np.linalg.pinv(a) @ b
        solution, residuals, found = sparse.lstsq(made(a), b)
        assert int(found) == rank
        assert_near(made(a) @ solution, a @ best)
        np.testing.assert_allclose(host(residuals), (np.abs(a @ best - b) ** 2).sum(0), atol=1e-10)
        if rank == min(a.shape):
            assert_near(solution, best)


def check_iterative(method, dtype):
    n = 30
    a = definite(n, dtype) if method is sparse.cg else np.roll(unsymmetric(n, dtype), -2, 0)
    a = a * np.geomspace(1, 3, n) * np.geomspace(1, 3, n)[:, None]
    x, b = made(a), scattered((n,), "float64", 1, 1)
    exact = nd.asarray(np.linalg.inv(a))
    counts = []
    for matrix, preconditioner in [
        (lambda v: x @ v, None),
        (x, sparse.jacobi(x)),
        (x, sparse.ilu0(x)),
        (nd.asarray(a), lambda v: exact @ v),
    ]:
        solution, iterations, residual, converged = method(matrix, b, rtol=1e-9, M=preconditioner)
        assert converged
        assert residual == pytest.approx(np.linalg.norm(b - a @ host(solution)), abs=1e-12)
        assert residual <= 1e-9 * np.linalg.norm(b)
        counts.append(iterations)
    assert counts[0] > counts[1] > counts[2] >= counts[3] == 1
    assert method(x, b, solution, rtol=1e-8).iterations == 0
    stopped = method(x, b, maxiter=2)
    assert (stopped.iterations, stopped.converged) == (2, False)
    assert stopped.residual == pytest.approx(np.linalg.norm(b - a @ host(stopped.solution)))


def check_eigenvalues():
    for a, shift in [
        (definite(30), 7.7),
        (definite(30, "complex128"), 7.7 + 1j),
        (unsymmetric(30), 1 + 3j),
        (unsymmetric(30), -3),
        (np.diag([1.0, 2, 3]), 2),
        (np.diag([1.0, 2, 3, 1e15]), 1),
        (np.diag([1.0, 2, 3, 1e13]), 2),
        (np.diag([0.0, 1, 2]), 0),
        (np.array([[1, -1, 0], [-1, 1, 0], [0, 0, 1e-13]]), 0),
        (np.diag([0.0, 1, 2]), 0.1),
    ]:
        value, vector = map(host, sparse.eig_nearest(made(a), shift))
        assert (value.dtype.kind == "f") == np.array_equal(a, a.conj().T)
        assert abs(value - shift) == pytest.approx(
            np.abs(np.linalg.eigvals(a) - shift).min(), abs=1e-9
        )
        assert np.linalg.norm(a @ vector - value * vector) < 1e-9
        assert np.linalg.norm(vector) == pytest.approx(1)


def with_huge_entries(seed, scale):
    """A small system in which three entries in ten are multiplied by `scale`."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(3, 14))
    a = np.where(rng.random((n, n)) < 0.35, rng.normal(size=(n, n)), 0)
    a = (a + np.diag(rng.normal(size=n))) * np.where(rng.random((n, n)) < 0.3, scale, 1)
    return a, rng.normal(size=n) if rng.random() < 0.5 else a @ rng.normal(size=n)


def assert_equations_hold(a, x, b):
    """The componentwise backward error is small. mpmath's numbers have no bound on their range."""
    x = [mpmath.mpmathify(each) for each in host(x).tolist()]
    with mpmath.workdps(40):
        for row, side in zip(a, b.tolist(), strict=True):
            terms = [-side, *(row[j].item() * x[j] for j in np.flatnonzero(row))]
            # An unknown may have underflowed.
            size = mpmath.fsum(terms, absolute=True) + 1e-307 * abs(row).sum()
            assert abs(mpmath.fsum(terms)) <= 1e-12 * size
