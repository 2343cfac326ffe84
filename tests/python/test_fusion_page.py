"""The examples of docs/fusion.md, which say what is computed when, do as the page says."""

import re

import pytest

import ndfuse as nd

N = 100_000


def stored(*shape):
    x = nd.ones(shape) * 2
    nd.eval(x)
    return x


def stores(x):
    """The shapes of what `explain` says will be stored on the way to `x`."""
    return re.findall(r"stores \w+ (\(.*?\))", nd.explain(x))


@pytest.mark.parametrize(
    ("shape", "axis", "passes"),
    [
        ((100, 100), None, 1),
        ((200, 100), None, 2),
        ((9, 16_384), 1, 1),
        ((9, 16_385), 1, 2),
        ((50, 100, 100), (1, 2), 1),
        ((32, 5000), 0, 1),
        ((33, 5000), 0, 2),
        ((4, 8, 5000), (0, 1), 1),
        ((8, 8, 5000), (0, 1), 2),
    ],
)
def test_only_a_short_reduction_fuses_with_later_ops(shape, axis, passes):
    x = stored(*shape)
    text = nd.explain(x / nd.sum(x, axis=axis, keepdims=True))
    assert len(re.findall("^pass", text, re.MULTILINE)) == passes
    assert ("in cache" in text) == (passes == 1)


def test_small_ops_are_computed_at_once():
    x, m = stored(N), stored(2000, 100)
    assert not (x[:4096] + 1).is_pending
    assert (x[:4097] + 1).is_pending
    assert (nd.sum(m, axis=1) + 1).is_pending


def test_a_method_computes_a_scalar_at_once():
    x = stored(N)
    assert not x.sum().is_pending
    assert nd.sum(x).is_pending


def test_shared_work_is_stored_the_second_time():
    x = stored(N)
    y = x + 1
    a, b = y * 2, y * 3
    nd.eval(a)
    assert y.is_pending
    nd.eval(b)
    assert not y.is_pending
    y = x + 1
    nd.eval(y * 2, y * 3)
    assert y.is_pending


def test_a_part_stores_the_whole():
    x, points = stored(N), stored(N, 3)
    y = x * 2
    nd.eval(y[:10] + 1)
    assert not y.is_pending
    y = points * 2
    nd.eval(y[..., 0] + 1)
    assert y.is_pending


def test_a_broadcast_operand_is_stored():
    x, m = stored(N), stored(50)
    y = x * 2
    assert stores(y[:, None] * m) == [f"({N},)"]


def test_a_long_reduction_is_stored():
    x = stored(N)
    assert stores(x / nd.sum(x)) == ["()"]


def test_a_reduction_under_another_is_stored():
    x, points = stored(N, 20), stored(N, 3)
    assert stores(nd.max(nd.sum(x, axis=1))) == [f"({N},)"]
    assert stores(nd.max(nd.sum(points, axis=1))) == []


def test_results_that_share_costly_work_are_computed_together():
    x = stored(N)
    t = nd.exp(nd.sin(x)) ** 1.7
    y, z = t + 1, t * 2
    nd.eval(z)
    assert not y.is_pending


def test_a_small_costly_operand_of_two_results_is_stored():
    x = stored(60_000)
    y = nd.exp(x)
    a, b = y + 1, y * 2
    nd.eval(a)
    assert not y.is_pending
    assert b.is_pending


def test_a_transposed_operand_of_a_reduction_is_stored():
    a, b = stored(2000, 2000), stored(2000, 2000)
    assert stores(nd.sum(a + b.T)) == ["(2000, 2000)"]


def test_a_long_expression_is_cut():
    a, b, y = stored(N), stored(N), stored(N)
    for _ in range(1000):
        y = y * a + b
    assert len(nd.explain(y).splitlines()[0].split(", ")) <= 96


def test_a_result_is_computed_to_free_its_inputs():
    big = stored(2_000_000)
    y = nd.sum(big)
    del big
    assert y.is_pending
    stored(N)
    assert not y.is_pending


def test_a_third_long_reduction_computes_the_first_two():
    r = stored(N)
    y = nd.sum(r * r)
    z = nd.sum(r * y)
    assert y.is_pending
    last = nd.sum(r * z)
    assert [each.is_pending for each in (y, z, last)] == [False, False, True]


def test_a_crowd_of_readers_is_computed():
    x = stored(N)
    means = [nd.mean(x[i : i + 10_000]) for i in range(64)]
    x[-1] = 0
    assert all(y.is_pending for y in means)
    for i in range(100):
        x[-1] = i
    assert not any(y.is_pending for y in means)


def test_large_operands_are_combined_before_more_are_stored():
    x = stored(40, 700_000)
    p, q, r, s = (nd.sum(x * i, axis=0) for i in range(4))
    assert "frees large operands" in nd.explain(p + q + r + s)
