"""Completes `Array` with the members of NumPy's array, `DType` with those of its dtype, and
`SparseArray` with operators in place."""

import numbers
import sys
import types
from collections.abc import Callable
from typing import Any

from ndfuse import _core, _fallback, _scalars, linalg
from ndfuse._core import Array
from ndfuse._errors import ArgumentError
from ndfuse._flags import Flags
from ndfuse.sparse import SparseArray

# The methods that ndfuse has for the usual arguments, and NumPy for the others.
SHARED = """
    all any argmax argmin argsort astype clip conj copy cumprod cumsum fill flatten item max mean
    min nonzero prod ravel repeat reshape round squeeze std sum swapaxes take transpose var
"""
LEFT_TO_NUMPY = """
    argpartition byteswap choose compress dump dumps getfield partition put setfield tofile
"""


def _dispatching(name: str, native: Callable[..., Any] | None) -> Any:
    def otherwise(args: Any, kwargs: dict[str, Any], error: Any) -> Any:
        if native and "out" in kwargs:
            result = _fallback.with_out(dispatcher, args, kwargs)
            if result is not NotImplemented:
                return result
        elif native and error is None and not _fallback.like_numpy:
            # An argument such as a masked array, which is for ndfuse to refuse.
            return native(*args, **kwargs)
        return _fallback.method(name, args, kwargs, error)

    dispatcher = _core._MethodDispatcher(native, otherwise, sys.maxsize, False)
    vars(dispatcher).update(__name__=name, __qualname__=f"Array.{name}", native=native)
    # A native function's whole docstring would take long to put together at import.
    doc = (
        (getattr(native, "_short_doc", None) or native.__doc__) if native else f"NumPy's `{name}`."
    )
    vars(dispatcher).update(__doc__=doc)
    vars(dispatcher).update(__reduce_ex__=lambda _: (getattr, (Array, name)))
    if native:
        vars(dispatcher).update(__wrapped__=native)
    return dispatcher


def _numpy_view(x: Array) -> Any:
    return x.__array__()


def _pinned(x: Array) -> Any:
    """NumPy's view, for a caller that may keep its address and write there at any time."""
    view = _numpy_view(x)
    _core._expose_for_good(x)
    return view


