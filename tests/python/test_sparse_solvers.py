import ctypes
import runpy
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import mpmath
import numpy as np
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse
from ndfuse.blas import Transpose

import ndfuse as nd
import sparse_checks as checks
from ndfuse import sparse
from sparse_checks import FORMATS, assert_near, definite, made, unsymmetric
from support import LONG, ROOT, data_file

KLU, UMFPACK = (partial(sparse.lu, method=name) for name in ("klu", "umfpack"))
FACTORS = [sparse.factorize, sparse.cholesky, KLU, UMFPACK, sparse.qr]


def laplacian(side, axes=3):
    line = scipy.sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(side, side))
    grid = line
    for _ in range(axes - 1):
        grid = scipy.sparse.kronsum(grid, line)
    return scipy.sparse.csr_array(grid)


def backward_error(a, x, b):
    x = np.asarray(x)
    return np.abs(a @ x - b).max() / (abs(a).sum(1).max() * np.abs(x).max() + np.abs(b).max())


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("format", FORMATS)
def test_each_method(format, dtype):
    square = unsymmetric(25, dtype)
    tall = np.vstack([square, checks.scattered((6, 25), dtype)])
    for factor, a, method in [
        (sparse.factorize, definite(25, dtype), "cholmod"),
        (sparse.factorize, square, "klu"),
        (sparse.cholesky, definite(200, dtype) + 1, "cholmod"),  # by supernodes
        (UMFPACK, square, "umfpack"),
        *((sparse.qr, a, "spqr") for a in (square, tall, tall.T)),
    ]:
        assert checks.check_direct(factor, a, format) == method


def test_the_method_follows_the_matrix():
    grid = laplacian(14)
    drift = scipy.sparse.eye_array(14**3, k=1) / 3
    assert sparse.factorize(grid).method == "cholmod"
    assert sparse.factorize(grid + drift).method == "umfpack"
    # Its diagonal is positive, so Cholesky is tried.
    indefinite = grid - 0.5 * scipy.sparse.eye_array(14**3)
    factors, b = sparse.factorize(grid), np.ones(14**3)
    factors.refactor(indefinite)
    assert factors.method == "umfpack"
    assert backward_error(indefinite, factors.solve(b), b) < 1e-14
    with pytest.raises(nd.LinAlgError, match="not positive definite"):
        sparse.cholesky(indefinite)


def test_a_factor_so_dear_that_metis_is_tried():
    n = 6000
    edges = scipy.sparse.random_array((n, n), density=4 / n, rng=0)
    a, b = edges + edges.T + 20 * scipy.sparse.eye_array(n), np.ones(n)
    assert backward_error(a, sparse.cholesky(a).solve(b), b) < 1e-14


def test_cholesky_reads_only_the_lower_triangle():
    a = definite(12, "complex128")
    checks.check_factors(sparse.cholesky(made(np.where(np.tri(12, dtype=bool), a, np.nan))), a)


def test_cholesky_ignores_the_diagonals_imaginary_parts():
    assert_near(
        sparse.cholesky(made(np.diag([4 + 1e-17j, 2]))).solve([4, 4]), np.array([1, 2 + 0j])
    )


@pytest.mark.parametrize("factor", [KLU, UMFPACK])
def test_a_determinant_past_the_range_of_floats(factor):
    sign, logarithm = factor(made(np.array([[0, 5], [1e308, 0]]))).slogdet()
    assert (float(sign), float(logarithm)) == (-1, pytest.approx(np.log(5) + np.log(1e308)))


def test_metis_leaves_signal_handlers_as_they_were():
    def handler_and_flags():
        action = (ctypes.c_uint64 * 19)()
        assert ctypes.CDLL(None).sigaction(signal.SIGTERM, None, action) == 0
        return action[0], action[17] & 0xFFFFFFFF

    a, previous = sparse.csr_array(laplacian(12)), signal.signal(signal.SIGTERM, print)
    try:
        before = handler_and_flags()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: sparse.ordering(a, "metis"), range(16)))
        assert handler_and_flags() == before
    finally:
        signal.signal(signal.SIGTERM, previous)


def test_pivots_that_go_bad():
    checks.check_pivots_that_go_bad()


def test_a_zero_in_a_block_of_one_row_is_found_by_refactor():
    factors = KLU(sparse.eye_array(3))
    with pytest.raises(nd.LinAlgError, match="singular at column 1"):
        factors.refactor(sparse.eye_array(3) * [1, 0, 1])


