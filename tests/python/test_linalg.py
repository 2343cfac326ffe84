import re
import runpy

import mpmath
import numpy as np
import pytest
import scipy.linalg

import dense
import ndfuse as nd
from ndfuse import linalg
from support import ROOT, assert_close, assert_same, data_file, sample

# On both sides of the limit of the kernels that work across the batch, and of a group's lanes.
SHAPES = [(1, 1), (2, 2), (19, 3, 3), (2, 9, 8, 8), (16, 16), (3, 17, 17), (70, 70)]


@pytest.mark.parametrize("condition", dense.CONDITIONS)
@pytest.mark.parametrize("dtype", dense.KERNEL_DTYPES)
@pytest.mark.parametrize("check", dense.FACTOR_CHECKS)
def test_scaled_residuals(check, dtype, condition):
    for shape in SHAPES:
        check(shape, dtype, condition)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_scaled_residuals_of_the_blocked_forms(dtype):
    dense.check_lu((650, 650), dtype, "random")
    dense.check_cholesky((530, 530), dtype, "ill")
    dense.check_eigh((2, 290, 290), dtype, "deficient")
    dense.check_svd((260, 260), dtype, "ill")
    graded = sample((260, 260), dtype) * np.geomspace(1, np.finfo(dtype).tiny, 260, dtype=dtype)
    for a in (graded, graded.T, np.ones_like(graded), np.eye(260, dtype=dtype)):
        u, s, vh = map(dense.host, linalg.svd(a))
        dense.assert_small(u * s @ vh - a, dense.norm(a), dtype)
        dense.assert_orthonormal(vh, dtype)
    a = sample((600, 600), dtype)
    a[:, 333] = 0
    with pytest.raises(nd.LinAlgError, match="pivot 333 "):
        linalg.inv(a)
    a = a[:260, :260]
    for scale in (np.finfo(dtype).max / 1e4, np.finfo(dtype).tiny * 1e3):
        dense.assert_near(linalg.svd(a * scale).S / scale, np.linalg.svdvals(a), dtype)
        dense.assert_near(linalg.eigh(a * scale)[0] / scale, np.linalg.eigvalsh(a), dtype)


@pytest.mark.parametrize("n", [3, 20])
def test_errors_name_the_matrix_and_pivot(n):
    dense.check_errors(n)


def test_a_matrix_has_the_same_bits_alone_and_in_a_batch():
    a = sample((5003, 4, 4))
    for function in (linalg.inv, linalg.det, lambda x: x @ x, lambda x: linalg.cholesky(x @ x.mT)):
        whole = np.asarray(function(nd.asarray(a)))
        for i in (0, 2500, 5002):
            assert_same(function(nd.asarray(a[i])), whole[i])


@pytest.mark.parametrize("n", [3, 20])
def test_right_sides_broadcast(n):
    a = sample((2, 1, n, n))
    for b in (sample((n,)), sample((3, n, 1)), sample((4, 2, 3, n, 2), "complex64")):
        expected = np.linalg.solve(a, b)
        assert_close(linalg.solve(a, b), expected, 1e-9)
        assert_close(linalg.solve(a[0, 0], b), np.linalg.solve(a[0, 0], b), 1e-9)
        assert_close(linalg.lstsq(a, b).solution, expected, 1e-9)
        for kind in (linalg.LU, linalg.QR):
            assert_close(kind(a).solve(b), expected, 1e-9)
        for kind in (linalg.LDL, linalg.Cholesky):
            assert_close(kind(a @ a.mT).solve(b), np.linalg.solve(a @ a.mT, b), 1e-7)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("unit", [False, True])
