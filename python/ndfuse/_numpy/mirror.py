"""Makes the objects and modules that stand in for NumPy's."""

import functools
import importlib
import inspect
import sys
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from ndfuse import _core, _fallback
from ndfuse._numpy import algebra, bridge, creation, numerics, shapes  # noqa: F401 (fill the table)
from ndfuse._numpy.table import NATIVES
from ndfuse._numpy.ufuncs import Ufunc

FUNCTION_TYPES = (
    FunctionType,
    BuiltinFunctionType,
    MethodType,
    type(np.sum),
    type(np.random.default_rng),
)


class Function(_core._Dispatcher):
    """One of NumPy's functions, which ndfuse runs where it can."""

    def __init__(self, original: Any) -> None:
        self._original = original
        found = NATIVES.get(original)
        self._native = found.function if found else None
        functools.update_wrapper(self, original, updated=())
        shares = bool(found and found.shares)
        direct = () if found or original in bridge.CONVERTERS else (original, bridge.adopt)
        super().__init__(self._native, self._otherwise, sys.maxsize, shares, *direct)

    def __repr__(self) -> str:
        return repr(self._original)

    def __reduce__(self) -> tuple[Any, tuple[Any]]:
        return stand_in, (self._original,)

    def _otherwise(self, args: Any, kwargs: dict[str, Any], error: Any) -> Any:
        if "out" in kwargs and self._native:
            result = _fallback.with_out(self, args, kwargs)
            if result is not NotImplemented:
                return result
        # NumPy hands a call back if it finds arrays in a container that it got as it is, such as
        # a Series. Its implementation converts them.
        caller = sys._getframe().f_back
        if caller and caller.f_code is bridge.call.__code__:
            return getattr(self._original, "_implementation", self._original)(*args, **kwargs)
        return bridge.call(self._original, args, kwargs, error)


@functools.cache
def stand_in(original: Any) -> Any:
    """The one object that stands in for this function or ufunc of NumPy's."""
    made = Ufunc(original) if isinstance(original, np.ufunc) else Function(original)
    bridge.ORIGINALS[id(made)] = original
    return made


def mirror(module: ModuleType) -> None:
    """Gives `ndfuse.numpy.X` each name of `numpy.X` that it does not define, at first use."""
    name = module.__name__.removeprefix("ndfuse.")
    original = importlib.import_module(name)

    def look_up(attribute: str) -> Any:
        value = getattr(original, attribute)
        if inspect.ismodule(value) and value.__name__.startswith(f"{name}."):
            value = importlib.import_module(f"ndfuse.{value.__name__}")
        elif isinstance(value, (np.ufunc, *FUNCTION_TYPES)):
            value = stand_in(value)
        setattr(module, attribute, value)
        return value

    vars(module).update(__getattr__=look_up, __dir__=lambda: dir(original))
