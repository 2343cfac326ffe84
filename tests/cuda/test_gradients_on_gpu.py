"""Gradients and `nn` give on a GPU what they give on the CPU."""

import numpy as np
import pytest

import ndfuse as nd
from ndfuse import nn


def written(x, w):
    y = nd.sin(x)
    y[:, 0, 1:] *= y[:, 1, :-1]
    y[nd.asarray([0, 0], device=x.device)] = x
    return nd.cumulative_sum(nd.sort(y), axis=1) * nd.max(w)


@pytest.mark.parametrize(
    "function",
    [
        written,
        lambda x, w: nn.max_pool2d(nn.conv2d(x, w, None, 2, 1, activation="relu"), 2),
        lambda x, w: nn.scaled_dot_product_attention(x, x, x, is_causal=True) * nd.mean(w),
        lambda x, w: nd.linalg.solve(w + 4 * nd.eye(3, device=w.device), x[:, :, :3]),
        lambda x, w: (x.to_device("cpu") ** 2).to_device(w.device),
    ],
)
def test_like_the_cpu(function):
    rng = np.random.default_rng(0)
    arrays = rng.normal(size=(2, 2, 7, 8)), rng.normal(size=(2, 2, 3, 3))
    found = []
    for device in ("cpu", "cuda:0"):
        value, pullback = nd.vjp(function, *(nd.asarray(x, device=device) for x in arrays))
        results = [value, *pullback(value)]
        assert all(x.device == device for x in results)
        found.append([np.asarray(x.to_device("cpu")) for x in results])
    for on_cpu, on_gpu in zip(*found, strict=True):
        np.testing.assert_allclose(on_gpu, on_cpu, rtol=1e-9, atol=1e-11)
