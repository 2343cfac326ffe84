"""Packs a build's GPU tests and benchmarks, with all that they load, into one archive."""

import importlib.util
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = [
    "bench/*.py",
    "examples/*.py",
    "tests/cuda/*.py",
    "tests/python/dense.py",
    "tests/python/sparse_checks.py",
    "tests/python/function_cases.py",
]
PURE_PACKAGES = [
    *["pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments"],
    *["xdist", "execnet"],
]
STAND_INS = [
    "libcuda.so.1",
    "libnvrtc.so.13",
    "libcufft.so.12",
    "libcublas.so.13",
    "libcusolver.so.12",
    "libcusparse.so.12",
    "kernel_shim.hpp",
    "kernel_interface.hpp",
]
LARGEST_BYTES = 55_000_000


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
    else:
        shutil.copy(source, target)


def add_library(folder: Path, library: Path) -> None:
    """Keeps all its names, as OpenBLAS is also loaded as BLAS and as LAPACK."""
    if (folder / library.name).exists():
        return
    copy(library, folder / library.name)
    for other in library.parent.glob("lib*.so*"):
        if other.is_symlink() and other.resolve() == library:
            (folder / other.name).symlink_to(library.name)


def add_libraries(bundle: Path, build: Path) -> None:
    """Adds what the binaries load from the build and its environment, and points them at that."""
    binaries = [
        bundle / "ndfuse_tests",
        *bundle.glob("lib/*"),
        *bundle.glob("python/ndfuse/*.so"),
        *bundle.glob("stand-ins/lib*"),
    ]
    for binary in binaries:
        loaded = subprocess.check_output(["ldd", binary], text=True)
        if "not found" in loaded:
            sys.exit(f"{binary.name} lacks a library:\n{loaded}")
        for path in re.findall(r"\S+ => (\S+)", loaded):
            # In lib/, a stand-in would be opened in place of the real driver.
            if Path(path).name not in STAND_INS and any(
                Path(path).resolve().is_relative_to(Path(top).resolve())
                for top in (sys.prefix, build)
            ):
                add_library(bundle / "lib", Path(path).resolve())
    for binary in {path.resolve() for path in [*binaries, *bundle.glob("lib/*")]}:
        to_top = "../" * (len(binary.relative_to(bundle.resolve()).parts) - 1)
        subprocess.run(["strip", "--strip-debug", binary], check=True)
        subprocess.run(
            ["patchelf", "--set-rpath", f"$ORIGIN:$ORIGIN/{to_top}lib", binary], check=True
        )


def main(build: Path, archive: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        bundle = Path(folder) / "ndfuse-gpu"
        copy(ROOT / "tools/gpu_bundle_run", bundle / "run")
        copy(build / "tests/cpp/ndfuse_tests", bundle / "ndfuse_tests")
        copy(build / "python/ndfuse", bundle / "python/ndfuse")
        for module in (build / "src").glob("libndfuse_*.so"):
            copy(module, bundle / "lib" / module.name)
        for source in (path for pattern in SOURCES for path in ROOT.glob(pattern)):
            copy(source, bundle / source.relative_to(ROOT))
        for name in STAND_INS:
            copy(build / "tests/cuda" / name, bundle / "stand-ins" / name)
        for name in PURE_PACKAGES:
            spec = importlib.util.find_spec(name)
            assert spec is not None, name
            origin = Path(spec.origin or "")
            package = origin.parent if spec.submodule_search_locations else origin
            copy(package, bundle / "test-tools" / package.name)
        add_libraries(bundle, build)
        shutil.make_archive(str(archive).removesuffix(".tar.gz"), "gztar", folder, bundle.name)
    if archive.stat().st_size > LARGEST_BYTES:
        sys.exit(f"{archive} is over {LARGEST_BYTES} bytes")
    print(archive)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
