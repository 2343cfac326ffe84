"""Costs that could grow faster than the job. Each is a ratio of processor times, in one run."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable

import ndfuse as nd


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def rolling_mean() -> float:
    """20,000 writes to a buffer, each with the mean of a window kept: over fusion off"""

    def run(fusion: bool) -> None:
        with nd.Context(fusion=fusion, max_threads=1):
            a, means = nd.ones(25_000), []
            for i in range(20_000):
                a[i + 5000] = i
                means.append(nd.mean(a[i : i + 5001]))
            nd.eval(*means)

    return seconds(lambda: run(True)) / seconds(lambda: run(False))


def writes_beside_deferred() -> float:
    """Writes beside 20,000 pending arrays, while a thread idles in `deferred`: over before"""
    a, b = nd.ones(5000), nd.ones(5000)
    pending = [a + i for i in range(20_000)]
    inside, leave = threading.Event(), threading.Event()

    def write() -> None:
        for i in range(len(pending)):
            b[0] = i

    def idle() -> None:
        with nd.deferred():
            inside.set()
            leave.wait()

    before, thread = seconds(write), threading.Thread(target=idle)
    thread.start()
    inside.wait()
    during = seconds(write)
    leave.set()
    thread.join()
    return during / before


def compressed_transpose() -> float:
    """A compressed `x + x.T` with a side of 3,000: over one of 1,400, for each element"""

    def each(side: int) -> float:
        x = nd.compress(nd.around(nd.random.default_rng(0).random((side, side)), 2))
        return seconds(lambda: float(nd.sum(x + x.T))) / side**2

    return each(3000) / each(1400)


def eigh_on_shared_cores() -> float:
    """A 300 x 300 `eigh` while other programs take the cores: over one thread"""
    a = nd.asarray(nd.random.default_rng(0).random((300, 300)))
    nd.linalg.eigh(a)
    spin = [sys.executable, "-c", "import time\nwhile time.process_time() < 30: pass"]
    others = [subprocess.Popen(spin) for _ in range(2 * len(os.sched_getaffinity(0)))]
    try:
        with nd.Context(max_threads=1):
            one = seconds(lambda: [nd.linalg.eigh(a) for _ in range(4)])
        return seconds(lambda: [nd.linalg.eigh(a) for _ in range(4)]) / one
    finally:
        for other in others:
            other.terminate()
            other.wait()


def interpolation() -> float:
    """`interp` of 3 points in a table of a million: over one of a thousand"""

    def run(length: int) -> float:
        x, table = nd.asarray([0.1, 0.5, 0.7]), nd.linspace(0, 1, length)
        return seconds(lambda: [nd.interp(x, table, table) for _ in range(20_000)])

    return run(1_000_000) / run(1000)


def main() -> None:
    print("| Job | Ratio |\n|---|--:|")
    for job in (
        rolling_mean,
        writes_beside_deferred,
        compressed_transpose,
        eigh_on_shared_cores,
        interpolation,
    ):
        print(f"| {job.__doc__} | {job():.1f} |")


if __name__ == "__main__":
    main()
