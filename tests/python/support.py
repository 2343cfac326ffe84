"""What the tests share: dtypes, sample arrays, and comparison with NumPy."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import ndfuse as nd

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("NDFUSE_BUILD_DIR", ROOT / "build" / "release"))
LONG = bool(os.environ.get("NDFUSE_LONG_TESTS"))

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float16", "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
# bfloat16 aside, which NumPy lacks.
DTYPES = ["bool", *INTEGERS, *FLOATS, *COMPLEX]


def data_file(name):
    folder = os.environ.get("NDFUSE_TEST_DATA")
    if not folder:
        pytest.skip("NDFUSE_TEST_DATA does not name the folder of public data files")
    return Path(folder) / name


def built(source, folder):
    """The program made from one C or C++ file."""
    compiler = ["gcc", "-std=c99"] if source.suffix == ".c" else ["g++", "-std=c++20"]
    library = [f"-I{ROOT}/include", f"-L{BUILD}/src", f"-Wl,-rpath,{BUILD}/src", "-lndfuse"]
    library.append(f"-I{BUILD}/generated/include")
    program = folder / source.stem
    subprocess.run([*compiler, "-Wall", "-Werror", source, *library, "-o", program], check=True)
    return program


def snippets(page, language, folder):
    """The programs on a page of the manual. The tutorial's is in pieces, and needs its table."""
    found = re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    if page.name != "tutorial.md" or not found:
        return found
    subprocess.run(
        [sys.executable, ROOT / "tools/diabetes.py", "diabetes.csv"], cwd=folder, check=True
    )
    return ["".join(found)]


def run_python(source, **variables):
    """Runs `source` in an interpreter of its own, after `import ndfuse as nd`."""
    command = [sys.executable, "-c", f"import ndfuse as nd\n{textwrap.dedent(source)}"]
    return subprocess.run(
        command,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
        timeout=300,
    )


def sample(shape, dtype="float64", seed=0):
    """Small values of both signs."""
    rng = np.random.default_rng(seed)
    kind = np.dtype(dtype).kind
    values = rng.uniform(0 if kind == "u" else -9, 9, shape)
    if kind == "c":
        values = values + 1j * rng.uniform(-9, 9, shape)
    return np.asarray(values > 0 if kind == "b" else values).astype(dtype)


def to_nd(x):
    if x.dtype == ml_dtypes.bfloat16:
        return nd.astype(nd.asarray(x.astype("float32")), nd.bfloat16)
    return nd.asarray(x)


def to_numpy(x):
    if x.dtype == nd.bfloat16:
        return np.asarray(nd.astype(x, nd.float32)).astype(ml_dtypes.bfloat16)
    return np.asarray(x)


def assert_same(actual, expected):
    """The same dtype, shape and values."""
    assert isinstance(actual, nd.Array)
    np.testing.assert_array_equal(to_numpy(actual), expected, strict=True)


def assert_close(actual, expected, rtol, atol=0):
    np.testing.assert_allclose(to_numpy(actual), expected, rtol=rtol, atol=atol, strict=True)


def lloyd(table, k):
    spread = table.std(axis=0)
    x = (table - table.mean(axis=0)) / np.where(spread > 0, spread, 1)
    centres, previous = x[:: len(x) // k][:k], None
    while True:
        distances = ((x[:, None] - centres) ** 2).sum(axis=2)
        labels = distances.argmin(axis=1)
        if np.array_equal(labels, previous):
            return labels, distances.min(axis=1).sum()
        centres, previous = np.array([x[labels == j].mean(axis=0) for j in range(k)]), labels
