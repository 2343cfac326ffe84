"""Times the workloads on a GPU beside CuPy, torch.compile and jax.jit, and ndfuse's overheads.

Each engine gets a process of its own. Inputs are four times the CPU's, which is past any L2 cache.
"""

import importlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from workloads import WORKLOADS

PEERS = ["cupy", "torch.compile", "jax.jit"]
Hook = Callable[[Any], Any]


def scaled(title: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    if len(shape) == 2 and shape[0] == shape[1] > 64:
        return (2 * shape[0], 2 * shape[1])
    # The points of `nearest` are few, as its work is in their pairs.
    return (shape[0] * (16 if title == "nearest" else 4), *shape[1:]) if shape[0] > 1024 else shape


def torch_namespace(torch: Any) -> Any:
    def reduction(function: Any) -> Any:
        return lambda x, axis=None, keepdims=False: function(x, dim=axis, keepdim=keepdims)

    plain = {
        name: getattr(torch, name)
        for name in ["atan2", "cos", "exp", "sin", "sqrt", "tanh", "where"]
    }
    reducers = {"max": torch.amax, "min": torch.amin, "sum": torch.sum, "mean": torch.mean}
    return SimpleNamespace(**plain, **{name: reduction(f) for name, f in reducers.items()})


def engine(name: str) -> tuple[Any, Hook, Hook, Hook, Hook]:
    """Gives the namespace, and hooks that load an array, prepare a function, wait, and fetch."""
    library = importlib.import_module(name.split(".")[0])
    if name == "ndfuse":
        return (
            library,
            partial(library.asarray, device="cuda:0"),
            lambda f: f,
            library.eval,
            lambda x: np.asarray(x.to_device("cpu")),
        )
    if name == "cupy":
        names = SimpleNamespace(**{**vars(library), "atan2": library.arctan2})
        return (
            names,
            library.asarray,
            lambda f: f,
            lambda _: library.cuda.Device().synchronize(),
            library.asnumpy,
        )
    if name == "jax.jit":
        library.config.update("jax_enable_x64", True)
        return (
            library.numpy,
            library.numpy.asarray,
            library.jit,
            library.block_until_ready,
            np.asarray,
        )
    return (
        torch_namespace(library),
        lambda x: library.from_numpy(x).cuda(),
        partial(library.compile, dynamic=False),
        lambda _: library.cuda.synchronize(),
        lambda x: x.cpu().numpy(),
    )


def median_seconds(run: Callable[[], object], repeats: int = 21) -> float:
    samples = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        run()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples[1:])


def measure(name: str) -> dict[str, list[float]]:
    """For each workload, its seconds and then a sample of its result."""
    xp, load, prepare, wait, fetch = engine(name)

    def one(function: Callable[..., Any], arrays: list[Any]) -> list[float]:
        run = prepare(lambda *inputs: function(xp, *inputs))
        sample = np.ravel(fetch(run(*arrays)))[::9973].tolist()
        return [median_seconds(lambda: wait(run(*arrays))), *sample]

    results = {}
    for title, (function, dtype, shapes) in WORKLOADS.items():
        rng = np.random.default_rng(0)
        results[title] = one(
            function, [load(rng.random(scaled(title, shape)).astype(dtype)) for shape in shapes]
        )
    return results


def copy_bandwidth() -> float:
    cupy = importlib.import_module("cupy")
    source, target = cupy.zeros(1 << 27), cupy.zeros(1 << 27)

    def copy() -> None:
        target.data.copy_from_device(source.data, source.nbytes)
        cupy.cuda.Device().synchronize()

    return float(2 * source.nbytes / median_seconds(copy))


def overheads() -> None:
    os.environ["NDFUSE_KERNEL_CACHE_SIZE"] = "0"
    nd = importlib.import_module("ndfuse")
    x = nd.ones(1024, dtype=nd.float32, device="cuda:0")
    functions = iter([nd.abs, nd.exp, nd.log, nd.sqrt, nd.tanh, nd.floor, nd.sin, nd.square])
    compiling = median_seconds(lambda: nd.eval(next(functions)(x * 2 + 1) - x), 7)

    def launch() -> None:
        nonlocal x
        for _ in range(1000):
            x += 1
        nd.eval(x)

    print(f"a new kernel: {compiling * 1e3:.0f} ms")
    print(f"launching a cached one from Python: {median_seconds(launch) * 1e3:.1f} us")


def main() -> None:
    runs = {
        name: json.loads(
            subprocess.check_output([sys.executable, __file__, name], text=True).splitlines()[-1]
        )
        for name in ["ndfuse", *PEERS]
    }
    print(f"{'ms':12}" + "".join(f"{name:>15}" for name in runs))
    over_cupy, over_compilers = [], []
    for title in WORKLOADS:
        ours, cupy, *compilers = times = [run[title][0] for run in runs.values()]
        np.testing.assert_allclose(
            runs["ndfuse"][title][1:], runs["cupy"][title][1:], rtol=1e-4, atol=1e-5
        )
        over_cupy.append(cupy / ours)
        over_compilers.append(min(compilers) / ours)
        print(f"{title:12}" + "".join(f"{seconds * 1e3:15.3f}" for seconds in times))
    print(f"geometric mean over CuPy: {statistics.geometric_mean(over_cupy):.2f}x")
    print(f"over the faster compiler: {statistics.geometric_mean(over_compilers):.2f}x")
    chain = 5 * 4 * scaled("chain", WORKLOADS["chain"][2][0])[0] / runs["ndfuse"]["chain"][0]
    print(f"chain: {chain / 1e9:.0f} GB/s, {chain / copy_bandwidth():.0%} of a copy's")
    overheads()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(measure(sys.argv[1])))
    else:
        main()