def test_values_that_drift_far_never_give_a_wrong_answer():
    rng = np.random.default_rng(0)
    x = made(unsymmetric(60) + np.eye(60))
    factors, errors_by_terms = sparse.lu(x), []
    for _ in range(150):
        x.data *= 10.0 ** rng.uniform(-2, 2, x.nnz)
        factors.refactor(x)
        a, b = x.to_scipy(), rng.standard_normal(60)
        solution = np.asarray(factors.solve(b))
        assert backward_error(a, solution, b) < 1e-13
        errors_by_terms.append(max(abs(b - a @ solution) / (abs(a) @ abs(solution) + abs(b))))
    assert np.quantile(errors_by_terms, 0.9) < 1e-10
    assert 0 < factors.repivot_count < 75


def test_growth_that_partial_pivoting_cannot_stop_is_not_returned():
    n = 200
    a = np.eye(n) - np.tri(n, k=-1) * 0.999
    a[:, -1] = 1
    # With all places stored, no ordering can move the last column.
    x, b = made(np.ones((n, n))), np.cos(np.arange(n))
    x.data = a.ravel()
    for factor in (KLU, UMFPACK):
        try:
            error = backward_error(a, factor(x).solve(b), b)
        except nd.LinAlgError:
            continue
        assert error < 1e-10


@pytest.mark.parametrize("factor", FACTORS)
def test_failures(factor):
    checks.check_failures(factor)
    with pytest.raises(nd.LinAlgError, match="column 0"):
        factor(sparse.csr_array((3, 3)))
    empty = factor(sparse.csr_array((0, 0)))
    assert (empty.solve(np.ones((0, 2))).shape, float(empty.slogdet().sign)) == ((0, 2), 1)
    single = factor(made(definite(4).astype("float32")))
    assert single.solve(np.ones(4, "float32")).dtype == nd.float32
    assert np.isnan(np.asarray(single.solve([np.nan, 1, 1, 1]))).any()
    with pytest.raises(nd.ShapeError, match="4 rows"):
        single.solve(np.ones(5))


@pytest.mark.parametrize("factor", FACTORS)
def test_suitesparse_counts_against_the_budget(factor):
    grid = sparse.csc_array(laplacian(9))
    b = nd.ones(9**3)
    grid.tocsr()
    with nd.Context() as context:
        factors = factor(grid)
        # The factor alone has over 15,000 entries.
        assert context.device_counter() > 8 * (15_000 + 3 * grid.nnz)
        expected = np.asarray(factors.solve(b))
        peak = context.device_peak()
    del factors
    refusals = 0
    for limit in np.linspace(1000, peak * 1.2, 300 if LONG else 40, dtype=int):
        with nd.Context(max_primary_memory=limit) as context:
            try:
                assert_near(factor(grid).solve(b), expected)
            except nd.MemoryLimitError as error:
                refusals += error.allowed == limit
        assert context.device_peak() <= limit
        assert context.device_counter() == 0
    assert refusals > 10


def test_threads_share_factors():
    a = unsymmetric(80)
    factors = sparse.lu(made(a))

    def work(seed):
        b = np.random.default_rng(seed).random(80)
        factors.refactor(made(a))
        return backward_error(a, factors.solve(b), b)

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(work, range(100))) < 1e-15


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_least_squares(dtype):
    checks.check_least_squares(dtype)
    a = np.vstack([unsymmetric(8, dtype), np.ones((1, 8))])
    scales = np.geomspace(1e-15, 1e15, 8)
    fit = sparse.lstsq(made(a * scales), np.ones(9))
    assert_near(fit.solution * scales, np.linalg.lstsq(a, np.ones(9))[0])


def test_eigenvalues():
    checks.check_eigenvalues()
    value, _ = sparse.eig_nearest(laplacian(500, 1), 1.0)
    exact = 2 - 2 * np.cos(np.arange(1, 501) * np.pi / 501)
    assert float(value) == pytest.approx(exact[np.argmin(np.abs(exact - 1))], 1e-12)


