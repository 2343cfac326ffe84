"""Times programs with named steps and in-place writes beside NumPy, and the generation of code."""

import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

import ndfuse as nd

ROUNDS = 9


def named_steps(x: Any) -> Any:
    a = x * 2
    b = a + 1
    c = b * b
    d = c - a
    return d


def jacobi(u: Any) -> Any:
    for _ in range(100):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return u


def all_pairs(xp: ModuleType, p: Any) -> Any:
    return xp.sum((p[:, None, :] - p[None, :, :]) ** 2)


def seconds(program: Callable[[Any], Any], x: Any) -> float:
    start = time.perf_counter()
    result = program(x)
    if isinstance(result, nd.Array):
        nd.eval(result)
    return time.perf_counter() - start


def compare(title: str, program: Callable[[Any], Any], theirs: Any) -> None:
    ours = nd.asarray(theirs)
    rounds = [(seconds(program, ours), seconds(program, theirs)) for _ in range(ROUNDS)]
    np.testing.assert_array_equal(np.asarray(program(ours)), program(theirs))
    fused, eager = (statistics.median(times) * 1e3 for times in zip(*rounds, strict=True))
    print(f"{title:44} ndfuse {fused:6.1f} ms   NumPy {eager:6.1f} ms   {eager / fused:5.1f}x")


def measure_all_pairs() -> None:
    """Run in a process of its own, whose peak resident size is then this program's."""
    points = np.random.default_rng(0).random((6000, 32))
    p = nd.asarray(points)
    start = time.perf_counter()
    total = float(all_pairs(nd, p))
    elapsed = time.perf_counter() - start
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    np.testing.assert_allclose(total, 2 * len(points) ** 2 * points.var(axis=0).sum(), rtol=1e-12)
    print(
        f"{'all pairs of 6000 x 32 float64':44} ndfuse {elapsed * 1e3:6.1f} ms   peak "
        f"{nd.env.device_peak() / 1e6:.1f} MB of arrays, {resident / 1e6:.0f} MB for the process"
    )


def measure_generation() -> None:
    """The first run of each of many programs of 20 steps, less its second."""
    rng = np.random.default_rng(0)
    ops = [nd.add, nd.subtract, nd.multiply, nd.divide, nd.maximum]
    inputs = [nd.asarray(rng.random(10_000, np.float32)) for _ in range(4)]
    extra = []
    for choices in rng.integers(20, size=(500, 20)):
        times = []
        for _ in range(2):
            x = inputs[0]
            for choice in choices:
                x = ops[choice % 5](x, inputs[choice // 5])
            times.append(seconds(nd.eval, x))
        extra.append(times[0] - times[1])
    print(f"{'generating a loop of 20 steps':44} ndfuse {statistics.median(extra) * 1e6:6.1f} us")


def main() -> None:
    if sys.argv[1:] == ["all-pairs"]:
        measure_all_pairs()
        return
    subprocess.run([sys.executable, __file__, "all-pairs"], check=True)
    measure_generation()
    rng = np.random.default_rng(0)
    compare("four named steps, 16M float32", named_steps, rng.random(1 << 24, np.float32))
    compare("100 Jacobi sweeps in place, 700 x 700 float64", jacobi, rng.random((700, 700)))


if __name__ == "__main__":
    main()
