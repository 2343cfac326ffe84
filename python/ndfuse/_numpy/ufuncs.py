"""What stands in for NumPy's ufuncs: the call with its options, and the methods."""

from typing import Any

import numpy as np

import ndfuse as nd
from ndfuse import _core, _fallback
from ndfuse._numpy import bridge
from ndfuse._numpy.table import Function


def _spacing(x: Any) -> Any:
    # For float16 alone, NumPy steps towards infinity and not away from 0.
    step = nd.spacing(x)
    return NotImplemented if step.dtype == nd.float16 else step


NATIVES: dict[np.ufunc, Function] = {
    **{
        getattr(np, name): getattr(nd, name)
        for name in dir(nd)
        if isinstance(getattr(np, name, None), np.ufunc)
    },
    np.ldexp: lambda x1, x2: NotImplemented if type(x1) is int else nd.ldexp(x1, x2),
    np.spacing: _spacing,
    np.degrees: nd.rad2deg,
    np.radians: nd.deg2rad,
    np.divmod: lambda x1, x2: (nd.floor_divide(x1, x2), nd.remainder(x1, x2)),
    np.matvec: lambda x1, x2: nd.matmul(x1, nd.asarray(x2)[..., None])[..., 0],
    np.vecmat: lambda x1, x2: nd.matmul(nd.asarray(x1).conj()[..., None, :], x2)[..., 0, :],
}


def _fits(dtype: nd.DType, to: nd.DType) -> bool:
    """NumPy's rule for what a ufunc may cast."""
    return dtype == to or np.can_cast(dtype, to, "same_kind")


def _stored(result: Any, out: Any, where: Any = True) -> Any:
    if out is None:
        return result if where is True else NotImplemented
    if type(out) is not nd.Array or result.ndim > out.ndim or not _fits(result.dtype, out.dtype):
        return NotImplemented
    if where is not True:
        if nd.asarray(where).dtype != nd.bool:
            return NotImplemented
        result = nd.where(where, nd.astype(result, out.dtype, copy=False), out)
    out[...] = result
    return out


class Ufunc(_core._Dispatcher):
    """One of NumPy's ufuncs, which ndfuse runs where it can."""

    def __init__(self, original: np.ufunc) -> None:
        self._original = original
        self._native = NATIVES.get(original)
        self._op = getattr(self._native, "__name__", "")
        self.__doc__ = original.__doc__
        super().__init__(self._native, self._otherwise, original.nin, False)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)

    def __repr__(self) -> str:
        return repr(self._original)

    def __reduce__(self) -> tuple[Function, tuple[np.ufunc]]:
        from ndfuse._numpy.mirror import stand_in

        return stand_in, (self._original,)

    def _attempt(self, native: Function, theirs: Function, args: Any, kwargs: Any) -> Any:
        error = None
        is_special = any(map(_core._is_special, (*args, *kwargs.values())))
        if self._native and not is_special and not _core._numpy_checks_errors():
            try:
                if (result := native(*args, **kwargs)) is not NotImplemented:
                    return _core._settled(result)
            except (TypeError, ValueError, IndexError) as raised:
                error = raised
        return bridge.call(theirs, args, kwargs, error)

    def _otherwise(self, args: Any, kwargs: dict[str, Any], error: Any) -> Any:
        if len(args) == self.nin and not kwargs:
            return bridge.call(self._original, args, kwargs, error)
        return self._attempt(self._with_options, self._original, args, kwargs)

    def _with_options(
        self, *args: Any, out: Any = None, where: Any = True, dtype: Any = None
    ) -> Any:
        operands, outs = args[: self.nin], args[self.nin :]
        if self.nout != 1 or self._native is None or (outs and out is not None):
            return NotImplemented
        (out,) = outs or (out if isinstance(out, tuple) else (out,))
        if dtype is not None:
            dtype = nd.DType(dtype)
            if not all(_fits(nd.asarray(x).dtype, dtype) for x in operands):
                return NotImplemented
            operands = tuple(nd.asarray(x, dtype) for x in operands)
        result = self._native(*operands)
        if result is NotImplemented or (dtype is not None and result.dtype != dtype):
            return NotImplemented
        if self.signature and (where is not True or getattr(out, "shape", None) != result.shape):
            return NotImplemented
        return _stored(result, out, where)

    def _reduce(self, array: Any, axis: Any = 0, *, out: Any = None, keepdims: bool = False) -> Any:
        result = nd.reduce(self._op, array, axis, keepdims=keepdims)
        return _stored(result, out) if _is_like(out, result) else NotImplemented

    def _accumulate(self, array: Any, axis: int = 0, *, out: Any = None) -> Any:
        result = nd.accumulate(self._op, array, axis)
        return _stored(result, out) if _is_like(out, result) else NotImplemented

    def _outer(self, a: Any, b: Any, /, **options: Any) -> Any:
        if self.nin != 2 or self.signature:
            return NotImplemented
        x, y = nd.asarray(a), nd.asarray(b)
        return self(x[(..., *(None,) * y.ndim)], y, **options)

    def _at(self, a: Any, indices: Any, b: Any, /) -> Any:
        # Other dtypes would be rounded at other points than NumPy rounds them.
        if self._op not in ("add", "subtract") or nd.result_type(a, b) != a.dtype:
            return NotImplemented
        terms = nd.asarray(b, a.dtype)
        nd.add_at(a, indices, terms if self._op == "add" else -terms)
        return None

    def reduce(self, *args: Any, **kwargs: Any) -> Any:
        return self._attempt(self._reduce, self._original.reduce, args, kwargs)

    def accumulate(self, *args: Any, **kwargs: Any) -> Any:
        return self._attempt(self._accumulate, self._original.accumulate, args, kwargs)

    def outer(self, *args: Any, **kwargs: Any) -> Any:
        return self._attempt(self._outer, self._original.outer, args, kwargs)

    def reduceat(self, *args: Any, **kwargs: Any) -> Any:
        return bridge.call(self._original.reduceat, args, kwargs)

    def at(self, a: Any, *args: Any) -> Any:
        if not isinstance(a, nd.Array):
            return bridge.call(self._original.at, (a, *args), {})
        # NumPy would write to it all the same.
        if a.is_read_only:
            raise nd.ArgumentError(f"the array of shape {a.shape} is read-only; write to a copy")
        return self._attempt(self._at, self._original.at, (a, *args), {})


def _is_like(out: Any, result: nd.Array) -> bool:
    """NumPy reduces in the dtype of `out`, and does not broadcast into it."""
    return out is None or _fallback.is_like(out, result)
