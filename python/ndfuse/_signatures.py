"""Reads a nanobind function's overloads, for its signature, its help, and why a call fails."""

import functools
import inspect
import re
from typing import Any

import ndfuse as nd
from ndfuse import _help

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


def _unbound(function: Any) -> Any:
    return getattr(function, "__func__", function)


def _overloads(function: Any) -> tuple[Overload, ...]:
    return tuple(_unbound(function)._short_overloads)


def signature(function: Any) -> inspect.Signature | None:
    """An overloaded function has none."""
    first, *others = _overloads(function)
    if others:
        return None
    found = _signature(first)
    return found.replace(parameters=[*found.parameters.values()][hasattr(function, "__self__") :])


def _details(function: Any) -> str:
    if not function.__module__ or re.match(r"_(?!_init__)", function.__name__):
        return ""
    names = {name: None for each in _overloads(function) for name in _signature(each).parameters}
    return _help.details(function.__module__, function.__qualname__, names)


def documented_overloads(function: Any) -> tuple[Overload, ...]:
    """What the type stubs are made from, and so what an editor shows."""
    return tuple(
        (text, f"{doc or ''}{_details(function)}".strip() or None, defaults)
        for text, doc, defaults in _overloads(function)
    )


def docstring(function: Any) -> str:
    return f"{_unbound(function)._short_doc}{_details(_unbound(function))}"


def _wrong_storage(function: Any, types: tuple[type, ...]) -> str | None:
    """A sparse matrix where dense arrays are wanted is a mistake that deserves its own words."""
    takes_sparse = any("Sparse" in text for text, _, _ in _overloads(function))
    modules = [each.__module__ for each in types]
    if takes_sparse or function.__module__ == "ndfuse.sparse":
        return None
    if not any(x.startswith(("ndfuse.sparse", "scipy.sparse")) for x in modules):
        return None
    name = function.__name__
    advice = f"use ndfuse.sparse.{name}, or " if hasattr(nd.sparse, name) else ""
    return f"{name}() takes dense arrays, not a sparse one: {advice}convert it with toarray()"


# `ndfuse.numpy` makes calls that do not fit again and again, before it hands them to NumPy.
@functools.lru_cache(maxsize=256)
def complaint(
    function: Any, types: tuple[type, ...], keywords: tuple[str, ...] | None
) -> str | None:
    """Why no overload takes arguments of these types, the last of which have these keywords.

    None if nanobind's list of overloads says it best.
    """
    signatures = [_signature(each) for each in _overloads(function)]
    given, reason = dict.fromkeys(keywords or ()), ""
    for each in signatures:
        try:
            each.bind(*types[: len(types) - len(given)], **given)
        except TypeError as error:
            reason = f": {error}"
        else:
            return _wrong_storage(function, types)
    parameters = [each for name, each in signatures[-1].parameters.items() if name != "self"]
    names = [each.name for each in parameters]
    for keyword in given:
        if keyword not in names and all(each.kind != each.VAR_KEYWORD for each in parameters):
            reason = f" got an unexpected keyword argument {keyword!r}"
    bare = [each.replace(annotation=each.empty) for each in parameters]
    name = function.__qualname__.removesuffix(".__init__")
    return f"{name}(){reason}; it takes {inspect.Signature(bare)}"
