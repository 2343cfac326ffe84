"""Answers calls that are otherwise left to NumPy, while a gradient is taken through an argument."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

import ndfuse as nd
from ndfuse._numpy.classes import STAND_INS
from ndfuse._numpy.table import Function

SUBSTITUTES: dict[Any, Function] = {}


def _instead_of(*originals: Any) -> Function:
    def register(function: Function) -> Function:
        SUBSTITUTES.update(dict.fromkeys(originals, function))
        return function

    return register


def _on_constants(original: Function) -> Function:
    """For a function whose result does not vary smoothly with its arguments."""

    def call(*args: Any, **kwargs: Any) -> Any:
        from ndfuse._numpy import bridge

        return bridge.call(original, nd.stop_gradient(args), nd.stop_gradient(kwargs))

    return call


def _rearranging(original: Function, places: Sequence[int], gives_views: bool = False) -> Function:
    """For a function that only moves the elements of its arguments at `places`.

    NumPy moves their numbers instead. The result is a copy, so one that stands for a view refuses
    writes.
    """

    def call(*args: Any, **kwargs: Any) -> Any:
        pool = [nd.zeros(1, dtype=nd.bool)]

        def numbered(value: Any) -> Any:
            if isinstance(value, list):
                return [numbered(item) for item in value]
            x, first = nd.asarray(value), sum(part.size for part in pool)
            pool.append(x.reshape(-1))
            return np.arange(first, first + x.size).reshape(x.shape)

        given = [numbered(x) if i in places else x for i, x in enumerate(args)]
        numbers = original(*given, **kwargs)
        elements = nd.concat(pool)

        def picked(own: Any) -> Any:
            x = nd.take(elements, own)
            return nd.broadcast_to(x, x.shape) if gives_views else x

        return list(map(picked, numbers)) if isinstance(numbers, list) else picked(numbers)

    return lambda *args, **kwargs: (
        call(*args, **kwargs) if len(args) > max(places) and "out" not in kwargs else NotImplemented
    )


_STEPWISE = """argpartition argwhere diag_indices_from digitize fix flatnonzero iscomplex isneginf
    isposinf isreal isscalar lexsort ndim shape size tril_indices_from triu_indices_from"""
for _function in (np.linalg.matrix_rank, *(getattr(np, name) for name in _STEPWISE.split())):
    SUBSTITUTES[_function] = _on_constants(_function)
for _function in (np.array_split, np.dsplit, np.hsplit, np.vsplit, np.rollaxis, np.rot90):
    SUBSTITUTES[_function] = _rearranging(_function, [0], gives_views=True)
for _function in (np.block, np.delete, np.diag, np.diagflat, np.resize, np.take):
    SUBSTITUTES[_function] = _rearranging(_function, [0])
for _function in (np.compress, np.extract):
    SUBSTITUTES[_function] = _rearranging(_function, [1])
SUBSTITUTES[np.insert] = _rearranging(np.insert, [0, 2])
SUBSTITUTES[np.broadcast_arrays] = lambda *arrays: tuple(nd.broadcast_arrays(*arrays))
SUBSTITUTES[np.linalg.diagonal] = nd.linalg.diagonal
SUBSTITUTES[np.linalg.matrix_transpose] = nd.matrix_transpose
SUBSTITUTES[np.linalg.multi_dot] = lambda arrays: functools.reduce(nd.matmul, arrays)
SUBSTITUTES[np.linalg.pinv] = lambda a, rcond=1e-15: nd.linalg.pinv(a, rtol=rcond)
SUBSTITUTES[np.corrcoef] = lambda x, y=None, rowvar=True: nd.corrcoef(x, y, rowvar=rowvar)


def _joined(original: Any, key: Any) -> Any:
    """`r_[key]` or `c_[key]`, for arrays and numbers."""
    items = key if isinstance(key, tuple) else (key,)
    if any(isinstance(x, slice | str) for x in items):
        return NotImplemented
    dtype = nd.result_type(*(x if type(x) in (int, float) else nd.asarray(x) for x in items))
    join = _rearranging(lambda *parts: original[parts], range(len(items)))
    return join(*(nd.asarray(x, dtype=dtype) for x in items))


for _name in ("r_", "c_"):
    SUBSTITUTES[STAND_INS[_name].subscript] = functools.partial(_joined, getattr(np, _name))


@_instead_of(np.cov)
def cov(m: Any, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: Any = None) -> Any:
    return nd.cov(m, y, rowvar=rowvar, correction=int(not bias) if ddof is None else ddof)


@_instead_of(np.quantile)
def quantile(a: Any, q: Any, axis: Any = None, **options: Any) -> Any:
    return nd.quantile(a, q, axis=axis, **options)


@_instead_of(np.percentile)
def percentile(a: Any, q: Any, axis: Any = None, **options: Any) -> Any:
    return nd.quantile(a, nd.divide(q, 100), axis=axis, **options)


@_instead_of(np.linspace)
def linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    first, last = nd.broadcast_arrays(start, stop)
    share = nd.linspace(0, 1, num, endpoint=endpoint).reshape(-1, *[1] * first.ndim)
    return first + share * (last - first)


@_instead_of(np.trapezoid)
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    rows = nd.moveaxis(y, axis, -1)
    if x is not None:
        dx = nd.diff(x if nd.asarray(x).ndim == 1 else nd.moveaxis(x, axis, -1))
    return nd.sum(dx * (rows[..., 1:] + rows[..., :-1]) / 2, axis=-1)


@_instead_of(np.convolve)
def convolve(a: Any, v: Any, mode: str = "full") -> Any:
    short, long = sorted(map(nd.asarray, (a, v)), key=len)
    reach = len(short) - 1
    widths = {"full": (reach, reach), "same": (reach - reach // 2, reach // 2), "valid": (0, 0)}
    return nd.sum(
        nd.sliding_window_view(nd.pad(long, [widths[mode]]), reach + 1) * short[::-1], axis=1
    )


@_instead_of(np.correlate)
def correlate(a: Any, v: Any, mode: str = "valid") -> Any:
    if len(a) < len(v):
        return nd.conj(convolve(v, nd.conj(a)[::-1], mode))[::-1]
    return convolve(a, nd.conj(v)[::-1], mode)


@_instead_of(np.vander)
def vander(x: Any, N: int | None = None, increasing: bool = False) -> Any:
    powers = nd.asarray(x)[:, None] ** nd.arange(len(x) if N is None else N)
    return powers if increasing else powers[:, ::-1]


@_instead_of(np.fill_diagonal)
def fill_diagonal(a: Any, val: Any) -> Any:
    if a.ndim != 2:
        return NotImplemented
    nd.linalg.diagonal(a)[...] = val
    return None


@_instead_of(np.linalg.svd)
def svd(a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    return nd.linalg.svd(a, full_matrices=full_matrices) if compute_uv else nd.linalg.svdvals(a)


@_instead_of(np.linalg.lstsq)
def lstsq(a: Any, b: Any, rcond: Any = None) -> Any:
    x, residuals, rank, values = nd.linalg.lstsq(a, b, rcond=rcond if rcond != -1 else None)
    rows, columns = nd.asarray(a).shape
    return x, residuals if rank == columns < rows else nd.zeros(0), rank, values


def _real_if_possible(a: Any, values: Any, *others: Any) -> list[Any]:
    is_real = nd.asarray(a).dtype.kind != "c" and not nd.any(nd.imag(values) != 0)
    return [nd.real(x).copy() if is_real else x for x in (values, *others)]


@_instead_of(np.linalg.eigvals)
def eigvals(a: Any) -> Any:
    return _real_if_possible(a, nd.linalg.eigvals(a))[0]


@_instead_of(np.linalg.eig)
def eig(a: Any) -> Any:
    found = nd.linalg.eig(a)
    return type(found)(*_real_if_possible(a, *found))
