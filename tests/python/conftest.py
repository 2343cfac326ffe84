import fcntl
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import settings

import ndfuse as nd
from support import BUILD, LONG, ROOT

settings.register_profile(
    "ndfuse", deadline=None, database=None, derandomize=True, max_examples=3000 if LONG else 200
)
settings.load_profile("ndfuse")


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


@pytest.fixture(autouse=True)
def like_numpy(request):
    """Importing ndfuse.numpy changes all arrays, which only the modules that say so may see."""
    nd._fallback.be_like_numpy(getattr(request.module, "LIKE_NUMPY", False))


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    """The folder of packages, which the first of pytest's workers to ask makes for all."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with (shared / "dist.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / "dist").exists():
            env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
            command = [sys.executable, ROOT / "tools/package.py", BUILD, shared / "part"]
            subprocess.run(command, env=env, check=True)
            (shared / "part").rename(shared / "dist")
    return shared / "dist"
