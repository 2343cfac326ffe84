"""Copies a function, so that a later call sees the variables around it as they are now."""

import contextlib
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType
from typing import Any


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


class _Copier:
    """Copies the functions of one module, which share their variables as the originals do.

    It takes only the globals that they name. The others may hold an earlier pullback, and through
    that every one before it.
    """

    def __init__(self, module: dict[str, Any]) -> None:
        self.module = module
        self.globals = {name: module[name] for name in list(module) if name.startswith("__")}
        self.copies: dict[int, Any] = {}

    def value(self, value: Any) -> Any:
        if not isinstance(value, FunctionType) or value.__globals__ is not self.module:
            return value
        if id(value) in self.copies:
            return self.copies[id(value)]
        originals = value.__closure__ or ()
        new = [cell for cell in originals if id(cell) not in self.copies]
        cells = tuple(self.copies.setdefault(id(cell), CellType()) for cell in originals)
        copy = FunctionType(value.__code__, self.globals, None, value.__defaults__, cells)
        copy.__kwdefaults__, copy.__dict__ = value.__kwdefaults__, value.__dict__
        self.copies[id(value)] = copy
        for cell in new:
            with contextlib.suppress(ValueError):  # The variable has no value yet.
                self.copies[id(cell)].cell_contents = self.value(cell.cell_contents)
        for name in _names_in(value.__code__):
            if name in self.module:
                self.globals[name] = self.value(self.module[name])
        return copy


def frozen(function: Any) -> Any:
    """The functions of the same module that it calls by name are frozen with it."""
    if not isinstance(function, FunctionType):
        return function
    return _Copier(function.__globals__).value(function)
