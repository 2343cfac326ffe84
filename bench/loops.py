"""Times whole programs that are heavy in loops over small arrays, beside NumPy, in one process."""

import argparse
import os
import re
import statistics
import time
from collections.abc import Callable
from typing import Any

# NumPy's idle BLAS threads would spin on a core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy

import ndfuse.numpy


def kalman_filter(np: Any, readings: Any) -> Any:
    """Tracks a point in three dimensions, from its measured positions."""
    step = np.eye(6) + 0.1 * np.eye(6, k=3)
    sensor, drift, noise = np.eye(3, 6), 0.01 * np.eye(6), 0.5 * np.eye(3)
    state, spread, path = np.zeros(6), np.eye(6), np.empty((len(readings), 6))
    for i, reading in enumerate(readings):
        state = step @ state
        spread = step @ spread @ step.T + drift
        gain = spread @ sensor.T @ np.linalg.inv(sensor @ spread @ sensor.T + noise)
        state = state + gain @ (reading - sensor @ state)
        spread = (np.eye(6) - gain @ sensor) @ spread
        path[i] = state
    return path


def crout_factors(np: Any, a: Any) -> Any:
    """An LU factorisation, one element at a time."""
    n = len(a)
    a = a + n * np.eye(n)
    for i in range(n):
        for j in range(i):
            a[i, j] = (a[i, j] - a[i, :j] @ a[:j, j]) / a[j, j]
        for j in range(i, n):
            a[i, j] -= a[i, :i] @ a[:i, j]
    return a


def row_reduction(np: Any, a: Any) -> Any:
    """Gaussian elimination with partial pivoting, a row at a time."""
    a = a.copy()
    for k in range(len(a) - 1):
        pivot = k + np.argmax(np.abs(a[k:, k]))
        a[[k, pivot]] = a[[pivot, k]]
        for i in range(k + 1, len(a)):
            a[i, k:] -= a[i, k] / a[k, k] * a[k, k:]
    return np.triu(a)


def escape_times(np: Any, x: Any, y: Any) -> Any:
    """The Mandelbrot iteration, on the points that have not escaped."""
    c = (3 * x - 2) + 1j * (2 * y[:, None] - 1)
    z, count = np.zeros_like(c), np.zeros(c.shape, dtype=np.int64)
    for i in range(40):
        alive = np.abs(z) < 2
        count[alive] = i
        z[alive] = z[alive] ** 2 + c[alive]
    return count


def channel_flow(np: Any, u: Any, v: Any) -> Any:
    """Steps of a projection method, on a grid of 41 by 41."""
    u, v, p = 0.1 * u, 0.1 * v, np.zeros_like(u)
    for _ in range(30):
        source = (u[1:-1, 2:] - u[1:-1, :-2] + v[2:, 1:-1] - v[:-2, 1:-1]) / 2
        for _ in range(20):
            p[1:-1, 1:-1] = (p[1:-1, 2:] + p[1:-1, :-2] + p[2:, 1:-1] + p[:-2, 1:-1] - source) / 4
            p[:, 0], p[:, -1], p[0], p[-1] = p[:, 1], p[:, -2], p[1], 0
        for w, push in [(u, p[1:-1, 2:] - p[1:-1, :-2]), (v, p[2:, 1:-1] - p[:-2, 1:-1])]:
            old = w.copy()
            around = old[1:-1, 2:] + old[1:-1, :-2] + old[2:, 1:-1] + old[:-2, 1:-1]
            w[1:-1, 1:-1] += 0.1 * (around - 4 * old[1:-1, 1:-1]) - push / 2
    return u


def viterbi(np: Any, moves: Any, emissions: Any) -> Any:
    """The likeliest path through a hidden Markov model."""
    moves, emissions = np.log(moves), np.log(emissions)
    score, back = emissions[0], np.zeros(emissions.shape, dtype=np.int64)
    for t in range(1, len(emissions)):
        options = score[:, None] + moves
        back[t] = options.argmax(axis=0)
        score = options.max(axis=0) + emissions[t]
    path = [int(score.argmax())]
    for t in range(len(emissions) - 1, 0, -1):
        path.append(int(back[t, path[-1]]))
    return np.array(path)


def time_warping(np: Any, a: Any, b: Any) -> Any:
    """Dynamic time warping, which works on single elements."""
    cost = np.full((len(a) + 1, len(b) + 1), np.inf)
    cost[0, 0] = 0
    for i in range(len(a)):
        for j in range(len(b)):
            nearest = min(cost[i, j], cost[i + 1, j], cost[i, j + 1])
            cost[i + 1, j + 1] = (a[i] - b[j]) ** 2 + nearest
    return cost[1:, 1:]


def orbits(np: Any, places: Any, masses: Any) -> Any:
    """Runge-Kutta steps for a few bodies, with a loop over the pairs."""

    def slope(state: Any) -> Any:
        pull = np.zeros_like(state[0])
        for i in range(len(masses)):
            for j in range(i):
                gap = state[0, j] - state[0, i]
                force = gap / (np.linalg.norm(gap) + 0.1) ** 3
                pull[i] += masses[j] * force
                pull[j] -= masses[i] * force
        return np.stack([state[1], pull])

    state = np.stack([places, np.zeros_like(places)])
    for _ in range(100):
        half = state + 0.0005 * slope(state)
        state = state + 0.001 * slope(half)
    return state


PROGRAMS: dict[Callable[..., Any], list[tuple[int, ...]]] = {
    kalman_filter: [(1000, 3)],
    crout_factors: [(120, 120)],
    row_reduction: [(150, 150)],
    escape_times: [(200,), (150,)],
    channel_flow: [(41, 41), (41, 41)],
    viterbi: [(20, 20), (3000, 20)],
    time_warping: [(150,), (150,)],
    orbits: [(6, 3), (6,)],
}


def timed(program: Callable[..., Any], np: Any, inputs: list[Any]) -> tuple[float, Any]:
    arrays = [np.array(x) for x in inputs]
    start = time.perf_counter()
    result = numpy.asarray(program(np, *arrays))
    return time.perf_counter() - start, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern of the programs to run")
    parser.add_argument("--rounds", type=int, default=9)
    args = parser.parse_args()
    print("| Program | ndfuse, ms | NumPy | Ratio |\n|---|--:|--:|--:|")
    ratios = []
    for program, shapes in PROGRAMS.items():
        if not re.search(args.only, program.__name__):
            continue
        rng = numpy.random.default_rng(0)
        inputs = [rng.random(shape) for shape in shapes]
        ours, theirs = [], []
        for _ in range(args.rounds):
            ours.append(timed(program, ndfuse.numpy, inputs))
            theirs.append(timed(program, numpy, inputs))
        numpy.testing.assert_allclose(ours[0][1], theirs[0][1], 1e-8, 1e-10)
        own, peer = (statistics.median(turn[0] for turn in side) * 1e3 for side in (ours, theirs))
        ratios.append(peer / own)
        print(f"| {program.__name__} | {own:.3g} | {peer:.3g} | {ratios[-1]:.2f}x |")
    print(f"\nover NumPy: mean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x")


if __name__ == "__main__":
    main()
