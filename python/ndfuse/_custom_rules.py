"""`custom_vjp` and `checkpoint`, which hand the arrays of their trees to the library."""

import functools
import types
import weakref
from collections.abc import Callable, MutableMapping, Sequence
from typing import Any

from ndfuse import _core
from ndfuse._autodiff import Arrays, Function, _Loan, _places, _replaced, _results
from ndfuse._errors import ArgumentError
from ndfuse._frozen import Frozen
from ndfuse._trees import as_arrays, leaves_like, leaves_of, outline_of, with_leaves

__all__ = ["checkpoint", "custom_vjp"]


def _is_array(leaf: Any) -> bool:
    return isinstance(leaf, _core.Array | _core.Scalar)


def _arrays_in(tree: Any) -> Arrays:
    return as_arrays(filter(_is_array, leaves_of(tree)))


def _is_differentiated(tree: Any) -> bool:
    return any(map(_core._is_differentiated, filter(_is_array, leaves_of(tree))))


def _is_numpys(value: Any) -> bool:
    return hasattr(type(value), "__array_interface__") and not _is_array(value)


# By the id of a NumPy array, its latest copy, for as long as a backward pass needs that.
_copies: MutableMapping[int, Any] = weakref.WeakValueDictionary()


def _kept(value: Any) -> Any:
    """A NumPy array is copied for the backward pass, but only once while it stays the same."""
    if not _is_numpys(value) or getattr(value, "ndim", 0) == 0:
        return value
    last = _copies.get(id(value))
    is_alike = last is not None and (last.shape, last.dtype) == (value.shape, value.dtype)
    if not is_alike or (last != value).any():
        last = _copies[id(value)] = value.copy()
        last.flags.writeable = False
    return last


def _refill(tree: Any) -> Callable[[Arrays], Any]:
    """A function that puts other arrays in the tree's places, and keeps its other leaves."""

    def maker(leaf: Any) -> Callable[[Any], Any]:
        if _is_array(leaf):
            return next if type(leaf) is _core.Array else lambda given: next(given)[()]
        # NumPy's arrays and SciPy's matrices may be written before the backward pass.
        kept = leaf.copy() if _is_numpys(leaf) or hasattr(type(leaf), "tocsr") else leaf
        return lambda _: kept

    outline, makers = outline_of(tree), [maker(leaf) for leaf in leaves_of(tree)]

    def refilled(arrays: Arrays) -> Any:
        given = iter(arrays)
        return with_leaves(outline, [make(given) for make in makers])

    return refilled


def checkpoint(fun: Function) -> Function:
    """Returns `fun`, made to keep only its arguments and results for the backward pass.

    That pass calls it again, and repeats its draws from ndfuse's generators.

    Parameters
    ----------
    fun
        A function whose results depend only on its arguments, to which it does not write.

    Examples
    --------
    >>> steps = nd.checkpoint(lambda x: nd.square(nd.square(x)))
    >>> print(nd.grad(steps)(2.0))
    32.0
    """

    @functools.wraps(fun)
    def checkpointed(*args: Any, **kwargs: Any) -> Any:
        if not _is_differentiated((args, kwargs)):
            return fun(*args, **kwargs)
        refill, again = _refill((args, kwargs)), Frozen(fun)
        results: list[Callable[[Arrays], Any]] = []

        def flat(own: Arrays) -> Arrays:
            positional, named = refill(own)
            result = (again if results else fun)(*positional, **named)
            results[:] = [_refill(result)]
            return _arrays_in(result)

        values = _core._checkpoint(_Loan(flat), _arrays_in((args, kwargs)))
        return results[0](values)

    return checkpointed


class custom_vjp:
    """A function with a gradient of your own, which `defvjp` gives it.

    Parameters
    ----------
    fun
        The function. ndfuse does not look inside it.
    nondiff_argnums
        The positions of the arguments that get no gradient. They are passed first to `bwd`.

    Examples
    --------
    >>> rounded = nd.custom_vjp(nd.round)
    >>> rounded.defvjp(lambda x: (nd.round(x), None), lambda _, cotangent: (cotangent,))
    >>> print(nd.grad(rounded)(0.3))
    1.0
    """

    def __init__(self, fun: Function, nondiff_argnums: Sequence[int] = ()) -> None:
        functools.update_wrapper(self, fun)
        self._fun, self._fixed = fun, tuple(nondiff_argnums)
        self._halves: tuple[Function, Function] | None = None

    def defvjp(self, fwd: Function, bwd: Function) -> None:
        """`fwd(*args)` returns the result and any residuals that `bwd` needs.

        `bwd(residuals, cotangent)` returns a tuple with a cotangent, or None, for each positional
        parameter of the function.
        """
        self._halves = fwd, bwd

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not _is_differentiated((args, kwargs)):
            return self._fun(*args, **kwargs)
        if self._halves is None:
            raise ArgumentError("custom_vjp: give the function its gradient with defvjp first")
        import inspect

        fwd, bwd = self._halves
        if isinstance(self._fun, types.FunctionType):
            bound = inspect.signature(self._fun).bind(*args, **kwargs)
            bound.apply_defaults()
            args, kwargs = bound.args, bound.kwargs
        fixed_places = sorted(_places(self._fixed, len(args)))
        fixed = [args[place] for place in fixed_places]
        if _is_differentiated((fixed, kwargs)):
            raise ArgumentError(
                "custom_vjp: only positional arguments outside nondiff_argnums can have a gradient"
            )
        places = [place for place in range(len(args)) if place not in fixed_places]
        free = tuple(args[place] for place in places)
        refill, outline = _refill(free), outline_of(free)
        models = [(x.shape, x.device) if _is_array(x) else None for x in leaves_of(free)]
        template = _replaced(args, places, [None] * len(places))
        made: dict[str, Any] = {}

        def forward(own: Arrays) -> tuple[Arrays, Arrays]:
            result, residuals = fwd(*_replaced(template, places, refill(own)), **kwargs)
            made.update(result=outline_of(result), residuals=_refill(residuals))
            # The library keeps residuals as they are now, so the other arguments' arrays join them.
            arrays = [x for x in fixed if type(x) is _core.Array]
            made["fixed"] = [_kept(x) for x in fixed]
            return as_arrays(leaves_of(result)), [*arrays, *_arrays_in(residuals)]

        def backward(residuals: Arrays, cotangents: Arrays) -> Arrays:
            rest = iter(residuals)
            others = [next(rest) if type(x) is _core.Array else x for x in made["fixed"]]
            found = bwd(
                *others, made["residuals"](list(rest)), _results(made["result"], cotangents)
            )
            leaves = leaves_like(outline, found, "what the backward function returns")
            return as_arrays(
                _core.zeros(model[0], device=model[1]) if leaf is None else leaf
                for leaf, model in zip(leaves, models, strict=True)
                if model is not None
            )

        halves = forward, _Loan(backward)
        values = _core._custom_vjp(lambda own: forward(own)[0], *halves, _arrays_in(free))
        return _results(made["result"], values)
