"""The Python front on a GPU, with NumPy as the oracle."""

import os
import runpy
from pathlib import Path

import numpy as np
import pytest

import ndfuse as nd

ROOT = Path(__file__).resolve().parents[2]
WORKLOADS = runpy.run_path(ROOT / "bench/workloads.py")["WORKLOADS"]


def host(x):
    assert x.device == "cuda:0"
    return np.asarray(x.to_device("cpu"))


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_workloads_agree_with_numpy(name):
    function, dtype, shapes = WORKLOADS[name]
    rng = np.random.default_rng(0)
    shrink = {
        1 << 24: 70_001,
        1 << 22: 5001,
        4096: 300,
        16384: 50,
        3000: 99,
        20000: 200,
        100000: 900,
    }
    inputs = [rng.random([shrink.get(n, n) for n in shape]).astype(dtype) for shape in shapes]
    expected = function(np, *(x.astype("float64") for x in inputs))
    tolerance = 20 * np.finfo(dtype).eps
    np.testing.assert_allclose(
        host(function(nd, *map(nd.asarray, inputs))), expected, tolerance, tolerance
    )


def test_python_values_follow_the_default_device():
    x = nd.asarray([[1, 2], [3, 4]])
    x[0] = [5, 6]
    x[1, 0], x[1, 1] = x[1, 1], x[1, 0]
    assert host(x + np.array([10, 20])).tolist() == [[15, 26], [14, 23]]
    assert (int(x[0, 1]), str(x[1])) == (6, "[4 3]")
    assert host(nd.asarray(range(5000)))[-1] == 4999
    assert host(nd.asarray([x[0], x[1]])).tolist() == [[5, 6], [4, 3]]
    assert nd.asarray(np.ones(2), copy=False).device == nd.asarray(x, device="cpu").device == "cpu"
    with pytest.raises(nd.DeviceError, match="to_device"):
        np.asarray(x)


class Foreign:
    """Another library's array, as far as ndfuse can tell."""

    def __init__(self, x):
        self.x, self.streams = x, []
        self.__dlpack_device__ = x.__dlpack_device__

    def __dlpack__(self, *, stream, max_version):
        self.streams.append(stream)
        return self.x.__dlpack__(stream=stream, max_version=max_version)


def test_dlpack_shares_memory_and_names_its_stream():
    x = nd.arange(6.0) + 1
    foreign = Foreign(x[::2])
    assert foreign.__dlpack_device__() == (2, 0)
    with nd.Context():
        shared = nd.from_dlpack(foreign)
        assert foreign.streams == [nd.cuda.stream()]
        before = shared * 1
        shared += 10
    assert host(x).tolist() == [11, 2, 13, 4, 15, 6]
    assert host(before).tolist() == [1, 3, 5]
    assert np.from_dlpack(x, device="cpu")[0] == 11
    for stream in (None, 1, 2, -1):
        x.__dlpack__(stream=stream)
    with pytest.raises(ValueError, match="not 0"):
        x.__dlpack__(stream=0)
    with pytest.raises(BufferError, match="copy"):
        x.__dlpack__(dl_device=(1, 0), copy=False)


@pytest.mark.skipif("NDFUSE_TEST_STAND_INS" in os.environ, reason="peers need a real GPU")
@pytest.mark.parametrize("peer", ["torch", "cupy"])
def test_exchange_with(peer):
    library = pytest.importorskip(peer)
    x = nd.arange(1 << 24) * 2
    theirs = library.from_dlpack(x)
    theirs += 1
    assert int(nd.max(nd.from_dlpack(theirs) - nd.arange(1 << 24) * 2)) == 1
    nd.from_dlpack(theirs)[-1] = -5
    assert int(theirs[-1]) == -5


def test_numbers_take_the_size_of_their_parameter():
    source = """extern "C" __global__ void store(
        double* out, float a, double b, int c, long long d, short e) {
      out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = e;
    }"""
    store = nd.cuda.Module.from_source(source).kernel("store")
    out = nd.zeros(5)
    store(out, 0.5, 0.1, -3, 2**40, np.int16(7), grid=1, block=(1, 1))
    assert host(out).tolist() == [0.5, 0.1, -3, 2**40, 7]
    with pytest.raises(nd.DTypeError, match="parameter 4"):
        store(out, 0.5, 0.1, 2**40, 0, 0, grid=1, block=1)
    with pytest.raises(nd.DTypeError, match="parameter 2"):
        store(out, np.float64(1), 0.1, 0, 0, 0, grid=1, block=1)


def test_the_example():
    area = runpy.run_path(ROOT / "examples/own_kernel.py")["mandelbrot_area"](200)
    assert area == pytest.approx(1.51, abs=0.03)


def test_the_profile_has_passes_and_memory_on_the_gpu():
    with nd.Context(profiling=True, default_device="cuda:0") as context:
        nd.eval(nd.exp(nd.ones(1000)))
    profile = context.profile()
    assert [(p.ops, p.device) for p in profile.passes] == [("fill", "cuda:0"), ("exp", "cuda:0")]
    assert max(sample.bytes for sample in profile.memory) == context.device_peak("cuda:0") == 16000
