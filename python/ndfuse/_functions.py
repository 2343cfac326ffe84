"""Makes nanobind's functions behave as Python's do: with a signature, pickling by name, and help.

The work is in `_signatures`, which is imported at first need: `inspect` is slow to import.
"""

import importlib
from collections.abc import Callable
from typing import Any


def _later(name: str) -> Callable[[Any], Any]:
    return lambda function: getattr(importlib.import_module("ndfuse._signatures"), name)(function)


def _reduce(function: Any) -> str | tuple[Any, ...]:
    if hasattr(function, "__self__"):
        return getattr, (function.__self__, function.__name__)
    return str(function.__qualname__)


def additions(members: dict[str, Any]) -> dict[str, Any]:
    """The attributes to set on the type of functions, methods or bound methods, given its own."""
    look_up: Callable[[Any, str], Any] = members["__getattribute__"]
    docstring = _later("docstring")

    def attribute(function: Any, name: str) -> Any:
        return docstring(function) if name == "__doc__" else look_up(function, name)

    added = {
        "__signature__": property(_later("signature")),
        "__reduce__": _reduce,
        "__doc__": property(docstring),
        "__getattribute__": attribute,
    }
    if "__func__" in members:  # A bound method asks its function for the rest.
        return added
    return added | {
        "_short_doc": members["__doc__"],
        "_short_overloads": members["__nb_signature__"],
        "__nb_signature__": property(_later("documented_overloads")),
    }
