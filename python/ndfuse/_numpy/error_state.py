"""`errstate` and `seterr`. While they ask for more than a warning, NumPy does the arithmetic."""

import contextvars
import functools
from typing import Any

import numpy as np

from ndfuse import _core

# NumPy's own state is a context variable too, but takes far longer to read.
_checked = contextvars.ContextVar("numpy_checks_errors", default=False)


def _follow() -> None:
    checked = not {"ignore", "warn"}.issuperset(np.geterr().values())
    if checked:
        _core._follow_error_checks(_checked.get)
    _checked.set(checked)


@functools.wraps(np.seterr)
def seterr(*args: Any, **kwargs: Any) -> Any:
    before = np.seterr(*args, **kwargs)
    _follow()
    return before


class errstate(np.errstate):
    __doc__ = np.errstate.__doc__

    def __enter__(self) -> None:
        super().__enter__()
        _follow()

    def __exit__(self, *error: Any) -> None:
        super().__exit__(*error)
        _follow()

    def __call__(self, function: Any) -> Any:
        def following(*args: Any, **kwargs: Any) -> Any:
            _follow()
            return function(*args, **kwargs)

        within = super().__call__(following)

        @functools.wraps(function)
        def decorated(*args: Any, **kwargs: Any) -> Any:
            try:
                return within(*args, **kwargs)
            finally:
                _follow()

        return decorated


seterr.__doc__ = np.seterr.__doc__
