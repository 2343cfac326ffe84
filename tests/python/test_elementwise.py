"""Dtypes, promotion and the exactly defined ops, against NumPy."""

import itertools
import operator
import pickle

import ml_dtypes
import numpy as np
import pytest

import ndfuse as nd
from support import (
    COMPLEX,
    DTYPES,
    FLOATS,
    INTEGERS,
    assert_close,
    assert_same,
    sample,
    to_nd,
    to_numpy,
)
from test_accuracy import ARITY, INEXACT


def extremes(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        values = [0, 1, 2, 3, 7, 8, 31, 63, 64, 100, -1, -2, -7, info.min, info.min + 1, info.max]
        return np.array([v for v in values if v >= info.min], dtype)
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, 0.1, 0.5, 1, 1.5, 2.5, 7, info.max, np.inf]
    if dtype.kind == "c":
        return np.array([complex(a, b) for a in (0, -2.5, 1, 3) for b in (0, 1.5, -4)], dtype)
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan], dtype)


def expect_like_numpy(name, operands):
    """The same refusals and dtypes, and for exact ops the same values."""
    ours = [nd.asarray(x) if isinstance(x, np.ndarray) else x for x in operands]
    try:
        expected = np.asarray(getattr(np, name)(*operands))
    except (TypeError, OverflowError) as error:
        with pytest.raises(OverflowError if isinstance(error, OverflowError) else TypeError):
            getattr(nd, name)(*ours)
        return
    actual = getattr(nd, name)(*ours)
    assert actual.dtype == expected.dtype, [getattr(x, "dtype", x) for x in operands]
    kinds = {np.asarray(x).dtype.kind for x in operands} | {expected.dtype.kind}
    if "c" in kinds and name in ("abs", "sign", "multiply", "square", "divide", "reciprocal"):
        finite = np.isfinite(expected) & (abs(expected) > 1e-30)
        np.testing.assert_allclose(np.asarray(actual)[finite], expected[finite], rtol=1e-6)
    elif name not in INEXACT or kinds <= set("biu") or name == "divide":
        assert_same(actual, expected)
        if expected.dtype.kind == "f" and name not in (
            "maximum",
            "minimum",
            "fmax",
            "fmin",
            "nextafter",
        ):
            zeros = expected == 0
            assert (np.signbit(actual)[zeros] == np.signbit(expected)[zeros]).all()


@pytest.mark.parametrize("name", [name for name, arity in ARITY.items() if arity == 1])
def test_unary_ops(name):
    for dtype in DTYPES:
        x = extremes(dtype)
        if name == "round" and dtype == "bool":
            assert_same(nd.round(x), x)  # NumPy makes it float16.
        else:
            # NumPy's integer reciprocal of 0 is whatever the processor makes of infinity.
            expect_like_numpy(name, [x[x != 0] if name == "reciprocal" else x])


@pytest.mark.parametrize("name", [name for name, arity in ARITY.items() if arity == 2])
def test_binary_ops_on_every_pair_of_dtypes(name):
    for first, second in itertools.product(DTYPES, repeat=2):
        a, b = extremes(first)[:, None], extremes(second)
        if first in FLOATS and "complex" in second:
            a = a[np.isfinite(a)][:, None]
        if name == "pow" or (second in FLOATS and "complex" in first):
            b = b[(b.real >= 0) & np.isfinite(b)]
        expect_like_numpy(name, [a, b])


@pytest.mark.parametrize("name", ["add", "multiply", "divide", "less", "equal", "maximum"])
def test_python_numbers_are_weak(name):
    for dtype, number in itertools.product(DTYPES, [True, 3, -3, 300, 2**63, 0.25, 2.5j]):
        x = sample(5, dtype)
        if name == "divide" and dtype in INTEGERS:
            assert_close(nd.divide(x, number), x.astype("float64") / number, 1e-15)
        elif name in ("less", "equal") and dtype == "bool" and number == 2**63:
            assert_same(getattr(nd, name)(x, number), np.full(5, name == "less"))  # NumPy raises.
        else:
            expect_like_numpy(name, [x, number])
            expect_like_numpy(name, [number, x])