@pytest.mark.parametrize("method", ["rcm", "amd", "metis"])
def test_orderings(method):
    shuffle = np.random.default_rng(0).permutation(403)
    a = scipy.sparse.block_diag([laplacian(20, 2), np.eye(3)], "csr")[shuffle][:, shuffle]
    order = np.asarray(sparse.ordering(scipy.sparse.tril(a), method))
    assert sorted(order) == list(range(403))
    ordered = a[order][:, order].toarray()
    if method == "rcm":
        assert max(scipy.linalg.bandwidth(ordered)) <= 21
    else:
        # A band would hold about 8,000, and the shuffled order has more.
        assert np.count_nonzero(np.linalg.cholesky(ordered)) < 4500
    assert sparse.ordering(sparse.eye_array(3), method).tolist() == [0, 1, 2]


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("method", [sparse.cg, sparse.bicgstab, sparse.gmres])
def test_iterative_solvers(method, dtype):
    checks.check_iterative(method, dtype)


@pytest.mark.parametrize("method", [sparse.cg, sparse.bicgstab, sparse.gmres])
def test_iterative_solvers_at_their_edges(method):
    a, b = laplacian(20, 2), np.ones(400)
    for scale in (1e-200, 1e200):
        result = method(a, b * scale, rtol=1e-10)
        assert result.converged
        assert backward_error(a, result.solution / scale, b) < 1e-10
    assert method(a, 0 * b, b)[1:] == (0, 0, True)
    single = method(a.astype("float32"), b.astype("float32"), rtol=1e-12, maxiter=300)
    assert (single.solution.dtype, single.converged) == (nd.float32, False)
    for broken in (a * 0, a * np.nan, lambda v: v * np.inf):
        assert not method(broken, b).converged
    with pytest.raises(ZeroDivisionError):
        method(a, b, M=lambda _: 1 / 0)
    with pytest.raises(nd.ShapeError, match=r"gave shape \(3,\)"):
        method(lambda v: v[:3], b)
    assert method(lambda v: v, b, M=lambda v: v).iterations == 1


def test_ilu0_agrees_with_its_matrix_where_that_has_entries():
    a = np.roll(unsymmetric(30), -2, 0)
    product = np.linalg.inv(np.asarray(sparse.ilu0(made(a))(np.eye(30))))
    np.testing.assert_allclose(product[a != 0], a[a != 0], 1e-12)
    assert not np.allclose(product, a)
    for make in (sparse.ilu0, sparse.jacobi):
        with pytest.raises(nd.LinAlgError, match="column 1"):
            make(made(np.array([[1.0, 0], [1, 0]])))


@pytest.mark.parametrize(
    "name",
    [
        *(
            f"{name}.mtx"
            for name in [
                "1138_bus",
                "494_bus",
                "bcsstk01",
                "plskz362",
                "rajat19",
                "west0479",
                "young1c",
                "hilbert_real_symmetric_array_10",
            ]
        ),
        *(f"{name}.mtx.gz" for name in ["adder_dcop_05", "bayer10", "bcsstk13", "mhd1280b"]),
    ],
)
def test_public_matrices_solve(name):
    a = sparse.load(data_file(f"mtx/{name}"))
    theirs = scipy.sparse.csr_array(scipy.io.mmread(data_file(f"mtx/{name}"), spmatrix=False))
    n = a.shape[0]
    for b in (theirs @ np.ones(n), np.random.default_rng(0).standard_normal(n)):
        assert backward_error(theirs, sparse.solve(a, b), b) < 1e-13
        for factor in (KLU, UMFPACK):
            assert (
                backward_error(theirs.T, factor(a).solve(b, trans=nd.blas.Transpose.Trans), b)
                < 1e-13
            )


@pytest.mark.parametrize(
    "name",
    [
        "ash219.mtx",
        "illc1850.mtx.gz",
        "well1033.mtx.gz",
        "lp_e226.mtx",
        *["Franz6_id1959_aug.mtx.gz"] * LONG,
    ],
)
def test_public_least_squares_agree_with_dense_qr(name):
    a = sparse.load(data_file(f"mtx/{name}"))
    b = np.random.default_rng(0).standard_normal(a.shape[0])
    if name.startswith("illc"):
        b = np.asarray(nd.load(data_file("mtx/illc1850_rhs1.mtx.gz")))[:, 0]
    expected, _, rank, _ = scipy.linalg.lstsq(
        a.to_scipy().toarray(), b, 1e-12, lapack_driver="gelsy"
    )
    fit = sparse.lstsq(a, b)
    assert int(fit.rank) == rank == min(a.shape)
    assert_near(fit.solution, expected, 1e-10)


@pytest.mark.parametrize("factor", FACTORS)
@pytest.mark.parametrize("name", ["zenios", "gear_integer_general_coordinate_100"])
def test_public_singular_matrices_are_refused(factor, name):
    with pytest.raises(nd.LinAlgError, match="at column"):
        factor(sparse.load(data_file(f"mtx/{name}.mtx")))