def diagonal(self: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view of a diagonal, as the last axis."""
    view = linalg.diagonal(_core.moveaxis(self, (axis1, axis2), (-2, -1)), offset=offset)
    return _core.broadcast_to(view, view.shape)


def trace(self: Array, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Array:
    """The sum along a diagonal."""
    return _core.sum(diagonal(self, offset, axis1, axis2), -1, dtype=dtype)


def sort(self: Array, axis: int = -1, kind: Any = None, *, stable: Any = None) -> None:
    """Sorts in place. The sort is always stable."""
    self[...] = _core.sort(self, axis)


def view(self: Array) -> Array:
    """A view of the whole array. With a dtype, it reads the same bytes as that dtype."""
    return self[...]


def tobytes(self: Array, order: Any = "C") -> bytes:
    """The bytes of the elements, in this order."""
    return memoryview(self).tobytes(order)


class _Others:
    """The members that need no dispatcher."""

    def resize(self: Any, *shape: Any, refcheck: bool = True) -> None:
        """Changes the shape in place. Elements are dropped, or zeros added, at the end."""
        order = "F" if self.flags.fnc else "C"
        wanted = shape[0] if len(shape) == 1 else shape or self.shape
        resized = _core.zeros(wanted, self.dtype, device=self.device, order=order)
        if not self.flags.forc or (resized.size != self.size and not self.flags.owndata):
            raise ArgumentError("only a whole, contiguous array can be resized; use numpy.resize")
        if resized.size == self.size:
            return _core._rebind(self, self.reshape(resized.shape, order=order))
        if not _core._is_sole_handle(self):
            raise ArgumentError("an array that has views cannot be resized; use numpy.resize")
        kept = self.ravel(order)[: resized.size]
        resized.ravel(order)[: kept.size] = kept
        return _core._rebind(self, resized)

    def setflags(self: Any, write: Any = None, align: Any = None, uic: Any = None) -> None:
        """With `write`, makes the array read-only or writable again."""
        if write is not None:
            self.flags.writeable = write

    def to_numpy(self: Any) -> Any:
        """A NumPy array over the same memory."""
        return _numpy_view(self)

    def __array_wrap__(self: Any, array: Any, context: Any = None, scalar: bool = False) -> Any:
        return _fallback.bridge("this").adopt(array[()] if scalar else array, [])

    def __format__(self: Any, spec: str) -> str:
        return format(_core._as_constant(self).item(), spec) if spec else str(self)

    @property
    def flat(self: Any) -> Any:
        """NumPy's iterator over the elements in C order, which can also be indexed and written."""
        return _numpy_view(self).flat

    @flat.setter
    def flat(self: Any, values: Any) -> None:
        _numpy_view(self).flat = values

    flags = property(Flags)
    data = property(memoryview)
    ctypes = property(lambda self: _pinned(self).ctypes)
    __class_getitem__: Any = classmethod(types.GenericAlias)

    @property
    def __array_interface__(self: Any) -> dict[str, Any]:
        try:
            view = _pinned(self)
        except BufferError as error:
            raise AttributeError(error) from None
        return {**view.__array_interface__, "__ref": view}


def _printing(native: Callable[[Array], str], text: Callable[[Any], str]) -> Callable[[Array], str]:
    def show(self: Array) -> str:
        if _fallback.like_numpy and self.device == "cpu" and self.dtype != "bfloat16":
            # Text takes no part in a gradient, so the values may leave for NumPy.
            values = _core._as_constant(self)
            if isinstance(self, _core.Scalar):
                return text(self.dtype.type(values.item()))
            return text(_numpy_view(values))
        return native(self)

    return show


def _complete_dtype() -> None:
    def attribute(self: _core.DType, name: str) -> Any:
        if name.startswith("_") or name == "dtype":
            raise AttributeError(name)
        return getattr(self.dtype, name)

    def convert(self: _core.DType, value: Any = 0) -> Array:
        """`value` as this dtype: a scalar for a number, and an array for a sequence."""
        x = _core.asarray(value, self)
        return x[()] if x.ndim == 0 else x

    def show(self: _core.DType) -> str:
        as_numpy = _fallback.like_numpy and self != "bfloat16"
        return repr(self.dtype) if as_numpy else f"ndfuse.{self}"

    for name, member in {"__getattr__": attribute, "__call__": convert, "__repr__": show}.items():
        setattr(_core.DType, name, member)


def _scaling(function: Callable[..., Array]) -> Callable[[SparseArray, Any], Any]:
    """A sparse array's operator in place. Python falls back on the plain one if it cannot be."""

    def scale(self: SparseArray, factor: Any) -> Any:
        if not isinstance(factor, numbers.Number) or self.data.is_read_only:
            return NotImplemented
        values = function(self.data, factor)
        if values.dtype != self.dtype:
            return NotImplemented
        self.data[...] = values
        return self

    return scale


def install() -> None:
    for name, function in {"__imul__": _core.multiply, "__itruediv__": _core.divide}.items():
        setattr(SparseArray, name, _scaling(function))
    natives = {name: getattr(Array, name) for name in SHARED.split()}
    natives |= {function.__name__: function for function in (diagonal, trace, sort, view, tobytes)}
    natives |= {"conjugate": Array.conj, "dot": linalg.dot, "searchsorted": _core.searchsorted}
    natives |= dict.fromkeys(LEFT_TO_NUMPY.split())
    members = {name: _dispatching(name, native) for name, native in natives.items()}
    members |= {name: x for name, x in vars(_Others).items() if name not in _scalars.OF_A_CLASS}
    members["__str__"] = _printing(Array.__str__, str)
    members["__repr__"] = _printing(Array.__repr__, repr)
    for name, member in members.items():
        setattr(Array, name, member)
    _scalars.install()
    _complete_dtype()
