"""Each op's stated error, against extended precision, on every instruction set."""

import os
import re
import subprocess
import sys

import ml_dtypes
import mpmath
import numpy as np
import pytest

import ndfuse as nd
from support import COMPLEX, LONG, ROOT, to_nd, to_numpy

TABLE = (ROOT / "include/ndfuse/op_table.inc").read_text()
ROWS = re.findall(r"^NDFUSE_(\w+)\((\w+), +(\w+), +\d+, (\d),", TABLE, re.MULTILINE)
INEXACT = [*(name for _, name, _, ulp in ROWS if ulp != "0"), "sqrt", "divide", "reciprocal"]
ARITY = {name: 1 if kind == "UNARY" else 2 for kind, name, _, _ in ROWS}
STATED = {name: int(ulp) or 0.5 for _, name, _, ulp in ROWS}
COUNT = 1_000_000 if LONG else 40_000
REAL = [np.dtype(t) for t in (np.float16, ml_dtypes.bfloat16, np.float32, np.float64)]

pytestmark = pytest.mark.skipif(
    np.finfo(np.longdouble).nmant < 63, reason="the oracle needs an extended long double"
)


def edges(dtype):
    """Where functions overflow, underflow, or change their method or their domain."""
    info = ml_dtypes.finfo(dtype)
    top, tiny, least = float(info.max), float(info.tiny), float(info.smallest_subnormal)
    points = [0, least, 3 * least, tiny, tiny**0.5, float(info.eps), 0.5, 1, 2, 3, 10, top**0.5]
    points += [np.log(top), np.log(top) + np.log(2), -np.log(tiny), -np.log(least), top / 2, top]
    centres = np.array([*points, np.pi / 2, np.pi, np.inf, np.nan]).astype(dtype)
    around = [np.nextafter(centres, np.array(toward, dtype)) for toward in (0, np.inf)]
    return np.concatenate([sign * x for x in (centres, *around) for sign in (1, -1)]).astype(dtype)


