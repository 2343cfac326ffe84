"""Explains a name that `ndfuse` lacks."""

import re
import sys
from typing import NoReturn

# NumPy's names for what `ndfuse` calls otherwise.
RENAMED = {
    "absolute": "abs",
    "amax": "max",
    "amin": "min",
    "array": "asarray",
    "concatenate": "concat",
    "cumprod": "cumulative_prod",
    "cumsum": "cumulative_sum",
    "mod": "remainder",
    "ndarray": "Array",
    "percentile": "quantile",
    "power": "pow",
    "transpose": "permute_dims",
    "unique": "unique_values",
}


def missing_name(name: str) -> NoReturn:
    package = vars(sys.modules["ndfuse"])
    own = RENAMED.get(name, re.sub("^arc", "a", name))
    hint = ""
    if own in package:
        hint = f"; use ndfuse.{own}"
    elif not name.startswith("_") and hasattr(package["linalg"], name):
        hint = f"; use ndfuse.linalg.{name}"
    elif not name.startswith("_"):
        hint = "; for all of NumPy's names, use `import ndfuse.numpy as np`"
    raise AttributeError(f"module 'ndfuse' has no attribute {name!r}{hint}")
