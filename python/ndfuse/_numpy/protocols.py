"""NumPy's own functions, given ndfuse's arrays, do what those of `ndfuse.numpy` do."""

import sys
from collections.abc import Collection
from typing import Any

import numpy as np

import ndfuse as nd
from ndfuse import _core
from ndfuse._numpy import bridge
from ndfuse._numpy.mirror import FUNCTION_TYPES, stand_in

# SciPy converts with these what it then hands to compiled code, such as the gradient in L-BFGS-B.
CONVERTING: set[Any] = {np.atleast_1d, np.atleast_2d, np.atleast_3d}


def _is_foreign(types: Collection[type]) -> bool:
    return not all(issubclass(each, nd.Array | np.ndarray) for each in types)


def array_function(function: Any, types: Collection[type], args: Any, kwargs: Any) -> Any:
    # Dask asks for records, and keeps to the chunks' own type only if it is refused.
    wants_records = function is np.empty_like and np.dtype(kwargs.get("dtype")).names
    if wants_records or _is_foreign(types):
        return NotImplemented
    if function in CONVERTING and sys._getframe(1).f_globals.get("__name__", "")[:6] == "scipy.":
        return function(*map(np.asanyarray, args))
    # A subclass of NumPy's array, such as a masked one, means more than its elements.
    if not {nd.Array, np.ndarray}.issuperset(types) or not isinstance(function, FUNCTION_TYPES):
        return bridge.call(function, args, kwargs)
    # A function in this table no longer comes here.
    if function is not np.empty_like and function not in CONVERTING:
        _core._stand_ins[function] = stand_in(function)
    return stand_in(function)(*args, **kwargs)


def array_ufunc(ufunc: np.ufunc, method: str, /, *inputs: Any, **kwargs: Any) -> Any:
    operands = [*inputs, *kwargs.get("out", ())]
    if _is_foreign({type(x) for x in operands if hasattr(x, "__array_ufunc__")}):
        return NotImplemented
    # Stand-ins last for good, and a program may make any number of ufuncs.
    if getattr(np, ufunc.__name__, None) is not ufunc:
        return bridge.call(getattr(ufunc, method), inputs, kwargs)
    _core._stand_ins[ufunc] = stand_in(ufunc)
    return getattr(stand_in(ufunc), method)(*inputs, **kwargs)