def spread(dtype, rng):
    """Any bit patterns, and then values in the ranges where functions are busy."""
    parts = [np.frombuffer(rng.bytes(COUNT * dtype.itemsize), dtype)]
    parts += [rng.uniform(-width, width, COUNT // 4) for width in (1, 10, 100, 750, 1e5)]
    parts += [1 + rng.normal(size=COUNT // 4) * 10 ** rng.uniform(-16, 0, COUNT // 4)]
    parts += [rng.integers(-(10**5), 10**5, COUNT // 4) * (np.pi / 2)]
    return np.concatenate([part.astype(dtype) for part in parts])


def arguments(name, dtype):
    rng = np.random.default_rng(0)
    special = edges(dtype)
    if ARITY[name] == 1:
        halves = np.arange(1 << 16, dtype="uint16").view(dtype) if dtype.itemsize == 2 else special
        return [np.concatenate([halves, spread(dtype, rng)])]
    first, second = (grid.ravel() for grid in np.meshgrid(special, special))
    a, b = spread(dtype, rng), spread(dtype, rng)
    return [np.concatenate([first, a, a]), np.concatenate([second, b, rng.permutation(b)])]


def ulps(actual, exact, dtype):
    """The error in units of the last place, with infinity as the number after the largest."""
    info = ml_dtypes.finfo(dtype)
    beyond = np.ldexp(np.longdouble(1), info.maxexp)
    got, wanted = (np.clip(x, -beyond, beyond) for x in (actual.astype(np.longdouble), exact))
    exponent = np.frexp(np.maximum(abs(wanted), float(info.tiny)))[1]
    error = abs(got - wanted) / np.ldexp(np.longdouble(1), exponent - 1 - info.nmant)
    return np.where(np.isnan(wanted), np.where(np.isnan(got), 0, np.inf), error)


@pytest.mark.parametrize("dtype", REAL, ids=str)
@pytest.mark.parametrize("name", INEXACT)
def test_real_functions_keep_their_stated_error(name, dtype):
    inputs = arguments(name, dtype)
    wide = [x.astype("float64").astype(np.longdouble) for x in inputs]
    actual = to_numpy(getattr(nd, name)(*map(to_nd, inputs))).astype("float64")
    exact = getattr(np, name)(*wide)
    if name == "floor_divide":
        # The standard has inf // 2 = inf and -1 // inf = -0, where NumPy follows Python.
        exact = np.where(np.isinf(wide[0]) | np.isinf(wide[1]), wide[0] / wide[1], exact)
    error = ulps(actual, exact, dtype)
    if name == "logaddexp":
        # Near a result of 0 its two terms cancel, and the error is stated for the larger of them.
        term = np.maximum(*wide)
        error = np.fmin(error, ulps(actual - exact + term, term, dtype))
    worst = np.argmax(np.nan_to_num(error, nan=np.inf))
    allowed = min(STATED[name], 1) if dtype.itemsize == 2 else STATED[name]
    assert STATED[name] <= 4
    assert error[worst] <= allowed + 0.001, [x[worst] for x in inputs]
    special = (exact == 0) | (np.isinf(exact) & (abs(wide[0]) <= 1))
    np.testing.assert_array_equal(actual[special], exact[special])
    np.testing.assert_array_equal(np.signbit(actual[exact == 0]), np.signbit(exact[exact == 0]))


@pytest.mark.parametrize("exponent", [-0.5, 1.5, 3, 4])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_rewritten_powers_keep_the_error_of_pow(dtype, exponent):
    x = np.exp(np.random.default_rng(0).uniform(-20, 20, 1_000_000)).astype(dtype)
    actual = np.asarray(nd.asarray(x) ** exponent).astype("float64")
    assert ulps(actual, x.astype(np.longdouble) ** exponent, x.dtype).max() <= STATED["pow"]


COMPLEX_FUNCTIONS = {
    **{name: getattr(mpmath, name) for name in ["acos", "acosh", "asin", "asinh", "atan", "atanh"]},
    **{
        name: getattr(mpmath, name)
        for name in ["cos", "cosh", "sin", "sinh", "tan", "tanh", "sqrt", "sign"]
    },
    **{name: getattr(mpmath, name) for name in ["exp", "expm1", "log", "log10", "log1p"]},
    "abs": abs,
    "log2": lambda z: mpmath.log(z, 2),
    "reciprocal": lambda z: 1 / z,
    "square": lambda z: z * z,
    "divide": lambda a, b: a / b,
    "multiply": lambda a, b: a * b,
}


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("name", COMPLEX_FUNCTIONS)
def test_complex_functions_are_within_8_ulp_of_the_modulus(name, dtype):
    rng = np.random.default_rng(1)
    shape = (ARITY[name], 3000 if LONG else 300)
    inputs = (10 ** rng.uniform(-6, 1.5, shape) * np.exp(7j * rng.random(shape))).astype(dtype)
    with mpmath.workprec(150):
        exact = [complex(COMPLEX_FUNCTIONS[name](*map(mpmath.mpc, z))) for z in inputs.T.tolist()]
    actual = np.asarray(getattr(nd, name)(*map(nd.asarray, inputs)))
    assert np.max(abs(actual - exact) / np.abs(exact)) <= 8 * np.finfo(dtype).eps


@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_division_does_not_overflow_on_the_way(dtype):
    info = np.finfo(dtype)
    for size in (info.max, info.smallest_subnormal):
        z = nd.asarray(complex(size, size), dtype=dtype)
        assert complex(z / z) == 1


@pytest.mark.parametrize("target", ["avx2", "baseline"])
def test_other_instruction_sets(target):
    order = ["avx512", "avx2", "baseline"]
    if nd.env.simd_target not in order[: order.index(target)]:
        pytest.skip(f"{target} is the one in use, or this processor lacks it")
    command = [sys.executable, "-m", "pytest", __file__, "-k", "real_functions and not float16"]
    subprocess.run(command, env=os.environ | {"NDFUSE_SIMD": target}, check=True)
