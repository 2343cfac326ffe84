"""Lets `ndfuse.numpy.X` be imported for every module `numpy.X`."""

import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import sys
from types import ModuleType
from typing import Any

import numpy as np

from ndfuse._numpy import generators
from ndfuse._numpy.mirror import mirror

# These call what they are given, which must get the caller's own arrays.
_CALLERS = "assert_no_gc_cycles assert_no_warnings assert_raises assert_raises_regex assert_warns"


def _own_names(name: str) -> dict[str, Any]:
    if name == "numpy.random":
        return generators.STAND_INS
    if name == "numpy.testing":
        callers = [*_CALLERS.split(), "measure", "rundocs", "run_threaded"]
        return {each: getattr(np.testing, each) for each in callers if hasattr(np.testing, each)}
    return {}


class Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(
        self, fullname: str, path: Any, target: Any = None
    ) -> importlib.machinery.ModuleSpec | None:
        if not fullname.startswith("ndfuse.numpy."):
            return None
        if importlib.util.find_spec(fullname.removeprefix("ndfuse.")) is None:
            return None
        return importlib.machinery.ModuleSpec(fullname, self, is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        mirror(module)
        vars(module).update(_own_names(module.__name__.removeprefix("ndfuse.")))


def install() -> None:
    sys.meta_path.append(Importer())
