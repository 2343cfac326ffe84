"""The interface of gradients: trees, kinks, errors, rules of one's own, and memory."""

import collections
import dataclasses
import functools
import gc
import math
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import ndfuse as nd
import ndfuse.numpy as fused
from differences import check

X = np.array([0.5, -1.0, 2.0])


def gradient(function, x):
    return np.array(nd.grad(lambda own: nd.sum(function(own)))(nd.asarray(x, copy=True)))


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


def test_custom_vjp_wraps_other_libraries():
    @nd.custom_vjp
    def scaled_sine(x, extra):
        return nd.asarray(np.sin(np.asarray(x)) * extra["by"])

    scaled_sine.defvjp(
        lambda x, extra: (scaled_sine(x, extra), (x, extra["by"])),
        lambda kept, g: (g * nd.cos(kept[0]) * kept[1], None),
    )
    check(lambda x: scaled_sine(x * x, extra={"by": 3}), X, order=3)


def test_custom_vjp_can_change_a_gradient():
    clipped = nd.custom_vjp(lambda most, x: x, nondiff_argnums=[0])
    clipped.defvjp(lambda most, x: (x, None), lambda most, _, g: (nd.clip(g, -most, most),))
    assert_array_equal(gradient(lambda x: clipped(1, x) * X + x, X), np.clip(X, -1, 1) + 1)


def test_custom_vjp_refuses_a_hidden_argument():
    def function(x):
        times = nd.custom_vjp(lambda y: y * x)
        times.defvjp(lambda y: (y * x, None), lambda _, g: (g,))
        return times(x)

    with pytest.raises(nd.GradientError, match="no argument"):
        gradient(function, X)


def test_checkpoint_changes_no_gradient():
    def function(x, w):
        inner = nd.checkpoint(lambda own, power: {"y": nd.sin(own * w) ** power, "n": power})
        return nd.checkpoint(lambda own: inner(inner(own, 2)["y"], power=3)["y"] * own)(x)

    check(function, X, X + 2)


def test_checkpoint_repeats_draws():
    def with_wrapper(wrap):
        generator = nd.random.Generator(3)
        layer = wrap(lambda x: nd.nn.dropout(x * x, generator=generator))
        return gradient(
            lambda x: wrap(lambda own: layer(layer(own)))(x), np.arange(50.0)
        ), generator.position

    plain, checkpointed = with_wrapper(lambda f: f), with_wrapper(nd.checkpoint)
    assert_array_equal(plain[0], checkpointed[0])
    assert plain[1] == checkpointed[1]


def test_checkpoint_refuses_what_it_cannot_repeat():
    rng, leaked = np.random.default_rng(0), []
    with pytest.raises(nd.GradientError, match="other results"):
        gradient(nd.checkpoint(lambda x: x * rng.random(3)), X)
    leaks = nd.checkpoint(lambda x: leaked.append(x * x) or x)
    with pytest.raises(nd.GradientError, match="outside"):
        gradient(lambda x: leaks(x) + leaked[0], X)


def peak_of(function, x):
    with nd.Context() as context:
        nd.eval(nd.grad(lambda own: nd.sum(function(own)))(x))
        return context.device_peak("cpu") / x.nbytes


def test_cheap_values_are_not_kept():
    x = nd.linspace(0, 1, 1 << 21)
    nd.eval(x)
    assert peak_of(lambda x: nd.sin(nd.tanh(x * x + 1) * x) ** 2, x) < 1.1


def test_checkpoint_saves_memory():
    x, w = nd.ones((20_000, 16)), nd.eye(16)

    def layers(own):
        for _ in range(8):
            own = nd.tanh(own @ w)
        return own

    def network(wrap):
        return lambda own: functools.reduce(lambda value, _: wrap(layers)(value), range(8), own)

    assert peak_of(network(nd.checkpoint), x) < 0.5 * peak_of(network(lambda f: f), x)


