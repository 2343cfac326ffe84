"""What stands in for those of NumPy's classes and objects that make or recognise arrays."""

from typing import Any

import numpy as np

import ndfuse as nd
from ndfuse import _scalars
from ndfuse._numpy import bridge, error_state
from ndfuse._numpy.ufuncs import Ufunc


class AlsoOriginal(type):
    """A class that stands in for its base counts the base's instances as its own."""

    def __instancecheck__(cls, instance: Any) -> bool:
        return issubclass(type(instance), cls)

    def __subclasscheck__(cls, subclass: type) -> bool:
        is_stand_in = not isinstance(cls.__mro__[1], AlsoOriginal)
        return cls.__mro__[is_stand_in] in subclass.__mro__


class _EitherArray(AlsoOriginal):
    def __subclasscheck__(cls, subclass: type) -> bool:
        return (cls is ndarray and subclass is nd.Array) or super().__subclasscheck__(subclass)

    def __eq__(cls, other: object) -> bool:
        """For `type(x) == np.ndarray`."""
        return cls is other or (cls is ndarray and other in (nd.Array, np.ndarray))

    def __hash__(cls) -> int:
        return type.__hash__(nd.Array if cls is ndarray else cls)


class ndarray(np.ndarray[Any, Any], metaclass=_EitherArray):
    """The class of both ndfuse's arrays and NumPy's. A subclass of it is one of NumPy's array."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is ndarray:
            return bridge.call(np.ndarray, args, kwargs)
        return super().__new__(cls, *args, **kwargs)


class _Either(type):
    """The class of both NumPy's objects of some kind and ndfuse's."""

    kinds: tuple[type, type]

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, cls.kinds)

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return cls.kinds[0](*args, **kwargs)

    def __getattr__(cls, name: str) -> Any:
        return getattr(cls.kinds[0], name)

    def __getitem__(cls, parameter: Any) -> Any:
        return cls.kinds[0][parameter]  # type: ignore[index]


class vectorize(np.vectorize, metaclass=AlsoOriginal):
    __doc__ = np.vectorize.__doc__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return bridge.call(super().__call__, args, kwargs)


class Subscripted:
    """One of the objects that make an array from what is between their brackets, such as `r_`."""

    def __init__(self, name: str) -> None:
        original = getattr(np, name)
        self.__doc__ = original.__doc__
        self.subscript: Any = lambda key: original[key]
        self.subscript.__qualname__ = name  # For the log, and for errors.

    def __reduce__(self) -> tuple[Any, ...]:
        return Subscripted, (self.subscript.__qualname__,)

    def __getitem__(self, key: Any) -> Any:
        return bridge.call(self.subscript, (key,), {})


STAND_INS: dict[str, Any] = {
    "ndarray": ndarray,
    "vectorize": vectorize,
    "errstate": error_state.errstate,
    "seterr": error_state.seterr,
    "dtype": _Either("dtype", (), {"kinds": (np.dtype, nd.DType)}),
    "ufunc": _Either("ufunc", (), {"kinds": (np.ufunc, Ufunc)}),
    **{name: Subscripted(name) for name in ("c_", "r_", "mgrid", "ogrid")},
}
bridge.ORIGINALS.update({id(x): getattr(np, name) for name, x in STAND_INS.items()})


def derive_scalars() -> None:
    for dtype in set(bridge.DTYPES.values()):
        _scalars.derive(dtype, dtype.type)


def truths() -> dict[str, Any]:
    """For `(x > 0) is np.True_`."""
    return {"True_": nd.bool(True), "False_": nd.bool(False)}
