"""The interface of gradients: trees, kinks, errors, and code that uses NumPy's names."""

import collections
import dataclasses
import functools
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndfuse as nd
import ndfuse.numpy as fused
from differences import X, check, gradient


def test_trees_argnums_and_aux():
    Pair = collections.namedtuple("Pair", "first second")

    def loss(params, x, *, scale):
        total = nd.sum(params["w"] * x) * params["pair"].first + params["pair"].second[0] ** 2
        return scale * total, {"total": total}

    params = {"w": X, "pair": Pair(2.0, [3.0, nd.ones(2)]), "absent": None}
    (value, aux), (of_params, of_x) = nd.value_and_grad(loss, (0, -1), True)(params, X + 1, scale=2)
    assert (value, float(aux["total"])) == (45, 22.5)
    assert_array_equal(of_params["w"], 4 * (X + 1))
    assert (of_params["pair"].first, of_params["pair"].second[0]) == (13.5, 12)
    assert_array_equal(of_params["pair"].second[1], [0, 0])
    assert of_params["absent"] is None
    assert_array_equal(of_x, 4 * X)
    assert nd.grad(lambda x: (x * x, "aux"), has_aux=True)(3.0) == (6, "aux")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_a_gradient_has_its_argument_s_dtype(dtype):
    x = nd.asarray(X, dtype=dtype)
    found = nd.grad(lambda x: nd.sum(nd.sin(x) * nd.asarray(X)) + x @ x)(x)
    assert found.dtype == x.dtype
    assert_allclose(nd.astype(found, nd.float64), np.cos(X) * X + 2 * X, rtol=2e-2)


def test_nested_gradients_keep_apart():
    assert nd.grad(nd.grad(nd.grad(nd.sin)))(0.3) == pytest.approx(-math.cos(0.3))
    assert nd.grad(lambda x: x * nd.grad(lambda y: x + y)(x))(2.0) == 1
    x = nd.asarray(X, copy=True)
    assert_array_equal(nd.grad(lambda own: nd.sum(own * x))(x), X)


def test_complex_gradients_point_uphill():
    assert nd.grad(lambda z: nd.abs(z) ** 2)(1 + 2j) == pytest.approx(2 + 4j)


@pytest.mark.parametrize(
    ("function", "x", "expected"),
    [
        (lambda x: nd.where(x > 0, nd.sqrt(x), 0), [4.0, 0, -1], [0.25, 0, 0]),
        (lambda x: nd.where(x == 0, 0, x * nd.log(x)), [1.0, 0], [1, 0]),
        (lambda x: (1 / x)[x != 0], [2.0, 0], [-0.25, 0]),
        (nd.abs, [0.0, -2], [0, -1]),
        (lambda x: nd.maximum(x, 0), [0.0, 1, -1], [0.5, 1, 0]),
        (nd.max, [3.0, 1, 3], [0.5, 0, 0.5]),
        (nd.linalg.vector_norm, [0.0, 0], [0, 0]),
        (nd.std, [2.0, 2], [0, 0]),
        (lambda x: nd.hypot(x, x), [0.0], [0]),
        (lambda x: nd.cdist(x, x), [[0.0, 0], [3, 4]], [[-1.2, -1.6], [1.2, 1.6]]),
        (lambda x: x**0 + x**1 + x**2 + x**3, [0.0], [1]),
        (nd.logsumexp, [-np.inf, 1, 1], [0, 0.5, 0.5]),
        (nd.linalg.eigvalsh, np.eye(2), np.eye(2)),
        (nd.linalg.pinv, np.eye(2), -np.ones((2, 2))),
        (lambda x: x * nd.floor(x) + x * nd.stop_gradient(x), [1.5], [2.5]),
    ],
)
def test_kinks_and_unused_sides(function, x, expected):
    assert_allclose(gradient(function, x), expected, atol=1e-15)


