"""The rows of bench/gpu.py. A row takes an engine, loads its inputs, and gives the call to time."""

import importlib
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import models
import numpy as np
import scipy.sparse
from gpu_engines import Engine, Function
from workloads import WORKLOADS

import dense

Call = Callable[[], Any]
Row = Callable[[Engine], Call]
N = 1 << 24


@cache
def uniform(shape: tuple[int, ...], dtype: str = "float32", seed: int = 0) -> Any:
    return np.random.default_rng(seed).random(shape, np.dtype(dtype))


@cache
def integers(bound: int, count: int = N) -> Any:
    return np.random.default_rng(1).integers(bound, size=count)


def scaled(title: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    """Four times the CPU's size, which is past any L2 cache."""
    if len(shape) == 2 and shape[0] == shape[1] > 64:
        return (2 * shape[0], 2 * shape[1])
    # The points of `nearest` are few, as its work is in their pairs.
    return (shape[0] * (16 if title == "nearest" else 4), *shape[1:]) if shape[0] > 1024 else shape


def workload(title: str, differentiates: bool, engine: Engine) -> Call:
    function, dtype, shapes = WORKLOADS[title]
    arrays = [engine.load(uniform(scaled(title, x), dtype, i)) for i, x in enumerate(shapes)]
    run: Callable[..., Any] = partial(function, engine.xp)
    if differentiates:
        assert engine.grad is not None
        run = engine.grad(lambda *inputs: engine.xp.sum(function(engine.xp, *inputs) ** 2))
    return partial(engine.compiled(run), *arrays)


def on(inputs: Callable[[], list[Any]], function: Function, theirs: Function | None = None) -> Row:
    """`function(xp, *inputs)`. `theirs` is the peer's spelling, where that differs."""

    def prepare(engine: Engine) -> Call:
        chosen = function if theirs is None or engine.name == "ndfuse" else theirs
        return partial(chosen, engine.library, *map(engine.load, inputs()))

    return prepare


def time_steps(engine: Engine) -> Call:
    start = engine.load(uniform((4 * N,)))

    def run() -> Any:
        x = start
        for _ in range(10):
            x = x * 0.5
            engine.wait(x)
        return x

    return run


def add_at(bins: int) -> Row:
    def add(function: Function, total: Any, where: Any, terms: Any) -> Any:
        function(total, where, terms)
        return total

    return on(
        lambda: [np.zeros(bins, "float32"), integers(bins), uniform((N,))],
        lambda xp, *arrays: add(xp.add_at, *arrays),
        lambda xp, *arrays: add(xp.add.at, *arrays),
    )


def assign(_: Any, x: Any, where: Any, values: Any) -> Any:
    x[where] = values
    return x


def triangular_solve(columns: tuple[int, ...], engine: Engine) -> Call:
    side = 500
    line = scipy.sparse.diags_array([-1.0, 2.0], offsets=[-1, 0], shape=(side, side))
    a = scipy.sparse.csr_matrix(scipy.sparse.kronsum(line, line))
    b = engine.load(uniform((side * side, *columns), "float64"))
    if engine.name == "ndfuse":
        ours = engine.library.sparse.csr_array(a, device="cuda:0")
        return partial(engine.library.sparse.solve_triangular, ours, b, lower=True)
    theirs = importlib.import_module("cupyx.scipy.sparse").csr_matrix(a)
    solve = importlib.import_module("cupyx.scipy.sparse.linalg").spsolve_triangular
    return partial(solve, theirs, b, lower=True)


def floats(*shape: int, dtype: str = "float32") -> Callable[[], list[Any]]:
    return lambda: [uniform(shape, dtype)]


def complexes(*shape: int) -> Callable[[], list[Any]]:
    return lambda: [uniform((*shape, 2)).view("complex64")[..., 0]]


FUNCTIONS: dict[str, Row] = {
    "10 steps on 256 MB": time_steps,
    "add_at, 1000 bins": add_at(1000),
    "add_at, 1M bins": add_at(1 << 20),
    "weighted bincount": on(
        lambda: [integers(256), uniform((N,), "float64")], lambda xp, i, w: xp.bincount(i, w)
    ),
    "bincount": on(lambda: [integers(256)], lambda xp, i: xp.bincount(i)),
    "x[i] = v": on(
        lambda: [np.zeros(N, "float32"), integers(N), uniform((N,))[integers(N)]], assign
    ),
    "x[i]": on(lambda: [uniform((N,)), integers(N)], lambda _, x, i: x[i]),
    "x[i], 1000": on(lambda: [uniform((N,)), integers(N, 1000)], lambda _, x, i: x[i]),
    "x[i], rows": on(
        lambda: [uniform((1 << 16, 256)), integers(1 << 16, 1 << 17)], lambda _, x, i: x[i]
    ),
    "sort": on(floats(N), lambda xp, x: xp.sort(x)),
    "sort, float64": on(floats(N, dtype="float64"), lambda xp, x: xp.sort(x)),
    "argsort": on(floats(N), lambda xp, x: xp.argsort(x)),
    "sort of rows": on(floats(N // 1024, 1024), lambda xp, x: xp.sort(x)),
    "cumulative sum": on(
        floats(4 * N), lambda xp, x: xp.cumulative_sum(x), lambda xp, x: xp.cumsum(x)
    ),
    **{
        f"cumulative sum, axis {axis}": on(
            floats(8192, 8192),
            partial(lambda xp, x, axis: xp.cumulative_sum(x, axis=axis), axis=axis),
            partial(lambda xp, x, axis: xp.cumsum(x, axis=axis), axis=axis),
        )
        for axis in (0, 1)
    },
    "x[x > 0.5]": on(floats(4 * N), lambda _, x: x[x > 0.5]),
    "fft": on(complexes(N), lambda xp, x: xp.fft.fft(x)),
    "fftn": on(complexes(256, 256, 256), lambda xp, x: xp.fft.fftn(x)),
    "ifftn": on(complexes(256, 256, 256), lambda xp, x: xp.fft.ifftn(x)),
    "rfftn": on(floats(4096, 4096), lambda xp, x: xp.fft.rfftn(x)),
    "svd of 2000, 16 x 16": on(floats(2000, 16, 16), lambda xp, x: xp.linalg.svd(x)[1]),
    "qr of 2000, 16 x 16": on(floats(2000, 16, 16), lambda xp, x: xp.linalg.qr(x)[1]),
    "sparse triangular solve": partial(triangular_solve, ()),
    "sparse triangular solve, 8": partial(triangular_solve, (8,)),
}


def algebra(name: str, shape: tuple[int, ...], dtype: str) -> Row:
    def run(xp: Any, *arrays: Any) -> Any:
        result = dense.function(xp, name)(*arrays)
        # The spectrum is compared, as the vectors' signs are arbitrary.
        return result[{"eigh": 0, "svd": 1}[name]] if isinstance(result, tuple) else result

    def inputs() -> list[Any]:
        given = dense.inputs(name, shape, dtype)
        if name == "solve":
            given[0] += 3 * shape[-1] ** 0.5 * np.eye(shape[-1], dtype=dtype)
        return given

    return on(inputs, run)


DENSE = {
    f"{name} {'batch ' * (len(shape) > 2)}{shape[-1]}, {dtype}": algebra(name, shape, dtype)
    for name, shape in [
        *((name, (4096, 4096)) for name in ("matmul", "solve", "cholesky")),
        *((name, (1024, 1024)) for name in ("eigh", "svd")),
        *((name, (100_000, 8, 8)) for name in ("matmul", "solve", "cholesky")),
    ]
    for dtype in dense.FLOATS
}


def functional(engine: Engine) -> Any:
    return getattr(engine.library.nn, "functional", engine.library.nn)


def training(name: str, batch: int, engine: Engine) -> Call:
    shapes, one = models.TRAINED[name]
    draws = [(uniform(x) - 0.5) / float(np.prod(x[1:])) ** 0.5 for x in shapes]
    parameters = [engine.load(x) for w in draws for x in (w, np.zeros(len(w), "float32"))]
    inputs = engine.load(uniform((batch, *one))), engine.load(integers(10, batch))
    return models.training_step(engine.library, functional(engine), parameters, *inputs)


def layer(
    name: str, shapes: list[tuple[int, ...]], options: dict[str, Any], engine: Engine
) -> Call:
    arrays = [engine.load(uniform(x, seed=i) - 0.5) for i, x in enumerate(shapes)]
    return partial(getattr(functional(engine), name), *arrays, **options)


NETWORKS: dict[str, Row] = {
    "linear": partial(layer, "linear", [(8192, 1024), (4096, 1024), (4096,)], {}),
    "conv2d": partial(layer, "conv2d", [(64, 64, 56, 56), (64, 64, 3, 3), (64,)], {"padding": 1}),
    "attention": partial(layer, "scaled_dot_product_attention", [(16, 12, 512, 64)] * 3, {}),
    "max_pool2d": partial(layer, "max_pool2d", [(64, 64, 112, 112)], {"kernel_size": 2}),
    "mlp step": partial(training, "mlp", 4096),
    "cnn step": partial(training, "cnn28", 512),
}

# Each suite's peers, and its rows.
SUITES: dict[str, tuple[list[str], dict[str, Row]]] = {
    "fused": (
        ["cupy", "torch.compile", "jax.jit"],
        {title: partial(workload, title, False) for title in WORKLOADS},
    ),
    "functions": (["cupy"], FUNCTIONS),
    "dense": (["cupy", "torch"], DENSE),
    "gradients": (
        ["torch", "jax.jit"],
        {title: partial(workload, title, True) for title in WORKLOADS},
    ),
    "nn": (["torch"], NETWORKS),
}
