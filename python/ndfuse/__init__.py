"""NumPy-style arrays whose operations run as fused, vectorised, threaded passes."""

import math as _math

from ndfuse import _core, _hints, _members, _nvidia
from ndfuse import blas as blas
from ndfuse import cuda as cuda
from ndfuse import fft as fft
from ndfuse import linalg as linalg
from ndfuse import nn as nn
from ndfuse import random as random
from ndfuse import results as results
from ndfuse import sparse as sparse
from ndfuse import special as special
from ndfuse._archive import Archive as Archive
from ndfuse._autodiff import *  # noqa: F403
from ndfuse._core import *  # noqa: F403
from ndfuse._custom_rules import *  # noqa: F403
from ndfuse._errors import *  # noqa: F403
from ndfuse._info import __array_namespace_info__ as __array_namespace_info__
from ndfuse._scan import scan as scan
from ndfuse.sparse import SparseArray as SparseArray

_hints.install()
_members.install()
_nvidia.add_search_paths()

__version__ = _core.__version__
__array_api_version__ = "2025.12"

# This reads the NDFUSE_ variables, and raises an ArgumentError that names one that is wrong.
env = _core.Environment._instance()

bool = _core.DType("bool")
int8 = _core.DType("int8")
int16 = _core.DType("int16")
int32 = _core.DType("int32")
int64 = _core.DType("int64")
uint8 = _core.DType("uint8")
uint16 = _core.DType("uint16")
uint32 = _core.DType("uint32")
uint64 = _core.DType("uint64")
float16 = _core.DType("float16")
bfloat16 = _core.DType("bfloat16")
float32 = _core.DType("float32")
float64 = _core.DType("float64")
complex64 = _core.DType("complex64")
complex128 = _core.DType("complex128")

e = _math.e
inf = _math.inf
nan = _math.nan
pi = _math.pi
newaxis = None
