"""Calls NumPy on the memory of ndfuse's arrays, and turns its results into ndfuse's."""

import contextlib
import sys
from typing import Any

import numpy as np

import ndfuse as nd
from ndfuse import _core
from ndfuse._numpy.table import NATIVES, Function

# Each array that NumPy got, with the object that the caller gave for it.
type Loans = list[tuple[np.ndarray[Any, Any], Any]]

DTYPES = {np.dtype(code): nd.DType(np.dtype(code)) for code in "?bhilqBHILQefdFD"}
SCALARS = {np.dtype(code).type: DTYPES[np.dtype(code)] for code in "?bhilqBHILQefdFD"}
PLAIN = frozenset({bool, int, float, complex, str, type(None)})
# NumPy takes no deeper sequence, and a list may contain itself.
DEEPEST = 64
HIGHEST_RANK = 32
# These give another library's own memory where they can.
CONVERTERS = {np.asarray, np.asanyarray, np.ascontiguousarray, np.asfortranarray, np.require}
# NumPy's own object for each that stands in for one, by the stand-in's id.
ORIGINALS: dict[int, Any] = {}


def lend(value: Any, loans: Loans, depth: int = 0) -> Any:
    """What NumPy is to get for `value`. A list stays the same object unless it holds an array."""
    if type(value) is nd.Array or isinstance(value, np.ndarray):
        loans.append((np.asanyarray(value), value))
        return loans[-1][0]
    if isinstance(value, nd.Array):
        return value.dtype.type(value.tolist())
    if type(value) is nd.DType:
        return value.dtype
    if isinstance(value, list | tuple) and depth < DEEPEST:
        if PLAIN.issuperset(map(type, value)):
            return value
        items = [lend(item, loans, depth + 1) for item in value]
        if all(new is old for new, old in zip(items, value, strict=True)):
            return value
        return items if isinstance(value, list) else tuple(items)
    return ORIGINALS.get(id(value), value)


def _is_supported(value: np.ndarray[Any, Any]) -> bool:
    return type(value) is np.ndarray and value.dtype in DTYPES and value.ndim <= HIGHEST_RANK


def _is_new(value: np.ndarray[Any, Any], loans: Loans) -> bool:
    root = value
    while isinstance(root.base, np.ndarray):
        root = root.base
    return (
        root.flags.owndata
        and value.flags.writeable
        and not any(np.may_share_memory(value, lent) for lent, _ in loans)
    )


def share(value: np.ndarray[Any, Any], loans: Loans) -> Any:
    """An array over the same memory. A view of ndfuse's own memory becomes a view of its array."""
    if not _is_supported(value):
        return value
    try:
        shared = nd.asarray(value, copy=False)
    except nd.ArgumentError:
        return value  # Its elements are not aligned.
    for _, given in loans:
        if type(given) is nd.Array and (view := _core._as_view_of(given, shared)) is not None:
            return view
    return shared


def adopt(value: Any, loans: Loans) -> Any:
    """What the caller gets for NumPy's result. New arrays are copied, so that their ops fuse."""
    kind = type(value)
    if kind in SCALARS:
        return _core._scalar(SCALARS[kind], value.item())
    if isinstance(value, np.ndarray):
        for lent, given in loans:
            if value is lent:
                return given
        is_copied = _is_supported(value) and _is_new(value, loans)
        return nd.asarray(value) if is_copied else share(value, loans)
    if isinstance(value, list | tuple) and not PLAIN.issuperset(map(type, value)):
        items = [adopt(item, loans) for item in value]
        return kind(*items) if hasattr(value, "_fields") else kind(items)
    return value


def _log(function: Function) -> None:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "ndfuse":
        frame = frame.f_back
    name = getattr(function, "__qualname__", None) or function.__name__
    _core._log(f"NumPy ran {name}, called at {frame.f_code.co_filename}:{frame.f_lineno}")


def _converted(value: Any, source: Any, loans: Loans) -> Any:
    """The result of `asarray` or its like, which must write through to an array of any library."""
    is_known = isinstance(source, np.ndarray | np.generic | nd.Array)
    if value is source or (hasattr(source, "__array__") and not is_known):
        return share(value, loans)
    return adopt(value, loans)


def _with_gradient(function: Function, args: Any, kwargs: dict[str, Any]) -> Any:
    """A call that NumPy cannot make, since a gradient is being taken through an argument."""
    from ndfuse._numpy.differentiable import SUBSTITUTES

    result = NotImplemented
    with contextlib.suppress(TypeError):  # It was given an option that only NumPy has.
        if function in SUBSTITUTES:
            result = SUBSTITUTES[function](*args, **kwargs)
        elif function in NATIVES and args and isinstance(args[0], _core.Scalar):
            result = NATIVES[function].function(nd.asarray(args[0]), *args[1:], **kwargs)
    if result is not NotImplemented:
        return result
    name = getattr(function, "__qualname__", None) or function.__name__
    raise nd.GradientError(
        f"{name} with these arguments is left to NumPy, where no gradient can follow; use other "
        "functions, pass its arguments through stop_gradient, or give it a rule with custom_vjp"
    ) from None


def call(function: Function, args: Any, kwargs: dict[str, Any], error: Any = None) -> Any:
    """`error` is what ndfuse made of the same call. It stands if NumPy's is of no other kind."""
    loans: Loans = []
    try:
        given = args if PLAIN.issuperset(map(type, args)) else [lend(x, loans) for x in args]
        named = {name: lend(x, loans) for name, x in kwargs.items()}
        if _core._logs_fallbacks():
            _log(function)
        value = function(*given, **named)
    except nd.GradientError:
        # No gradient can be written into an array while NumPy has a view of it.
        given, named = (), {}
        loans.clear()
        return _with_gradient(function, args, kwargs)
    except Exception as theirs:
        if isinstance(error, nd.Error) and (
            isinstance(error, type(theirs)) or isinstance(theirs, nd.DeviceError | BufferError)
        ):
            raise error from None
        raise
    if args and (function in CONVERTERS or (function is np.array and not named.get("copy", True))):
        return _converted(value, args[0], loans)
    return value if type(value) in PLAIN else adopt(value, loans)
