"""Which copies of NVIDIA's libraries a process takes. The copies are of the stand-ins."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

STAND_INS = os.environ.get("NDFUSE_TEST_STAND_INS")
pytestmark = pytest.mark.skipif(not STAND_INS, reason="it needs the stand-ins")

# Where pip puts each library, and the stand-in that plays it.
INSTALLED = {
    "cu13/lib/libnvrtc.so.13": "libnvrtc.so.13",
    "cu13/lib/libcufft.so.12": "libcufft.so.12",
    "cu13/lib/libcusparse.so.12": "libcusparse.so.12",
    "cuda_nvrtc/lib/libnvrtc.so.12": "libnvrtc.so.13",
    "cufft/lib/libcufft.so.11": "libcufft.so.12",
}


@pytest.fixture
def run(tmp_path):
    """Runs statements beside pip's packages of both versions, and a driver of the one given."""
    for place, name in INSTALLED.items():
        path = tmp_path / "nvidia" / place
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(STAND_INS, name), path)
        for header in Path(STAND_INS).glob("*.hpp"):
            shutil.copy(header, path.parent)

    def with_driver(version, statements):
        source = f"""import ctypes, ndfuse as nd
driver = ctypes.CDLL({STAND_INS + "/libcuda.so.1"!r}, ctypes.RTLD_GLOBAL)
ctypes.c_int.in_dll(driver, "stand_in_controls").value = {version}
nd.env.default_device = "cuda:0"
try: {statements}
except nd.DeviceError as error: print(error)
print(open("/proc/self/maps").read())"""
        output = subprocess.check_output([sys.executable, "-c", source], cwd=tmp_path, text=True)
        return output.splitlines()[0], set(re.findall(rf"{tmp_path}/nvidia/(\S+)", output))

    return with_driver


TRANSFORM = "print(nd.fft.rfft(nd.ones(4))[0].real)"


def test_the_newest_that_the_driver_runs_is_taken(run):
    assert run(13000, TRANSFORM) == ("4.0", {"cu13/lib/libnvrtc.so.13", "cu13/lib/libcufft.so.12"})
    older = {"cuda_nvrtc/lib/libnvrtc.so.12", "cufft/lib/libcufft.so.11"}
    assert run(12080, TRANSFORM) == ("4.0", older)


def test_a_missing_library_is_not_taken_from_the_other_version(run, tmp_path):
    (tmp_path / "nvidia/cufft/lib/libcufft.so.11").unlink()
    message, loaded = run(12080, TRANSFORM)
    assert re.search(r"cuFFT of CUDA 12: install ndfuse\[cuda12\]", message)
    assert loaded == {"cuda_nvrtc/lib/libnvrtc.so.12"}


def test_the_cusparse_of_the_other_version_is_refused(run):
    load = "ctypes.CDLL('nvidia/cu13/lib/libcusparse.so.12')"
    message, _ = run(12080, f"{load}; nd.sparse.eye_array(3) @ nd.ones(3)")
    assert "that of CUDA 13, and the other libraries are of CUDA 12" in message
