"""Twenty time steps over arrays that fit the cache, in the form of workloads.py.

The compiling peers compile each loop whole, and so pay for one dispatch.
"""

from typing import Any


def leapfrog(xp: Any, x: Any, v: Any) -> Any:
    for _ in range(20):
        v = v - 0.01 * (x + 0.1 * x * x * x)
        x = x + 0.01 * v
    return x


def diffuse(xp: Any, u: Any) -> Any:
    for _ in range(20):
        u = 0.25 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
    return u


def sinkhorn(xp: Any, k: Any) -> Any:
    for _ in range(20):
        k = k / xp.sum(k, axis=1, keepdims=True)
        k = k / xp.sum(k, axis=0, keepdims=True)
    return k


def clipped_mean(xp: Any, x: Any) -> Any:
    centre = xp.mean(x)
    for _ in range(20):
        centre = xp.mean(xp.where(xp.abs(x - centre) < 0.3, x, centre))
    return centre


def logistic_steps(xp: Any, features: Any, labels: Any, w: Any) -> Any:
    for _ in range(20):
        p = 1 / (1 + xp.exp(-xp.sum(features * w, axis=1)))
        w = w - 0.1 * xp.mean((p - labels)[:, None] * features, axis=0)
    return w


WORKLOADS: dict[str, tuple[Any, str, list[tuple[int, ...]]]] = {
    "leapfrog": (leapfrog, "float64", [(20_000,)] * 2),
    "diffuse": (diffuse, "float64", [(200, 200)]),
    "sinkhorn": (sinkhorn, "float32", [(200, 300)]),
    "clipped_mean": (clipped_mean, "float32", [(50_000,)]),
    "logistic_steps": (logistic_steps, "float64", [(2000, 20), (2000,), (20,)]),
}
