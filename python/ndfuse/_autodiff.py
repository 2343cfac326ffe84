"""Gradients under JAX's names. These functions only take trees apart, and put them together."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ndfuse import _core
from ndfuse._errors import ArgumentError
from ndfuse._trees import as_arrays, leaves_like, leaves_of, outline_of, with_leaves

__all__ = ["checkpoint", "custom_vjp", "grad", "jvp", "stop_gradient", "value_and_grad", "vjp"]

Function = Callable[..., Any]
Arrays = list[_core.Array]


def _results(outline: Any, arrays: Arrays) -> Any:
    """As from any other function, a result of rank 0 is a scalar."""
    return with_leaves(outline, [x[()] if x.ndim == 0 else x for x in arrays])


class _Flattened:
    """A function of trees, as one of lists of arrays. It notes the form of its last result."""

    def __init__(self, function: Function, primals: Any, has_aux: bool) -> None:
        self.function, self.has_aux = function, has_aux
        self.inputs = outline_of(primals)
        self.outputs: Any = None
        self.aux: Any = None

    def __call__(self, arrays: Arrays) -> Arrays:
        result = self.function(*with_leaves(self.inputs, arrays))
        if self.has_aux:
            if not isinstance(result, tuple | list) or len(result) != 2:
                raise ArgumentError("with has_aux, the function must return a pair")
            result, self.aux = result
        self.outputs = outline_of(result)
        return as_arrays(leaves_of(result))


def _places(argnums: int | Sequence[int], count: int) -> list[int]:
    given = [argnums] if isinstance(argnums, int) else list(argnums)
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

    value, *found = _core._value_and_gradients(one_number, as_arrays(leaves_of(primals)))
    gradients = _results(flat.inputs, found)
    return value, flat.aux, gradients[0] if isinstance(argnums, int) else tuple(gradients)


def value_and_grad(
    fun: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Function:
    """Like `grad`, but the new function returns the pair of `fun`'s result and the gradient."""

    @functools.wraps(fun)
    def both(*args: Any, **kwargs: Any) -> Any:
        value, aux, found = _differentiate(functools.partial(fun, **kwargs), argnums, has_aux, args)
        return (value[()], aux) if has_aux else value[()], found

    return both