def test_the_example_follows_its_known_solution_to_second_order():
    simulate = runpy.run_path(ROOT / "examples/heat.py")["simulate"]
    coarse, fine = simulate(21, 20), simulate(41, 40)
    assert fine < 1e-3
    assert coarse / fine == pytest.approx(4, abs=0.3)


@pytest.mark.parametrize(
    ("n", "penalty", "shift"), [(100, 1e30, -1), (400, 1e20, 0), (50, 1e30, 0)]
)
def test_an_eigenvalue_beside_a_penalty(n, penalty, shift):
    a = 2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1)
    a[0, 0] += penalty
    found = sparse.eig_nearest(sparse.csr_array(a), shift).eigenvalue
    assert float(found) == pytest.approx(4 * np.sin(np.pi / (2 * n)) ** 2, rel=1e-9)


def test_a_shift_that_is_a_defective_eigenvalue():
    found = sparse.eig_nearest(sparse.csr_array([[2.0, 1], [-1, 0]]), 1).eigenvalue
    assert complex(found) == pytest.approx(1, abs=1e-6)


def test_a_singular_matrix_whose_roots_round_to_a_positive_pivot():
    for scale in range(1, 60):
        a = sparse.csr_array(scale * np.array([[1.0, -1], [-1, 1]]))
        for call in (sparse.cholesky, sparse.factorize):
            with pytest.raises(nd.LinAlgError):
                call(a)


@pytest.mark.parametrize("k", [1e12, 1e16, 1e20])
@pytest.mark.parametrize("method", ["klu", "umfpack"])
def test_a_column_of_huge_and_plain_entries(method, k):
    b = np.array([1.0, 2, 3])
    for a in np.array(
        [
            [[3, 0, 4], [k, 2, 4], [3 * k, 0, 1]],
            [[4, 1, 4], [k, 1, 1], [3 * k, 3, 5]],
            [[7e-10, 0, -1], [k, 8, 4], [-2 * k, -3, 5]],
        ]
    ):
        with mpmath.workdps(80):
            exact = mpmath.matrix(a.tolist())
            inverse = np.array((exact**-1).tolist(), float)
            log_determinant = float(mpmath.log(abs(mpmath.det(exact))))
        kept = sparse.lu(made((a != 0) * (1 + 3 * np.eye(3))), method=method)
        kept.refactor(made(a))
        for factors in (sparse.lu(made(a), method=method), kept):
            np.testing.assert_allclose(factors.solve(b), inverse @ b, 1e-9)
            np.testing.assert_allclose(factors.solve(b, trans=Transpose.Trans), b @ inverse, 1e-9)
        found = sparse.lu(made(a), method=method).slogdet().logabsdet
        assert float(found) == pytest.approx(log_determinant, abs=1e-9)


def test_scaling_does_not_hide_a_singular_matrix():
    for a in ([[3, 0, -3], [0, 5, -5], [-3, -5, 8]], [[-5, 4, -5], [3, -1, 3], [3, 0, 3]]):
        with pytest.raises(nd.LinAlgError, match="singular"):
            sparse.solve(made(np.array(a, float)), [1.0, 0, 0])


def test_factors_outlive_a_scaling_that_fails():
    a = np.array(
        [
            [1, 7, 9, 3e30, 5],
            [0, -7, 0, 5, 4],
            [-7, 0, 1, 4, -4e20],
            [0, 9, 5, 4, 0],
            [0, 3, -3, -1, 3],
        ]
    )
    with mpmath.workdps(80):
        exact = float(mpmath.log(abs(mpmath.det(mpmath.matrix(a.tolist())))))
    factors = sparse.lu(made(a))
    for _ in range(2):
        assert float(factors.slogdet().logabsdet) == pytest.approx(exact, abs=1e-6)
        factors.refactor(made(a))


@pytest.mark.parametrize("method", ["cholesky", "klu", "umfpack", "qr"])
def test_right_sides_of_several_turns(method):
    a = laplacian(5).toarray()[:, : 20 if method == "qr" else None]
    b = np.random.default_rng(0).normal(size=(len(a), 300))
    matrix = sparse.csr_array(a)
    factors = (
        getattr(sparse, method)(matrix) if hasattr(sparse, method) else sparse.lu(matrix, method)
    )
    np.testing.assert_allclose(factors.solve(b), np.linalg.lstsq(a, b)[0], atol=1e-10)
