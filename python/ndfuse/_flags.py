"""`Array.flags`."""

from ndfuse import _core

_SHORT = {
    "C": "c_contiguous",
    "F": "f_contiguous",
    "W": "writeable",
    "O": "owndata",
    "A": "aligned",
}
_SHOWN = ("c_contiguous", "f_contiguous", "owndata", "writeable", "aligned", "writebackifcopy")


class Flags:
    """How an array lies in memory, under NumPy's names. Only `writeable` can be set."""

    __slots__ = ("_array",)
    aligned = True
    writebackifcopy = False

    def __init__(self, array: _core.Array) -> None:
        self._array = array

    @property
    def c_contiguous(self) -> bool:
        return self._array.is_contiguous("C")

    @property
    def f_contiguous(self) -> bool:
        return self._array.is_contiguous("F")

    contiguous = c_contiguous
    fortran = f_contiguous

    @property
    def forc(self) -> bool:
        return self.c_contiguous or self.f_contiguous

    @property
    def fnc(self) -> bool:
        return self.f_contiguous and not self.c_contiguous

    @property
    def owndata(self) -> bool:
        return self._array.base is None

    @property
    def writeable(self) -> bool:
        return not self._array.is_read_only

    @writeable.setter
    def writeable(self, value: bool) -> None:
        _core._set_writable(self._array, bool(value))

    @property
    def behaved(self) -> bool:
        return self.writeable

    @property
    def carray(self) -> bool:
        return self.writeable and self.c_contiguous

    @property
    def farray(self) -> bool:
        return self.writeable and self.fnc

    def __getitem__(self, name: str) -> bool:
        try:
            return bool(getattr(self, _SHORT.get(name, name.lower())))
        except AttributeError:
            raise KeyError(name) from None

    def __setitem__(self, name: str, value: bool) -> None:
        if name not in ("W", "WRITEABLE"):
            raise KeyError(name)
        self.writeable = value

    def __repr__(self) -> str:
        return "".join(f"  {name.upper()} : {getattr(self, name)}\n" for name in _SHOWN)