@pytest.mark.parametrize("layout", dense.LAYOUTS)
def test_solve_triangular(lower, unit, layout):
    a, b = sample((7, 7), "complex128"), sample((7, 2))
    expected = scipy.linalg.solve_triangular(a, b, lower=lower, unit_diagonal=unit)
    used = np.tri(7, k=-unit, dtype=bool)
    given = dense.laid_out(np.where(used if lower else used.T, a, np.nan), layout)
    assert_close(
        linalg.solve_triangular(given, b, lower=lower, unit_diagonal=unit), expected, 1e-11
    )


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 0, 0), (0, 20, 20), (3, 0), (2, 0, 3)])
def test_empty_matrices(shape):
    a = np.zeros(shape)
    names = ["qr", "svd", "svdvals", "pinv", "matrix_norm"]
    if shape[-1] == shape[-2]:
        names += ["inv", "det", "slogdet", "cholesky", "eigh", "eigvalsh", "eig", "eigvals"]
        for kind in (linalg.LU, linalg.Cholesky, linalg.LDL, linalg.QR):
            assert kind(a).solve(a).shape == shape
            assert_same(kind(a).slogdet().sign, np.ones(shape[:-2]))
            assert_same(kind(a).condition_estimate(), np.ones(shape[:-2]))
        assert linalg.solve(a, a).shape == linalg.expm(a).shape == linalg.LDL(a).L.shape == shape
    for name in names:
        actual, expected = getattr(linalg, name)(a), getattr(np.linalg, name)(a)
        for ours, theirs in zip(
            *(x if isinstance(x, tuple) else [x] for x in (actual, expected)), strict=True
        ):
            assert ours.shape == theirs.shape
            np.testing.assert_array_equal(ours, theirs)
    fit = linalg.lstsq(a, np.ones((shape[-2], 2)))
    assert_same(fit.solution, np.zeros((*shape[:-2], shape[-1], 2)))
    assert_same(fit.residuals, np.full((*shape[:-2], 2), float(shape[-2])))


def test_dtypes():
    a = [[4, 1], [1, 3]]
    for given, wanted in [("int8", "float64"), ("float16", "float16"), ("bfloat16", "bfloat16")]:
        x = nd.asarray(a, dtype=given)
        results = [linalg.inv(x), linalg.det(x), linalg.cholesky(x), linalg.expm(x), linalg.pinv(x)]
        results += [*linalg.svd(x), *linalg.qr(x), *linalg.eigh(x), linalg.LU(x).solve(x)]
        assert {str(result.dtype) for result in results} == {wanted}
        assert float(linalg.det(x)) == 11


@pytest.mark.parametrize("n", [4, 20])
def test_a_determinant_whose_partial_products_are_out_of_range(n):
    for first in (1e200, 1e-160):
        a = np.diag([first, -first, 1 / first, 1 / first, *[1] * (n - 4)])
        assert_close(linalg.det(a), -1.0, 1e-12)
    assert float(linalg.det(np.eye(n) * 1e200)) == np.inf


def certified(name):
    lines = data_file(f"nist/{name}.dat").read_text().splitlines()
    coefficients = [float(m[1]) for line in lines[:60] if (m := re.match(r"\s*B\d+\s+(\S+)", line))]
    table = np.loadtxt(lines[60:])
    if table.shape[1] > 2:
        return np.column_stack([np.ones(len(table)), table[:, 1:]]), table[:, 0], coefficients
    return np.vander(table[:, 1], len(coefficients), increasing=True), table[:, 0], coefficients


@pytest.mark.parametrize(
    ("name", "digits"),
    {"Norris": 11, "Longley": 10, "Wampler1": 8, "Wampler3": 8, "Filip": 7, "Wampler5": 5}.items(),
)
def test_lstsq_gets_nists_certified_coefficients(name, digits):
    a, b, coefficients = certified(name)
    fit = linalg.lstsq(a, b)
    assert int(fit.rank) == len(coefficients)
    assert_close(fit.solution, np.array(coefficients), 10.0**-digits)


def test_lstsq_with_very_many_right_sides():
    a, b = sample((4, 2)), sample((4, 70_000), seed=1)
    for actual, expected in zip(linalg.lstsq(a, b)[:2], np.linalg.lstsq(a, b)[:2], strict=True):
        assert_close(actual, expected, 1e-9, 1e-11)


def test_lstsq_judges_rank_apart_from_scale_and_then_gives_the_least_norm():
    x, y, z = sample((3, 40))
    a = np.column_stack([x * 1e-12, y * 1e9, np.zeros(40), y * 2e9])
    (first, second), (squares,), *_ = np.linalg.lstsq(np.column_stack([x, y]), z)
    solution, residuals, rank, _ = linalg.lstsq(a, z)
    assert int(rank) == 2
    assert_close(residuals, np.array([squares]), 1e-12)
    assert_close(nd.asarray(a) @ solution, first * x + second * y, 0, 1e-12)
    a[:, 0] = x * 1e6
    expected = np.array([first / 1e6, second / 5e9, 0, 2 * second / 5e9])
    assert_close(linalg.lstsq(a, z).solution, expected, 1e-9, 1e-20)
    assert int(linalg.lstsq(np.column_stack([x, x + 1e-6 * y]), z, rcond=1e-4).rank) == 1


