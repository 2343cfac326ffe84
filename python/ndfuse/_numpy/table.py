"""The table of native functions, which the modules of each topic fill."""

from collections.abc import Callable
from typing import Any, NamedTuple

type Function = Callable[..., Any]


class Native(NamedTuple):
    function: Function
    # Whether it views or writes its first argument, and so cannot work on a converted copy.
    shares: bool


NATIVES: dict[Any, Native] = {}


def native[F: Function](*originals: Any, shares: bool = False) -> Callable[[F], F]:
    """Makes the decorated function the native one for these functions of NumPy's."""

    def register(function: F) -> F:
        NATIVES.update(dict.fromkeys(originals, Native(function, shares)))
        return function

    return register


def usually[F: Function](function: Function) -> Callable[[F], F]:
    """Says that the usual calls of the decorated function do just what `function` does.

    Those calls, which `quick_calls.cpp` lists, then pass it by.
    """

    def mark(decorated: F) -> F:
        vars(decorated).update(usual_case=function)
        return decorated

    return mark


def same_as(theirs: Any, ours: Any, names: str, shares: bool = False) -> None:
    """For functions that have one name in both namespaces, and whose arguments mean the same."""
    for name in names.split():
        function = getattr(ours, name)
        native(getattr(theirs, name), shares=shares)(getattr(function, "native", function))
