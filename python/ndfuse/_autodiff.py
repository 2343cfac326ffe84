"""Gradients under JAX's names. These functions only take trees apart, and put them together."""

import contextlib
import functools
import numbers
import operator
import weakref
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from typing import Any

from ndfuse import _core
from ndfuse._errors import ArgumentError
from ndfuse._trees import as_arrays, leaves_like, leaves_of, outline_of, with_leaves

__all__ = ["grad", "jvp", "stop_gradient", "value_and_grad", "vjp"]

Function = Callable[..., Any]
Arrays = Sequence[_core.Array]


class _Loan:
    """A function that the library keeps for the backward pass.

    Python's collector could not see a cycle through the library, so this refers to the function
    weakly. Each transform that is under way, on any thread, owns it for as long as the loan lasts.
    """

    def __init__(self, function: Function) -> None:
        self._function = weakref.proxy(function)
        _share({self: function})

    def __call__(self, *args: Any) -> Any:
        return self._function(*args)


type _Owned = MutableMapping[_Loan, Function]
_owners: dict[int, _Owned] = {}


def _share(functions: _Owned) -> None:
    for owned in list(_owners.values()):
        owned.update(functions)


@contextlib.contextmanager
def _owning() -> Iterator[_Owned]:
    owned: _Owned = weakref.WeakKeyDictionary()
    _owners[id(owned)] = owned
    try:
        yield owned
    finally:
        del _owners[id(owned)]


def _results(outline: Any, arrays: Arrays) -> Any:
    """As from any other function, a result of rank 0 is a scalar."""
    return with_leaves(outline, [x[()] if x.ndim == 0 else x for x in arrays])


class _Flattened:
    """A function of trees, as one of lists of arrays. It notes the form of its last result."""

    def __init__(self, function: Function, primals: Any, has_aux: bool) -> None:
        self.function, self.has_aux = function, has_aux
        self.inputs = outline_of(primals)
        # A number must not become an array, which `+=` would change in place.
        self.are_arrays = [type(leaf) is _core.Array for leaf in leaves_of(primals)]
        self.outputs: Any = None
        self.aux: Any = None

    def __call__(self, arrays: Arrays) -> Arrays:
        pairs = zip(arrays, self.are_arrays, strict=True)
        own = [x if is_array or x.ndim else x[()] for x, is_array in pairs]
        result = self.function(*with_leaves(self.inputs, own))
        if self.has_aux:
            if not isinstance(result, tuple | list) or len(result) != 2:
                raise ArgumentError("with has_aux, the function must return a pair")
            result, self.aux = result
        self.outputs = outline_of(result)
        return as_arrays(leaves_of(result))


def _places(argnums: int | Sequence[int], count: int) -> list[int]:
    given = list(argnums) if isinstance(argnums, Sequence) else [operator.index(argnums)]
    places = [place % count for place in given if -count <= place < count]
    if len(set(places)) != len(given):
        raise ArgumentError(f"argnums {argnums} does not fit {count} positional arguments")
    return places


def _replaced(args: Sequence[Any], places: Sequence[int], values: Sequence[Any]) -> list[Any]:
    chosen = dict(zip(places, values, strict=True))
    return [chosen.get(place, arg) for place, arg in enumerate(args)]


def _differentiate(
    fun: Function, argnums: int | Sequence[int], has_aux: bool, args: Sequence[Any]
) -> tuple[_core.Array, Any, Any]:
    """The value, which may still be pending, the auxiliary result and the gradient."""
    places = _places(argnums, len(args))
    primals = [args[place] for place in places]
    flat = _Flattened(lambda *own: fun(*_replaced(args, places, own)), primals, has_aux)

    def one_number(arrays: Arrays) -> Arrays:
        values = flat(arrays)
        if flat.outputs != 0:
            raise ArgumentError("grad: the function must return one number; for more, use has_aux")
        return values

    with _owning():
        value, *found = _core._value_and_gradients(one_number, as_arrays(leaves_of(primals)))
    gradients = _results(flat.inputs, found)
    return value, flat.aux, tuple(gradients) if isinstance(argnums, Sequence) else gradients[0]