def test_rank_tolerances():
    a = np.tile(np.diag([1, 1e-3, 1e-6]), (2, 1, 1))
    assert linalg.matrix_rank(a, rtol=nd.asarray([1e-2, 1e-4])).tolist() == [1, 2]
    assert_close(linalg.pinv(a[0], rtol=1e-4), np.diag([1, 1e3, 0]), 1e-15)


@pytest.mark.parametrize(
    "a",
    [
        np.zeros((2, 2)),
        sample((5, 5)) * 1e-9,
        sample((5, 5), "complex128"),
        sample((20, 20)) / 3,
        np.array([[1, 1e8], [0, -1]]),  # scaling by the norm would lose eight digits
        np.array([[-49.0, 24], [-64, 31]]),
        np.array([[0, 300.0], [-300, 0]]),
    ],
)
def test_expm(a):
    with mpmath.workdps(60):
        exact = np.array(mpmath.expm(mpmath.matrix(a.tolist())).tolist(), a.dtype)
    assert_close(linalg.expm(a), exact, 0, 1e-13 * np.abs(exact).max())
    # In a batch, each matrix has a scale of its own.
    assert_close(linalg.expm(np.stack([a * 0 + 30, a]))[1], exact, 0, 1e-13 * np.abs(exact).max())


@pytest.mark.parametrize(
    "a",
    [
        [[-1e20, 0], [0, 1]],
        [[-1e12, 0], [1e12, -1e-3]],
        [[-50, 0], [50, -60]],
        [[-1, 0, 0], [1e20, -2, 0], [0, 1e20, -3]],
        [[0, 1e292], [0, 0]],
        [[-1e-3, 0, 1e10], [1e-3, -2, 0], [0, 0, -1e10]],
    ],
)
def test_expm_keeps_the_slow_modes_of_a_stiff_matrix(a):
    with mpmath.workdps(80):
        exact = np.array(mpmath.expm(mpmath.matrix(a)).tolist(), float)
    assert_close(linalg.expm(nd.asarray(a, dtype="float64")), exact, 1e-12, 1e-40)


def test_expm_of_a_huge_norm():
    assert_same(linalg.expm(-1e200 * np.eye(2)), np.zeros((2, 2)))


