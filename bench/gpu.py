"""Times ndfuse on a GPU beside its peers, and checks that their results agree.

Each engine has a process of its own for each suite. All load their inputs and compile at the same
time, and then each is timed while the others wait. A row or a peer that fails loses only its own
figures.
"""

import argparse
import json
import math
import os
import re
import statistics
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np
from gpu_engines import Engine, engine
from gpu_rows import SUITES, Call

LONGEST_CHILD_SECONDS = 240


def median_seconds(run: Callable[[], object], budget: float = 0.1) -> float:
    """Of as many calls as fit in `budget` seconds, and of at least three."""
    samples: list[float] = []
    while len(samples) < 3 or sum(samples) < budget:
        start = time.perf_counter()
        run()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def serve(own: Engine, suite: str, titles: list[str]) -> None:
    """Writes a line when it is ready, and after reading one, a line of JSON for each row."""
    output = os.fdopen(os.dup(1), "w", buffering=1)
    # What a peer prints must not get among the results.
    os.dup2(2, 1)
    prepared: dict[str, tuple[Call, list[float]]] = {}
    for title in titles:
        try:
            call = SUITES[suite][1][title](own)
            result = np.ravel(own.fetch(call()))
            prepared[title] = call, np.abs(result[:: len(result) // 997 + 1]).tolist()
        except Exception:
            print(f"{own.name} failed on {title}:\n{traceback.format_exc(-2)}")
    print(file=output)
    sys.stdin.readline()
    for title, (call, sample) in prepared.items():
        seconds = median_seconds(lambda call=call: own.wait(call()))  # type: ignore[misc]
        print(json.dumps([title, seconds, sample]), file=output)


def measure(suite: str, only: str, names: list[str]) -> dict[str, dict[str, Any]]:
    """For each engine and row: the seconds, and a sample of the result."""
    command = ["timeout", str(LONGEST_CHILD_SECONDS), sys.executable, __file__, suite]
    children = {
        name: subprocess.Popen(
            [*command, "--only", only, "--child", name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"},
        )
        for name in names
    }
    for child in children.values():
        assert child.stdout is not None
        child.stdout.readline()
    return {
        name: {
            title: rest for title, *rest in map(json.loads, child.communicate("\n")[0].splitlines())
        }
        for name, child in children.items()
    }


def agree(ours: list[float], theirs: list[float]) -> bool:
    return len(ours) == len(theirs) and np.allclose(ours, theirs, 2e-3, 2e-4 * np.median(theirs))


def compare(suite: str, only: str, titles: list[str]) -> bool:
    """Prints a table of milliseconds. Returns whether ndfuse ran every row, and agreed."""
    peers = SUITES[suite][0]
    runs = measure(suite, only, ["ndfuse", *peers])
    print(f"\n| {suite}, ms | {' | '.join(runs)} | Over the fastest peer |")
    print("|---|" + "--:|" * (len(runs) + 1))
    ratios, is_right = [], True
    for title in titles:
        times = [run[title][0] * 1e3 if title in run else math.nan for run in runs.values()]
        theirs = [runs[peer][title] for peer in peers if title in runs[peer]]
        verdict = "failed" if math.isnan(times[0]) else "no peer"
        if theirs and title in runs["ndfuse"]:
            seconds, sample = runs["ndfuse"][title]
            ratios.append(min(peer[0] for peer in theirs) / seconds)
            verdict = f"{ratios[-1]:.2f}x" if agree(sample, theirs[0][1]) else "disagrees"
        is_right &= verdict not in ("failed", "disagrees")
        print(f"| {title} | {' | '.join(f'{t:.3g}' for t in times)} | {verdict} |")
    if ratios:
        print(f"geometric mean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x")
    return is_right


def bandwidth_and_overheads() -> None:
    nd, cupy = engine("ndfuse").library, engine("cupy").library
    size = 1 << 28
    source, target = (cupy.random.random(size, "float32") for _ in range(2))

    def copy() -> None:
        target.data.copy_from_device(source.data, source.nbytes)
        cupy.cuda.Device().synchronize()

    copying = 2 * source.nbytes / median_seconds(copy)
    print(f"\na copy of 1 GB moves {copying / 1e9:.0f} GB/s")
    with nd.Context(default_device="cuda:0"):
        a, b, c = (nd.random.Generator(seed).random(size, nd.float32) for seed in range(3))
        nd.eval(a, b, c)
        rows = nd.reshape(a, (-1, 4096))
        passes: dict[str, tuple[int, Call]] = {
            "a * 2": (2, lambda: a * 2),
            "a * b + c": (4, lambda: a * b + c),
            "sum(a * b)": (2, lambda: nd.sum(a * b)),
            "sums of rows": (1, lambda: nd.sum(rows, axis=1)),
            "sums of columns": (1, lambda: nd.sum(rows, axis=0)),
            "rows less their means": (2, lambda: rows - nd.mean(rows, axis=1, keepdims=True)),
        }
        for title, (arrays, run) in passes.items():
            rate = arrays * 4 * size / median_seconds(lambda run=run: nd.eval(run()))  # type: ignore[misc]
            print(f"{title}: {rate / 1e9:.0f} GB/s, {rate / copying:.0%} of that")
        x = nd.ones(1024, dtype=nd.float32)

        def launch() -> None:
            for _ in range(1000):
                x[...] += 1
            nd.eval(x)

        print(f"launching a cached kernel from Python: {median_seconds(launch) * 1e3:.1f} us")
        os.environ["NDFUSE_KERNEL_CACHE_SIZE"] = "0"
        functions = iter([nd.exp, nd.log, nd.sqrt])
        compiling = median_seconds(lambda: nd.eval(next(functions)(x * 2 + 1) - x), 0)
        print(f"compiling a new kernel: {compiling * 1e3:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=[*SUITES, "bandwidth"])
    parser.add_argument("--only", default="", help="a pattern of the rows to run")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.suite == "bandwidth":
        return bandwidth_and_overheads()
    titles = list(filter(re.compile(args.only).search, SUITES[args.suite][1]))
    if args.child:
        return serve(engine(args.child), args.suite, titles)
    sys.exit(0 if compare(args.suite, args.only, titles) else 1)


if __name__ == "__main__":
    main()