def test_the_tape_counts_against_the_budget():
    def long(x):
        for _ in range(20_000):
            x = x + 1
        return x

    with nd.Context(max_primary_memory="4MB") as context:
        with pytest.raises(nd.MemoryLimitError, match="checkpoint"):
            nd.grad(long)(1.0)
        with pytest.raises(nd.MemoryLimitError, match="free arrays"):
            nd.eval(nd.arange(1e6))
        assert nd.grad(nd.sin)(0.0) == 1
    assert context.device_counter("cpu") < 100_000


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


def test_custom_vjp_keeps_keywords_and_numpy_residuals():
    times = nd.custom_vjp(lambda x, by, *, power=1: x * by**power)
    times.defvjp(
        lambda x, by, power: (x * by**power, (by, power)),
        lambda kept, g: (g * kept[0] ** kept[1], None),
    )

    def function(x):
        by = np.full(3, 2.0)
        y = times(x, by, power=3)
        by[:] = 0
        return y

    assert_array_equal(gradient(function, X), [8, 8, 8])


def test_jvp_refuses_a_rule_that_is_not_linear():
    clipped = nd.custom_vjp(lambda x: x)
    clipped.defvjp(lambda x: (x, None), lambda _, g: (nd.clip(g, -0.5, 0.5),))
    with pytest.raises(nd.GradientError, match="linear"):
        nd.jvp(clipped, (1.0,), (1.0,))


def test_checkpoint_sees_a_loop_s_variable_as_it_was():
    def function(p):
        u = nd.ones(1)
        for k in (1.0, 2.0, 3.0):
            u = nd.checkpoint(lambda u, p: u + k * p)(u, p)  # noqa: B023
        return u

    assert gradient(function, 0.0) == 6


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


@pytest.mark.parametrize("make", [nd.asarray, np.array])
def test_custom_vjp_keeps_its_other_arguments_as_they_were(make):
    scale = nd.custom_vjp(lambda c, x: nd.asarray(c) * x, nondiff_argnums=(0,))
    scale.defvjp(lambda c, x: (scale(c, x), None), lambda c, _, g: (nd.asarray(c) * g,))

    def loss(x):
        factors = make([1.0, 2.0])
        x = scale(factors, x)
        factors[0] = 100
        return nd.sum(x)

    assert_allclose(nd.grad(loss)(np.ones(2)), [1, 2])


def test_checkpoint_keeps_what_may_change_though_the_results_would_not():
    """At 0 a linear function gives 0 both times, so no check of its results could tell."""

    def through_a_helper(x):
        for k in (2.0, 3.0):

            def times(u):
                return u * k  # noqa: B023

            x = nd.checkpoint(lambda u: times(u))(x)
        return nd.sum(x)

    def with_a_matrix(x):
        matrix = scipy.sparse.csr_array(6 * np.eye(9))
        x = nd.checkpoint(lambda m, u: nd.sparse.csr_array(m) @ u)(matrix, x)
        matrix.data *= 2
        return nd.sum(x)

    def with_draws(wrap, x):
        nd.nn.manual_seed(1)
        x = wrap(lambda u: nd.nn.dropout(u, 0.5))(x)
        nd.nn.manual_seed(2)
        return nd.sum(x)

    for loss in (through_a_helper, with_a_matrix):
        assert_array_equal(nd.grad(loss)(np.zeros(9)), np.full(9, 6))
    both = (nd.grad(with_draws, 1)(wrap, np.zeros(99)) for wrap in (nd.checkpoint, lambda f: f))
    assert_array_equal(*both)


def test_custom_vjp_passes_other_objects_as_they_are():
    def forward(notes, kind, x):
        notes["factor"] = kind(2)
        return 2 * x, None

    def backward(notes, _, __, cotangent):
        notes["was_called"] = True
        return (notes["factor"] * cotangent,)

    double = nd.custom_vjp(lambda _, __, x: 2 * x, nondiff_argnums=(0, 1))
    double.defvjp(forward, backward)
    notes = {}
    assert nd.grad(double, 2)(notes, np.float32, 1.0) == 2
    assert notes["was_called"]


