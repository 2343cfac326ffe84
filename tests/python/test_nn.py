"""`nn` against PyTorch, forward and backward, and what PyTorch cannot show."""

import copy
import os
import pickle
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndfuse as nd
import nn_cases
from differences import check
from ndfuse import nn
from nn_cases import CASES, OPTIMIZERS, arrays_for


@pytest.fixture(scope="module")
def pytorch():
    python = os.environ.get("NDFUSE_PEER_PYTHON")
    if not python:
        pytest.skip("NDFUSE_PEER_PYTHON names no Python with PyTorch")
    return pickle.loads(subprocess.check_output([python, nn_cases.__file__]))


def function_of(name, dtype="float64"):
    def asarray(values):
        x = nd.asarray(values)
        return nd.astype(x, dtype) if x.dtype == nd.float64 else x

    def run_lstm(x, hx, params, both):
        return nn.lstm(x, hx, params, bidirectional=both)

    return lambda *arrays: nn_cases.evaluate(
        CASES[name][0], arrays, nn, nn, asarray, nd.stop_gradient, run_lstm
    )


def results(name, dtype):
    """The values and the gradients, and the values with no gradient being taken."""
    function = function_of(name, dtype)
    arrays = [nd.asarray(x, dtype=dtype, copy=True) for x in arrays_for(CASES[name][1])]
    values, pullback = nd.vjp(function, *arrays)
    found = [*values, *pullback(arrays_for([y.shape for y in values], 1)), *function(*arrays)]
    assert {str(y.dtype) for y in found} == {dtype}
    return [np.asarray(nd.astype(y, nd.float64)) for y in found]


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-11), ("float32", 2e-5)])
@pytest.mark.parametrize("name", CASES)
def test_agrees_with_pytorch(pytorch, name, dtype, tolerance):
    found = results(name, dtype)
    for got, expected in zip(found, pytorch[name] * 2, strict=False):
        assert got.shape == expected.shape
        assert_allclose(got, expected, rtol=0, atol=tolerance * (1 + np.abs(expected).max()))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("name", [name for name in CASES if "max_pool" not in name][::5])
def test_half_floats(name, dtype):
    for got, expected in zip(results(name, dtype), results(name, "float64"), strict=True):
        assert np.linalg.norm(got - expected) <= 0.1 * (1 + np.linalg.norm(expected))


SMOOTH = [
    n for n in CASES if any(word in n for word in ("conv1d", "transpose2d", "(5, 7)", "lstm"))
]


@pytest.mark.parametrize("name", SMOOTH)
def test_second_derivatives(name):
    check(function_of(name), *arrays_for(CASES[name][1]))


@pytest.mark.parametrize("number", range(len(OPTIMIZERS)))
def test_optimizers_agree_with_pytorch(pytorch, number):
    name, options = OPTIMIZERS[number]
    optimizer = getattr(nn, name.lower())(**options)
    param, *gradients = arrays_for([(7, 3)] * 6)
    params = {"other": [nd.ones(2)], "own": param}
    for gradient in gradients:
        params = optimizer.update(params, {"own": gradient, "other": [nd.ones(2)]})
    assert_allclose(params["own"], pytorch[number], rtol=1e-12)


@pytest.mark.parametrize("number", range(len(OPTIMIZERS)))
def test_an_update_is_one_pass(number):
    name, options = OPTIMIZERS[number]
    optimizer = getattr(nn, name.lower())(**options)
    gradient = nd.ones((300, 400))
    param = optimizer.update(gradient, gradient)
    with nd.Context(profiling=True) as context:
        assert not optimizer.update(param, gradient).is_pending
        assert len(context.profile().passes) == 1


@pytest.mark.parametrize("activation", ["relu", "gelu", "silu", "sigmoid", "tanh"])
def test_a_product_applies_its_activation_itself(activation):
    x, w, b = (
        nd.asarray(a, dtype="float32") for a in arrays_for([(2, 9, 60, 7), (70, 9, 1, 1), (70,)])
    )
    nd.eval(x, w, b)
    for layer, own, weight in ((nn.conv2d, x, w), (nn.linear, x[0, :, :, 0].T, w[:, :, 0, 0])):
        fused = layer(own, weight, b, activation=activation)
        assert not fused.is_pending
        assert_array_equal(fused, getattr(nn, activation)(layer(own, weight, b)))


def test_windows_and_scores_are_never_stored_whole():
    x, w, q = nd.ones((1, 4, 200, 200)), nd.ones((4, 4, 15, 15)), nd.ones((4000, 8))
    with nd.Context(max_primary_memory="16MB"):
        of_x, of_w = nd.grad(lambda x, w: nd.sum(nn.conv2d(x, w)), (0, 1))(x, w)
        assert (of_x[0, 0, 100, 100], of_w[0, 0, 0, 0]) == (900, 186**2)
        found = nd.grad(lambda q: nd.sum(nn.scaled_dot_product_attention(q, q, q)))(q)
        assert_allclose(found, np.ones((4000, 8)))


def test_threads_change_no_bits():
    x, w = arrays_for([(3, 40, 30, 30), (70, 40, 5, 5)])
    found = []
    for threads in (1, 2):
        with nd.Context(max_threads=threads):
            found.append(np.array(nn.conv2d(x, w, padding=1)))
    assert_array_equal(*found)


