"""Time array programs on ndfuse and its peers, side by side, and check every result.

Run it with a Python that imports ndfuse. Peers (numpy, torch with array-api-compat, jax)
run under --peer-python. Each engine gets a process of its own, so that no idle thread pool
spins beside another's work. Exits 1 when a --min-* ratio is missed.
"""

import argparse
import json
import os
import runpy
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

PEERS = ["numpy", "torch", "torch.compile", "jax.jit"]
# Makes glibc keep freed blocks, which takes page faults out of the peers' times.
KEEP_PAGES = {
    "GLIBC_TUNABLES": "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184"
    ":glibc.malloc.hugetlb=1:glibc.malloc.arena_max=1"
}


Times = dict[str, dict[str, float]]
Hook = Callable[[Any], Any]


def engine(name: str) -> tuple[Any, Hook, Hook, Hook]:
    """Returns (namespace, load a NumPy array, prepare a function, wait for a result)."""

    def same(value: Any) -> Any:
        return value

    if name == "numpy":
        import numpy

        return numpy, same, same, same
    if name == "ndfuse":
        import ndfuse

        return ndfuse, ndfuse.asarray, same, ndfuse.eval
    if name == "jax.jit":
        import jax

        jax.config.update("jax_enable_x64", True)
        return jax.numpy, jax.numpy.asarray, jax.jit, jax.block_until_ready
    import array_api_compat.torch as xp
    import torch

    def compiled(function: Any) -> Any:
        torch.compiler.reset()
        return torch.compile(function, dynamic=False)

    return xp, torch.from_numpy, compiled if name == "torch.compile" else same, same


def bind(function: Callable[..., Any], xp: Any) -> Callable[..., Any]:
    return lambda *args: function(xp, *args)


def measure(name: str, workloads: str, repeats: int) -> Times:
    import numpy as np

    xp, load, prepare, wait = engine(name)
    times = {}
    for title, (function, dtype, shapes) in runpy.run_path(workloads)["WORKLOADS"].items():
        rng = np.random.default_rng(0)
        inputs = [rng.random(shape).astype(dtype) for shape in shapes]
        arrays = [load(a) for a in inputs]
        run = prepare(bind(function, xp))
        samples = []
        for _ in range(1 + repeats):
            result = None
            start = time.perf_counter()
            result = run(*arrays)
            wait(result)
            samples.append(time.perf_counter() - start)
        expected = function(np, *(a.astype("float64") for a in inputs))
        error = np.linalg.norm(np.ravel(np.asarray(result) - expected)) / np.linalg.norm(
            np.ravel(expected)
        )
        if not error < (1e-4 if dtype == "float32" else 1e-10):
            sys.exit(f"{name} is wrong on {title}: relative error {error:.1e}")
        times[title] = {"first": samples[0], "median": statistics.median(samples[1:])}
    return times


def spawn(python: str, name: str, args: argparse.Namespace, extra_env: dict[str, str]) -> Times:
    # These two hold OpenBLAS to an older processor's kernels.
    env = {
        k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    }
    env["PATH"] = f"{Path(python).parent}{os.pathsep}{env['PATH']}"
    command = [
        python,
        __file__,
        "--child",
        name,
        "--workloads",
        args.workloads,
        "--repeats",
        str(args.repeats),
    ]
    done = subprocess.run(
        command, env={**env, **extra_env}, capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(f"{done.stderr[-2000:]}\n{name} failed: {done.stderr.strip().splitlines()[-1:]}")
    times: Times = json.loads(done.stdout.splitlines()[-1])
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", default=str(Path(__file__).with_name("workloads.py")))
    parser.add_argument("--peers", nargs="+", default=PEERS, choices=PEERS)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--peers-only", action="store_true")
    parser.add_argument(
        "--keep-pages", action="store_true", help="give the peers a tuned allocator"
    )
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument(
        "--rounds", type=int, default=1, help="turns that the engines take; use 3 to report"
    )
    parser.add_argument(
        "--min-mean", type=float, default=0, help="geometric mean over the fastest peer"
    )
    parser.add_argument("--min-row", type=float, default=0, help="worst row over the fastest peer")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        print(json.dumps(measure(args.child, args.workloads, args.repeats)))
        return 0

    runs: dict[str, list[Times]] = {}
    for _ in range(args.rounds):
        if not args.peers_only:
            runs.setdefault("ndfuse", []).append(spawn(sys.executable, "ndfuse", args, {}))
        for peer in args.peers:
            tuning = KEEP_PAGES if args.keep_pages else {}
            runs.setdefault(peer, []).append(spawn(args.peer_python, peer, args, tuning))
    table = {
        name: {
            title: {
                "first": rounds[0][title]["first"],
                "median": statistics.median(r[title]["median"] for r in rounds),
            }
            for title in rounds[0]
        }
        for name, rounds in runs.items()
    }
    print(f"{'ms: median (first call)':24}" + "".join(f"{name:>19}" for name in table))
    ratios = {}
    for title in table[args.peers[0]]:
        cells = (
            f"{t[title]['median'] * 1e3:.1f} ({t[title]['first'] * 1e3:.0f})"
            for t in table.values()
        )
        line = f"{title:24}" + "".join(f"{cell:>19}" for cell in cells)
        if not args.peers_only:
            ratios[title] = (
                min(table[p][title]["median"] for p in args.peers)
                / table["ndfuse"][title]["median"]
            )
            line += f"{ratios[title]:8.2f}x"
        print(line)
    if args.peers_only:
        return 0
    mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
    print(
        f"over the fastest peer of each row: mean {mean:.2f}x, worst {ratios[worst]:.2f}x ({worst})"
    )
    return int(mean < args.min_mean or ratios[worst] < args.min_row)


if __name__ == "__main__":
    sys.exit(main())
