"""Makes nanobind's functions behave as Python's do: with a signature, pickling by name, full help,
and a plain message for arguments that do not fit."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any

# nanobind describes an overload by its `def` line, its docstring, and the values of its defaults.
type Overload = tuple[str, str | None, Any]


def _signature(overload: Overload) -> inspect.Signature:
    text, _, defaults = overload
    header = re.sub(r"\\=?(\d+)", r"defaults[\1]", text[text.index("(") :])
    scope = {"defaults": defaults}
    exec(f"from __future__ import annotations\ndef like{header}: ...", scope)
    found = inspect.signature(scope["like"])
    parameters = [
        each.replace(kind=each.POSITIONAL_ONLY) if name == "self" else each
        for name, each in found.parameters.items()
    ]
    return found.replace(parameters=parameters)


def _overloads(function: Any) -> tuple[Overload, ...]:
    function = getattr(function, "__func__", function)
    return tuple(function._short_overloads)


def signature(function: Any) -> inspect.Signature | None:
    """An overloaded function has none."""
    first, *others = _overloads(function)
    if others:
        return None
    found = _signature(first)
    return found.replace(parameters=[*found.parameters.values()][hasattr(function, "__self__") :])


def reduce(function: Any) -> str | tuple[Any, ...]:
    if hasattr(function, "__self__"):
        return getattr, (function.__self__, function.__name__)
    return str(function.__qualname__)


def _details(function: Any) -> str:
    if not function.__module__ or re.match(r"_(?!_init__)", function.__name__):
        return ""
    from ndfuse import _help

    names = {name: None for each in _overloads(function) for name in _signature(each).parameters}
    return _help.details(function.__module__, function.__qualname__, names)


def _documented_overloads(function: Any) -> tuple[Overload, ...]:
    """What the type stubs are made from, and so what an editor shows."""
    return tuple(
        (text, f"{doc or ''}{_details(function)}".strip() or None, defaults)
        for text, doc, defaults in _overloads(function)
    )


def _docstring(function: Any) -> str:
    function = getattr(function, "__func__", function)
    return f"{function._short_doc}{_details(function)}"


def additions(members: dict[str, Any]) -> dict[str, Any]:
    """The attributes to set on the type of functions, methods or bound methods, given its own."""
    look_up: Callable[[Any, str], Any] = members["__getattribute__"]

    def attribute(function: Any, name: str) -> Any:
        return _docstring(function) if name == "__doc__" else look_up(function, name)

    added = {
        "__signature__": property(signature),
        "__reduce__": reduce,
        "__doc__": property(_docstring),
        "__getattribute__": attribute,
    }
    if "__func__" in members:  # A bound method asks its function for the rest.
        return added
    return added | {
        "_short_doc": members["__doc__"],
        "_short_overloads": members["__nb_signature__"],
        "__nb_signature__": property(_documented_overloads),
    }


# `ndfuse.numpy` makes calls that do not fit again and again, before it hands them to NumPy.
@functools.lru_cache(maxsize=256)
def complaint(function: Any, positional: int, keywords: tuple[str, ...] | None) -> str | None:
    """Why no overload takes so many arguments and these keywords. None if types are at fault."""
    signatures = [_signature(each) for each in _overloads(function)]
    given, reason = dict.fromkeys(keywords or ()), ""
    for each in signatures:
        try:
            each.bind(*range(positional), **given)
        except TypeError as error:
            reason = f": {error}"
        else:
            return None
    parameters = [each for name, each in signatures[-1].parameters.items() if name != "self"]
    names = [each.name for each in parameters]
    for keyword in given:
        if keyword not in names and all(each.kind != each.VAR_KEYWORD for each in parameters):
            reason = f" got an unexpected keyword argument {keyword!r}"
    bare = [each.replace(annotation=each.empty) for each in parameters]
    name = function.__qualname__.removesuffix(".__init__")
    return f"{name}(){reason}; it takes {inspect.Signature(bare)}"
