"""Programs from twenty fields, in the form of workloads.py."""

from collections.abc import Callable
from typing import Any

M = 1 << 20
Shape = tuple[int, ...]

WORKLOADS: dict[str, tuple[Any, str, list[Shape]]] = {}


def row(dtype: str, *shapes: Shape) -> Callable[[Any], None]:
    return lambda function: WORKLOADS.update({function.__name__: (function, dtype, [*shapes])})


@row("float32", (3000, 3001))
def sobel(xp: Any, p: Any) -> Any:
    across = p[:, 2:] - p[:, :-2]
    down = p[2:, :] - p[:-2, :]
    gx = across[:-2, :] + 2 * across[1:-1, :] + across[2:, :]
    gy = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    return xp.sqrt(gx * gx + gy * gy)


@row("float32", (1500, 2000, 3))
def srgb_to_linear(xp: Any, c: Any) -> Any:
    return xp.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)


@row("float64", (1500, 3))
def lennard_jones(xp: Any, r: Any) -> Any:
    d = 10 * (r[:, None, :] - r[None, :, :])
    d = d - 10 * xp.round(d / 10)
    inverse = 1 / (xp.sum(d * d, axis=-1) + 0.8) ** 3
    return xp.sum(4 * (inverse * inverse - inverse), axis=1)


@row("float64", (200_000, 4), (12, 4), (12,))
def gaussian_mixture(xp: Any, x: Any, means: Any, weights: Any) -> Any:
    scores = xp.log(weights) - 8 * xp.sum((x[:, None, :] - means[None, :, :]) ** 2, axis=-1)
    top = xp.max(scores, axis=1, keepdims=True)
    return top[:, 0] + xp.log(xp.sum(xp.exp(scores - top), axis=1))


@row("float32", (400, 400), (400, 400))
def shortest_paths(xp: Any, a: Any, b: Any) -> Any:
    return xp.min(a[:, :, None] + b[None, :, :], axis=1)


@row("float64", (2 * M,), (2 * M,))
def kepler(xp: Any, mean: Any, eccentricity: Any) -> Any:
    e, anomaly = 0.6 * eccentricity, 6 * mean
    for _ in range(3):
        anomaly = anomaly - (anomaly - e * xp.sin(anomaly) - 6 * mean) / (1 - e * xp.cos(anomaly))
    return anomaly


@row("float64", (4 * M,), (4 * M,))
def dew_point(xp: Any, temperature: Any, humidity: Any) -> Any:
    t = 50 * temperature - 10
    gamma = xp.log(0.05 + 0.95 * humidity) + 17.62 * t / (243.12 + t)
    return 243.12 * gamma / (17.62 - gamma)


@row("float32", (8 * M,), (8 * M,))
def cross_entropy(xp: Any, scores: Any, labels: Any) -> Any:
    z = 8 * scores - 4
    return xp.mean(xp.where(z > 0, z, 0.0) - z * labels + xp.log1p(xp.exp(-xp.abs(z))))


@row("float32", (2500, 4), (2500, 4))
def box_overlap(xp: Any, a: Any, b: Any) -> Any:
    low = xp.maximum(a[:, None, :2], b[None, :, :2])
    high = xp.minimum(a[:, None, :2] + a[:, None, 2:], b[None, :, :2] + b[None, :, 2:])
    sides = xp.clip(high - low, 0.0, None)
    shared = sides[..., 0] * sides[..., 1]
    return shared / ((a[:, 2] * a[:, 3])[:, None] + b[:, 2] * b[:, 3] - shared + 1e-3)


@row("float32", (8 * M,), (8,))
def fir_filter(xp: Any, signal: Any, taps: Any) -> Any:
    count = signal.shape[0] - 7
    return sum(taps[k] * signal[k : k + count] for k in range(8))


@row("float64", (2000, 2000), (2000, 2000))
def gray_scott(xp: Any, u: Any, v: Any) -> Any:
    around = xp.roll(u, 1, axis=0) + xp.roll(u, -1, axis=0)
    around = around + xp.roll(u, 1, axis=1) + xp.roll(u, -1, axis=1)
    return u + 0.16 * (around - 4 * u) - u * v * v + 0.035 * (1 - u)


@row("float32", (9, 1000, 1000))
def lattice_boltzmann(xp: Any, f: Any) -> Any:
    density = xp.sum(f, axis=0)
    u = (f[1] + f[5] + f[8] - f[3] - f[6] - f[7]) / density
    v = (f[2] + f[5] + f[6] - f[4] - f[7] - f[8]) / density
    return f + 0.6 * (density * (1 - 1.5 * (u * u + v * v)) / 9 - f)


@row("float64", (M, 4), (M, 4))
def quaternion_product(xp: Any, p: Any, q: Any) -> Any:
    (a, b, c, d), (e, f, g, h) = ([x[:, k] for k in range(4)] for x in (p, q))
    parts = [a * e - b * f - c * g - d * h, a * f + b * e + c * h - d * g]
    parts += [a * g - b * h + c * e + d * f, a * h + b * g - c * f + d * e]
    return xp.stack(parts, axis=1)


@row("float64", (2520, 3000))
def sharpe_ratio(xp: Any, prices: Any) -> Any:
    returns = (prices[1:] + 10) / (prices[:-1] + 10) - 1
    return xp.mean(returns, axis=0) / xp.std(returns, axis=0)


@row("float32", (20_000, 500))
def row_entropy(xp: Any, counts: Any) -> Any:
    p = counts / xp.sum(counts, axis=1, keepdims=True)
    return -xp.sum(xp.where(p > 0, p * xp.log2(p + 1e-30), 0.0), axis=1)


@row("float32", (16, 512, 8, 128), (512, 1, 64))
def rotary_embedding(xp: Any, x: Any, angle: Any) -> Any:
    even, odd, cos, sin = x[..., ::2], x[..., 1::2], xp.cos(angle), xp.sin(angle)
    return xp.concat([even * cos - odd * sin, even * sin + odd * cos], axis=-1)


@row("float32", (200_000, 3), (40, 3))
def ray_spheres(xp: Any, rays: Any, centres: Any) -> Any:
    along = xp.sum(rays[:, None, :] * centres[None, :, :], axis=-1)
    gap = along * along - xp.sum(centres * centres, axis=-1) + 0.5
    return xp.min(xp.where(gap > 0, 3 + along - xp.sqrt(xp.abs(gap)), 9.0), axis=1)


@row("float64", (3 * M,), (3 * M,))
def periodic_drift(xp: Any, position: Any, velocity: Any) -> Any:
    return (position + 2.5 * (velocity - 0.5)) % 1.0


@row("float32", (3000, 4000))
def image_moments(xp: Any, image: Any) -> Any:
    d = image - xp.mean(image)
    return xp.mean(d**4) / xp.mean(d**2) ** 2 + xp.mean(d**3)


@row("float64", (4000,), (1500,), (1500,))
def fourier_series(xp: Any, t: Any, frequency: Any, amplitude: Any) -> Any:
    return xp.sum(amplitude[:, None] * xp.cos(40 * frequency[:, None] * t[None, :]), axis=0)
