"""The distributions, by SciPy's tests. The seeds are fixed, so nothing fails by chance."""

import copy
import itertools
import pickle
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import ndfuse as nd
from support import LONG, assert_same

COUNT = 4_000_000 if LONG else 200_000
UNLIKELY = 1e-4


@pytest.fixture
def rng():
    return nd.random.default_rng(2024)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("name", "parameters", "law"),
    [
        ("random", (), stats.uniform()),
        ("uniform", (-2, 5), stats.uniform(-2, 7)),
        ("standard_normal", (), stats.norm()),
        ("normal", (3, 0.5), stats.norm(3, 0.5)),
        ("lognormal", (1, 0.7), stats.lognorm(0.7, scale=np.e)),
        ("exponential", (4,), stats.expon(scale=4)),
        ("truncated_normal", (-1, 2), stats.truncnorm(-1, 2)),
        ("truncated_normal", (9, np.inf), stats.truncnorm(9, np.inf)),
        ("truncated_normal", (-np.inf, np.inf), stats.norm()),
    ],
)
def test_continuous_laws(rng, name, parameters, law, dtype):
    x = np.asarray(getattr(rng, name)(*parameters, size=COUNT, dtype=dtype))
    assert x.dtype == dtype
    assert law.support()[0] <= x.min() <= x.max() <= law.support()[1]
    levels = law.cdf(x.astype("float64"))
    assert stats.kstest(levels, "uniform").pvalue > UNLIKELY
    assert stats.binomtest(int((levels > 0.999).sum()), COUNT, 0.001).pvalue > UNLIKELY
    pairs = np.histogram2d(levels[::2], levels[1::2], 16, [(0, 1)] * 2)[0]
    assert stats.chisquare(pairs.ravel()).pvalue > UNLIKELY


@pytest.mark.parametrize(
    ("name", "parameters", "law"),
    [
        ("integers", (-3, 14), stats.randint(-3, 14)),
        ("choice", (11,), stats.randint(0, 11)),
        ("bernoulli", (0.3,), stats.bernoulli(0.3)),
        *(
            ("binomial", (n, p), stats.binom(n, p))
            for n, p in [
                (5, 0.3),
                (20, 0.5),
                (100, 0.95),
                (400, 0.6),
                (10**12, 3e-12),
                (10**12, 0.4),
            ]
        ),
    ],
)
def test_discrete_laws(rng, name, parameters, law):
    x = np.asarray(getattr(rng, name)(*parameters, size=COUNT)).astype("int64")
    tops = np.unique(law.ppf(np.linspace(0.0005, 0.9995, 80)))[:-1]
    expected = np.diff(law.cdf(tops), prepend=0, append=1) * COUNT
    assert stats.chisquare(np.bincount(np.searchsorted(tops, x)), expected).pvalue > UNLIKELY
    assert law.support()[0] <= x.min() <= x.max() <= law.support()[1]


def test_integers_have_no_bias_over_a_wide_range(rng):
    # Scaling alone would give multiples of 3 half the time, and a remainder the lowest third.
    x = np.asarray(rng.integers(3 * 2**62, size=COUNT, dtype="uint64"))
    for thirds in (x % 3, x >> 62):
        assert stats.chisquare(np.bincount(thirds.astype(int))).pvalue > UNLIKELY
    assert int(rng.integers(0, 2**64, size=99, dtype="uint64").max()) > 2**63
    assert nd.unique_values(rng.integers(-128, 128, size=9999, dtype="int8")).size == 256


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_floats_stay_below_one(rng, dtype):
    assert rng.random(COUNT, dtype).max().item() == 1 - nd.finfo(dtype).eps / 2


def test_each_order_is_as_likely(rng):
    orders = Counter(tuple(rng.permutation(4).tolist()) for _ in range(3000))
    assert set(orders) == set(itertools.permutations(range(4)))
    assert stats.chisquare(list(orders.values())).pvalue > UNLIKELY
    x = np.arange(12).reshape(2, 6)[:, ::-1]
    assert_same(nd.sort(rng.permutation(x, axis=1)), np.sort(x))
    assert rng.permutation(0).shape == rng.choice(0, 0).shape == (0,)


def test_weighted_choices(rng):
    weights = np.array([1, 0, 2, 5.0])
    counts = np.bincount(rng.choice(4, COUNT, p=weights))
    assert counts[1] == 0
    assert stats.chisquare(counts[weights > 0], weights[weights > 0] / 8 * COUNT).pvalue > UNLIKELY
    pairs = Counter(tuple(rng.choice(4, 2, replace=False, p=weights).tolist()) for _ in range(3000))
    expected = [3000 * weights[a] / 8 * weights[b] / (8 - weights[a]) for a, b in pairs]
    assert stats.chisquare(list(pairs.values()), expected).pvalue > UNLIKELY
    assert sorted(rng.choice([5, 6, 7], 3, replace=False).tolist()) == [5, 6, 7]


def test_parameters_broadcast(rng):
    x = rng.normal(nd.asarray([0, 9, 100.0])[::2], [[0], [1]], size=(5000, 2, 2))
    np.testing.assert_allclose(x.mean(0), [[0, 100]] * 2, atol=0.1)
    np.testing.assert_allclose(x.std(0), [[0, 0], [1, 1]], atol=0.1)
    assert rng.binomial([0, 7, 7], [0.5, 0, 1]).tolist() == [0, 0, 7]
    assert rng.uniform(size=(0, 3)).shape == (0, 3)


def test_draws_depend_on_the_seed_and_position_alone(rng):
    rng.random(3)
    twins = [copy.copy(rng), pickle.loads(pickle.dumps(rng)), nd.random.Generator(2024, 3)]
    expected = np.asarray(rng.normal(size=(301, 1000)))
    for twin, settings in zip(
        twins, [{"max_threads": 1}, {"fusion": False}, {"elementwise_threshold": 1}], strict=True
    ):
        with nd.Context(**settings):
            assert_same(twin.normal(size=301_000), expected.ravel())
    assert rng.normal().item() not in expected
    children = [child.random(COUNT) for child in rng.spawn(2)]
    assert stats.pearsonr(*map(np.asarray, children)).pvalue > UNLIKELY
    assert nd.random.default_rng().seed != nd.random.default_rng().seed


def test_draws_fuse_into_their_consumer(rng):
    with nd.Context(max_primary_memory="4M"):
        x = rng.normal(size=20_000_000)
        assert nd.mean(nd.maximum(x, 0)).item() == pytest.approx(1 / np.sqrt(2 * np.pi), abs=1e-3)


@pytest.mark.parametrize(
    "call",
    [
        lambda rng: rng.normal(0, -1),
        lambda rng: rng.normal(0, np.nan),
        lambda rng: rng.normal([0, 1], size=3),
        lambda rng: rng.uniform(0, np.inf),
        lambda rng: rng.integers(3, 3),
        lambda rng: rng.integers(0, 257, dtype="uint8"),
        lambda rng: rng.bernoulli(1.5),
        lambda rng: rng.binomial(2.5, 0.5),
        lambda rng: rng.truncated_normal(1, 1),
        lambda rng: rng.choice(3, 4, replace=False),
        lambda rng: rng.choice(2, p=[0, 0]),
    ],
)
def test_bad_parameters_draw_nothing(rng, call):
    with pytest.raises((nd.ArgumentError, nd.ShapeError)):
        call(rng)
    assert rng.position == 0
