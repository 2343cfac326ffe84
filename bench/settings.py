"""What profiling costs on the workloads, and from what size a second thread pays."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from workloads import WORKLOADS

import ndfuse as nd


def medians(
    contexts: list[nd.Context], run: Callable[[], nd.Array], rounds: int, calls: int = 1
) -> list[float]:
    """Seconds a call in each context. They take turns, so that they meet the same noise."""
    samples: list[list[float]] = [[] for _ in contexts]
    for turn in range(rounds):
        for index in np.roll(np.arange(len(contexts)), turn):
            with contexts[index]:
                start = time.perf_counter()
                for _ in range(calls):
                    nd.eval(run())
                samples[index].append((time.perf_counter() - start) / calls)
    return [statistics.median(times) for times in samples]


def profiling_cost() -> None:
    print(f"{'ms':12}{'plain':>10}{'profiling':>10}")
    ratios = []
    for title, (function, dtype, shapes) in WORKLOADS.items():
        rng = np.random.default_rng(0)
        arrays = [nd.asarray(rng.random(shape).astype(dtype)) for shape in shapes]
        contexts = [nd.Context(), nd.Context(profiling=True)]
        plain, profiled = medians(contexts, partial(function, nd, *arrays), 60)
        ratios.append(profiled / plain)
        print(f"{title:12}{plain * 1e3:10.2f}{profiled * 1e3:10.2f}{ratios[-1] - 1:+8.1%}")
    mean = statistics.geometric_mean(ratios)
    print(f"profiling costs {mean - 1:+.1%}, at worst {max(ratios) - 1:+.1%}")


def thread_thresholds() -> None:
    programs: dict[str, Callable[[nd.Array], nd.Array]] = {
        "x + x": lambda x: x + x,
        "sin(x) * exp(x)": lambda x: nd.sin(x) * nd.exp(x),
        "sums of 4096": lambda x: nd.sum(nd.sin(nd.reshape(x, (-1, 4096))), axis=1),
    }
    contexts = [nd.Context(max_threads=1), nd.Context(elementwise_threshold=1), nd.Context()]
    print(f"\n{'us, float32':26}{'1 thread':>10}{'all':>10}{'default':>10}")
    for title, program in programs.items():
        for size in (1 << power for power in range(12, 20)):
            x = nd.linspace(0, 1, size, dtype=nd.float32)
            times = medians(contexts, partial(program, x), 30, 50)
            print(f"{title:18}{size:8}" + "".join(f"{t * 1e6:10.1f}" for t in times))


if __name__ == "__main__":
    profiling_cost()
    thread_thresholds()
