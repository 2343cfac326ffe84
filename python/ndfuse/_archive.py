"""What `load` gives for a file of named arrays."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NoReturn, Self

from ndfuse._core import Array
from ndfuse._errors import FormatError

if TYPE_CHECKING:
    from pathlib import Path


class Archive(dict[str, Array]):
    """The arrays by name.

    `refused` has the reasons for the members that are no such arrays, and `metadata` has the
    file's own text. `save` keeps both, or raises; `dict(archive)` is the arrays alone.
    """

    refused: dict[str, str]
    metadata: dict[str, str]
    # The zip file, member and checksum by which `save` copies a refused member.
    _origins: dict[str, tuple["Path", str, int]]

    def __new__(cls) -> Self:
        # Unpickling calls this and not __init__, and a pickle may lack some of these.
        archive = super().__new__(cls)
        archive.refused, archive.metadata, archive._origins = {}, {}, {}
        return archive

    def __missing__(self, name: str) -> NoReturn:
        if name in self.refused:
            raise FormatError(self.refused[name])
        raise KeyError(name)

    def copy(self) -> Self:
        """A shallow copy, with the same refused members and metadata."""
        twin = type(self)()
        twin.update(self)
        twin.refused, twin.metadata = dict(self.refused), dict(self.metadata)
        twin._origins = dict(self._origins)
        return twin

    def __or__(self, other: Mapping[str, Any]) -> Self:  # type: ignore[override]
        twin = self.copy()
        twin.update(other)
        return twin
