"""Calls a function later, with the variables around it as they are now."""

from collections.abc import Iterator
from types import CellType, CodeType, FunctionType
from typing import Any

# A variable is a cell of a closure, given by its id, or the name of a global.
type Variables = dict[int | str, Any]

_UNSET = object()


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return _UNSET


def _variables_of(function: FunctionType) -> Variables:
    """Only the globals that it names count, since another may hold an earlier pullback."""
    found: Variables = {id(cell): _contents(cell) for cell in function.__closure__ or ()}
    found |= {name: function.__globals__.get(name, _UNSET) for name in _names_in(function.__code__)}
    return {key: value for key, value in found.items() if value is not _UNSET}


class Frozen:
    """The functions of the same module that it calls by name are frozen with it."""

    def __init__(self, function: Any) -> None:
        self._function = function
        self._noted: dict[FunctionType, Variables] = {}
        waiting = [function] if isinstance(function, FunctionType) else []
        while waiting:
            each = waiting.pop()
            is_helper = isinstance(each, FunctionType) and each.__globals__ is function.__globals__
            if is_helper and each not in self._noted:
                self._noted[each] = _variables_of(each)
                waiting += self._noted[each].values()

    def _outdated(self) -> list[FunctionType]:
        """The functions that would now see other values, directly or through one that they call."""
        found = []
        for function, noted in self._noted.items():
            now = _variables_of(function)
            if any(now.get(key, _UNSET) is not value for key, value in noted.items()):
                found.append(function)
        for callee in found:  # The list grows.
            found += [
                function
                for function, noted in self._noted.items()
                if function not in found and any(value is callee for value in noted.values())
            ]
        return found

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        outdated = self._outdated()
        if not outdated:
            return self._function(*args, **kwargs)
        # The copies share their variables, as the originals do.
        module, cells, copies = dict(self._function.__globals__), dict[int, CellType](), {}
        for old in outdated:
            closure = tuple(
                cells.setdefault(id(cell), CellType()) if id(cell) in self._noted[old] else cell
                for cell in old.__closure__ or ()
            )
            new = copies[id(old)] = FunctionType(
                old.__code__, module, None, old.__defaults__, closure
            )
            new.__kwdefaults__, new.__dict__ = old.__kwdefaults__, old.__dict__
        for old in outdated:
            for key, value in self._noted[old].items():
                if isinstance(key, str):
                    module[key] = copies.get(id(value), value)
                else:
                    cells[key].cell_contents = copies.get(id(value), value)
        return copies[id(self._function)](*args, **kwargs)
