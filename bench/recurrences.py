"""Times `scan`, `eigsh`, selection and half-precision products beside their peers.

Each row checks that the two results agree, and the two take turns.
"""

import ctypes
import runpy
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.signal
import scipy.sparse.linalg

import ndfuse as nd

HERE = Path(__file__).parent
RNG = np.random.default_rng(0)


def row(
    name: str, own: Callable[[], Any], peer: Callable[[], Any], rtol: float = 1e-9, rounds: int = 15
) -> None:
    np.testing.assert_allclose(np.array(own(), "float64"), peer(), rtol=rtol, atol=rtol)
    turns: list[list[float]] = [[], []]
    for _ in range(rounds):
        for call, samples in zip((own, peer), turns, strict=True):
            start = time.perf_counter()
            result = call()
            if isinstance(result, nd.Array):
                nd.eval(result)
            samples.append(time.perf_counter() - start)
            del result
    ours, theirs = (statistics.median(samples) * 1e3 for samples in turns)
    print(f"{name:52}{ours:9.2f}{theirs:9.2f}{theirs / ours:8.2f}x", flush=True)


def by_hand() -> Callable[..., None]:
    """Calls a function of peers/recurrences.cpp, by name."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-O3", "-march=native", "-shared", "-fPIC", "-o", f"{folder}/hand.so"]
        subprocess.run(["g++", *flags, HERE / "peers/recurrences.cpp"], check=True)
        library = ctypes.CDLL(f"{folder}/hand.so")
    return lambda name, *args: library[name](
        *(ctypes.c_size_t(x) if isinstance(x, int) else x.ctypes for x in args)
    )


def moving_average(hand: Callable[..., None]) -> None:
    x = RNG.standard_normal((100_000, 8))
    own, y = nd.asarray(x, copy=True), np.empty_like(x)

    def scanned() -> Any:
        return nd.scan(lambda state, x: (0.9 * state + 0.1 * x,) * 2, nd.zeros(8), own)[1]

    def looped() -> Any:
        hand("moving_average", x, y, len(x))
        return y

    row("Moving average, 100,000 x 8; C++ by hand", scanned, looped)
    row("The same; lfilter", scanned, lambda: scipy.signal.lfilter([0.1], [1, -0.9], x, axis=0))


def tridiagonal(hand: Callable[..., None]) -> None:
    bands = [RNG.uniform(-1, 1, (512, 1024)) + shift for shift in (0, 4, 0, 0)]
    own, zero = [nd.asarray(band, copy=True) for band in bands], nd.zeros(1024)
    scratch, x = np.empty((2, 512, 1024))

    def eliminate(carry: Any, line: Any) -> Any:
        a, b, c, d = line
        pivot = b - a * carry[0]
        return ((c / pivot, (d - a * carry[1]) / pivot),) * 2

    def scanned() -> Any:
        _, lines = nd.scan(eliminate, (zero, zero), own)
        return nd.scan(lambda x, line: (line[1] - line[0] * x,) * 2, zero, lines, reverse=True)[1]

    def looped() -> Any:
        hand("tridiagonal", *bands, scratch, x, 512, 1024)
        return x

    row("1,024 tridiagonal systems of 512; C++ by hand", scanned, looped)


def modes() -> None:
    stiffness, mass = runpy.run_path(str(HERE.parent / "examples/cantilever.py"))["assemble"](
        999, 49
    )
    a, m = stiffness.to_scipy().tocsc(), mass.to_scipy()
    row(
        "10 modes of 100,000 unknowns; SciPy's eigsh",
        lambda: nd.sparse.eigsh(stiffness, 10, mass, sigma=0)[0],
        lambda: np.sort(scipy.sparse.linalg.eigsh(a, 10, m, sigma=0)[0]),
        rtol=1e-6,
        rounds=3,
    )


def selection() -> None:
    x = RNG.standard_normal(8_000_000)
    own = nd.asarray(x, copy=True)
    row("median of 8M; NumPy", lambda: nd.median(own), lambda: np.median(x))
    row(
        "top_k, 100 of 8M; NumPy's partition",
        lambda: nd.top_k(own, 100)[0],
        lambda: np.sort(np.partition(x, -100)[-100:])[::-1],
    )


def half_product(dtype: nd.DType) -> None:
    half = nd.asarray(RNG.standard_normal((50_257, 768), "float32")).astype(dtype)
    single, x = half.astype(nd.float32), nd.asarray(RNG.standard_normal(768, "float32"), copy=True)
    nd.eval(half, single)
    tight = nd.Context()
    tight.max_primary_memory = "8 MB"

    def limited() -> Any:
        with tight:
            nd.eval(y := half @ x)
        return y

    row(f"50,257 x 768 {dtype} @ x, in 8 MB; float32", limited, lambda: single @ x, rtol=1e-3)


if __name__ == "__main__":
    print(f"{'ms':52}{'ndfuse':>9}{'peer':>9}")
    compiled = by_hand()
    moving_average(compiled)
    tridiagonal(compiled)
    selection()
    half_product(nd.float16)
    half_product(nd.bfloat16)
    modes()
