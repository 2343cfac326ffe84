"""The special functions' stated errors, against mpmath."""

import re

import mpmath
import numpy as np
import pytest
import scipy.special

import ndfuse as nd
from support import LONG
from test_accuracy import TABLE, edges, ulps

STATED = {
    name: int(ulp) for name, ulp in re.findall(r"\(special, 1, (\w+), +\w+, +\d+, (\d),", TABLE)
}
COUNT = 4000 if LONG else 200


def ndtri(p):
    x = mpmath.mpf(scipy.special.ndtri(float(p)))
    for _ in range(2):
        x -= (mpmath.ncdf(x) - p) / mpmath.npdf(x)
    return x


EXACT = {
    "erf": mpmath.erf,
    "erfc": mpmath.erfc,
    "ndtr": mpmath.ncdf,
    "ndtri": ndtri,
    "gammaln": lambda x: mpmath.loggamma(x).real,
    "expit": lambda x: 1 / (1 + mpmath.exp(-x)),
    "logit": lambda p: mpmath.log(p / (1 - p)),
}


def arguments(name, dtype):
    rng = np.random.default_rng(0)
    tiny = np.exp(rng.uniform(np.log(float(np.finfo(dtype).smallest_subnormal)), 0, COUNT))
    near = 10 ** rng.uniform(-16, 0, COUNT) * rng.uniform(-0.5, 0.5, COUNT)
    if name in ("ndtri", "logit"):
        p = np.concatenate([tiny, rng.random(4 * COUNT), 0.5 + near, 1 - near]).astype(dtype)
        return p[(p > 0) & (p < 1)]
    widths = [1, 3, 8, 40] + ([750] if name in ("expit", "gammaln") else [])
    x = np.concatenate(
        [tiny, -tiny, 1 + near, 2 + near, *(rng.uniform(-w, w, COUNT) for w in widths)]
    ).astype(dtype)
    return x[(x > 0) | (x != np.round(x))]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", EXACT)
def test_the_stated_error_is_kept(name, dtype):
    x = arguments(name, dtype)
    with mpmath.workprec(150):
        exact = np.array(
            [mpmath.nstr(EXACT[name](mpmath.mpf(v)), 25) for v in x.tolist()], np.longdouble
        )
    error = ulps(np.asarray(getattr(nd.special, name)(x)), exact, np.dtype(dtype))
    assert error.max() <= STATED[name] <= 4, x[error.argmax()]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", EXACT)
def test_infinities_and_nan_are_where_scipy_has_them(name, dtype):
    x = edges(np.dtype(dtype))
    x = (
        x[(x != -np.inf) & ((abs(x) >= np.finfo(dtype).tiny) | (x == 0))]
        if name == "gammaln"
        else x
    )
    actual, expected = np.asarray(getattr(nd.special, name)(x)), getattr(scipy.special, name)(x)
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-6, strict=True)


def test_they_fuse():
    x = nd.linspace(-3, 3, 100_000)
    nd.eval(x)
    with nd.Context(profiling=True) as context:
        nd.eval(nd.sum(x * nd.special.ndtr(x) + nd.special.expit(x)))
    assert len(context.profile().passes) == 1
