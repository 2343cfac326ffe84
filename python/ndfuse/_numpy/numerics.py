"""The native functions that compute element by element, reduce, or work along a sequence."""

from typing import Any

import numpy as np

import ndfuse as nd
from ndfuse._numpy.table import Function, native, same_as

same_as(np, nd.Array, "all any argmax argmin cumprod cumsum max mean min prod round std sum var")
same_as(np, nd, "allclose angle around bincount count_nonzero cumulative_prod cumulative_sum")
same_as(np, nd, "interp isclose median nanargmax nanargmin nanmax nanmean nanmedian nanmin")
same_as(np, nd, "nanprod nansum ptp sinc")
native(np.amax)(nd.max)
native(np.amin)(nd.min)


@native(np.clip)
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    if (min is not None or max is not None) and (a_min is not None or a_max is not None):
        return NotImplemented
    return nd.asarray(a).clip(min if a_min is None else a_min, max if a_max is None else a_max)


@native(np.polyval)
def polyval(p: Any, x: Any) -> Any:
    return NotImplemented if isinstance(x, np.poly1d) else nd.polyval(p, x)


@native(np.nan_to_num)
def nan_to_num(x: Any, **replacements: Any) -> Any:
    return nd.nan_to_num(x, **replacements)


def _spread(function: Function) -> Function:
    def spread(a: Any, axis: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
        return function(a, axis, correction=ddof, keepdims=keepdims)

    return spread


native(np.nanstd)(_spread(nd.nanstd))
native(np.nanvar)(_spread(nd.nanvar))


@native(np.average)
def average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    if weights is None:
        return nd.mean(a, axis, keepdims=keepdims)
    x, each = nd.asarray(a), nd.asarray(weights)
    # NumPy raises if the weights sum to zero.
    if each.shape != x.shape or not nd.all(nd.sum(each, axis)):
        return NotImplemented
    return nd.average(x, each, axis, keepdims=keepdims)


@native(np.array_equal)
def array_equal(a1: Any, a2: Any) -> bool:
    x, y = nd.asarray(a1), nd.asarray(a2)
    return x.shape == y.shape and bool(nd.all(x == y))


@native(np.diff)
def diff(a: Any, n: int = 1, axis: int = -1, **ends: Any) -> Any:
    return nd.diff(a, n, axis, **ends) if n != 0 else NotImplemented


@native(np.gradient)
def gradient(f: Any, *spacings: Any, axis: Any = None) -> Any:
    x = nd.asarray(f)
    axes = range(x.ndim) if axis is None else [axis]
    if not axes or not all(type(h) in (int, float) or isinstance(h, float) for h in spacings):
        return NotImplemented
    steps = spacings if len(spacings) > 1 else (spacings or (1,)) * len(axes)
    slopes = [nd.gradient(x, axis=k, spacing=h) for k, h in zip(axes, steps, strict=True)]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


@native(np.trapezoid)
def trapezoid(y: Any, *, dx: Any = 1.0, axis: int = -1) -> Any:
    return nd.trapezoid(y, axis=axis, spacing=dx) if type(dx) in (int, float) else NotImplemented


def _by_dtype(original: Function) -> Function:
    """For a function that looks only at dtypes, and so need not compute a pending array."""

    def model(x: Any) -> Any:
        return np.empty(0, x.dtype) if type(x) is nd.Array else x

    return lambda x, *others: original(model(x), *map(model, others))


for _name in ("can_cast", "common_type", "iscomplexobj", "isrealobj", "result_type"):
    native(getattr(np, _name), shares=True)(_by_dtype(getattr(np, _name)))
