"""The native functions that view, join and select."""

import operator
from typing import Any

import numpy as np

import ndfuse as nd
from ndfuse._numpy.table import Function, native, same_as, usually

same_as(np, nd, "broadcast_to expand_dims flip matrix_transpose moveaxis", shares=True)
same_as(np, nd.Array, "diagonal ravel squeeze swapaxes", shares=True)
same_as(np, nd, "broadcast_shapes isin roll stack take_along_axis tile tril triu")
same_as(np, nd.Array, "argsort nonzero repeat searchsorted take")
native(np.concatenate)(nd.concat)
native(np.lib.stride_tricks.sliding_window_view, shares=True)(nd.sliding_window_view)

for _name in ("shape", "ndim", "real", "imag"):
    native(getattr(np, _name), shares=True)(operator.attrgetter(_name))


@native(np.size, shares=True)
def size(a: nd.Array, axis: int | None = None) -> int:
    return a.size if axis is None else a.shape[axis]


@native(np.reshape, shares=True)
def reshape(a: nd.Array, /, shape: Any, order: str = "C", *, copy: bool | None = None) -> Any:
    return a.reshape(shape, order=order, copy=copy)


@native(np.transpose, shares=True)
def transpose(a: nd.Array, axes: Any = None) -> Any:
    return a.transpose(axes)


@native(np.astype, shares=True)
def astype(x: nd.Array, dtype: Any, /, **options: Any) -> Any:
    return nd.astype(x, dtype, **options)


@native(np.fliplr, shares=True)
def fliplr(m: nd.Array) -> Any:
    return m[:, ::-1]


@native(np.flipud, shares=True)
def flipud(m: nd.Array) -> Any:
    return m[::-1, ...]


@native(np.split, shares=True)
def split(ary: nd.Array, indices_or_sections: Any, axis: int = 0) -> Any:
    return list(nd.split(ary, indices_or_sections, axis))


@native(np.unstack, shares=True)
def unstack(x: nd.Array, /, *, axis: int = 0) -> Any:
    return tuple(nd.moveaxis(x, axis, 0))


def _raised(x: Any, rank: int) -> nd.Array:
    """`x` with at least `rank` axes, of which the new ones are where NumPy puts them."""
    array = nd.asarray(x)
    if array.ndim >= rank:
        return array
    return _raised(array, 2)[..., None] if rank == 3 else array[(None,) * (rank - array.ndim)]


def _at_least(rank: int) -> Function:
    return lambda x: _raised(x, rank)


for _rank in (1, 2, 3):
    native(getattr(np, f"atleast_{_rank}d"), shares=True)(_at_least(_rank))


def _each_raised(arrays: Any, rank: int) -> list[nd.Array]:
    # A generator has no length, and would be spent if NumPy had to take over.
    return [_raised(arrays[i], rank) for i in range(len(arrays))]


@native(np.vstack)
def vstack(tup: Any) -> Any:
    return nd.concat(_each_raised(tup, 2), 0)


@native(np.hstack)
def hstack(tup: Any) -> Any:
    arrays = _each_raised(tup, 1)
    return nd.concat(arrays, 0 if arrays[0].ndim == 1 else 1)


@native(np.dstack)
def dstack(tup: Any) -> Any:
    return nd.concat(_each_raised(tup, 3), 2)


@native(np.column_stack)
def column_stack(tup: Any) -> Any:
    return nd.concat([x[:, None] if x.ndim == 1 else x for x in _each_raised(tup, 1)], 1)


@native(np.append)
def append(arr: Any, values: Any, axis: int | None = None) -> Any:
    return nd.concat((arr, values), axis)


@native(np.pad)
def pad(array: Any, pad_width: Any, mode: str = "constant", **constant: Any) -> Any:
    if constant and mode != "constant":
        return NotImplemented
    return nd.pad(array, pad_width, mode, **constant)


@native(np.where)
@usually(nd.where)
def where(condition: Any, /, *choices: Any) -> Any:
    return nd.where(condition, *choices) if choices else nd.nonzero(condition)


@native(np.select)
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    conditions = [nd.asarray(condlist[i]) for i in range(len(condlist))]
    if not conditions or any(each.dtype != nd.bool for each in conditions):
        return NotImplemented
    dtype = nd.result_type(*choicelist, default)
    result = nd.asarray(default, dtype)
    for condition, choice in reversed(list(zip(conditions, choicelist, strict=True))):
        result = nd.where(condition, nd.asarray(choice, dtype), result)
    return result


@native(np.flatnonzero)
def flatnonzero(a: Any) -> Any:
    return nd.nonzero(nd.reshape(a, -1))[0]


@native(np.argwhere)
def argwhere(a: Any) -> Any:
    return nd.stack(nd.nonzero(a), 1)


@native(np.sort)
def sort(a: Any, axis: int | None = -1, kind: Any = None, *, stable: Any = None) -> Any:
    return nd.sort(nd.reshape(a, -1)) if axis is None else nd.sort(a, axis)


@native(np.unique)
def unique(ar: Any, *, return_counts: bool = False) -> Any:
    x = nd.asarray(ar)
    # NumPy counts all NaNs as one value.
    if x.dtype.kind in "fc":
        return NotImplemented
    return tuple(nd.unique_counts(x)) if return_counts else nd.unique_values(x)