@pytest.mark.parametrize("exponent", [0, 1, 2, 3, -1, 0.5, -0.5, 1.5, 4.0])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_rewritten_powers_keep_the_special_cases(dtype, exponent):
    x = extremes(dtype)
    expected = np.pow(x, np.full_like(x, exponent))
    actual = nd.asarray(x) ** exponent
    assert_close(actual, expected, 2 * np.finfo(dtype).eps)
    assert (np.signbit(actual) == np.signbit(expected))[~np.isnan(expected)].all()


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_division_next_to_whole_quotients(dtype):
    rng = np.random.default_rng(0)
    for bits in range(2, np.iinfo(dtype).max.bit_length() + 1):
        top = np.array(2**bits - 1, dtype)
        b = np.maximum(
            rng.integers(top, size=9000, dtype=dtype)
            >> np.arange(9000, dtype="uint16").astype(dtype) % bits,
            1,
        )
        a = top // b * b - rng.integers(2, size=9000, dtype=dtype)
        for x, y in [(a, b), (-a, b), (a, -b)] if dtype.startswith("int") else [(a, b)]:
            assert_same(nd.floor_divide(x, y), x // y)
            assert_same(nd.remainder(x, y), x % y)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_the_modulus_neither_overflows_nor_underflows(dtype):
    info = np.finfo(dtype)
    sizes = np.array(
        [0, info.smallest_subnormal, info.tiny, info.tiny**0.5, 1, info.max / 2, np.inf, np.nan],
        info.dtype,
    )
    z = np.random.default_rng(0).choice([*sizes, *-sizes], 20_002).view(dtype)
    assert_close(
        abs(-nd.asarray(z)), np.hypot(z.real, z.imag), 2 * info.eps, info.smallest_subnormal
    )


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "float64", "complex128"])
def test_steps_and_short_rows(dtype):
    for step, count in itertools.product([-4, -2, -1, 2, 3, 4, 5], [700, 40_003]):
        x = sample((count, abs(step)), dtype)
        ours = nd.asarray(x)
        assert_same(ours.reshape(-1)[::step] + 1, x.ravel()[::step] + 1)
        assert_same(ours + ours[:, -1:], x + x[:, -1:])
        ours[:, -1] = ours[::-1, 0] + 1
        x[:, -1] = x[::-1, 0] + 1
        assert_same(ours, x)


def test_integers_to_negative_powers():
    with pytest.raises(ValueError, match="negative power"):
        nd.asarray([2]) ** -1
    assert_same(nd.asarray([2, 1, -1]) ** nd.asarray(-3), np.array([0, 1, -1]))


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "pow",
        "and",
        "or",
        "xor",
        "lshift",
        "rshift",
    ],
)
def test_operators(name):
    a, b = np.arange(1, 7).reshape(2, 3), np.array([1, 2, 3])
    plain, in_place = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")
    assert_same(plain(nd.asarray(a), nd.asarray(b)), plain(a, b))
    assert_same(plain(2, nd.asarray(a)), plain(2, a))
    a = a.astype(plain(a, b).dtype)
    x = nd.asarray(a)
    assert in_place(x, nd.asarray(b)) is x
    assert_same(x, plain(a, b))


def test_where_and_clip():
    x, y = sample((40, 50), "float32"), sample(50, "int8", seed=1)
    assert_same(nd.where(nd.asarray(x) > 0, y, x), np.where(x > 0, y, x))
    assert_same(nd.where(y, 1, 2.5), np.where(y, 1, 2.5))
    x[0, 0] = np.nan
    for low, high in [(-1, 2), (None, 0.5), (y, None), (None, None), (np.nan, 1), (3, -3)]:
        assert_same(nd.clip(x, low, high), np.clip(x, low, high))
    assert_same(nd.clip(y, -1000, 3), np.clip(y, -1000, 3))


@pytest.mark.parametrize("source", [t for t in DTYPES if "complex" not in t])
def test_casts(source):
    x = extremes(source)
    for target in DTYPES:
        expected = x.astype(target)
        if source in FLOATS and target in INTEGERS:
            info = np.iinfo(target)
            bounded = (0 if v != v else int(min(max(v, info.min), info.max)) for v in x.tolist())
            expected = np.array(list(bounded), target)
        assert_same(nd.astype(x, target), expected)


@pytest.mark.parametrize("half", [np.float16, ml_dtypes.bfloat16])
def test_casts_to_half_floats_round_once(half):
    finite = int(np.array(np.inf, half).view("uint16"))
    steps = np.arange(finite, dtype="uint16").view(half)
    below, above = steps[:-1], steps[1:]
    middle = (below.astype("float64") + above.astype("float64")) / 2
    even = np.where(below.view("uint16") % 2 == 0, below, above)
    for wide in (middle, middle.astype("float32")):
        assert_same(nd.astype(wide, half), even)
        assert_same(nd.astype(np.nextafter(wide, np.inf), half), above)
        assert_same(nd.astype(np.nextafter(wide, 0), half), below)


def test_bfloat16_arithmetic_and_promotion():
    a, b = (sample(3000, seed=seed).astype(ml_dtypes.bfloat16) for seed in (1, 2))
    assert_same(to_nd(a) * to_nd(b) + to_nd(a), a * b + a)
    assert to_numpy(to_nd(a) + 0.5).dtype == a.dtype
    assert nd.result_type(nd.bfloat16, nd.float16) == nd.float32
    assert nd.result_type(nd.bfloat16, nd.int8) == nd.bfloat16


@pytest.mark.parametrize("name", DTYPES)
def test_dtypes_stand_in_for_those_of_numpy(name):
    ours, theirs = getattr(nd, name), np.dtype(name)
    assert ours == theirs
    assert theirs == ours
    assert {theirs: 1}[ours] == 1
    assert np.dtype(ours) == theirs
    assert nd.zeros(1, theirs).dtype is pickle.loads(pickle.dumps(ours)) is ours
