"""Array programs as a NumPy user writes them, for any Array API namespace `xp`.

WORKLOADS maps a name to (function, dtype, input shapes). Inputs are uniform in [0, 1).
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any

N = 1 << 24


def chain(xp: ModuleType, a: Any, b: Any, c: Any, d: Any) -> Any:
    return a * b + c * d - 0.5 * a


def gelu(xp: ModuleType, x: Any) -> Any:
    return 0.5 * x * (1.0 + xp.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def haversine(xp: ModuleType, lat1: Any, lon1: Any, lat2: Any, lon2: Any) -> Any:
    h = (
        xp.sin((lat2 - lat1) / 2) ** 2
        + xp.cos(lat1) * xp.cos(lat2) * xp.sin((lon2 - lon1) / 2) ** 2
    )
    return 2 * xp.atan2(xp.sqrt(h), xp.sqrt(1 - h))


def softmax(xp: ModuleType, x: Any) -> Any:
    e = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return e / xp.sum(e, axis=-1, keepdims=True)


def layer_norm(xp: ModuleType, x: Any, gain: Any, bias: Any) -> Any:
    d = x - xp.mean(x, axis=-1, keepdims=True)
    return d / xp.sqrt(xp.mean(d * d, axis=-1, keepdims=True) + 1e-5) * gain + bias


def stencil(xp: ModuleType, u: Any) -> Any:
    return 0.2 * (u[1:-1, 1:-1] + u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


def nearest(xp: ModuleType, points: Any, centres: Any) -> Any:
    return xp.min(xp.sum((points[:, None, :] - centres[None, :, :]) ** 2, axis=-1), axis=1)


def column_std(xp: ModuleType, x: Any) -> Any:
    return xp.sqrt(xp.mean((x - xp.mean(x, axis=0)) ** 2, axis=0))


def masked_sum(xp: ModuleType, a: Any, b: Any) -> Any:
    return xp.sum(xp.where(a > b, a * b, 0.0))


def symmetrize(xp: ModuleType, a: Any) -> Any:
    return 0.5 * (a + a.T)


WORKLOADS: dict[str, tuple[Callable[..., Any], str, list[tuple[int, ...]]]] = {
    "chain": (chain, "float32", [(N,)] * 4),
    "gelu": (gelu, "float32", [(N,)]),
    "haversine": (haversine, "float64", [(N // 4,)] * 4),
    "softmax": (softmax, "float32", [(4096, 4096)]),
    "layer_norm": (layer_norm, "float32", [(16384, 1024), (1024,), (1024,)]),
    "stencil": (stencil, "float64", [(3000, 3000)]),
    "nearest": (nearest, "float32", [(20000, 64), (64, 64)]),
    "column_std": (column_std, "float64", [(100000, 100)]),
    "masked_sum": (masked_sum, "float32", [(N,)] * 2),
    "symmetrize": (symmetrize, "float32", [(4096, 4096)]),
}
