"""Times sorting, scans, masks, draws, distances and FFTs on 8M elements beside peers."""

import resource
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import side_by_side

SIZE = 1 << 23

JOB_NAMES = [
    "sort",
    "stable argsort",
    "cumulative sum",
    "mask selection",
    "normal draws",
    "Manhattan",
    "FFT",
    "FFT of rows",
]

Jobs = dict[str, Callable[..., Any]]


def inputs(name: str, dtype: Any) -> list[Any]:
    x = np.random.default_rng(0).standard_normal(SIZE, dtype)
    if name == "Manhattan":  # 8M distances
        return [x[: 2048 * 32].reshape(-1, 32), x[-4096 * 32 :].reshape(-1, 32)]
    if name.startswith("FFT"):
        z = x + 1j * x[::-1]
        return [z.reshape(-1, 1024) if name.endswith("rows") else z]
    return [x]


def jobs(engine: str) -> tuple[Callable[[Any], Any], Jobs]:
    """How the engine takes a NumPy array, and its best call for each job."""
    if engine == "torch":
        import torch

        return torch.from_numpy, {
            "sort": lambda x: torch.sort(x).values,
            "stable argsort": lambda x: torch.argsort(x, stable=True),
            "cumulative sum": lambda x: torch.cumsum(x, 0),
            "mask selection": lambda x: x[x > 0],
            "normal draws": torch.randn_like,
            "Manhattan": lambda a, b: torch.cdist(a, b, p=1),
            "FFT": torch.fft.fft,
            "FFT of rows": torch.fft.fft,
        }
    xp: Any = __import__(engine)
    if engine == "numpy":
        import scipy.fft
        import scipy.spatial.distance

        def manhattan(a: Any, b: Any) -> Any:
            return scipy.spatial.distance.cdist(a, b, "cityblock")

        def fft(x: Any) -> Any:
            return scipy.fft.fft(x, workers=-1)

    else:

        def manhattan(a: Any, b: Any) -> Any:
            return xp.cdist(a, b, "manhattan")

        fft = xp.fft.fft
    rng = xp.random.default_rng(0)
    return xp.asarray, {
        "sort": xp.sort,
        "stable argsort": lambda x: xp.argsort(x, stable=True),
        "cumulative sum": xp.cumulative_sum,
        "mask selection": lambda x: x[x > 0],
        "normal draws": lambda x: rng.standard_normal(SIZE, x.dtype),
        "Manhattan": manhattan,
        "FFT": fft,
        "FFT of rows": fft,
    }


def check(name: str, result: Any, given: list[Any]) -> None:
    if name == "normal draws":
        np.testing.assert_allclose([result.mean(), result.std()], [0, 1], atol=0.002)
        return
    wide = [x.astype(np.result_type(x, "float64")) for x in given]
    expected = jobs("numpy")[1][name](*wide)
    error = np.linalg.norm(result - expected) / np.linalg.norm(expected)
    assert error < 1e3 * np.finfo(given[0].dtype).eps, (name, error)


def prepare(engine: str, row: str) -> tuple[Callable[[], Any], Callable[[Any], None]]:
    name, dtype = row.split(", ")
    load, calls = jobs(engine)
    given = inputs(name, dtype)
    arrays = [load(x) for x in given]
    return lambda: calls[name](*arrays), lambda result: check(name, np.asarray(result), given)


def monte_carlo() -> None:
    import ndfuse as nd

    start = time.perf_counter()
    mean = float(nd.mean(nd.maximum(nd.random.default_rng(0).normal(size=10**9), 0)))
    elapsed = time.perf_counter() - start
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    np.testing.assert_allclose(mean, 1 / np.sqrt(2 * np.pi), atol=1e-4)
    print(
        f"A mean over 1e9 draws: {elapsed:.1f} s, peak {nd.env.device_peak() / 1e6:.1f} MB of "
        f"arrays, {resident / 1e6:.0f} MB for the process"
    )


if __name__ == "__main__":
    rows = [f"{name}, {dtype}" for name in JOB_NAMES for dtype in ("float32", "float64")]
    side_by_side.main(__doc__, rows, prepare, monte_carlo)