def test_the_unused_side_gives_no_nan_to_the_second_order():
    def root(x):
        return nd.where(x > 0, nd.sqrt(x * x * x), 0)

    assert nd.grad(nd.grad(root))(-1.0) == 0
    assert nd.jvp(root, (-1.0,), (1.0,))[1] == 0


@pytest.mark.parametrize("size", [3, 100_000])
@pytest.mark.parametrize("module", [nd, np])
def test_overwritten_values_still_count(size, module):
    x = nd.linspace(0, 1, size)
    old = np.array(x.copy())
    constant = module.full(size, 3.0)

    def function(own):
        y = nd.exp(own * constant)
        result = y * own
        y += 1
        own[:] = 7
        constant[:] = 5
        return result

    value, pullback = nd.vjp(function, x)
    assert_array_equal(np.array(x.copy()), old)
    x[:] = value[:] = constant[:] = 9
    for _ in range(2):
        assert_allclose(pullback(nd.ones(size))[0], np.exp(3 * old) * (1 + 3 * old))


def test_an_argument_that_is_written_after_the_call():
    a = nd.ones((200, 200))
    _, pullback = nd.vjp(lambda own: own @ own, a)
    a[:] = 0
    assert_array_equal(pullback(nd.ones((200, 200)))[0], np.full((200, 200), 400))


def test_gradients_are_arrays_of_their_own():
    first, second = nd.grad(lambda a, b: nd.sum(a + b), (0, 1))(X, X)
    first += 1
    assert_array_equal(second, [1, 1, 1])


def into_numpy(x):
    nd.from_dlpack(np.zeros(3))[:] = x
    return x


@pytest.mark.parametrize(
    "leave",
    [
        np.asarray,
        np.i0,
        fused.i0,
        lambda x: float(x[0]),
        lambda x: math.sin(nd.sum(x)),
        lambda x: math.sin(fused.sum(x)),
        lambda x: x[0].item(),
        lambda x: x.tolist(),
        lambda x: nd.arange(x[2]),
        lambda x: np.zeros(3).__setitem__(0, x[0]),
        lambda x: pickle.loads(pickle.dumps(x)),
        lambda x: pickle.loads(pickle.dumps(x[0])),
        np.from_dlpack,
        nd.compress,
        into_numpy,
        lambda x: nd.linalg.LU(x * nd.eye(3)).condition_estimate(),
        lambda x: nd.linalg.LDL(x * nd.eye(3)).D,
        lambda x: nd.linalg.svd(x[:, None])[0],
        lambda x: nd.sparse.eig_nearest(nd.sparse.csr_array(x * nd.eye(3)), 0)[0],
        lambda x: nd.sparse.cg(nd.eye(3) * [1, 2, 9], x, maxiter=1).solution,
    ],
)
def test_what_a_gradient_cannot_follow_is_an_error(leave):
    with pytest.raises(nd.GradientError):
        gradient(leave, X)


@pytest.mark.parametrize("suffix", ["npy", "npz", "safetensors", "csv", "b2nd", "mtx"])
def test_saving_a_traced_array_is_an_error(tmp_path, suffix):
    def save(x):
        nd.save(tmp_path / f"x.{suffix}", {"x": x} if suffix in {"npz", "safetensors"} else x)

    with pytest.raises(nd.GradientError):
        gradient(save, np.eye(2))
    assert not list(tmp_path.iterdir())


