"""`scan` under JAX's arguments. It only takes trees apart, and puts them together."""

from collections.abc import Callable, Sequence
from typing import Any

from ndfuse import _core
from ndfuse._errors import ArgumentError
from ndfuse._trees import as_arrays, leaves_like, leaves_of, outline_of, with_leaves

Arrays = Sequence[_core.Array]
NUMBERS = (bool, int, float, complex)


def _is_number(leaf: Any) -> bool:
    return type(leaf) in NUMBERS


def _pair(result: Any, state: Any) -> tuple[list[Any], Any]:
    """The leaves of the carry that a step gave, and its output."""
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise ArgumentError("scan: the function must return a pair, of a carry and an output")
    leaves = leaves_like(state, result[0], "scan: the carry")
    if any(x is None for x in leaves):
        raise ArgumentError(f"scan: the carry must have the form {state}, with no None")
    return leaves, result[1]


def _first_carry(f: Callable[[Any, Any], Any], init: Any, xs: Any, inputs: Arrays) -> Arrays:
    """The arrays of `init`. Trial steps show which dtype each Python number there has to take."""
    leaves = leaves_of(init)
    device = inputs[0].device if inputs else None
    while any(map(_is_number, leaves)) and all(x.ndim for x in inputs):
        row = [x[0] if len(x) else _core.zeros(x.shape[1:], x.dtype, device=device) for x in inputs]
        own = [x if _is_number(x) else _core.copy(x) for x in leaves]
        after, _ = _pair(f(with_leaves(init, own), with_leaves(xs, row)), outline_of(init))
        before, leaves = leaves, list(leaves)
        for i, (old, new) in enumerate(zip(before, after, strict=True)):
            if _is_number(old) and not _is_number(new):
                leaves[i] = _core.asarray(old, _core.result_type(new, old), device=device)
            elif _is_number(old) and NUMBERS.index(type(new)) > NUMBERS.index(type(old)):
                leaves[i] = type(new)(old)
        if list(map(type, leaves)) == list(map(type, before)):
            break
    return [_core.asarray(x, device=device if _is_number(x) else None) for x in leaves]


def scan(
    f: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
) -> tuple[Any, Any]:
    """Runs `carry, y = f(carry, x)` for each row `x` of `xs`, as JAX's `lax.scan` does.

    It returns the last `carry` and all the `y`, stacked along a new first axis. `init`, `xs` and
    `y` may each be an array, None, or a list, tuple or dict of those.

    Parameters
    ----------
    f
        The step, which must keep the shape and dtype of `carry`. If it is elementwise, and no
        gradient is being taken, it is called once, and the steps run as one generated loop.
    init
        The first `carry`.
    xs
        The inputs, with one row for each step.
    length
        The number of steps, if there is no `xs`.
    reverse
        Whether to go from the last row to the first.

    Examples
    --------
    >>> total, totals = nd.scan(lambda total, x: (total + x, total + x), 0, nd.arange(4))
    >>> totals.tolist()
    [0, 1, 3, 6]
    """
    inputs = as_arrays(leaves_of(xs))
    state, rows, outputs = outline_of(init), outline_of(xs), None

    def step(before: Arrays, row: Arrays) -> tuple[Arrays, Arrays]:
        nonlocal outputs
        leaves, output = _pair(f(with_leaves(state, before), with_leaves(rows, row)), state)
        outputs = outline_of(output)
        after = [
            _core.asarray(new, _core.result_type(old, new), device=old.device)
            if _is_number(new)
            else _core.asarray(new)
            for old, new in zip(before, leaves, strict=True)
        ]
        return after, as_arrays(leaves_of(output))

    last, ys = _core._scan(step, _first_carry(f, init, xs, inputs), inputs, length, reverse)
    return with_leaves(state, [x if x.ndim else x[()] for x in last]), with_leaves(outputs, ys)
