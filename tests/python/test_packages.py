"""Each package is installed outside the checkout, and runs the k-means example there."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from sklearn.datasets import load_wine

from support import BUILD, LONG, ROOT, lloyd

SYSTEM = {"PATH": "/usr/bin:/bin"}
DEVELOPER = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
long_only = pytest.mark.skipif(not LONG, reason="it builds the library anew; run ./dev test --long")


def run(*command, env=SYSTEM, **options):
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("moved")
    for archive in dist.glob("*.tar.gz"):
        run("tar", "xf", archive, "--strip-components=1", "-C", folder)
    return folder


@pytest.fixture
def application(tmp_path):
    for name in ("kmeans.cpp", "kmeans.c", "kmeans.py"):
        shutil.copy(ROOT / "examples" / name, tmp_path)
    np.save(tmp_path / "wine.npy", load_wine().data)
    return tmp_path


def assert_clusters(folder, *command, env=SYSTEM):
    output = run(*command, "wine.npy", "3", cwd=folder, env=env)
    inertia = float(re.search(r"inertia: +(\S+)", output)[1])
    assert inertia == pytest.approx(lloyd(load_wine().data, 3)[1], rel=1e-12)


def system_compilers():
    if not shutil.which("g++-12", path=SYSTEM["PATH"]):
        pytest.skip("GCC 12 is not installed")
    return {"CC": "gcc-12", "CXX": "g++-12", **SYSTEM}


def manual_snippet(word):
    snippets = re.findall(r"```cmake\n(.*?)```", (ROOT / "docs/start.md").read_text(), re.DOTALL)
    return next(snippet for snippet in snippets if word in snippet)


def build_with_cmake(folder, snippet, *options, env):
    start = "cmake_minimum_required(VERSION 3.25)\nproject(application CXX)\n"
    (folder / "CMakeLists.txt").write_text(start + snippet)
    cmake, ninja = shutil.which("cmake"), shutil.which("ninja")
    generator = ["-GNinja", f"-DCMAKE_MAKE_PROGRAM={ninja}"]
    run(cmake, "-S", folder, "-B", folder / "build", *generator, *options, env=env)
    run(cmake, "--build", folder / "build", "-j", str(len(os.sched_getaffinity(0))), env=env)


def test_find_package(prefix, application):
    search = f"-DCMAKE_PREFIX_PATH={prefix}"
    build_with_cmake(application, manual_snippet("find_package"), search, env=system_compilers())
    assert_clusters(application, "build/kmeans")


def test_pkg_config_and_c(prefix, application):
    search = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = run(shutil.which("pkg-config"), "--cflags", "--libs", "ndfuse", env=search).split()
    compiler = [system_compilers()["CC"], "-std=c99", "-Wall", "-Wpedantic", "-Werror"]
    run(*compiler, "kmeans.c", *flags, f"-Wl,-rpath,{prefix}/lib", cwd=application)
    assert_clusters(application, "./a.out")


def test_the_archive_needs_nothing_of_the_build(prefix, application):
    for binary in [prefix / "bin/ndfuse", *prefix.glob("lib/libndfuse*")]:
        assert not re.search(f"not found|{ROOT}|{sys.prefix}", run("ldd", binary))
    assert (prefix / "lib/libndfuse.so").stat().st_size < 25_000_000
    (application / "a.mtx").write_text(
        "%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 2\n1 2 1\n2 2 4\n"
    )
    run(prefix / "bin/ndfuse", "solve", "a.mtx", "-o", "x.npy", cwd=application)
    np.testing.assert_allclose(np.load(application / "x.npy"), [1, 1])


def bare_environment(folder, *options):
    run(sys.executable, "-m", "venv", *options, folder / "venv")
    return folder / "venv/bin/python"


def test_wheels(dist, application):
    python = bare_environment(application)
    install = [python, "-m", "pip", "install", "--no-index", "--find-links", dist]
    run(*install, "ndfuse")
    assert_clusters(application, python, "kmeans.py")
    probe = """if True:
        import importlib.util, ndfuse as nd
        assert not importlib.util.find_spec("numpy")
        print(nd.linalg.svdvals(nd.eye(40) * 3)[0])
        try:
            print(nd.fft.rfft(nd.ones(4))[0].real, nd.sparse.solve(nd.sparse.eye_array(1), [5]))
        except nd.DeviceError as error:
            print(error)
    """
    assert re.fullmatch(r"3\.0\n.*libndfuse_fftw.*\n", run(python, "-c", probe))
    run(*install, "ndfuse-gpl")
    assert run(python, "-c", probe) == "3.0\n4.0 [5.]\n"


@pytest.mark.skipif(not LONG, reason="it downloads gigabytes; run ./dev test --long")
@pytest.mark.parametrize("major", [12, 13])
def test_a_kernel_compiles_and_links_with_each_extra(major, dist, application):
    python = bare_environment(application)
    run(python, "-m", "pip", "install", "-f", dist, f"ndfuse[cuda{major}]", env=DEVELOPER)
    probe = """if True:
        import ndfuse as nd
        source = 'extern "C" __global__ void one(int* x) { *x = 1; }'
        assert nd.cuda.Linker("sm_90").add_source(source).link().startswith(b"\\177ELF")
        print(open("/proc/self/maps").read())
    """
    loaded = set(re.findall(r"/\S+/libnv\S+", run(python, "-c", probe)))
    assert all(path.startswith(str(application)) and f".so.{major}" in path for path in loaded)
    assert len(loaded) == 3
    shutil.rmtree(application / "venv")


def test_gpl_code_and_licences_are_in_the_right_wheel(dist):
    free, gpl = (
        " ".join(zipfile.ZipFile(next(dist.glob(f"{name}-*-cp312-abi3-*.whl"))).namelist())
        for name in ("ndfuse", "ndfuse_gpl")
    )
    for word in ("fftw", "cholmod", "umfpack", "klu", "spqr"):
        assert word not in free
        assert re.search(f"licenses/(lib)?{word}", gpl)
    for word in ("openblas", "sleef", "hwy", "c-blosc2", "nanobind"):
        assert re.search(f"licenses/(lib)?{word}", free)


def test_memory_is_shared_with_vectors_spans_and_eigen():
    output = run(BUILD / "examples/shared_memory").split()
    assert " ".join(output) == "vector: 40 Eigen: 1 2 3 span: 14 array: [14. 0.]"


@long_only
def test_fetch_content(application):
    commit = run("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    options = [f"-DNDFUSE_URL=file://{ROOT}", f"-DNDFUSE_COMMIT={commit}"]
    build_with_cmake(application, manual_snippet("FetchContent"), *options, env=DEVELOPER)
    assert_clusters(application, "build/kmeans")


@long_only
def test_pip_builds_from_a_git_url(application):
    python = bare_environment(application)
    install = [python, "-m", "pip", "install", f"git+file://{ROOT}"]
    hidden = ["-Ccmake.args=-DCMAKE_FIND_ROOT_PATH=/none;-DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY"]
    with pytest.raises(AssertionError, match='package configuration file provided by "OpenBLAS"'):
        run(*install, *hidden, env=DEVELOPER)
    run(*install, env=DEVELOPER)
    assert_clusters(application, python, "kmeans.py")
