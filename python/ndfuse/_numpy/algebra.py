"""The native functions for products, linear algebra and Fourier transforms."""

from typing import Any

import numpy as np

import ndfuse as nd
from ndfuse._numpy.table import Function, native, same_as

_FACTORING = "cholesky det eigh eigvalsh inv qr slogdet solve svd svdvals"

same_as(np, nd, "kron")
same_as(np, nd.linalg, "dot inner")
same_as(np, nd.Array, "trace", shares=True)
same_as(np.linalg, nd.linalg, "cross matmul matrix_norm outer trace vecdot vector_norm")


@native(np.einsum)
def einsum(subscripts: str, *operands: Any, optimize: Any = False) -> Any:
    # With one operand, the result may be a view.
    if len(operands) == 1 and type(operands[0]) is not nd.Array:
        return NotImplemented
    return nd.einsum(subscripts, *operands)


@native(np.tensordot, np.linalg.tensordot)
def tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    # NumPy gives an array even if no axis is left.
    return nd.asarray(nd.tensordot(a, b, axes=axes))


@native(np.outer)
def outer(a: Any, b: Any) -> Any:
    return nd.linalg.outer(nd.reshape(a, -1), nd.reshape(b, -1))


@native(np.vdot)
def vdot(a: Any, b: Any, /) -> Any:
    return nd.vecdot(nd.reshape(a, -1), nd.reshape(b, -1))


@native(np.cross)
def cross(a: Any, b: Any) -> Any:
    return nd.linalg.cross(a, b)


@native(np.linalg.norm)
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord is None and axis is None and not keepdims:
        return nd.linalg.vector_norm(x)
    array = nd.asarray(x)
    if isinstance(axis, tuple):
        return NotImplemented
    if ord is None or axis is not None or array.ndim == 1:
        order = 2 if ord is None else ord
        return nd.linalg.vector_norm(array, axis=axis, keepdims=keepdims, ord=order)
    if array.ndim != 2:
        return NotImplemented
    return nd.linalg.matrix_norm(array, keepdims=keepdims, ord=ord)


def _factoring(original: Function, function: Function) -> None:
    """NumPy computes in double precision all but `float32` and `complex64`, and refuses halves."""

    def widened(x: Any) -> nd.Array:
        array = nd.asarray(x)
        if array.dtype == nd.float16:
            raise TypeError("float16 is left to NumPy")
        return array if array.dtype.kind in "fc" else nd.astype(array, nd.float64)

    if original is np.linalg.solve:
        native(original)(lambda a, b: function(widened(a), widened(b)))
    else:
        native(original)(lambda a, **options: function(widened(a), **options))


for _name in _FACTORING.split():
    _factoring(getattr(np.linalg, _name), getattr(nd.linalg, _name))


@native(np.linalg.matrix_power)
def matrix_power(a: Any, n: int) -> Any:
    return nd.linalg.matrix_power(a, n) if n > 1 else NotImplemented


def _along_one(function: Function) -> Function:
    def transform(a: Any, n: int | None = None, axis: int = -1, norm: str | None = None) -> Any:
        return function(a, n, axis, norm or "backward")

    return transform


def _along_many(function: Function, usual_axes: tuple[int, int] | None) -> Function:
    def transform(a: Any, s: Any = None, axes: Any = usual_axes, norm: str | None = None) -> Any:
        return function(a, s, axes, norm or "backward")

    return transform


for _name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    native(getattr(np.fft, _name))(_along_one(getattr(nd.fft, _name)))
for _name in ("fft", "ifft", "rfft", "irfft"):
    native(getattr(np.fft, f"{_name}n"))(_along_many(getattr(nd.fft, f"{_name}n"), None))
    native(getattr(np.fft, f"{_name}2"))(_along_many(getattr(nd.fft, f"{_name}n"), (-2, -1)))
# NumPy makes the frequencies. Its last bits differ, and would move a cut such as `freq <= 0.3`.
same_as(np.fft, nd.fft, "fftshift ifftshift")
