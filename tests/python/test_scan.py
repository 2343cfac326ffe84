"""`scan`, beside the same steps taken one by one in NumPy."""

import numpy as np
import pytest
import scipy.linalg
import scipy.signal

import differences
import ndfuse as nd
from support import assert_close, assert_same, sample


def by_steps(f, carry, xs, reverse=False):
    ys = []
    for x in xs[::-1] if reverse else xs:
        carry, y = f(np, carry, x)
        ys.append(y)
    return carry, np.stack(ys[::-1] if reverse else ys)


def counted(f):
    def step(carry, x):
        step.calls += 1
        return f(nd, carry, x)

    step.calls = 0
    return step


def average(xp, carry, x):
    return (new := 0.75 * carry + 0.25 * x), new


ELEMENTWISE = [
    average,
    lambda xp, c, x: (xp.maximum(c, x), c),
    lambda xp, c, x: (xp.where(x > 0, c + x, -c), x > c),
    lambda xp, c, x: (x, c - x),
    lambda xp, c, x: (c, c * x),
]


@pytest.mark.parametrize("f", ELEMENTWISE)
@pytest.mark.parametrize("shape", [(), (1,), (3,), (8,), (37,), (5, 7), (3000,)])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("reverse", [False, True])
def test_an_elementwise_step_is_called_once(f, shape, dtype, reverse):
    init, xs = sample(shape, dtype, 1), sample((70, *shape), dtype)
    step = counted(f)
    found = nd.scan(step, nd.asarray(init), nd.asarray(xs), reverse=reverse)
    for actual, expected in zip(found, by_steps(f, init, xs, reverse), strict=True):
        assert_same(actual, expected)
    assert step.calls == 1


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int64", "float16", "complex128"])
@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, lambda x: x[::-1, ::2]])
def test_any_dtype_and_layout(dtype, layout):
    def f(xp, carry, x):
        return carry + x, carry

    xs = layout(sample((40, 22), dtype))
    found = nd.scan(counted(f), nd.asarray(xs[0]), nd.asarray(xs))
    for actual, expected in zip(found, by_steps(f, xs[0], xs), strict=True):
        assert_same(actual, expected)


MATRIX = sample((6, 6)) / 30


@pytest.mark.parametrize(
    "f",
    [
        lambda xp, c, x: (xp.tanh(xp.asarray(MATRIX) @ c + x), c),
        lambda xp, c, x: (c[::-1] + x, c[0]),
        lambda xp, c, x: (c - xp.mean(c) + x, xp.sum(x)),
        lambda xp, c, x: (c + x if x[0] > 0 else c - x, c),
        lambda xp, c, x: (c + float(x[1]), c),
        lambda xp, c, x: (xp.sin(c) * xp.asarray(MATRIX[0]) + x, xp.ones(6)),
        lambda xp, c, x: (xp.roll(c, 1) + x, c[:, None] * x),
    ],
)
def test_any_other_step(f):
    init, xs = sample(6, seed=1), sample((30, 6))
    found = nd.scan(counted(f), init, xs)
    for actual, expected in zip(found, by_steps(f, init, xs), strict=True):
        assert_close(actual, expected, 1e-11, 1e-11)


def test_a_step_may_branch_on_a_scalar_or_write_in_place():
    def f(carry, x):
        carry += x
        return carry, carry * 2

    init = nd.ones(3)
    assert nd.scan(f, init, nd.ones((4, 3)))[1][:, 0].tolist() == [4, 6, 8, 10]
    assert init.tolist() == [1, 1, 1]
    assert nd.scan(lambda c, x: (c + x if x > 0 else c, None), 0.0, np.array([1.0, -2, 3]))[0] == 4


def test_carries_that_swap_and_trees():
    def fibonacci(pair, _):
        return {"a": pair["b"], "b": pair["a"] + pair["b"]}, (pair["a"], None)

    last, (numbers, nothing) = nd.scan(fibonacci, {"a": 0, "b": 1}, length=10)
    assert numbers.tolist() == [0, 1, 1, 2, 3, 5, 8, 13, 21, 34]
    assert (last["a"], nothing) == (55, None)
    (a, b), _ = nd.scan(lambda c, _: ((c[1], c[0]), None), (nd.zeros(9), nd.ones(9)), length=3)
    assert (a.sum(), b.sum()) == (9, 0)


