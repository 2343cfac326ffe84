"""Whole networks in `float32`, beside PyTorch's eager mode. The same code runs on both.

Each engine runs each row in a process of its own, and their results are compared. The memory is
the most that the process takes beyond what it had with its weights and inputs loaded. The engine
"onednn" is PyTorch with oneDNN at its best for single calls, for the published networks.
"""

import argparse
import importlib
import pickle
import re
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

NETWORKS = runpy.run_path(str(Path(__file__).parents[1] / "examples/networks.py"))
PUBLISHED = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "resnet18": "timm/resnet18.a1_in1k",
}
# The shapes of each network's weights, and of one input.
TRAINED: dict[str, tuple[list[tuple[int, ...]], tuple[int, ...]]] = {
    "cnn": ([(32, 1, 3, 3), (64, 32, 3, 3), (128, 1024), (10, 128)], (1, 8, 8)),
    "cnn28": ([(32, 1, 3, 3), (64, 32, 3, 3), (128, 12544), (10, 128)], (1, 28, 28)),
    "mlp": ([(1024, 784), (1024, 1024), (10, 1024)], (784,)),
}
ROWS = ["minilm 1", "minilm 16", "resnet18 1", "resnet18 8", "cnn 64", "cnn28 64", "mlp 256"]


def loss(nn: Any, parameters: list[Any], x: Any, labels: Any) -> Any:
    *hidden, last = zip(parameters[::2], parameters[1::2], strict=True)
    for weight, bias in hidden:
        if weight.ndim == 2 and x.ndim == 4:
            x = nn.max_pool2d(x, 2).reshape(len(x), -1)
        x = nn.relu(nn.linear(x, weight, bias) if x.ndim == 2 else nn.conv2d(x, weight, bias, 1, 1))
    return nn.cross_entropy(nn.linear(x, *last), labels)


def training_step(xp: Any, nn: Any, parameters: list[Any], *batch: Any) -> Callable[[], Any]:
    if xp.__name__ == "ndfuse":
        ours = nn.adam()

        def step() -> Any:
            value, gradients = xp.value_and_grad(loss, 1)(nn, parameters, *batch)
            parameters[:] = ours.update(parameters, gradients)
            return value

        return step
    theirs = xp.optim.Adam([x.requires_grad_() for x in parameters])

    def their_step() -> Any:
        theirs.zero_grad()
        value = loss(nn, parameters, *batch)
        value.backward()
        theirs.step()
        return value.detach()

    return their_step


def with_onednn(torch: Any) -> Any:
    """PyTorch's functions, but weights are packed once for oneDNN, and channels lie last."""
    ops, packed = torch.ops.mkldnn, {}

    def conv2d(x: Any, weight: Any, bias: Any, stride: int, padding: int) -> Any:
        geometry = [padding] * 2, [stride] * 2, [1, 1], 1
        if weight not in packed:
            packed[weight] = ops._reorder_convolution_weight(weight, *geometry, x.shape)
        x = x.contiguous(memory_format=torch.channels_last)
        return ops._convolution_pointwise(x, packed[weight], bias, *geometry, "none", [], "")

    def linear(x: Any, weight: Any, bias: Any) -> Any:
        if weight not in packed:
            packed[weight] = ops._reorder_linear_weight(weight, x[..., 0].numel())
        return ops._linear_pointwise(x, packed[weight], bias, "none", [], "")

    return types.SimpleNamespace(**vars(torch.nn.functional) | {"conv2d": conv2d, "linear": linear})


def prepare(engine: str, row: str, folder: Path) -> Callable[[], Any]:
    xp = importlib.import_module("ndfuse" if engine == "ndfuse" else "torch")
    nn = with_onednn(xp) if engine == "onednn" else getattr(xp.nn, "functional", xp.nn)
    name, batch = row.split()[0], int(row.split()[1])
    rng = np.random.default_rng(0)

    def load(x: Any) -> Any:
        array = xp.asarray(x.astype("float32") if x.dtype == "float64" else x, copy=True)
        getattr(xp, "eval", id)(array)
        return array

    if name in TRAINED:
        shapes, one = TRAINED[name]
        draws = [rng.normal(size=shape) / np.prod(shape[1:]) ** 0.5 for shape in shapes]
        parameters = [load(x) for weight in draws for x in (weight, np.zeros(len(weight)))]
        inputs = load(rng.random((batch, *one))), load(rng.integers(10, size=batch))
        return training_step(xp, nn, parameters, *inputs)
    weights = {key: load(x) for key, x in np.load(folder / f"{name}.npz").items()}
    if name == "minilm":
        given = [
            rng.integers(1000, 9000, (batch, 128)),
            np.arange(128) < rng.integers(90, 129, (batch, 1)),
        ]
    else:
        given = [rng.normal(size=(batch, 3, 224, 224))]
    arrays = [load(x) for x in given]
    return lambda: NETWORKS[name](nn, weights, *arrays)


def megabytes(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def measure(engine: str, row: str, folder: Path) -> tuple[float, float, Any]:
    call = prepare(engine, row, folder)
    Path("/proc/self/clear_refs").write_text("5")
    before = megabytes("VmRSS")
    result = [np.array(call().tolist()) for _ in range(3)][-1]
    samples: list[float] = []
    while len(samples) < 5 or sum(samples) < 1:
        start = time.perf_counter()
        call().sum().item()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples) * 1e3, megabytes("VmHWM") - before, result


def compare(row: str, folder: str, peer_python: str, rounds: int) -> str:
    pythons = {"ndfuse": sys.executable, "torch": peer_python}
    if row.split()[0] in PUBLISHED:
        pythons["onednn"] = peer_python
    runs = [
        pickle.loads(subprocess.check_output([python, __file__, "--child", engine, row, folder]))
        for _ in range(rounds)
        for engine, python in pythons.items()
    ]
    for run in runs:
        np.testing.assert_allclose(run[2], runs[1][2], rtol=2e-3, atol=2e-4)
    ours, theirs, *packed = np.median(
        np.reshape([run[:2] for run in runs], (rounds, -1, 2)), axis=0
    )
    times = f"{ours[0]:.3g} | {theirs[0]:.3g} | {theirs[0] / ours[0]:.2f}x"
    onednn = f"{packed[0][0]:.3g}" if packed else ""
    return f"| {row.replace(' ', ', ')} | {times} | {onednn} | {ours[1]:.0f} | {theirs[1]:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--only", default="", help="a pattern of the rows to run")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        pickle.dump(measure(args.child[0], args.child[1], Path(args.child[2])), sys.stdout.buffer)
        return
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    print("| Network, batch | ndfuse | PyTorch | Ratio | oneDNN | ndfuse, MB | PyTorch, MB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, model in PUBLISHED.items():
            weights: dict[str, Any] = load_file(hf_hub_download(model, "model.safetensors"))
            np.savez(f"{folder}/{name}.npz", **weights)
        for row in filter(re.compile(args.only).search, ROWS):
            print(compare(row, folder, args.peer_python, args.rounds), flush=True)


if __name__ == "__main__":
    main()