def test_printing_and_branching_are_allowed():
    kept = []

    def function(x):
        kept.extend([x, f"{x} {x[0]!r} {x[0]:.2f}", int(x[2]), float(nd.stop_gradient(x[1]))])
        return x * x if x[0] and x[1] < 0 else x

    assert_array_equal(gradient(function, X), 2 * X)
    assert kept[1].endswith("0.50")
    assert kept[2:] == [2, -1]
    assert_array_equal(np.asarray(kept[0]), X)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: nd.grad(nd.sin)(X), nd.ShapeError),
        (lambda: nd.grad(nd.sin)(1), nd.DTypeError),
        (lambda: nd.grad(nd.sin)(1j), nd.DTypeError),
        (lambda: nd.grad(nd.sin, 1)(1.0), nd.ArgumentError),
        (lambda: nd.grad(lambda x: (x, x))(1.0), nd.ArgumentError),
        (lambda: nd.grad(nd.sin, has_aux=True)(1.0), nd.ArgumentError),
        (lambda: nd.vjp(nd.sin, X)[1](X[:2]), nd.ShapeError),
        (lambda: nd.jvp(nd.sin, (X,), (X, X)), nd.ArgumentError),
        (lambda: nd.grad(lambda x: [][0])(1.0), IndexError),
    ],
)
def test_wrong_calls(call, error):
    with pytest.raises(error):
        call()


def test_numpy_code_differentiates():
    def program(x):
        u = fused.zeros(6)
        u[1:4] = fused.array([x[0] * x[1], 2.0, fused.dot(x, x)])
        total = 0.0
        for value in x:
            total += value**2 * fused.sqrt(abs(value))
        for _ in range(3):
            u[1:-1] += 0.1 * (u[2:] - 2 * u[1:-1] + u[:-2])
        fused.multiply(u, total, out=u)
        matrix = fused.outer(x, x) + fused.diag(x + 5)
        return fused.hstack(
            [u.cumsum(), np.exp(x).mean(), fused.linalg.solve(matrix, x), fused.linalg.norm(x)]
        )

    check(program, X)


def test_other_threads_record_too():
    def function(x):
        with ThreadPoolExecutor(2) as pool:
            return sum(pool.map(lambda k: nd.sin(k * x), range(40)))

    assert_allclose(gradient(function, X), sum(k * np.cos(k * X) for k in range(40)))


def test_numbers_stay_immutable():
    def tripled(x):
        total = x
        total += x
        kept = nd.checkpoint(nd.sum)(x)
        other = kept
        other += 1
        return total + kept

    assert nd.value_and_grad(tripled)(1.0) == (3, 3)


def test_sparse_matrices_and_dataclasses_are_trees():
    @dataclasses.dataclass(frozen=True)
    class Model:
        matrix: object
        scale: float

    def loss(model):
        doubled = nd.checkpoint(lambda a: a * 2)(model.matrix)
        return nd.sum(doubled @ X + nd.stop_gradient(model).matrix @ X) * model.scale

    found = nd.grad(loss)(Model(nd.sparse.csr_array(np.eye(3)), 2.0))
    assert_array_equal(found.matrix.toarray(), np.diag(4 * X))
    assert found.scale == 3 * X.sum()


@pytest.mark.parametrize("method", [nd.sparse.cg, nd.sparse.bicgstab, nd.sparse.gmres])
def test_a_solver_s_functions_are_not_called_after_it_has_returned(method):
    is_solving = []

    def scaled(factor):
        def multiply(x):
            assert is_solving
            return x * factor

        return multiply

    def loss(k):
        is_solving.append(True)
        found = method(scaled(k), nd.ones(3), M=scaled(nd.asarray([1, 0.4, 0.3])), rtol=1e-12)
        is_solving.clear()
        return nd.sum(found.solution)

    k = np.array([1.0, 2.0, 4.0])
    assert_allclose(nd.grad(loss)(k), -1 / k**2)
    assert_allclose(nd.jvp(nd.grad(loss), (k,), (np.ones(3),))[1], 2 / k**3)


def test_what_a_preconditioner_keeps_has_a_gradient():
    def loss(k):
        shift = functools.cache(lambda: k * k)
        u = nd.sparse.cg(2 * nd.eye(3), k, M=lambda v: v / (5 + shift()), rtol=1e-12).solution
        return nd.sum(u * shift())

    k = np.array([0.5, 1, 1.5])
    assert_allclose(nd.grad(loss)(k), 1.5 * k**2)


