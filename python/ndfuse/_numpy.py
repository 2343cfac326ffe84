"""NumPy's functions on ndfuse's arrays: ndfuse runs those that it has, and NumPy the rest."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

import ndfuse as nd

Function = Callable[..., Any]

# NumPy's name for each of these is ndfuse's, and their arguments mean the same.
FUNCTIONS = """
    broadcast_to count_nonzero diff einsum expand_dims flip isclose kron moveaxis nanmax
    nanmean nanmin nanprod nansum repeat reshape roll squeeze swapaxes take_along_axis
    tensordot tile tril triu where
"""
METHODS = """
    all any argmax argmin clip cumprod cumsum max mean min nonzero prod ravel round std sum take var
"""
LINALG = "cholesky det eigh eigvalsh inv qr slogdet solve svd svdvals"
# These write to their first argument.
WRITERS = {np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask}
DTYPES = {np.dtype(code) for code in "?bhilqBHILQefdFD"}


def _method(name: str) -> Function:
    return lambda a, *args, **kwargs: getattr(nd.asarray(a), name)(*args, **kwargs)


def _like(name: str) -> Function:
    def create(
        a: nd.Array,
        *fill: Any,
        dtype: Any = None,
        order: str = "K",
        subok: bool = True,
        shape: Any = None,
    ) -> Any:
        if len(fill) != (name == "full"):
            raise TypeError("these arguments are for NumPy")
        options = {"dtype": a.dtype if dtype is None else dtype, "device": a.device, "order": order}
        if shape is None:
            return getattr(nd, f"{name}_like")(a, *fill, **options)
        return getattr(nd, name)(shape, *fill, **options)

    return create


def _dot(a: Any, b: Any) -> nd.Array:
    a, b = nd.asarray(a), nd.asarray(b)
    return a * b if 0 in (a.ndim, b.ndim) else nd.tensordot(a, b, ([-1], [max(b.ndim - 2, 0)]))


OWN: dict[Any, Function] = {
    **{
        getattr(np, name): getattr(nd, name)
        for name in dir(nd)
        if isinstance(getattr(np, name, None), np.ufunc)
    },
    **{getattr(np, name): getattr(nd, name) for name in FUNCTIONS.split()},
    **{getattr(np, name): _method(name) for name in METHODS.split()},
    **{getattr(np.linalg, name): getattr(nd.linalg, name) for name in LINALG.split()},
    **{getattr(np, f"{name}_like"): _like(name) for name in ("empty", "zeros", "ones", "full")},
    np.amax: _method("max"),
    np.amin: _method("min"),
    np.concatenate: lambda arrays, axis=0: nd.concat(arrays, axis=axis),
    np.copy: lambda a, order="K": nd.copy(a, order=order),
    np.dot: _dot,
    np.imag: lambda val: val.imag,
    np.ndim: lambda a: a.ndim,
    np.real: lambda val: val.real,
    np.shape: lambda a: a.shape,
    np.sort: lambda a, axis=-1: nd.sort(a, axis=axis),
    np.stack: lambda arrays, axis=0: nd.stack(arrays, axis=axis),
    np.transpose: lambda a, axes=None: a.transpose(axes),
}


def _each(convert: Function, value: Any) -> Any:
    if not isinstance(value, list | tuple):
        return convert(value)
    items = [_each(convert, item) for item in value]
    return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)


def _readable(x: Any) -> Any:
    return np.asarray(x) if isinstance(x, nd.Array) else x


def _writable(x: Any) -> Any:
    if not isinstance(x, nd.Array):
        return x
    # NumPy's ufunc.at would write to it all the same.
    if x.is_read_only:
        raise nd.ArgumentError(f"the array of shape {x.shape} is read-only; write to a copy")
    return np.from_dlpack(x, copy=False)  # type: ignore[arg-type]  # no CapsuleType in 3.12


def _adopted(x: Any) -> Any:
    if type(x) is not np.ndarray or x.dtype not in DTYPES:
        return x
    # A view stays one, and read-only: a write to a copy would pass for a write to the array.
    return nd.asarray(x) if x.flags.writeable else nd.from_dlpack(x)


def _by_numpy(function: Function, args: Any, kwargs: dict[str, Any], writes: bool) -> Any:
    given = [_each(_writable if writes and i == 0 else _readable, x) for i, x in enumerate(args)]
    named = {
        name: _each(_writable if name == "out" else _readable, x) for name, x in kwargs.items()
    }
    result = function(*given, **named)
    out = kwargs.get("out")
    if out is None:
        return _each(_adopted, result)
    if not isinstance(out, tuple):
        return out
    if len(out) == 1:
        return out[0]
    return tuple(_adopted(new) if x is None else x for x, new in zip(out, result, strict=True))


def _run(function: Function, types: Collection[type], args: Any, kwargs: dict[str, Any]) -> Any:
    own = OWN.get(function)
    # A subclass of NumPy's array, such as a masked one, means more than its elements.
    if own and kwargs.get("out") is None and set(types) <= {nd.Array, np.ndarray}:
        try:
            return own(*args, **{name: x for name, x in kwargs.items() if name != "out"})
        except (TypeError, nd.ArgumentError, nd.AxisError, nd.LinAlgError):
            pass  # NumPy either takes these arguments or says what is wrong with them.
        except nd.ShapeError:
            # Ufuncs broadcast alike, but some of NumPy's other functions take more shapes.
            if isinstance(function, np.ufunc):
                raise
    return _by_numpy(function, args, kwargs, function in WRITERS)


def _is_foreign(types: Collection[type]) -> bool:
    return not all(issubclass(each, nd.Array | np.ndarray) for each in types)


def array_function(function: Function, types: Collection[type], args: Any, kwargs: Any) -> Any:
    # Dask asks for records, and keeps to the chunks' own type only if it is refused.
    wants_records = function is np.empty_like and np.dtype(kwargs.get("dtype")).names
    if wants_records or _is_foreign(types):
        return NotImplemented
    return _run(function, types, args, kwargs)


def array_ufunc(ufunc: np.ufunc, method: str, /, *inputs: Any, **kwargs: Any) -> Any:
    operands = [*inputs, *kwargs.get("out", ())]
    types = {type(x) for x in operands if hasattr(x, "__array_ufunc__")}
    if _is_foreign(types):
        return NotImplemented
    if method == "__call__":
        return _run(ufunc, types, inputs, kwargs)
    return _by_numpy(getattr(ufunc, method), inputs, kwargs, method == "at")
