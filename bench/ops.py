"""Times each elementwise op and reduction alone, beside NumPy, at each dtype and size."""

import argparse
import re
import statistics
import timeit
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

import ndfuse as nd

DTYPES = "bool int8 int32 int64 float16 float32 float64 complex64 complex128"
SIZES = "8 500 5000 50000 2000000"
REDUCTIONS = ["sum", "prod", "min", "max", "argmax", "mean", "std", "any", "count_nonzero"]
# NumPy computes nothing for these, and gives a view.
VIEWS = ["real", "imag"]
TARGET = 0.8


def statements() -> Iterator[str]:
    for name in dir(nd):
        ufunc = getattr(np, name, None)
        if not isinstance(ufunc, np.ufunc) or name in VIEWS:
            continue
        if ufunc.signature is None and ufunc.nout == 1:
            yield f"xp.{name}({'a, b' if ufunc.nin == 2 else 'a'})"
    yield from (f"xp.{name}(a)" for name in REDUCTIONS)
    yield from ["a + b", "a * 3", "a // 7", "a ** 3", "a > 1", "xp.where(mask, a, b)", "a.copy()"]
    yield from ["xp.astype(a, xp.float64)", "xp.round(a)", "xp.clip(a, 0, 1)", "a[::2] + b[::2]"]


def operands(dtype: str, size: int) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    x = rng.uniform(0.1, 0.9, (2, size))
    forms = {"b": x > 0.5, "i": x * [[100], [10]], "f": x, "c": x + 1j * x[::-1]}
    a, b = forms[np.dtype(dtype).kind].astype(dtype)
    return {"a": a, "b": b, "mask": rng.random(size) < 0.5}


def speed(statement: str, theirs: dict[str, Any], ours: dict[str, Any]) -> float | None:
    """Over NumPy's, or None if either refuses the dtype."""
    try:
        expected, result = eval(statement, theirs), eval(statement, ours)
    except TypeError:
        return None
    own = timeit.Timer(f"finish({statement})" if result.is_pending else statement, globals=ours)
    peer = timeit.Timer(statement, globals=theirs)
    if np.asarray(expected).dtype != np.float16 and "prod" not in statement:
        np.testing.assert_allclose(np.asarray(result), expected, 1e-4, 1e-5, err_msg=statement)
    calls = max(int(3e-4 / peer.timeit(1)), 1)
    return statistics.median(peer.timeit(calls) / own.timeit(calls) for _ in range(7))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern of the statements to run")
    parser.add_argument("--dtypes", default=DTYPES)
    parser.add_argument("--sizes", default=SIZES)
    parser.add_argument("--below", type=float, default=TARGET, help="lists rows that go below this")
    args = parser.parse_args()
    warnings.simplefilter("ignore", RuntimeWarning)
    print(f"{'speed over NumPy':44}" + "".join(f"{size:>9}" for size in args.sizes.split()))
    found = []
    for dtype in args.dtypes.split():
        theirs = [operands(dtype, int(size)) for size in args.sizes.split()]
        ours = [{name: nd.asarray(x) for name, x in each.items()} for each in theirs]
        for statement in filter(re.compile(args.only).search, statements()):
            speeds = [
                speed(statement, peer | {"xp": np}, own | {"xp": nd, "finish": nd.eval})
                for peer, own in zip(theirs, ours, strict=True)
            ]
            row = [each for each in speeds if each is not None]
            found += row
            if row and min(row) < args.below:
                print(f"{statement:32}{dtype:12}" + "".join(f"{each:9.2f}" for each in row))
    slow = sum(each < TARGET for each in found)
    mean = statistics.geometric_mean(found)
    print(f"{len(found)} cases: mean {mean:.2f}x, worst {min(found):.2f}x, {slow} under {TARGET}x")


if __name__ == "__main__":
    main()