@pytest.mark.parametrize("dtype", ["int16", "float32", "complex128"])
def test_norms_and_parts_like_numpy(dtype):
    a = sample((2, 3, 3), dtype)
    calls = [
        *(
            ("vector_norm", {"ord": ord, "axis": axis})
            for ord in (0, 1, 2, 3.5, -1, np.inf, -np.inf)
            for axis in (None, 1, (0, 2))
        ),
        *(
            ("matrix_norm", {"ord": ord, "keepdims": True})
            for ord in ("fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf)
        ),
        *((name, {"offset": k}) for name in ("trace", "diagonal") for k in (-9, -1, 0, 2, 9)),
    ]
    for name, options in calls:
        assert_close(
            getattr(linalg, name)(a, **options), getattr(np.linalg, name)(a, **options), 1e-5
        )
    for n in (0, 1, 2, 5, -3):
        assert_close(linalg.matrix_power(a, n), np.linalg.matrix_power(a, n), 1e-3)
    assert_close(
        linalg.cross(a, a[0, :, :1], axis=-2), np.cross(a, a[0, :, :1], axis=-2), 1e-5, 1e-5
    )
    assert_close(linalg.outer(a[0, 0], a[1, 1]), np.outer(a[0, 0], a[1, 1]), 1e-6)


@pytest.mark.parametrize(("dtype", "power"), [("float32", 100), ("float64", 1000)])
def test_norms_neither_overflow_nor_underflow(dtype, power):
    for scale in (2.0**power, 1.0, 2.0**-power):
        x = np.array([3 * scale, 0, 4 * scale], dtype)
        assert float(linalg.vector_norm(x)) == float(linalg.vector_norm(x * 1j)) == 5 * scale
        assert float(linalg.vector_norm(x, ord=3)) / scale == pytest.approx(91 ** (1 / 3))


def test_factors_are_a_snapshot():
    a = nd.asarray([[4.0, 2], [2, 3]])
    factors = linalg.Cholesky(a)
    a[...] = 0
    factors.L[...] = 0
    assert_close(factors.solve([6, 5]), np.ones(2), 1e-15)


def test_sizes_past_32_bits_are_refused_before_any_memory_is_taken():
    one = nd.ones(())
    with nd.Context(max_primary_memory="1M"):
        for function, shape in [
            (linalg.eigh, (33_000, 33_000)),
            (linalg.svd, (24_000, 24_000)),
            (linalg.qr, (1 << 31, 1)),
            (linalg.inv, (1 << 26, 1 << 26)),
            (lambda b: linalg.solve(nd.eye(2), b), (2, 1 << 31)),
        ]:
            with pytest.raises(nd.ShapeError, match="32-bit"):
                function(nd.broadcast_to(one, shape))


def test_workspace_counts_against_the_budget():
    a = nd.asarray(sample((200, 200)))
    # The eigenvectors fit, but not the two matrices of workspace as well.
    with nd.Context(max_primary_memory=2 * a.nbytes) as context:
        with pytest.raises(nd.MemoryLimitError):
            linalg.eigh(a)
        assert context.device_counter() == 0
        assert_close(linalg.eigvalsh(a), np.linalg.eigvalsh(np.asarray(a)), 1e-10)


def test_the_blas_in_use_is_the_one_that_numpy_has_loaded():
    threadpoolctl = pytest.importorskip("threadpoolctl")
    linalg.inv(sample((300, 300)))
    (loaded,) = threadpoolctl.ThreadpoolController().select(internal_api="openblas").info()
    assert ".".join(map(str, nd.env.blas_version)) == loaded["version"]
    assert nd.env.blas_kernel == loaded["architecture"]
    with threadpoolctl.threadpool_limits(3):
        linalg.inv(sample((300, 300)))
        assert {
            x["num_threads"] for x in threadpoolctl.threadpool_info() if x["user_api"] == "blas"
        } == {3}


def test_the_example_agrees_with_scikit_learn():
    from sklearn import datasets, decomposition, linear_model

    example = runpy.run_path(ROOT / "examples/pca_ridge.py")
    pixels, digits = datasets.load_digits(return_X_y=True)
    _, _, shares = example["fit_pca"](nd.asarray(pixels), 20)
    assert_close(shares, decomposition.PCA(20).fit(pixels).explained_variance_ratio_, 1e-9)
    weights, bias = example["fit_ridge"](nd.asarray(pixels), nd.asarray(np.eye(10)[digits]), 3.0)
    ridge = linear_model.Ridge(3.0).fit(pixels, np.eye(10)[digits])
    assert_close(weights, ridge.coef_.T, 1e-7, 1e-12)
    assert_close(bias, ridge.intercept_, 1e-7)
    assert example["main"]() > 0.85


@pytest.mark.parametrize("name", ["svd", "eigh"])
def test_a_limit_that_is_met_part_way_gives_no_wrong_spectrum(name):
    a = np.random.default_rng(0).normal(size=(400, 400))
    a += a.T
    expected, own, answers = getattr(np.linalg, name)(a)[name == "svd"], nd.asarray(a), 0
    for limit in range(7_400_000, 17_000_000, 400_000):
        with nd.Context(max_primary_memory=limit):
            x = nd.ones(900_000)
            nd.eval(x)
            total = nd.sum(x)
            del x
            try:
                found = getattr(nd.linalg, name)(own)[name == "svd"]
            except MemoryError:
                continue
            np.testing.assert_allclose(found, expected, atol=1e-9)
            answers += float(total) == 900_000
    assert answers > 10


def test_room_is_made_for_lapack_under_a_parents_limit():
    a = np.random.default_rng(0).normal(size=(400, 400))
    own = nd.asarray(a)
    with nd.Context(max_primary_memory=12_000_000):
        with nd.Context():
            x = nd.ones(900_000)
            nd.eval(x)
            total = nd.sum(x)
            del x
        with nd.Context():
            np.testing.assert_allclose(nd.linalg.svd(own)[1], np.linalg.svd(a)[1], atol=1e-9)
    assert total == 900_000
