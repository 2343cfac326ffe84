"""Gives nanobind's functions a signature and pickling by name, and explains a missing name."""

import inspect
import re
import sys
from typing import Any, NoReturn


def signature(function: Any) -> inspect.Signature | None:
    """From the text that nanobind keeps for stubs. An overloaded function has none."""
    overloads = function.__nb_signature__
    if len(overloads) != 1:
        return None
    text, _, defaults = overloads[0]
    header = re.sub(r"\\=?(\d+)", r"defaults[\1]", text[text.index("(") :])
    scope = {"defaults": defaults}
    exec(f"from __future__ import annotations\ndef like{header}: ...", scope)
    found = inspect.signature(scope["like"])
    parameters = [
        each.replace(kind=each.POSITIONAL_ONLY) if re.fullmatch(r"self|arg\d*", name) else each
        for name, each in found.parameters.items()
    ]
    return found.replace(parameters=parameters[hasattr(function, "__self__") :])


def reduce(function: Any) -> str | tuple[Any, ...]:
    if hasattr(function, "__self__"):
        return getattr, (function.__self__, function.__name__)
    return str(function.__qualname__)


ATTRIBUTES = {"__signature__": property(signature), "__reduce__": reduce}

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
