"""Runs one piece of code with `np` as NumPy and as `ndfuse.numpy`, and compares what comes out."""

import re

import numpy as np

import ndfuse as nd
import ndfuse.numpy as xp


def assert_agree(ours, theirs):
    """The same kind of object, dtype and shape, with floats equal but for rounding."""
    if isinstance(theirs, np.ndarray | np.generic) and theirs.dtype.kind in "biufc":
        assert isinstance(ours, xp.ndarray) == isinstance(theirs, np.ndarray), type(ours)
        assert isinstance(ours, np.ma.MaskedArray) == isinstance(theirs, np.ma.MaskedArray)
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        _assert_near(*(np.asarray(np.ma.filled(x, 0)) for x in (ours, theirs)))
    elif isinstance(theirs, list | tuple):
        assert isinstance(ours, list if isinstance(theirs, list) else tuple), type(ours)
        assert getattr(ours, "_fields", None) == getattr(theirs, "_fields", None)
        for mine, other in zip(ours, theirs, strict=True):
            assert_agree(mine, other)
    elif type(theirs) in (float, complex):
        assert type(ours) is type(theirs)
        _assert_near(np.asarray(ours), np.asarray(theirs))
    else:
        assert _without_addresses(ours) == _without_addresses(theirs)


def _without_addresses(value):
    return re.sub("0x[0-9A-Fa-f]{6,}", "", repr(value))


def _assert_near(ours, theirs):
    if theirs.dtype.kind in "biu":
        return np.testing.assert_array_equal(ours, theirs)
    tolerance = 4e-3 if theirs.dtype == np.float16 else 200 * float(np.finfo(theirs.dtype).eps)
    scale = float(np.max(np.abs(theirs), where=np.isfinite(theirs), initial=0))
    return np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance * scale)


def outcome(code, names):
    """The value of an expression, None for statements, or the exception that either raised."""
    try:
        try:
            compiled = compile(code, "<example>", "eval")
        except SyntaxError:
            compiled = compile(code, "<example>", "exec")
        return eval(compiled, names)
    except Exception as error:
        return error


def assert_same_outcome(ours, theirs):
    if isinstance(theirs, Exception):
        # NumPy's private subclasses cannot be named by a program.
        kind = next(each for each in type(theirs).__mro__ if "._" not in each.__module__)
        assert isinstance(ours, kind), f"{ours!r} where NumPy raises {theirs!r}"
    elif isinstance(ours, Exception):
        raise AssertionError(f"{ours!r} where NumPy raises nothing") from ours
    else:
        assert_agree(ours, theirs)


def check(code, **arrays):
    """Runs lines of code on copies of the arrays, and compares those afterwards too."""
    theirs = {"np": np} | {name: x.copy("K") for name, x in arrays.items()}
    ours = {"np": xp} | {name: nd.asarray(x) for name, x in arrays.items()}
    for line in code.split("; "):
        result = outcome(line, ours)
        assert_same_outcome(result, outcome(line, theirs))
    for name in arrays:
        assert_agree(ours[name], theirs[name])
    return result
