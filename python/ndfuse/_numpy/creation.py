"""The native functions that make and copy arrays."""

from typing import Any

import numpy as np

import ndfuse as nd
from ndfuse._numpy.table import Function, native, same_as, usually

same_as(np, nd, "empty zeros ones full")

OWN_INPUTS = (nd.Array, list, tuple, range, int, float, complex)


def _are_doubles(*values: Any) -> bool:
    """Whether these are single numbers that NumPy would compute with in 64 bits."""
    return all(
        type(x) in (int, float)
        or (isinstance(x, nd.Array) and x.ndim == 0 and x.dtype in (nd.int64, nd.float64))
        for x in values
    )


@native(np.array)
@usually(nd.copy)
def array(
    object: Any, dtype: Any = None, *, copy: Any = True, order: str = "K", ndmin: int = 0
) -> Any:
    if not copy and not isinstance(object, OWN_INPUTS):
        return NotImplemented
    x = nd.asarray(object, dtype, copy=copy, order=order)
    return x[(None,) * (ndmin - x.ndim)] if ndmin and ndmin > x.ndim else x


@native(np.asarray, np.asanyarray)
@usually(nd.asarray)
def asarray(a: Any, dtype: Any = None, order: Any = None, **options: Any) -> Any:
    if type(a) is nd.Array and dtype is None and order is None and not options:
        return a
    if not isinstance(a, OWN_INPUTS):
        return NotImplemented
    return nd.asarray(a, dtype, order=order, **options)


@native(np.ascontiguousarray)
def ascontiguousarray(a: Any, dtype: Any = None) -> Any:
    return array(a, dtype, copy=None, order="C", ndmin=1)


@native(np.asfortranarray)
def asfortranarray(a: Any, dtype: Any = None) -> Any:
    return array(a, dtype, copy=None, order="F", ndmin=1)


@native(np.copy)
@usually(nd.copy)
def copy(a: Any, order: str = "K") -> Any:
    return nd.copy(a, order=order)


def _like(name: str) -> Function:
    like, shaped = getattr(nd, f"{name}_like"), getattr(nd, name)

    @usually(like)
    def create(
        a: Any, *fill: Any, dtype: Any = None, order: str = "K", shape: Any = None, **rest: Any
    ) -> Any:
        if len(fill) != (name == "full") or not rest.keys() <= {"subok"}:
            return NotImplemented
        a = nd.asarray(a)
        options = {"dtype": a.dtype if dtype is None else dtype, "device": a.device, "order": order}
        return like(a, *fill, **options) if shape is None else shaped(shape, *fill, **options)

    return create


for _name in ("empty", "zeros", "ones", "full"):
    native(getattr(np, f"{_name}_like"))(_like(_name))


@native(np.arange)
@usually(nd.arange)
def arange(start: Any, /, stop: Any = None, step: Any = 1, dtype: Any = None, **where: Any) -> Any:
    bounds = (start, step) if stop is None else (start, stop, step)
    # With a dtype, NumPy rounds the first two elements and steps by their difference.
    is_exact = dtype is None or nd.DType(dtype) == nd.float64 or {*map(type, bounds)} == {int}
    if not is_exact or not _are_doubles(*bounds):
        return NotImplemented
    return nd.arange(start, stop, step, dtype=dtype, **where)


@native(np.linspace)
def linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, *, dtype: Any = None, **where: Any
) -> Any:
    if not _are_doubles(start, stop) or (dtype is not None and nd.DType(dtype).kind != "f"):
        return NotImplemented
    return nd.linspace(start, stop, num, dtype=dtype, endpoint=endpoint, **where)


@native(np.eye)
def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = None, **where: Any) -> Any:
    return nd.eye(N, M, k=k, dtype=dtype, **where)


@native(np.identity)
def identity(n: int, dtype: Any = None) -> Any:
    return nd.eye(n, dtype=dtype)


@native(np.meshgrid)
def meshgrid(*xi: Any, indexing: str = "xy") -> Any:
    return tuple(nd.copy(grid, order="C") for grid in nd.meshgrid(*xi, indexing=indexing))


@native(np.diag, shares=True)
def diag(v: nd.Array, k: int = 0) -> Any:
    if v.ndim != 1:
        return v.diagonal(k) if v.ndim == 2 else NotImplemented
    square = nd.zeros((len(v) + abs(k),) * 2, v.dtype, device=v.device)
    nd.linalg.diagonal(square, offset=k)[...] = v
    return square


@native(np.copyto, shares=True)
def copyto(dst: nd.Array, src: Any, *, where: Any = True) -> Any:
    if not isinstance(src, nd.Array) or src.dtype != dst.dtype:
        return NotImplemented
    if where is not True and nd.asarray(where).dtype != nd.bool:
        return NotImplemented
    dst[...] = src if where is True else nd.where(where, src, dst)
    return None


@native(np.fill_diagonal, shares=True)
def fill_diagonal(a: nd.Array, val: Any) -> Any:
    if a.ndim != 2 or not isinstance(val, int | float):
        return NotImplemented
    nd.linalg.diagonal(a)[...] = val
    return None