@pytest.mark.parametrize("init", [0, 0.0])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_a_number_takes_the_dtype_that_it_meets(init, dtype):
    xs = np.arange(5).astype(dtype)
    assert_same(nd.scan(lambda c, x: (c + x, c + x), init, xs)[1], xs.cumsum())


@pytest.mark.parametrize("length", [0, 1, 2])
def test_few_steps(length):
    last, ys = nd.scan(lambda c, x: (c + x, c > 1), nd.ones(3), nd.ones((length, 3)))
    assert (last.tolist(), ys.shape, ys.dtype) == ([1 + length] * 3, (length, 3), nd.bool)


def test_each_step_draws_anew():
    rng = nd.random.default_rng(0)
    _, ys = nd.scan(lambda c, _: (c, c + rng.standard_normal(50)), nd.zeros(50), length=4)
    assert len(np.unique(ys)) == 200


def test_later_writes_change_nothing():
    xs, weight = nd.ones((9, 5000)), nd.ones(5000)
    last, ys = nd.scan(lambda c, x: (c + weight * x, x), nd.zeros(5000), xs)
    xs[...] = weight[...] = 5
    assert (last.max(), ys.max()) == (9, 1)


def test_an_array_that_the_step_kept_has_the_values_of_the_first_step():
    kept = []
    nd.scan(lambda c, x: (kept.append(c + x) or c + x, None), nd.ones(3), nd.ones((5, 3)))
    assert kept[0].tolist() == [2, 2, 2]


def test_beside_lfilter():
    xs = sample((5000, 8))
    expected = scipy.signal.lfilter([0.25], [1, -0.75], xs, axis=0)
    assert_close(nd.scan(counted(average), nd.zeros(8), xs)[1], expected, 1e-12, 1e-13)


def test_a_batch_of_tridiagonal_solves():
    lower, upper, right = (sample((50, 300), seed=seed) for seed in range(3))
    diagonal, zero = 20 + sample((50, 300), seed=3) / 9, nd.zeros(300)

    def eliminate(carry, row):
        a, b, c, d = row
        pivot = b - a * carry[0]
        return (new := (c / pivot, (d - a * carry[1]) / pivot)), new

    _, rows = nd.scan(eliminate, (zero, zero), (lower, diagonal, upper, right))
    _, x = nd.scan(lambda x, row: (row[1] - row[0] * x,) * 2, zero, rows, reverse=True)
    for j in (0, 77, 299):
        bands = [np.roll(upper[:, j], 1), diagonal[:, j], np.roll(lower[:, j], -1)]
        assert_close(x[:, j], scipy.linalg.solve_banded((1, 1), bands, right[:, j]), 1e-10)


@pytest.mark.parametrize("reverse", [False, True])
def test_gradients(reverse):
    def all_of(rate, init, xs):
        return nd.scan(lambda c, x: (nd.tanh(rate * c + x), c * x), init, xs, reverse=reverse)

    differences.check(all_of, sample(4) / 9, sample(4, seed=1) / 9, sample((12, 4)) / 9)
    init, xs = nd.ones(4), sample((12, 4)) / 9
    differences.check(lambda rate: all_of(rate, init, xs), np.array(0.5))


@pytest.mark.parametrize(
    ("f", "arguments", "error", "word"),
    [
        (lambda c, x: c, {"xs": np.ones(3)}, nd.ArgumentError, "pair"),
        (lambda c, x: (None, c), {"xs": np.ones(3)}, nd.ArgumentError, "form"),
        (lambda c, x: (c, c), {}, nd.ArgumentError, "length"),
        (lambda c, x: (c, c), {"xs": np.ones(3), "length": 2}, nd.ShapeError, "rows"),
        (lambda c, x: (c, c), {"xs": (np.ones(3), np.ones(4))}, nd.ShapeError, "rows"),
        (lambda c, x: (c + x, c), {"xs": np.ones((3, 4, 2))}, nd.ShapeError, "carry"),
        (lambda c, x: (c * 1j, c), {"xs": np.ones(3)}, nd.DTypeError, "carry"),
        (lambda c, x: 1 / 0, {"xs": np.ones(3)}, ZeroDivisionError, "zero"),
    ],
)
def test_errors(f, arguments, error, word):
    with pytest.raises(error, match=word):
        nd.scan(f, nd.zeros(2), **arguments)
