import numpy as np
import pytest
from hypothesis import settings

from support import LONG

settings.register_profile(
    "ndfuse", deadline=None, database=None, derandomize=True, max_examples=3000 if LONG else 200
)
settings.load_profile("ndfuse")


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield
