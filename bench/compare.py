"""Times workloads on ndfuse and its peers, side by side, and checks every result.

Each engine gets a process of its own, so that no idle thread pool spins beside another's work.
"""

import argparse
import json
import os
import re
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import engines
import numpy as np

HERE = Path(__file__).resolve().parent
IN_PYTHON = ["numpy", "torch", "torch.compile", "jax.jit"]
# It is no peer, but the least time that there is to hope for.
FLOOR = "by-hand"
SUITES = {
    "workloads": [*IN_PYTHON, "numexpr", FLOOR],
    "shapes": [*IN_PYTHON, "numexpr", *engines.IN_CPP],
    "fields": IN_PYTHON,
    "steps": IN_PYTHON,
    "sizes": [*IN_PYTHON, "numexpr", *engines.IN_CPP],
    "programs": ["numpy", "nd4j"],
}
# Makes glibc keep freed blocks, which takes page faults out of the peers' times.
KEEP_PAGES = {
    "GLIBC_TUNABLES": "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184"
    ":glibc.malloc.hugetlb=1:glibc.malloc.arena_max=1"
}
AVX2 = {
    "NDFUSE_SIMD": "avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "ATEN_CPU_CAPABILITY": "avx2",
    # PyTorch crashes on the kernels that it has cached for another target.
    "TORCHINDUCTOR_CACHE_DIR": str(HERE.parent / "build/inductor-avx2"),
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}
TOLERANCES = {"float16": 2e-3, "float32": 1e-4, "complex64": 1e-4}

# For each row, the seconds of the first call and the median of the rest.
Times = dict[str, tuple[float, float]]


def rows(args: argparse.Namespace) -> Iterator[tuple[str, Any, list[Any]]]:
    workloads = runpy.run_path(str(HERE / f"{args.suite}.py"))["WORKLOADS"]
    for title, (function, dtypes, shapes) in workloads.items():
        if not re.search(args.only, title):
            continue
        rng = np.random.default_rng(0)
        inputs = []
        for dtype, shape in zip(dtypes.split() * len(shapes), shapes, strict=False):
            x = rng.random(shape) * (250 if "int" in dtype else 1)
            inputs.append((x + 1j * rng.random(shape) if "complex" in dtype else x).astype(dtype))
        yield title, function, inputs


def check(engine: str, title: str, result: Any, function: Any, inputs: list[Any]) -> None:
    wide = [x if x.dtype.kind in "iu" else x.astype(np.result_type(x, "float64")) for x in inputs]
    expected = np.ravel(function(np, *wide))
    # Not by `norm`, which would leave the threads of BLAS spinning beside the next row.
    squares = [
        np.sum(abs(x + 0.0) ** 2) for x in (np.ravel(np.asarray(result)) - expected, expected)
    ]
    error = np.sqrt(squares[0] / squares[1])
    if not error < max(TOLERANCES.get(x.dtype.name, 1e-10) for x in inputs):
        sys.exit(f"{engine} is wrong on {title}: relative error {error:.1e}")


def measure(engine: str, args: argparse.Namespace) -> Times:
    times = {}
    for title, function, inputs in rows(args):
        call = engines.prepare(engine, function, inputs, args.avx2)
        if call is None:
            continue
        samples: list[float] = []
        for _ in range(1 + args.repeats):
            calls = max(int(1e-3 / samples[-1]), 1) if samples else 1
            result = None
            start = time.perf_counter()
            for _ in range(calls):
                result = call()
            samples.append((time.perf_counter() - start) / calls)
        if args.check:
            check(engine, title, result, function, inputs)
        times[title] = samples[0], statistics.median(samples[1:])
    return times


def measure_nd4j(args: argparse.Namespace) -> Times:
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        listing = ["dependency:build-classpath", f"-Dmdep.outputFile={folder}/classpath"]
        subprocess.run(["mvn", "-q", "-B", *listing], cwd=HERE.parent / "tests/nd4j", check=True)
        java = ["java", "-Xmx8g", "-cp", Path(folder, "classpath").read_text()]
        for title, function, inputs in rows(args):
            paths = [f"{folder}/{index}.npy" for index in range(len(inputs))]
            for path, x in zip(paths, inputs, strict=True):
                np.save(path, x)
            command = [*java, str(HERE / "peers/Programs.java"), title, f"{folder}/out.npy", *paths]
            output = subprocess.check_output(command, text=True)
            first, *later = map(float, output.splitlines()[-1].split())
            check("nd4j", title, np.load(f"{folder}/out.npy"), function, inputs)
            times[title] = first, statistics.median(later)
    return times


def spawn(engine: str, args: argparse.Namespace, checks: bool) -> Times:
    python = sys.executable if engine == "ndfuse" else args.peer_python
    variables = os.environ | {"PATH": f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}"}
    variables |= KEEP_PAGES if args.keep_pages and engine != "ndfuse" else {}
    variables |= AVX2 if args.avx2 else {}
    command = [python, *sys.argv, "--child", engine, *["--check"] * checks]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{done.stderr[-2000:]}\n{engine} failed")
    times: Times = json.loads(done.stdout[done.stdout.rindex("{") :])
    return times


def report(runs: dict[str, list[Times]]) -> dict[str, float]:
    """Prints a Markdown table, and gives each row's speed over its fastest peer."""
    extra = ["Over the fastest peer", *["Over the floor's time"] * (FLOOR in runs), "First call"]
    print("| ms |", " | ".join([*runs, *extra]), "|\n|---|" + "--:|" * (len(runs) + len(extra)))
    ratios = {}
    for title in runs["ndfuse"][0]:
        times = {
            engine: statistics.median(turn[title][1] for turn in turns) * 1e3
            for engine, turns in runs.items()
            if title in turns[0]
        }
        own = times["ndfuse"]
        peers = [times[engine] for engine in times.keys() - {"ndfuse", FLOOR}]
        ratios[title] = min(peers, default=own) / own
        cells = [f"{times[engine]:.3g}" if engine in times else "" for engine in runs]
        cells.append(f"{ratios[title]:.2f}x")
        if FLOOR in runs:
            cells.append(f"{own / times[FLOOR]:.2f}" if FLOOR in times else "")
        print(f"| {title} | {' | '.join(cells)} | {runs['ndfuse'][0][title][0] * 1e3:.3g} |")
    mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
    print(f"\nover the fastest peer: mean {mean:.2f}x, worst {ratios[worst]:.2f}x ({worst})")
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--peers", nargs="*")
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--only", default="", help="a pattern of the rows to run")
    parser.add_argument("--keep-pages", action="store_true", help="tune the peers' allocator")
    parser.add_argument("--avx2", action="store_true", help="hold the engines to AVX2")
    parser.add_argument("--threads", type=int, help="the processors that each engine gets")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--rounds", type=int, default=3, help="turns that the engines take")
    parser.add_argument("--ratios", type=Path, help="a JSON file to write, for chart.py")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    parser.add_argument("--check", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        print(json.dumps(measure_nd4j(args) if args.child == "nd4j" else measure(args.child, args)))
        return
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])
    runs: dict[str, list[Times]] = {}
    for turn in range(args.rounds):
        for engine in ["ndfuse", *(SUITES[args.suite] if args.peers is None else args.peers)]:
            runs.setdefault(engine, []).append(spawn(engine, args, checks=turn == 0))
    ratios = report(runs)
    if args.ratios:
        args.ratios.write_text(json.dumps(ratios))


if __name__ == "__main__":
    main()