def grad(fun: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Function:
    """Returns a function that gives the gradient of `fun`, which returns one real number.

    `argnums` picks the argument to differentiate by, or a tuple of them. Such an argument is an
    array, or a list, tuple or dict of arrays, and its gradient has the same form. With `has_aux`,
    `fun` returns a pair, and the new function returns the gradient and the pair's second item.
    """

    @functools.wraps(fun)
    def gradient(*args: Any, **kwargs: Any) -> Any:
        _, aux, found = _differentiate(functools.partial(fun, **kwargs), argnums, has_aux, args)
        return (found, aux) if has_aux else found

    return gradient


def vjp(fun: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Returns `fun(*primals)` and its pullback, and with `has_aux`, the auxiliary result.

    The pullback takes a cotangent with the form of the result, and returns a tuple with one for
    each primal. It may be called many times.
    """
    flat = _Flattened(fun, primals, has_aux)
    values, pull = _core._vjp(flat, as_arrays(leaves_of(primals)))
    inputs, outputs = flat.inputs, flat.outputs

    def pullback(cotangent: Any) -> Any:
        return _results(inputs, pull(as_arrays(leaves_like(outputs, cotangent, "the cotangent"))))

    return (_results(outputs, values), pullback, *([flat.aux] if has_aux else []))


def jvp(
    fun: Function, primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False
) -> tuple[Any, ...]:
    """Returns `fun(*primals)` and its derivative along `tangents`, and any auxiliary result."""
    if not isinstance(primals, list | tuple):
        raise ArgumentError(
            "jvp: primals and tangents must be tuples, with one item for each argument"
        )
    flat = _Flattened(fun, primals, has_aux)
    directions = as_arrays(leaves_like(primals, tangents, "the tangents"))
    both = _core._jvp(flat, as_arrays(leaves_of(primals)), directions)
    return (*(_results(flat.outputs, arrays) for arrays in both), *([flat.aux] if has_aux else []))


def _is_array(leaf: Any) -> bool:
    return isinstance(leaf, _core.Array | _core.Scalar)


def _arrays_in(tree: Any) -> Arrays:
    return as_arrays(filter(_is_array, leaves_of(tree)))


def _refill(tree: Any) -> Callable[[Arrays], Any]:
    """A function that puts other arrays in the tree's places, and keeps its other leaves."""
    outline = outline_of(tree)
    others = [None if _is_array(leaf) else leaf for leaf in leaves_of(tree)]

    def refilled(arrays: Arrays) -> Any:
        given = iter(arrays)
        return with_leaves(outline, [next(given) if leaf is None else leaf for leaf in others])

    return refilled


def stop_gradient(x: Any) -> Any:
    """A copy of an array, or of a list or dict of arrays, that gradients treat as a constant."""
    return with_leaves(
        x, [_core._stop_gradient(leaf) if _is_array(leaf) else leaf for leaf in leaves_of(x)]
    )


def checkpoint(fun: Function) -> Function:
    """Returns `fun`, made to keep only its arguments and results for the backward pass.

    That pass calls it again, and repeats its draws from ndfuse's generators.
    """

    @functools.wraps(fun)
    def checkpointed(*args: Any, **kwargs: Any) -> Any:
        arrays = _arrays_in((args, kwargs))
        if not any(map(_core._is_differentiated, arrays)):
            return fun(*args, **kwargs)
        refill = _refill((args, kwargs))
        results: list[Callable[[Arrays], Any]] = []

        def flat(own: Arrays) -> Arrays:
            positional, named = refill(own)
            result = fun(*positional, **named)
            results[:] = [_refill(result)]
            return _arrays_in(result)

        values = _core._checkpoint(flat, arrays)
        return results[0](values)

    return checkpointed


class custom_vjp:
    """A function with a gradient of your own, which `defvjp` gives it.

    The arguments at `nondiff_argnums` get no gradient, and are passed first to the backward half.
    """

    def __init__(self, fun: Function, nondiff_argnums: Sequence[int] = ()) -> None:
        functools.update_wrapper(self, fun)
        self._fun, self._fixed = fun, tuple(nondiff_argnums)
        self._halves: tuple[Function, Function] | None = None

    def defvjp(self, fwd: Function, bwd: Function) -> None:
        """`fwd(*args)` returns the result and any residuals that `bwd` needs.

        `bwd(residuals, cotangent)` returns a tuple with a cotangent for each argument, or None.
        """
        self._halves = fwd, bwd

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not any(map(_core._is_differentiated, _arrays_in((args, kwargs)))):
            return self._fun(*args, **kwargs)
        if self._halves is None:
            raise ArgumentError("custom_vjp: give the function its gradient with defvjp first")
        fwd, bwd = self._halves
        if kwargs:
            import inspect

            bound = inspect.signature(self._fun).bind(*args, **kwargs)
            bound.apply_defaults()
            args = bound.args
        fixed = [args[place] for place in sorted(_places(self._fixed, len(args)))]
        places = sorted(set(range(len(args))) - set(_places(self._fixed, len(args))))
        free = tuple(args[place] for place in places)
        refill, outline = _refill(free), outline_of(free)
        models = [
            (leaf.shape, leaf.device) if _is_array(leaf) else None for leaf in leaves_of(free)
        ]
        template = _replaced(args, places, [None] * len(places))
        made: dict[str, Any] = {}

        def forward(own: Arrays) -> tuple[Arrays, Arrays]:
            result, residuals = fwd(*_replaced(template, places, refill(own)))
            made.update(result=outline_of(result), residuals=_refill(residuals))
            return as_arrays(leaves_of(result)), _arrays_in(residuals)

        def backward(residuals: Arrays, cotangents: Arrays) -> Arrays:
            found = bwd(
                *fixed, made["residuals"](residuals), with_leaves(made["result"], cotangents)
            )
            leaves = leaves_like(outline, found, "what the backward function returns")
            return as_arrays(
                _core.zeros(model[0], device=model[1]) if leaf is None else leaf
                for leaf, model in zip(leaves, models, strict=True)
                if model is not None
            )

        values = _core._custom_vjp(lambda own: forward(own)[0], forward, backward, _arrays_in(free))
        return _results(made["result"], values)
