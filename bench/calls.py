"""Times the calls that fill programs' inner loops, beside NumPy, in one process."""

import os
import statistics
import timeit
from typing import Any

# NumPy's idle BLAS threads would spin on a core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy

import ndfuse
import ndfuse.numpy

# a, b: vectors of 64. m, w: 200 x 200. s: 3 x 3. v: 3. k: 64 indices. x, y: vectors of 20,000.
CALLS = [
    "r = m[3, 4]",
    "m[3, 4] = 0.5",
    "m[3, 4] += m[2, 4] * 0.0",
    "r = a[1] * a[2] + a[3]",
    "r = (k[1] ^ 255) >> 1 & 7",
    "r = 1 if a[1] < a[2] else 0",
    "r = np.sqrt(a[1])",
    "r = a[k[5]]",
    "r = sum(a)",
    "r = a.tolist()",
    "r = m[3]",
    "r = m[1:-1, 2:]",
    "r = m.T",
    "r = a.reshape(8, 8)",
    "r = a[:, None]",
    "r = m.shape[0] + len(a)",
    "r = a + b",
    "r = 2.0 * a - b / 3.0",
    "m[3] = w[4]",
    "m[3, :50] += 0.0 * w[4, :50]",
    "m[1:-1, 7] = w[1:-1, 6] * w[1:-1, 8]",
    "r = a.sum()",
    "r = m[:, 3].max()",
    "r = m[:8, :8].sum(axis=0)",
    "r = np.where(a > b, a, b)",
    "r = m[3, :40] @ w[:40, 5]",
    "r = np.dot(a, b)",
    "r = s @ v",
    "r = s @ s.T",
    "r = np.linalg.solve(s, v)",
    "r = np.linalg.norm(v)",
    "r = np.outer(a, b)",
    "r = a[k]",
    "r = a[a > 0.5]",
    "r = np.zeros(64)",
    "r = np.array([1.0, 2.0, 3.0])",
    "r = a.copy()",
    "r = np.concatenate([a, b])",
    "r = np.argsort(a)",
    "r = x + y",
    "r = x * y + x",
    "r = (x * y).sum()",
    "r = m * w[3]",
    "r = m.mean(axis=0)",
    "m[1:-1, 1:-1] = 0.5 * (w[2:, 1:-1] + w[:-2, 1:-1])",
    "r = x[(x > 0.2) & (y < 0.4)]",
    "y[x > 0.9] = 0.0",
    "r = (x > 0.5).any()",
    "r = np.cumsum(x)",
    "r = np.interp(v, sorted_x, y)",
]


def variables(np: Any) -> dict[str, Any]:
    rng = numpy.random.default_rng(0)
    shapes = {"a": [64], "b": [64], "m": [200, 200], "w": [200, 200], "s": [3, 3], "v": [3]}
    shapes |= {"x": [20_000], "y": [20_000]}
    data: dict[str, Any] = {name: rng.random(shape) for name, shape in shapes.items()}
    data |= {"k": rng.permutation(64), "sorted_x": numpy.sort(data["x"])}
    return {name: np.array(value) for name, value in data.items()} | {"np": np}


def nanoseconds(statement: str) -> tuple[float, float]:
    """ndfuse's time and NumPy's. If the result is left pending, each also pays for a `finish`."""
    scopes: list[dict[str, Any]] = [
        variables(ndfuse.numpy) | {"finish": ndfuse.eval},
        variables(numpy) | {"finish": id},
    ]
    for scope in scopes:
        exec(statement, scope)
    ending = "; finish(r)" if getattr(scopes[0].get("r"), "is_pending", False) else ""
    found, expected = (scope[statement[0]] for scope in scopes)
    numpy.testing.assert_allclose(numpy.asarray(found), expected, rtol=1e-9, err_msg=statement)
    timers = [timeit.Timer(statement + ending, globals=scope) for scope in scopes]
    count = max(20, int(0.01 / (timers[1].timeit(20) / 20)))
    turns = [[timer.timeit(count) / count * 1e9 for timer in timers] for _ in range(7)]
    return min(turn[0] for turn in turns), min(turn[1] for turn in turns)


def main() -> None:
    print("| Call | ndfuse, ns | NumPy | Ratio |\n|---|--:|--:|--:|")
    ratios = []
    for statement in CALLS:
        own, peer = nanoseconds(statement)
        ratios.append(peer / own)
        print(f"| `{statement}` | {own:.0f} | {peer:.0f} | {ratios[-1]:.2f}x |")
    print(f"\nover NumPy: mean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x")


if __name__ == "__main__":
    main()
