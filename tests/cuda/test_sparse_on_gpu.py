"""The checks of sparse arrays that the CPU is held to."""

import os
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import ndfuse as nd
from ndfuse import sparse

checks = SimpleNamespace(
    **runpy.run_path(Path(__file__).resolve().parents[1] / "python/sparse_checks.py")
)
# On the stand-ins, each new layout and dtype has its kernels compiled, which takes long.
THOROUGH = os.environ.get("NDFUSE_LONG_TESTS") or not os.environ.get("NDFUSE_TEST_STAND_INS")
FIELDS = ["float64", "complex128"]


@pytest.mark.parametrize("format", checks.FORMATS)
def test_arrays(format):
    for dtype in ["float64", *["bool", "int8", "complex64"] * bool(THOROUGH)]:
        for check in checks.ARRAY_CHECKS:
            check(format, dtype)
    checks.check_triplets(format)
    checks.check_triangular(format, "float64")


def test_products_with_and_without_cusparse():
    checks.check_products("csr", "complex64")
    checks.check_products("csr", "int64")
    with nd.current_context().child(helpers=False, profiling=True) as context:
        checks.check_products("csr", "float64")
    assert "sparse_product" not in [record.ops for record in context.profile().passes]


def test_a_product_with_very_many_columns_that_start_off_a_boundary():
    a = np.array([[2.0, 0], [1, 3]])
    x = np.arange(140_001.0)
    product = checks.made(a) @ nd.reshape(nd.asarray(x)[1:], (2, -1))
    np.testing.assert_array_equal(checks.host(product), a @ x[1:].reshape(2, -1))


@pytest.mark.parametrize("dtype", FIELDS)
def test_direct_solvers(dtype):
    square = checks.unsymmetric(25, dtype)
    tall = np.vstack([square, checks.scattered((6, 25), dtype)])
    for factor, a, method in [
        (sparse.factorize, checks.definite(25, dtype), "cusolver_sp"),
        (sparse.factorize, square, "cusolver_rf" if dtype == "float64" else "klu"),
        *((sparse.qr, a, "cusolver_sp") for a in (square, tall, tall.T)),
    ]:
        for format in ("csr", "csc"):
            assert checks.check_direct(factor, a, format) == method
    checks.check_least_squares(dtype)


@pytest.mark.parametrize("factor", [sparse.cholesky, sparse.lu, sparse.qr])
def test_failures(factor):
    checks.check_failures(factor)


def test_an_indefinite_matrix_with_a_positive_diagonal():
    a = checks.made(np.array([[1.0, 2], [2, 1]]))
    np.testing.assert_allclose(checks.host(sparse.solve(a, nd.asarray([5.0, 4]))), [1, 2])
    with pytest.raises(nd.LinAlgError, match="not positive definite"):
        sparse.cholesky(a)


@pytest.mark.parametrize("columns", [(), (3,)])
def test_later_triangular_solves_see_new_values(columns):
    rng = np.random.default_rng(0)
    a = checks.scattered((40, 40), "float64") + 20 * np.eye(40)
    pattern = checks.made(a)
    for lower in (True, False, True, False):
        values = rng.uniform(1, 2, pattern.nnz) * checks.host(pattern.data)
        matrix, b = pattern.with_data(nd.asarray(values)), rng.normal(size=(40, *columns))
        # The pool then gives the solution memory that is full of NaN.
        nd.eval(nd.full(b.shape, np.nan))
        x = checks.host(sparse.solve_triangular(matrix, nd.asarray(b), lower=lower))
        triangle = (np.tril if lower else np.triu)(checks.host(matrix.toarray()))
        np.testing.assert_allclose(x, np.linalg.solve(triangle, b), atol=1e-10)


def test_pivots_that_go_bad():
    checks.check_pivots_that_go_bad()


def test_entries_of_very_unlike_sizes():
    for seed in [1953, *range(20 * bool(THOROUGH))]:
        a, b = checks.with_huge_entries(seed, 1e30)
        checks.assert_equations_hold(a, sparse.solve(checks.made(a), nd.asarray(b)), b)


@pytest.mark.parametrize("method", [sparse.cg, sparse.bicgstab, sparse.gmres])
def test_iterative_solvers(method):
    for dtype in FIELDS if THOROUGH else FIELDS[:1]:
        checks.check_iterative(method, dtype)


def test_eigenvalues():
    checks.check_eigenvalues()


def test_devices_do_not_mix():
    x = sparse.eye_array(3)
    assert (x.device, x.to_device("cpu").indices.device) == ("cuda:0", "cpu")
    for call in (lambda: x @ nd.ones(3, device="cpu"), lambda: x + x.to_device("cpu")):
        with pytest.raises(nd.DeviceError, match="to_device"):
            call()