def test_awkward_points():
    assert np.isnan(gradient(nd.max, [1.0, np.nan])).all()
    assert_array_equal(gradient(lambda x: nd.maximum(x, 0), [np.nan]), [1])
    assert nd.grad(nd.grad(nd.sinc))(0.0) == pytest.approx(-(math.pi**2) / 3)
    assert gradient(lambda y: nd.atan2(y, 1e-25), np.float32(1e-25)) == pytest.approx(5e24)


def test_stop_at_non_finite_looks_only_at_the_gradient():
    with nd.Context(stop_at_non_finite=True):
        assert nd.grad(nd.special.gammaln)(1.0) == pytest.approx(-np.euler_gamma)
        with pytest.raises(nd.NonFiniteError, match="grad"):
            nd.grad(nd.sqrt)(0.0)


def filled(np, x):
    a, b = np.zeros((3, 3)), np.zeros(2)
    np.fill_diagonal(a, x[0])
    b.fill(x[0, 1])
    return a, b, np.full(2, x[1, 1]), np.full_like(b, x[2, 2])


@pytest.mark.parametrize(
    "expression",
    [
        "[numpy.sqrt(2) * x.sum(), numpy.ones(3) * x[0, 0]]",
        "[x[0, 1] * numpy.ones(2), numpy.sin(x[1, 1])]",
        "[np.real(np.vdot(x, x)), np.ravel(x[0, 0]), np.atleast_1d(x[0, 1]), x * np.ndim(x[0, 0])]",
        "[*filled(np, x), np.linspace(x[0, 0], x[1, 1], 4)]",
        "[np.linspace(x[0], 2, 3, endpoint=False)]",
        "[np.block([[x, x], [x[0], 1, 2, x[1, 1]]])]",
        "[np.insert(x, 1, x[0], axis=0), np.delete(x, 1, 1)]",
        "[*np.array_split(x, 2), np.rot90(x), np.diagflat(x[0])]",
        "[np.extract(x > 0, x), np.resize(x, 11)]",
        "[np.cov(x), np.corrcoef(x), np.percentile(x, 30, axis=0), np.quantile(x, [0.1, 0.7])]",
        "[np.convolve(x[0, :k], x.ravel(), m) for k in (2, 3) for m in ('full', 'same', 'valid')]",
        "[np.correlate(*pair, 'same') for pair in ((x[0, :2], x.ravel()), (x.ravel(), x[0, :2]))]",
        "[np.trapezoid(x, x[0]), np.vander(x[0], 4), x.ravel()[np.argpartition(x.ravel(), 2)]]",
        "[np.linalg.pinv(x[:2]), *np.linalg.lstsq(x[:, :2], x[0])[:2]]",
        "[np.r_[0, x[0], [1.5, 2], x[1, 1]], np.c_[x, x[0]], np.r_[x, x]]",
        "[np.linalg.multi_dot([x, x, x[0]])]",
        "[np.linalg.svd(x, compute_uv=False), np.sort(np.linalg.eigvals(x + x.T))]",
    ],
)
def test_calls_that_numpy_would_otherwise_run(expression):
    x = np.random.default_rng(0).normal(size=(3, 3))
    function = eval(f"lambda np, x: {expression}", {"numpy": np, "filled": filled})
    values = nd.vjp(lambda own: function(fused, own), x)[0]
    for got, expected in zip(values, function(np, x), strict=True):
        assert got.shape == np.shape(expected)
        assert_allclose(got, expected, atol=1e-12)
    check(lambda own: function(fused, own), x)


@pytest.mark.parametrize("like_numpy", [False, True])
def test_a_traced_value_prints(like_numpy, monkeypatch):
    monkeypatch.setattr("ndfuse._fallback.like_numpy", like_numpy)
    texts = []

    def function(x):
        texts.append(f"{x * 2!s} {x.sum()!r}")
        return x * 2

    assert_array_equal(gradient(function, [1.0, 2.0]), [2, 2])
    function(nd.asarray([1.0, 2.0]))
    assert texts[0] == texts[1]
