"""NumPy's random generators, with their own streams, giving ndfuse's arrays."""

import functools
import sys
from typing import Any

import numpy as np

from ndfuse._numpy import bridge
from ndfuse._numpy.classes import AlsoOriginal
from ndfuse._numpy.table import Function

# These libraries draw from a generator that they are given, and their compiled code needs the
# draws to be NumPy's own arrays.
NEED_NUMPY = {"numpy", "pandas", "scipy", "sklearn"}


def _shuffle(shuffle: Function, x: Any, *args: Any, **kwargs: Any) -> None:
    """A list of arrays must be shuffled itself, and not a list of NumPy's views."""
    if isinstance(x, list):
        shuffle(x, *args, **kwargs)
    else:
        bridge.call(shuffle, (x, *args), kwargs)


def _delegating(name: str, original: Function) -> Function:
    # SciPy reads the signature, and leaves out the arguments that it does not show.
    @functools.wraps(original)
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        function = getattr(self._inner, name)
        if sys._getframe(1).f_globals.get("__name__", "").partition(".")[0] in NEED_NUMPY:
            return function(*args, **kwargs)
        if name == "shuffle":
            return _shuffle(function, *args, **kwargs)
        return bridge.call(function, args, kwargs)

    return method


# NumPy's methods call one another, so each class hands its calls to a plain one of NumPy's.
class Generator(np.random.Generator, metaclass=AlsoOriginal):
    __doc__ = np.random.Generator.__doc__

    def __init__(self, bit_generator: np.random.BitGenerator) -> None:
        super().__init__(bit_generator)
        self._inner = np.random.Generator(bit_generator)

    def __reduce__(self) -> Any:
        return Generator, (self.bit_generator,)

    def spawn(self, n_children: int) -> list[Any]:
        return [Generator(each) for each in self.bit_generator.spawn(n_children)]


class RandomState(np.random.RandomState, metaclass=AlsoOriginal):
    __doc__ = np.random.RandomState.__doc__

    def __init__(self, seed: Any = None) -> None:
        self._inner = np.random.RandomState(bridge.lend(seed, []))
        super().__init__(self._inner._bit_generator)

    def __reduce__(self) -> Any:
        return RandomState, (0,), self._inner

    def __setstate__(self, inner: Any) -> None:
        self._inner = inner
        super().__init__(inner._bit_generator)


for _class in (Generator, RandomState):
    for _name, _member in vars(_class.__mro__[1]).items():
        if callable(_member) and not _name.startswith("_") and _name not in vars(_class):
            setattr(_class, _name, _delegating(_name, _member))


def default_rng(seed: Any = None) -> Generator:
    if type(seed) is Generator:
        return seed
    return Generator(np.random.default_rng(bridge.lend(seed, [])).bit_generator)


def shuffle(x: Any) -> None:
    _shuffle(np.random.shuffle, x)


default_rng.__doc__, shuffle.__doc__ = np.random.default_rng.__doc__, np.random.shuffle.__doc__
STAND_INS = {each.__name__: each for each in (Generator, RandomState, default_rng, shuffle)}
