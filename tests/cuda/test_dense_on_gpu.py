"""The checks of dense algebra that the CPU is held to."""

import os
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import ndfuse as nd

dense = SimpleNamespace(**runpy.run_path(Path(__file__).resolve().parents[1] / "python/dense.py"))
# On the stand-ins, each new layout and dtype has its kernels compiled, which takes long.
THOROUGH = os.environ.get("NDFUSE_LONG_TESTS") or not os.environ.get("NDFUSE_TEST_STAND_INS")
DTYPES = dense.KERNEL_DTYPES if THOROUGH else ["float64", "complex64"]


@pytest.mark.parametrize("dtype", ["float16", *dense.KERNEL_DTYPES])
def test_matmul(dtype):
    for shapes in [
        ((5, 7), (7, 3)),
        ((7,), (2, 7, 3)),
        ((4, 1, 5, 7), (3, 7, 2)),
        ((2, 5, 7), (7,)),
    ]:
        for layouts in [("rows", "columns"), ("padded", "rows"), ("columns", "reversed")]:
            dense.check_matmul(shapes, dtype, layouts)


def test_products_that_cublas_does_not_make():
    for dtype in ("bool", "int8", "uint64"):
        dense.check_integer_matmul([(2, 5, 37), (37, 3)], dtype)
    with nd.current_context().child(helpers=False, profiling=True) as context:
        dense.check_matmul([(5, 70), (70, 3)], "float16", ("rows", "columns"))
    assert "gemm" not in [record.ops for record in context.profile().passes]


def test_batches_that_run_backwards_or_interleave():
    a = dense.random((3, 4, 4), "float64")
    x, out = nd.asarray(a), nd.zeros((4, 3, 4))
    nd.blas.gemm(x[::-1], x, nd.moveaxis(out, 1, 0))
    dense.assert_near(out, np.moveaxis(a[::-1] @ a, 0, 1), "float64")


def test_sizes_whose_workspace_would_pass_32_bits():
    a, b = dense.random((70_000, 2), "float64"), np.cos(np.arange(70_000.0))
    fit = nd.linalg.lstsq(nd.asarray(a), nd.asarray(b))
    solution, residuals = np.linalg.lstsq(a, b)[:2]
    np.testing.assert_allclose(dense.host(fit[0]), solution, rtol=1e-9)
    np.testing.assert_allclose(dense.host(fit[1]), residuals[0], rtol=1e-9)
    stack = dense.random((2000, 2, 2), "float64")
    stack = stack + stack.mT
    values = nd.linalg.eigvalsh(nd.asarray(stack))
    np.testing.assert_allclose(dense.host(values), np.linalg.eigvalsh(stack), atol=1e-12)


def test_tf32_only_on_request():
    x = nd.full((512, 512), 1 + 2.0**-14, dtype=nd.float32)
    assert (dense.host(x @ nd.eye(512, dtype=nd.float32)) == 1 + 2.0**-14).all()
    with nd.current_context().child(allow_tf32=True):
        assert (dense.host(x @ nd.eye(512, dtype=nd.float32)) == 1).all()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("check", dense.BLAS_CHECKS)
def test_blas(check, dtype):
    for layouts in [
        ("rows", "rows"),
        ("rows", "columns"),
        ("columns", "rows"),
        ("columns", "columns"),
    ]:
        check(dtype, layouts)
    check(dtype, ("padded", "stepped"), (2,))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("check", dense.FACTOR_CHECKS)
def test_scaled_residuals(check, dtype):
    # One matrix and a batch go to different routines.
    for condition in dense.CONDITIONS:
        for shape in [(5, 5), (3, 5, 5), *[(150, 150)] * bool(THOROUGH)]:
            check(shape, dtype, condition)


def test_errors_name_the_matrix_and_pivot():
    dense.check_errors(3)


@pytest.mark.parametrize("batch", [(), (3,)])
def test_the_determinant_of_a_singular_matrix_is_zero(batch):
    a = np.broadcast_to(dense.random((5, 5), "float64"), (*batch, 5, 5)).copy()
    a.reshape(-1, 5, 5)[0, :, 1] = 0
    np.testing.assert_allclose(dense.host(nd.linalg.det(nd.asarray(a))), np.linalg.det(a))
    for found, expected in zip(nd.linalg.slogdet(nd.asarray(a)), np.linalg.slogdet(a), strict=True):
        np.testing.assert_allclose(dense.host(found), expected)


@pytest.mark.parametrize("side", [3, 70])
def test_a_batch_names_the_pivot_that_is_not_above_zero(side):
    a = np.tile(np.eye(side), (4, 1, 1))
    a[2, -2, -2] = -1
    with pytest.raises(nd.LinAlgError, match=f"batch index 2 .* pivot {side - 2} "):
        nd.linalg.cholesky(nd.asarray(a))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(4, 4), (7, 3), (3, 7), (32, 32)])
def test_batches_of_qr_and_svd_at_any_rank_and_size(shape, dtype):
    a = dense.random((6, *shape), dtype)
    a[1], a[2], a[3, :, 0] = 0, 1, 0
    huge = np.finfo(dtype).max ** 0.75
    sizes = np.array([1, 1, 1, 1, huge, 1 / huge], np.finfo(dtype).dtype)[:, None, None]
    error = 300 * np.finfo(dtype).eps

    def assert_orthonormal(x):
        gap = x.conj().mT @ x - np.eye(x.shape[-1])
        np.testing.assert_allclose(gap, 0, atol=error)

    for full in (False, True):
        q, r = map(
            dense.host, nd.linalg.qr(nd.asarray(a * sizes), mode="complete" if full else "reduced")
        )
        assert_orthonormal(q)
        np.testing.assert_allclose(q @ (r / sizes), a, atol=error)
        u, s, vh = map(dense.host, nd.linalg.svd(nd.asarray(a * sizes), full_matrices=full))
        assert_orthonormal(u)
        assert_orthonormal(vh.mT)
        s = s[:, None] / sizes
        np.testing.assert_allclose(u[..., : min(shape)] * s @ vh[:, : min(shape)], a, atol=error)
    found = dense.host(nd.linalg.svdvals(nd.asarray(a * sizes))) / sizes[:, 0]
    np.testing.assert_allclose(found, np.linalg.svdvals(a), rtol=error, atol=error)


def test_expm_of_a_rotation():
    turned = nd.linalg.expm(nd.asarray([[0.0, -9], [9, 0]]))
    dense.assert_near(turned, [[np.cos(9), -np.sin(9)], [np.sin(9), np.cos(9)]], "float64")