def value_and_grad(
    fun: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Function:
    """Like `grad`, but the new function returns the pair of `fun`'s result and the gradient.

    Parameters
    ----------
    fun
        A function that returns one real number.
    argnums
        The position of the argument to differentiate by, or a tuple of positions. Such an argument
        is an array, or a list, tuple or dict of arrays, and its gradient has the same form.
    has_aux
        Whether `fun` returns a pair, of which only the first item is differentiated.

    Examples
    --------
    >>> value, slope = nd.value_and_grad(lambda x: x**2)(3.0)
    >>> print(value, slope)
    9.0 6.0
    """

    @functools.wraps(fun)
    def both(*args: Any, **kwargs: Any) -> Any:
        value, aux, found = _differentiate(functools.partial(fun, **kwargs), argnums, has_aux, args)
        return (value[()], aux) if has_aux else value[()], found

    return both


def grad(fun: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Function:
    """Returns a function that gives the gradient of `fun`.

    Parameters
    ----------
    fun
        A function that returns one real number.
    argnums
        The position of the argument to differentiate by, or a tuple of positions. Such an argument
        is an array, or a list, tuple or dict of arrays, and its gradient has the same form.
    has_aux
        Whether `fun` returns a pair, of which only the first item is differentiated. The new
        function then returns the gradient and the second item.

    Examples
    --------
    >>> print(nd.grad(lambda x: nd.sum(x * x))(nd.asarray([1.0, 2.0])))
    [2. 4.]
    """

    @functools.wraps(fun)
    def gradient(*args: Any, **kwargs: Any) -> Any:
        _, aux, found = _differentiate(functools.partial(fun, **kwargs), argnums, has_aux, args)
        return (found, aux) if has_aux else found

    return gradient


def vjp(fun: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Returns `fun(*primals)` and its pullback.

    The pullback takes a cotangent with the form of the result, and returns a tuple with one for
    each primal. It may be called many times.

    Parameters
    ----------
    fun
        A function of arrays, or of lists, tuples or dicts of them.
    primals
        The arguments at which to differentiate.
    has_aux
        Whether `fun` returns a pair, whose second item is only passed on, as a third result.

    Examples
    --------
    >>> squares, pullback = nd.vjp(nd.square, nd.asarray([1.0, 2.0]))
    >>> print(pullback(nd.asarray([1.0, 10.0]))[0])
    [ 2. 40.]
    """
    flat = _Flattened(fun, primals, has_aux)
    with _owning() as functions:
        values, pull = _core._vjp(flat, as_arrays(leaves_of(primals)))
    inputs, outputs = flat.inputs, flat.outputs

    def pullback(cotangent: Any) -> Any:
        with _owning():
            _share(functions)
            found = pull(as_arrays(leaves_like(outputs, cotangent, "the cotangent")))
        return _results(inputs, found)

    return (_results(outputs, values), pullback, *([flat.aux] if has_aux else []))


def jvp(
    fun: Function, primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False
) -> tuple[Any, ...]:
    """Returns `fun(*primals)` and its derivative along `tangents`.

    Parameters
    ----------
    fun
        A function of arrays, or of lists, tuples or dicts of them.
    primals
        A tuple of the arguments at which to differentiate.
    tangents
        The direction, in the form of `primals`.
    has_aux
        Whether `fun` returns a pair, whose second item is only passed on, as a third result.

    Examples
    --------
    >>> print(*nd.jvp(nd.square, (3.0,), (0.5,)))
    9.0 3.0
    """
    if not isinstance(primals, list | tuple):
        raise ArgumentError(
            "jvp: primals and tangents must be tuples, with one item for each argument"
        )
    flat = _Flattened(fun, primals, has_aux)
    directions = as_arrays(leaves_like(primals, tangents, "the tangents"))
    with _owning():
        both = _core._jvp(flat, as_arrays(leaves_of(primals)), directions)
    return (*(_results(flat.outputs, arrays) for arrays in both), *([flat.aux] if has_aux else []))


def stop_gradient(x: Any) -> Any:
    """A copy that gradients treat as a constant.

    Parameters
    ----------
    x
        An array, or a list, tuple or dict of arrays.

    Examples
    --------
    >>> print(nd.grad(lambda x: x * nd.stop_gradient(x))(3.0))
    3.0
    """

    def constant(leaf: Any) -> Any:
        is_plain = isinstance(leaf, numbers.Number | str) and not isinstance(leaf, _core.Scalar)
        return leaf if is_plain else _core._stop_gradient(leaf)

    return with_leaves(x, map(constant, leaves_of(x)))
