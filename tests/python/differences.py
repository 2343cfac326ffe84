"""Checks derivatives against central differences, which use no rule at all."""

import numpy as np

import ndfuse as nd

X = np.array([0.5, -1.0, 2.0])


def gradient(function, x):
    return np.array(nd.grad(lambda own: nd.sum(function(own)))(nd.asarray(x, copy=True)))


def as_list(result):
    """The results that have derivatives, with a sparse one as a dense one."""
    items = list(result) if isinstance(result, list | tuple) else [result]
    items = [x.toarray() if isinstance(x, nd.SparseArray) else x for x in items]
    return [x for x in items if np.dtype(x.dtype).kind in "fc"]


def like(rng, x):
    values = rng.standard_normal(x.shape)
    is_complex = np.dtype(x.dtype).kind == "c"
    return nd.asarray(values + 1j * rng.standard_normal(x.shape) if is_complex else values)


def inner(first, second):
    return sum(np.vdot(np.array(a), np.array(b)).real for a, b in zip(first, second, strict=True))


def check(function, *arrays, order=2, step=1e-6, tolerance=2e-6, forward=True):
    """`vjp` and `jvp` in a random direction, and to `order` 2, those of the pullback too."""
    rng = np.random.default_rng(order)
    primals = [nd.asarray(x, copy=True) for x in arrays]
    before = [np.array(x) for x in primals]

    def listed(*own):
        return as_list(function(*own))

    def moved(sign):
        pairs = zip(primals, directions, strict=True)
        return [np.array(y) for y in listed(*(nd.asarray(x + sign * step * d) for x, d in pairs))]

    directions = [like(rng, x) for x in primals]
    slopes = [(a - b) / (2 * step) for a, b in zip(moved(1), moved(-1), strict=True)]
    values, pullback = nd.vjp(listed, *primals)
    assert values
    for got, expected in zip(values, moved(0), strict=True):
        np.testing.assert_allclose(np.array(got), expected, rtol=1e-9, atol=1e-11)
    size = 1 + max(np.abs(x).max(initial=0) for x in slopes)
    weights = [like(rng, y) for y in values]
    gradients = pullback(weights)
    assert [(g.shape, g.dtype) for g in gradients] == [(x.shape, x.dtype) for x in primals]
    count = sum(y.size for y in values) ** 0.5
    assert abs(inner(gradients, directions) - inner(weights, slopes)) <= tolerance * size * count
    if forward:
        for got, expected in zip(nd.jvp(listed, primals, directions)[1], slopes, strict=True):
            np.testing.assert_allclose(np.array(got), expected, rtol=0, atol=tolerance * size)
    for x, old in zip(primals, before, strict=True):
        np.testing.assert_array_equal(np.array(x), old)
    if order > 1:
        first = len(primals)
        check(
            lambda *own: nd.vjp(listed, *own[:first])[1](list(own[first:])),
            *primals,
            *weights,
            order=order - 1,
            step=step,
            tolerance=tolerance * 10,
            forward=forward,
        )
