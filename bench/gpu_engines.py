"""ndfuse and its peers on a GPU, behind the few calls in which they differ."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

Function = Callable[..., Any]


@dataclass
class Engine:
    name: str
    library: Any
    # The functions of the Array API.
    xp: Any
    # Copies a NumPy array to the GPU.
    load: Function
    # Waits until the arrays that it is given have been computed.
    wait: Function
    fetch: Function
    compiled: Callable[[Function], Function] = lambda function: function
    # The gradient of a function with respect to its first argument.
    grad: Callable[[Function], Function] | None = None


def torch_namespace(torch: Any) -> Any:
    def reduction(function: Any) -> Any:
        return lambda x, axis=None, keepdims=False: function(x, dim=axis, keepdim=keepdims)

    plain = ["atan2", "cos", "exp", "sin", "sqrt", "tanh", "where"]
    reducers = {"max": torch.amax, "min": torch.amin, "sum": torch.sum, "mean": torch.mean}
    return SimpleNamespace(
        **{name: getattr(torch, name) for name in plain},
        **{name: reduction(function) for name, function in reducers.items()},
    )


def engine(name: str) -> Engine:
    """`name` is ndfuse, cupy, torch, torch.compile or jax.jit."""
    lib: Any = importlib.import_module(name.split(".")[0])
    if name == "ndfuse":
        return Engine(
            name,
            lib,
            lib,
            load=partial(lib.asarray, device="cuda:0"),
            wait=lib.eval,
            fetch=lambda x: np.asarray(x.to_device("cpu")),
            grad=lib.grad,
        )
    if name == "cupy":
        xp = SimpleNamespace(**vars(lib) | {"atan2": lib.arctan2})
        device = lib.cuda.Device()
        return Engine(name, lib, xp, lib.asarray, lambda *_: device.synchronize(), lib.asnumpy)
    if name == "jax.jit":
        lib.config.update("jax_enable_x64", True)
        return Engine(
            name,
            lib,
            lib.numpy,
            load=lib.numpy.asarray,
            wait=lambda *arrays: lib.block_until_ready(arrays),
            fetch=np.asarray,
            compiled=lib.jit,
            grad=lib.grad,
        )
    # ndfuse rounds no product's operands unless it is asked to.
    lib.backends.cudnn.allow_tf32 = False
    return Engine(
        name,
        lib,
        torch_namespace(lib),
        load=lambda x: lib.from_numpy(x).cuda(),
        wait=lambda *_: lib.cuda.synchronize(),
        fetch=lambda x: x.detach().cpu().numpy(),
        compiled=partial(lib.compile, dynamic=False) if name == "torch.compile" else lambda f: f,
        grad=lib.func.grad,
    )
