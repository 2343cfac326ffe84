"""Explains a name of NumPy's, SciPy's or JAX's that a module of `ndfuse` lacks."""

import functools
import re
import sys
from typing import NoReturn

# What to use instead, by the name after "ndfuse.".
INSTEAD = {
    "absolute": "abs",
    "amax": "max",
    "amin": "min",
    "array": "asarray",
    "concatenate": "concat",
    "cumprod": "cumulative_prod",
    "cumsum": "cumulative_sum",
    "hessian": "jvp of grad, which gives the Hessian times a vector",
    "jacfwd": "jvp, once for each column of the Jacobian",
    "jacobian": "vjp, whose pullback gives one row of the Jacobian at a time",
    "jacrev": "vjp, whose pullback gives one row of the Jacobian at a time",
    "mod": "remainder",
    "ndarray": "Array",
    "percentile": "quantile, whose q is from 0 to 1",
    "power": "pow",
    "transpose": "permute_dims",
    "unique": "unique_values",
    "vmap": "Array's broadcasting, or scan for a loop",
    "linalg.norm": "linalg.vector_norm or matrix_norm",
    "sparse.coo_matrix": "sparse.coo_array",
    "sparse.csc_matrix": "sparse.csc_array",
    "sparse.csr_matrix": "sparse.csr_array",
    "sparse.diags": "sparse.diags_array",
    "sparse.eye": "sparse.eye_array",
    "sparse.identity": "sparse.eye_array",
    "sparse.linalg": "sparse itself, which has the solvers",
    "sparse.splu": "sparse.lu",
    "sparse.spsolve": "sparse.solve",
}


def _hint(module: str, name: str) -> str:
    path = f"{module}.{name}".removeprefix("ndfuse.")
    package = vars(sys.modules["ndfuse"])
    if path in INSTEAD:
        return f"; use ndfuse.{INSTEAD[path]}"
    if (short := re.sub("^arc", "a", path)) in package:
        return f"; use ndfuse.{short}"
    if path in vars(package["linalg"]):
        return f"; use ndfuse.linalg.{name}"
    if module == "ndfuse.random":
        return "; draw from the generator that ndfuse.random.default_rng(seed) returns"
    if module == "ndfuse.sparse":
        return "; for SciPy's own functions, convert the matrix with to_scipy()"
    return "; for all of NumPy's names, use `import ndfuse.numpy as np`"


def _missing(module: str, name: str) -> NoReturn:
    hint = "" if name.startswith("_") else _hint(module, name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}{hint}")


def install() -> None:
    for module in ("ndfuse", "ndfuse.fft", "ndfuse.linalg", "ndfuse.random", "ndfuse.sparse"):
        vars(sys.modules[module])["__getattr__"] = functools.partial(_missing, module)
