"""What an array's methods and operators do with the arguments that only NumPy takes."""

import numbers
import operator
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ndfuse import _core, _errors

# Set by importing `ndfuse.numpy`. Arrays then print as NumPy's do, and NumPy is also asked to do
# what ndfuse refuses, such as dropping imaginary parts.
like_numpy = False


def be_like_numpy(on: bool) -> None:
    global like_numpy
    like_numpy = on
    _core._give_exact_types(on)


def bridge(purpose: str) -> ModuleType:
    try:
        from ndfuse._numpy import bridge
    except ImportError as error:
        raise TypeError(f"ndfuse leaves {purpose} to NumPy, which is not installed") from error
    return bridge


def is_like(out: Any, result: _core.Array) -> bool:
    """Whether `out` is an array that takes `result` with no cast and no broadcast."""
    return type(out) is _core.Array and (out.shape, out.dtype) == (result.shape, result.dtype)


def with_out(function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    """Computes straight into `out`, if that needs no cast. Otherwise `NotImplemented`."""
    out, rest = kwargs["out"], {name: x for name, x in kwargs.items() if name != "out"}
    if out is None:
        return function(*args, **rest)
    if type(out) is not _core.Array:
        return NotImplemented
    result = function(*args, **rest)
    if not isinstance(result, _core.Array) or not is_like(out, result):
        return NotImplemented
    out[...] = result
    return out


def method(name: str, args: Any, kwargs: dict[str, Any], error: Any = None) -> Any:
    """Runs NumPy's method `name`. `error` is what ndfuse's own made of the call."""
    if isinstance(error, _errors.Error) and not like_numpy:
        raise error

    def run(self: Any, *args: Any, **kwargs: Any) -> Any:
        return getattr(self, name)(*args, **kwargs)

    run.__qualname__ = f"ndarray.{name}"
    return bridge(f"this call of {name}").call(run, args, kwargs, error)


def assign(x: _core.Array, key: Any, value: Any, error: Exception) -> None:
    if not like_numpy:
        raise error
    method("__setitem__", (x, key, value), {}, error)


def ufunc(name: str, *operands: Any) -> Any:
    calls = bridge(name)
    return calls.call(getattr(calls.np, name), operands, {})


def operate(op: str, left: Any, right: Any) -> Any:
    """An operator with an operand that is no array, which NumPy would take as an object."""
    if not like_numpy:
        return NotImplemented
    ours, other = (left, right) if isinstance(left, _core.Array) else (right, left)
    if isinstance(other, numbers.Number):
        return ufunc(op, left, right)
    import datetime

    # Python would end a comparison that both sides decline with one plain bool.
    compares = op in ("equal", "not_equal") and type(ours) is _core.Array
    if compares and getattr(other, "__array_ufunc__", True) is not None:
        constant = _core._stop_gradient(ours) if _core._is_differentiated(ours) else ours
        return bridge(op).call(_OPERATORS[op], (constant, other), {})
    if op in ("multiply", "divide") and isinstance(other, datetime.timedelta):
        return bridge(op).call(_OPERATORS[op], (left, right), {})
    return NotImplemented


# NumPy's ufuncs refuse to compare numbers with text, and do not ask the other operand first.
_OPERATORS = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "multiply": operator.mul,
    "divide": operator.truediv,
}
