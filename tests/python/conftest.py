import numpy as np
import pytest
from hypothesis import settings

import ndfuse as nd
from support import LONG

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
