"""`scan` under JAX's arguments. It only takes trees apart, and puts them together."""

from collections.abc import Callable, Sequence
from typing import Any

from ndfuse import _core
from ndfuse._errors import ArgumentError
from ndfuse._trees import as_arrays, leaves_like, leaves_of, outline_of, with_leaves

Arrays = Sequence[_core.Array]


class _WiderCarry(Exception):
    """A number in `init` has met another dtype, so the scan starts again with that one."""


def _is_number(leaf: Any) -> bool:
    return type(leaf) in (bool, int, float, complex)


def _tree(outline: Any, arrays: Arrays) -> Any:
    """As from any other function, an array of rank 0 is a scalar, which `+=` does not change."""
    return with_leaves(outline, [x[()] if x.ndim == 0 else x for x in arrays])


def scan(
    f: Callable[[Any, Any], tuple[Any, Any]],
    init: Any,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
) -> tuple[Any, Any]:
    """Runs `carry, y = f(carry, x)` for each row `x` of `xs`, as JAX's `lax.scan` does.

    It returns the last `carry` and all the `y`, stacked along a new first axis. `init` is the first
    `carry`. It, `xs` and `y` may each be an array, None, or a list, tuple or dict of those.
    `length` is the number of steps, if there is no `xs`. `reverse` goes from the last row to the
    first. If `f` is elementwise, it is called once, and the steps run as one generated loop.

    >>> total, totals = nd.scan(lambda total, x: (total + x, total + x), 0, nd.arange(4))
    >>> totals.tolist()
    [0, 1, 3, 6]
    """
    given, inputs = leaves_of(init), as_arrays(leaves_of(xs))
    state, rows, outputs = outline_of(init), outline_of(xs), None
    device = inputs[0].device if inputs else None
    # A Python number takes the dtype of a float input, as it would in an operation with one.
    floats = [x.dtype for x in inputs if _core.isdtype(x.dtype, "real floating")]
    carry = [
        _core.asarray(x, floats[0] if type(x) is float and floats else None, device=device)
        if _is_number(x)
        else _core.asarray(x)
        for x in given
    ]
    widened: set[tuple[int, str]] = set()

    def step(before: Arrays, row: Arrays) -> tuple[Arrays, Arrays]:
        nonlocal outputs
        result = f(_tree(state, before), _tree(rows, row))
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise ArgumentError("scan: the function must return a pair, of a carry and an output")
        leaves = leaves_like(state, result[0], "scan: the carry")
        if any(x is None for x in leaves):
            raise ArgumentError(f"scan: the carry must have the form {state}, with no None")
        after = [
            _core.asarray(new, _core.result_type(old, new), device=old.device)
            if _is_number(new)
            else _core.asarray(new)
            for old, new in zip(before, leaves, strict=True)
        ]
        for i, (old, new) in enumerate(zip(before, after, strict=True)):
            change = (i, str(new.dtype))
            fits = _is_number(given[i]) and _core.result_type(new, given[i]) == new.dtype
            if old.dtype != new.dtype and fits and change not in widened:
                widened.add(change)
                carry[i] = _core.asarray(given[i], new.dtype, device=new.device)
                raise _WiderCarry
        outputs = outline_of(result[1])
        return after, as_arrays(leaves_of(result[1]))

    while True:
        try:
            last, ys = _core._scan(step, carry, inputs, length, reverse)
        except _WiderCarry:
            continue
        return _tree(state, last), with_leaves(outputs, ys)