@pytest.mark.parametrize("make", [nd.asarray, np.array])
def test_custom_vjp_does_not_copy_a_constant_for_each_call(make):
    constant = make(np.ones(100_000))
    step = nd.custom_vjp(lambda _, x: x + 1, nondiff_argnums=(0,))
    seen = []
    step.defvjp(lambda _, x: (x + 1, None), lambda c, _, g: seen.append(c) or (g,))
    assert nd.grad(lambda x: step(constant, step(constant, x)))(1.0) == 1
    places = {np.asarray(each).ctypes.data for each in seen}
    assert len(places) == 1


def test_checkpoint_keeps_a_helper_s_identity_and_needs_no_collector():
    script = """
def double(u): return 2 * u
GAINS = {double: 3}
def loss(x):
    for k in (1, 2):
        step = lambda u: GAINS[double] * double(u) * k * batch * eval("GAINS")[double]
        x = nd.checkpoint(step)(x)
    return x
batch = nd.ones(())
slope = nd.grad(loss)(0.0)
"""
    scope = {"nd": nd}
    gc.disable()
    try:
        exec(script, scope)
        batch = weakref.ref(scope.pop("batch"))
        assert (scope["slope"], batch()) == (18 * 36, None)
    finally:
        gc.enable()


def test_a_rule_s_functions_live_as_long_as_they_are_needed():
    double = nd.custom_vjp(lambda v: 2 * v)
    double.defvjp(lambda v: (2 * v, None), lambda _, g: (2 * g,))
    _, inner = nd.vjp(lambda b: nd.sparse.cg(double, b).solution, nd.ones(3))
    _, outer = nd.vjp(inner, nd.ones(3))
    del inner
    assert_allclose(outer((nd.ones(3),))[0], [0.5] * 3)

    def loss(x):
        def block(u):
            return nd.sin(u)

        nd.grad(nd.checkpoint(block))(1.0)
        finished = weakref.ref(block)
        del block
        assert finished() is None
        return x

    nd.grad(loss)(1.0)


def test_checkpoint_notices_a_new_nan():
    def loss(x):
        factors = nd.ones(3)
        x = nd.checkpoint(lambda u: u * factors)(x)
        factors[0] = np.nan
        return nd.sum(x)

    with pytest.raises(nd.GradientError, match="other results"):
        nd.grad(loss)(np.ones(3))


def test_checkpoint_updates_running_statistics_once():
    mean, variance = nd.zeros(1), nd.ones(1)
    layer = nd.checkpoint(lambda x: nd.nn.batch_norm(x, mean, variance, training=True))
    nd.grad(lambda x: nd.sum(layer(x) ** 3))(np.array([[0.0], [2.0]]))
    assert_allclose([mean[0], variance[0]], [0.1, 1.1])


def test_a_pullback_does_not_keep_the_one_before_it():
    script = """
step = nd.checkpoint(lambda u: nd.sin(u))
earlier = []
for _ in range(5):
    _, pullback = nd.vjp(step, nd.ones(3))
    earlier.append(weakref.ref(pullback))
"""
    scope = {"nd": nd, "weakref": weakref}
    exec(script, scope)
    assert [each() is not None for each in scope["earlier"]] == [False] * 4 + [True]


@pytest.mark.parametrize("is_custom", [False, True])
def test_an_object_may_hold_a_pullback_through_its_own_method(is_custom):
    class Model:
        def __init__(self):
            step = nd.custom_vjp(self.double) if is_custom else nd.checkpoint(self.double)
            if is_custom:
                step.defvjp(lambda x: (2 * x, None), lambda _, g: (self.double(g),))
            _, self.pullback = nd.vjp(step, 1.0)

        def double(self, x):
            return 2 * x

    model = Model()
    gc.collect()
    assert model.pullback(1.0) == (2,)
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None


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