def test_dropout():
    x = nd.ones((300, 400)).T
    nn.manual_seed(5)
    first, pullback = nd.vjp(lambda own: nn.dropout(own, 0.25), x)
    assert_array_equal(pullback(x)[0], first)
    assert set(np.unique(first)) == {0, 1 / 0.75}
    assert float(nd.mean(first)) == pytest.approx(1, abs=0.01)
    assert not np.array_equal(nn.dropout(x, 0.25), first)
    assert_array_equal(nn.dropout(x, 0.25, generator=nd.random.Generator(5)), first)
    assert_array_equal(nn.dropout(x, training=False), x)
    assert not nd.any(nn.dropout(x, 1.0))


def test_attention_drops_the_same_weights_in_both_passes():
    def attend(q, k, v):
        return nn.scaled_dot_product_attention(
            q, k, v, dropout_p=0.5, generator=nd.random.Generator(1)
        )

    arrays = arrays_for([(2, 300, 4), (2, 600, 4), (2, 600, 3)])
    assert not np.allclose(attend(*arrays), nn.scaled_dot_product_attention(*arrays))
    check(attend, *arrays, order=1)


def test_an_optimizer_resumes_whatever_the_order_of_a_dict():
    first, second = nn.sgd(0.1, 0.9), nn.sgd(0.1, 0.9)
    gradients = {"a": 1.0, "b": -1.0}
    params = first.update({"a": 0.0, "b": 0.0}, gradients)
    second.state, second.steps = [np.array(x) for x in first.state], first.steps
    for optimizer in (copy.copy(first), first, second):
        found = optimizer.update({"b": params["b"], "a": params["a"]}, gradients)
        assert_allclose([found["a"], found["b"]], [-0.29, 0.29])


def test_half_floats_sum_in_float32():
    def halves(shape, value):
        return nd.full(shape, value, dtype="float16")

    assert nd.all(nn.linear(halves((2, 2), 200), halves((4, 2), 200), halves(4, -60000)) == 20000)
    rows = nd.zeros(5000, dtype="int64")
    assert nd.grad(lambda w: nd.sum(nn.embedding(rows, w)))(halves((1, 1), 1)) == 5000


def test_an_empty_batch():
    x, w = nd.ones((0, 2, 5, 5)), nd.ones((3, 2, 3, 3))
    assert nn.max_pool2d(nn.conv2d(x, w, padding=1), 2).shape == (0, 3, 2, 2)
    assert_array_equal(nd.grad(lambda w: nd.sum(nn.conv2d(x, w)))(w), 0 * w)


X, W = nd.ones((1, 2, 5, 5)), nd.ones((4, 2, 3, 3))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: nn.conv2d(X, W[:, :1]), nd.ShapeError),
        (lambda: nn.conv2d(X, W, dilation=3), nd.ShapeError),
        (lambda: nn.conv2d(X, W, nd.ones(3)), nd.ShapeError),
        (lambda: nn.conv1d(X, W), nd.ShapeError),
        (lambda: nn.conv2d(X, W, stride=0), nd.ArgumentError),
        (lambda: nn.conv2d(X, W, stride=(1, 1, 1)), nd.ArgumentError),
        (lambda: nn.conv2d(X, W, padding="full"), nd.ArgumentError),
        (lambda: nn.conv2d(X, W, stride=2, padding="same"), nd.ArgumentError),
        (lambda: nn.conv2d(X, W, groups=0), nd.ArgumentError),
        (lambda: nn.conv2d(X > 0, W), nd.DTypeError),
        (lambda: nn.conv_transpose2d(X, W[:2], output_padding=1), nd.ArgumentError),
        (lambda: nn.max_pool2d(X, 2, padding=2), nd.ArgumentError),
        (lambda: nn.linear(X, W[0, 0]), nd.ShapeError),
        (lambda: nn.embedding([-1], W[0, 0]), nd.IndexingError),
        (lambda: nn.batch_norm(X, None, None), nd.ArgumentError),
        (lambda: nn.batch_norm(X, [0.0, 0], [1.0, 1], training=True), nd.ArgumentError),
        (lambda: nn.layer_norm(X, (4,)), nd.ShapeError),
        (lambda: nn.dropout(X, 1.5), nd.ArgumentError),
        (lambda: nn.mse_loss(X[0, 0, 0], X[0, 0, :, :1]), nd.ShapeError),
        (lambda: nn.cross_entropy(X[0, 0], [0, 1, 2, 3, 5]), nd.IndexingError),
        (lambda: nn.scaled_dot_product_attention(X, W, W), nd.ShapeError),
        (lambda: nn.lstm(X[0], None, [W]), nd.ArgumentError),
        (lambda: nn.adam(betas=(1, 0.9)), nd.ArgumentError),
        (lambda: nn.sgd().update([X], [W]), nd.ShapeError),
        (lambda: nn.sgd().update({"x": X}, {"w": X}), nd.ArgumentError),
    ],
)
def test_wrong_calls(call, error):
    with pytest.raises(error):
        call()
