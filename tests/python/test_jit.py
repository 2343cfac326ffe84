"""What the CUDA module does with no GPU."""

import subprocess
import sys

import pytest

import ndfuse as nd
from support import ROOT


def test_no_cuda_library_is_loaded_until_one_is_needed():
    source = "import ndfuse as nd; float(nd.sum(nd.ones(10**6))); nd.env.trim()"
    source += "; print(open('/proc/self/maps').read())"
    mapped = subprocess.check_output([sys.executable, "-c", source], text=True)
    assert "libndfuse" in mapped
    assert not [name for name in ("libcuda", "libnvrtc", "libnvJitLink") if name in mapped]


def test_a_missing_driver_is_named():
    if nd.cuda.device_count() > 0:
        pytest.skip("there is a GPU")
    with pytest.raises(nd.DeviceError, match=r"cuda:0.*(libcuda\.so\.1|cuInit)"):
        nd.ones(3).to_device("cuda:0")


def test_options():
    options = nd.cuda.JitOptions(max_registers=32, error_log_buffer=4)
    options.set("LOG_VERBOSE")
    options.set("info_log_buffer", bytearray(2))
    assert options.remove("max_registers")
    assert [(key, options.get(key)) for key in options.keys()] == [  # noqa: SIM118
        ("error_log_buffer", bytes(4)),
        ("log_verbose", True),
        ("info_log_buffer", bytes(2)),
    ]
    with pytest.raises(TypeError):
        options.set("max_registers", "32")
    with pytest.raises(ValueError, match="registres"):
        options.get("max_registres")


def test_compiling_and_linking():
    unit = nd.cuda.compile(
        "__device__ int f() { return N; }", architecture="sm_90", flags=["-DN=1", "-rdc=true"]
    )
    options = nd.cuda.JitOptions(log_verbose=True)
    linker = nd.cuda.Linker("sm_90").add_source(
        "extern __device__ int f(); __global__ void k(int* x) { *x = f(); }"
    )
    with pytest.raises(nd.CompileError) as error:
        linker.link(options)
    assert "Undefined reference" in error.value.log == options.error_log
    assert linker.add_cubin(unit.cubin).link(options).startswith(b"\x7fELF")
    assert options.error_log == ""


def test_the_example():
    output = subprocess.check_output([sys.executable, ROOT / "examples/own_kernel.py"], text=True)
    assert ("area" if nd.cuda.device_count() > 0 else "sm_90") in output
