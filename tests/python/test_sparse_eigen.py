"""A few eigenvalues and singular values, beside dense ones; and what finite elements need."""

import runpy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg

import ndfuse as nd
from ndfuse import sparse
from sparse_checks import FORMATS, assert_equal, assert_near, definite, made, scattered, unsymmetric
from support import ROOT

KEYS = {
    "LM": lambda w: -abs(w),
    "SM": abs,
    "LA": lambda w: -w,
    "SA": lambda w: w,
    "LR": lambda w: -w.real,
    "SR": lambda w: w.real,
    "LI": lambda w: -abs(w.imag),
}


def wanted(values, which, k, sigma=None):
    ranked = values if sigma is None else 1 / (values - sigma)
    return values[np.argsort(KEYS[which](ranked))[:k]]


@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA"])
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("has_mass", [False, True])
@pytest.mark.parametrize(("n", "sigma"), [(60, None), (60, 0.3), (5, None), (4, 0.3)])
def test_eigsh(which, dtype, has_mass, n, sigma):
    a = scattered((n, n), dtype, density=0.6)
    a = a + a.conj().T
    mass = definite(n, dtype) / n if has_mass else np.eye(n)
    options = {"M": made(mass) if has_mass else None, "sigma": sigma, "which": which, "ncv": 40}
    w, v = map(np.asarray, sparse.eigsh(made(a), 4, **options))
    assert_near(w, np.sort(wanted(scipy.linalg.eigvalsh(a, mass), which, 4, sigma)), 1e-9)
    assert_near(a @ v, mass @ v * w, 1e-8)
    assert_near(v.conj().T @ mass @ v, np.eye(4), 1e-9)


@pytest.mark.parametrize("which", ["LM", "SM", "LR", "SR", "LI"])
@pytest.mark.parametrize("k", [1, 4, 5])
def test_eigs(which, k):
    a = unsymmetric(50)
    w, v = map(np.asarray, sparse.eigs(made(a), k, which=which, ncv=40))
    assert_near(KEYS[which](w), KEYS[which](wanted(np.linalg.eigvals(a), which, k)), 1e-9)
    assert_near(a @ v, v * w, 1e-9)
    assert_near(np.linalg.norm(v, axis=0), np.ones(k))


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("sigma", [0.5, 1 + 2j])
def test_eigs_near_a_shift_with_a_mass(dtype, sigma):
    a, mass = unsymmetric(50, dtype), definite(50, dtype) / 50
    w, v = map(np.asarray, sparse.eigs(made(a), 3, made(mass), sigma))
    assert_near(abs(w - sigma), np.sort(abs(scipy.linalg.eigvals(a, mass) - sigma))[:3], 1e-9)
    assert_near(a @ v, mass @ v * w, 1e-9)


@pytest.mark.parametrize("shape", [(70, 40), (40, 70), (5, 4)])
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("form", [made, np.asarray, scipy.sparse.linalg.aslinearoperator])
def test_svds(shape, dtype, form):
    a = scattered(shape, dtype, density=0.7)
    u, s, vh = map(np.asarray, sparse.svds(form(a), 3))
    assert_near(s, scipy.linalg.svdvals(a)[2::-1])
    assert_near(a @ vh.conj().T, u * s, 1e-9)
    assert_near(u.conj().T @ a, s[:, None] * vh, 1e-7)


@pytest.mark.parametrize("scale", [1e-200, 1e-20, 1e200])
def test_any_scale(scale):
    a = definite(50)
    largest = np.linalg.eigvalsh(a)[-3:]
    assert_near(sparse.eigsh(made(a * scale), 3, return_eigenvectors=False) / scale, largest)
    assert_near(sparse.svds(made(a * scale), 3, return_singular_vectors=False) / scale, largest)


def test_operators_threads_and_dtypes():
    a = definite(50)
    values, product = np.linalg.eigvalsh(a), scipy.sparse.linalg.aslinearoperator(a)
    with ThreadPoolExecutor(3) as pool:
        for w, _ in pool.map(lambda _: sparse.eigsh(product, 4, which="BE"), range(6)):
            assert_near(w, values[[0, 1, -2, -1]])
    assert_near(sparse.eigsh(product, 2, sigma=0, OPinv=np.linalg.inv(a))[0], values[:2])
    assert sparse.eigsh(a.astype("float32"), 2)[1].dtype == nd.float32


def line(n, corner=2.0):
    diagonal = np.r_[corner, np.full(n - 2, 2.0), corner]
    return scipy.sparse.diags_array([-1.0, diagonal, -1.0], offsets=[-1, 0, 1], shape=(n, n))


