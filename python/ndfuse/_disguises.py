"""The places in other libraries where an array claims to be of another class.

These functions ask `isinstance(x, numpy.ndarray)`, and misread any other array: pandas would take
a mask for the row numbers 0 and 1, and a Series would share the array's memory where it should
copy. Each converts the array once it has its answer. The claim cannot be made everywhere, because
most code then skips its conversion and fails in a compiled routine.
"""

import functools
import sys

from ndfuse import _core

# By the function's name, the packages or modules that it is in.
AS_NUMPY_ARRAY = {
    "__init__": "pandas.core.series sklearn.model_selection._search",
    "_align_for_op": "pandas",
    "_maybe_copy_array_input": "pandas",
    "_where": "pandas",
    "is_array_like_deprecate_non_pandas": "pandas",
    "is_bool_indexer": "pandas",
    "set_index": "pandas",
    "assert_almost_equal": "numpy",
    "assert_equal": "numpy",
}
# This converts only a list.
AS_LIST = {"_convert_grouper": "pandas"}


def is_called_from(*packages: str) -> bool:
    """Whether the code that called the function that asks is in one of these packages."""
    module = f"{sys._getframe(2).f_globals.get('__name__')}."
    return any(module.startswith(f"{package}.") for package in packages)


def _claimed(packages: list[str], as_list: bool) -> type:
    if not is_called_from(*packages):
        return _core.Array
    return list if as_list else sys.modules["numpy"].ndarray


def _pandas_tag(_: _core.Array) -> str:
    """pandas unwraps the values that it is given by `extract_array`, which calls `to_numpy` on an
    object with this tag. Anywhere else, the tag would promise all of pandas' own methods."""
    if sys._getframe(1).f_code.co_name == "extract_array" and is_called_from("pandas"):
        return "npy_extension"
    raise AttributeError("'Array' object has no attribute '_typ'")


def install() -> None:
    _core.Array._typ = property(_pandas_tag)  # type: ignore[attr-defined]
    for name, packages in (AS_NUMPY_ARRAY | AS_LIST).items():
        _core._disguises[name] = functools.partial(_claimed, packages.split(), name in AS_LIST)
