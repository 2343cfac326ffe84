"""The places in other libraries where an array claims to be of another class.

These functions ask `isinstance(x, numpy.ndarray)`, and misread any other array: pandas would take
a mask for the row numbers 0 and 1. Each converts the array once it has its answer. The claim cannot
be made everywhere, because most code then skips its conversion and fails in a compiled routine.
"""

import functools
import sys

from ndfuse import _core

# By the function's name, its package.
AS_NUMPY_ARRAY = {
    "_align_for_op": "pandas",
    "_where": "pandas",
    "is_bool_indexer": "pandas",
    "assert_almost_equal": "numpy",
    "assert_equal": "numpy",
}
# This converts only a list.
AS_LIST = {"_convert_grouper": "pandas"}


def calling_package() -> str:
    """The package whose code called the function that calls this."""
    return str(sys._getframe(2).f_globals.get("__name__", "")).partition(".")[0]


def _claimed(package: str, as_list: bool) -> type:
    if calling_package() != package:
        return _core.Array
    return list if as_list else sys.modules["numpy"].ndarray


def install() -> None:
    for name, package in (AS_NUMPY_ARRAY | AS_LIST).items():
        _core._disguises[name] = functools.partial(_claimed, package, name in AS_LIST)