def test_a_free_body_has_a_mode_of_zero():
    expected = 2 - 2 * np.cos(np.pi * np.arange(3) / 200)
    assert_near(sparse.eigsh(line(200, 1.0), 3, sigma=0)[0], expected)


@pytest.mark.parametrize("shift", [-1e6, 1e9])
def test_a_far_shift(shift):
    expected = 2 - 2 * np.cos(np.pi * (1 if shift < 0 else 2000) / 2001)
    assert float(sparse.eig_nearest(line(2000), shift)[0]) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("options", "error", "word"),
    [
        ({"k": 0}, nd.ArgumentError, "k must"),
        ({"which": "LR"}, nd.ArgumentError, "which"),
        ({"which": "big"}, nd.ArgumentError, "which must be LM, SM, LA, SA or BE"),
        ({"ncv": 3}, nd.ArgumentError, "ncv"),
        ({"v0": np.zeros(900)}, nd.ArgumentError, "v0"),
        ({"M": line(4)}, nd.ShapeError, "M has"),
        ({"M": scipy.sparse.triu(line(900))}, nd.ArgumentError, "Hermitian"),
        ({"M": line(900) * np.nan}, nd.LinAlgError, "finite"),
        ({"M": scipy.sparse.diags_array(np.arange(900) - 99.5)}, nd.ArgumentError, "semidefinite"),
        ({"maxiter": 1}, nd.LinAlgError, "converge"),
    ],
)
def test_errors(options, error, word):
    with pytest.raises(error, match=word):
        sparse.eigsh(line(900), **options)
    assert sparse.eigsh(line(30), 1)[0][0] > 3.9


def assembled(free):
    """`B D Bᵀ` on a grid, which is symmetric but for rounding."""
    rng = np.random.default_rng(0)
    steps = scipy.sparse.diags_array([1.0, -1.0], offsets=[0, 1], shape=(29, 30))
    b = scipy.sparse.vstack(
        [scipy.sparse.kron(*x) for x in ((steps, np.eye(30)), (np.eye(30), steps))]
    )
    b = scipy.sparse.csr_array(b) @ scipy.sparse.diags_array(rng.uniform(1, 2, 900))
    a = b.T @ scipy.sparse.diags_array(rng.uniform(1, 2, b.shape[0])) @ b
    return scipy.sparse.csr_array(a if free else a + scipy.sparse.eye_array(900) / 9)


def test_a_matrix_that_is_symmetric_but_for_rounding():
    a, b = assembled(False), np.arange(900.0)
    assert (a != a.T).nnz > 0
    factors = sparse.factorize(a)
    assert factors.method == "cholmod"
    assert_near(a @ np.asarray(factors.solve(b)), b)
    assert sparse.eig_nearest(a, 0)[0].dtype == nd.float64


@pytest.mark.parametrize("solve", [sparse.solve, lambda a, b: sparse.factorize(a).solve(b)])
def test_a_body_with_no_support_is_singular(solve):
    with pytest.raises(nd.LinAlgError, match="singular"):
        solve(assembled(True), np.ones(900))


@pytest.mark.parametrize("format", FORMATS)
def test_boundary_conditions_and_conveniences(format):
    dense = scattered((7, 7))
    a = same = made(dense, format)
    expected = dense.copy()
    expected[[1, -1]] = 0
    expected[[1, -1], [1, -1]] = 5
    assert_equal(sparse.zero_rows(a, [1, -1, 1], 5), expected)
    expected[:, [1, -1]] = np.eye(7)[:, [1, -1]]
    assert_equal(sparse.zero_rows_columns(a, np.isin(np.arange(7), [1, 6])), expected)
    with pytest.raises(nd.IndexingError):
        sparse.zero_rows(a, [7])
    assert_near(nd.matmul(a, dense), dense @ dense)
    assert_near(nd.matmul(dense, a), dense @ dense)
    a *= 4
    a /= 2
    assert_equal(same, 2 * dense)
    a *= 1j
    a *= dense
    assert_equal(a, 2j * dense * dense)
    assert str(made(np.array([[0, 1.5]]), format)).splitlines()[1:] == ["  (0, 1)  1.5"]


def test_the_cantilever_agrees_with_beam_theory():
    example = runpy.run_path(ROOT / "examples/cantilever.py")
    deflection, frequencies = example["analyse"](200, 10)
    theory = example["beam_theory"]()
    assert deflection == pytest.approx(theory[0], rel=0.02)
    assert frequencies[0] == pytest.approx(theory[1], rel=0.01)
