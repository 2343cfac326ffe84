"""`custom_vjp` and `checkpoint`, and what a gradient keeps for its backward pass."""

import functools
import gc
import weakref

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import ndfuse as nd
from differences import X, check, gradient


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
