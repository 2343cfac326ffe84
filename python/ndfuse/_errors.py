"""The exceptions. Each is also the built-in exception that NumPy code would catch."""

import sys as _sys


class Error(Exception):
    """The base of every ndfuse error. A call that raises leaves all arrays as they were."""


class ShapeError(Error, ValueError):
    """Shapes that do not fit together, or a rank or size past the limits."""


class DTypeError(Error, TypeError):
    """A dtype that the function does not take."""


class RangeError(DTypeError, OverflowError):
    """A plain number that does not fit the dtype it has to take."""


class IndexingError(Error, IndexError):
    """An index outside its axis, or more indices than axes."""


class AxisError(ValueError, IndexingError):
    """An axis outside the array's rank, or named twice."""


class ArgumentError(Error, ValueError):
    """Any other argument that breaks a rule, such as a step of zero or a read-only destination."""


class LinAlgError(Error, ValueError):
    """A matrix that is singular, not positive definite or not finite, or did not converge.

    `batch_index` counts its array's matrices in C order, and `pivot` is the column at fault.
    """

    batch_index: int
    pivot: int | None


class DeviceError(Error, RuntimeError):
    """A device that is missing or has failed."""


class CompileError(Error, RuntimeError):
    """CUDA code that did not compile or link."""

    log: str


class MemoryLimitError(Error, MemoryError):
    """Memory that a budget or the system refused. `allowed` is None if it was the system."""

    requested: int
    in_use: int
    allowed: int | None


class CancelledError(Error, RuntimeError):
    """A call that `Context.cancel` stopped."""


class NonFiniteError(Error, FloatingPointError):
    """An op that made a NaN or an infinity while `stop_at_non_finite` was on."""


class GradientError(Error, RuntimeError):
    """A step with no gradient, or one that hands values to code that a gradient cannot follow."""


class FormatError(Error, ValueError):
    """A file that is damaged, ambiguous or of an unknown format."""


class FileError(Error, OSError):
    """A file that the system could not open, read or write."""


class _FileNotFoundError(FileError, FileNotFoundError):
    pass


class _PermissionError(FileError, PermissionError):
    pass


def _class_to_raise(name: str) -> type[Error]:
    """Two errors have classes of their own in NumPy, which only code that imported it can name."""
    if name in ("AxisError", "LinAlgError") and _sys.modules.get("numpy"):
        from ndfuse._numpy import errors

        return errors.AxisError if name == "AxisError" else errors.LinAlgError
    found: type[Error] = globals()[name]
    return found
