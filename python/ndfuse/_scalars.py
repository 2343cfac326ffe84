"""Gives scalars the members of an array that do not write, and those of a number."""

import math
import numbers
import operator
from collections.abc import Callable
from typing import Any

from ndfuse import _core, _fallback

OF_A_CLASS = {"__dict__", "__doc__", "__module__", "__weakref__", "__qualname__"}
OF_A_CLASS |= {"__firstlineno__", "__static_attributes__", "__annotations__"}
# The protocols of a container, and those by which NumPy hands a call over, are not a number's.
SPECIAL = """
    __array__ __array_namespace__ __complex__ __dlpack__ __dlpack_device__ __format__ __repr__
    __sizeof__ __str__
"""
WRITING = {"ctypes", "fill", "partition", "put", "resize", "setfield", "setflags", "sort"}


def _itself(self: Any, *_: Any) -> Any:
    return self


def _as_number(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function with a whole result, which loses no gradient."""
    return lambda self, *args: function(_core._as_constant(self).item(), *args)


def _round(self: _core.Array, digits: int | None = None) -> Any:
    return _as_number(round)(self) if digits is None else self.round(digits)


def _as_real(kind: type) -> Callable[..., Any]:
    """Python refuses to make a complex number real. NumPy drops its imaginary part, and warns."""
    return lambda self: kind(self.dtype.type(self.item()) if _fallback.like_numpy else self.item())


def _reduce(self: _core.Array, _protocol: int) -> tuple[Any, ...]:
    return operator.getitem, (self[...], ())


def _handed_over(rule: str) -> Callable[..., Any]:
    def protocol(_self: Any, *args: Any, **kwargs: Any) -> Any:
        from ndfuse._numpy import protocols

        return getattr(protocols, rule)(*args, **kwargs)

    return protocol


def _add(kind: type, /, **members: Any) -> None:
    for name, member in members.items():
        setattr(kind, name, member)


def _complete(kind: type, letter: str) -> None:
    """Adds the members of a number whose dtype's kind is `letter`."""
    if letter in "iuf":
        _add(kind, __round__=_round, __trunc__=_as_number(math.trunc))
        _add(kind, __floor__=_as_number(math.floor), __ceil__=_as_number(math.ceil))
        _add(kind, is_integer=_as_number(lambda x: x.is_integer()))
        _add(kind, as_integer_ratio=_as_number(lambda x: x.as_integer_ratio()))
    if letter in "iu":
        _add(kind, numerator=property(int), denominator=1, bit_count=_as_number(int.bit_count))
    if letter == "c":
        _add(kind, __int__=_as_real(int), __float__=_as_real(float))


def derive(dtype: _core.DType, expected: type) -> None:
    """Makes the exact type of `dtype`. Compiled code, as in pandas, goes by the real class."""
    kind = _core._make_exact_type(dtype, expected)
    kept = vars(kind).keys() - {"__repr__", "__str__"}
    # The members of `expected` would come before those of a scalar.
    _add(kind, **{name: x for name, x in vars(_core.Scalar).items() if name not in kept})
    _complete(kind, dtype.kind)


def install() -> None:
    of_arrays = vars(_core.Array)
    names = [*SPECIAL.split(), *(name for name in of_arrays if not name.startswith("_"))]
    skipped = WRITING | {"dtype", "shape", "ndim", "size", "T"}
    _add(_core.Scalar, **{name: of_arrays[name] for name in names if name not in skipped})
    _add(_core.Scalar, __reduce_ex__=_reduce)
    _add(_core.Scalar, **dict.fromkeys(["copy", "__copy__", "__deepcopy__"], _itself))
    _add(_core.Scalar, __numpy_dtype__=property(lambda self: self.dtype.dtype))
    _complete(numbers.Integral.register(_core._IntegerScalar), "i")
    _complete(numbers.Real.register(_core._RealScalar), "f")
    _complete(numbers.Complex.register(_core._ComplexScalar), "c")
    _complete(numbers.Real.register(_core._TracedRealScalar), "f")
    _complete(numbers.Complex.register(_core._TracedComplexScalar), "c")
    for kind in (_core._TracedRealScalar, _core._TracedComplexScalar):
        _add(kind, __array_ufunc__=_handed_over("array_ufunc"))
        _add(kind, __array_function__=_handed_over("array_function"))
