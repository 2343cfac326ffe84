"""A *tree* is an array or a number, or a list, tuple, dict or dataclass of trees.

None is an empty tree, and a sparse matrix is a tree with its data as its one leaf.
"""

import copy
from collections.abc import Callable, Iterable, Iterator
from types import SimpleNamespace
from typing import Any

from ndfuse import _core
from ndfuse._errors import ArgumentError
from ndfuse.sparse import SparseArray


class _Pattern(SimpleNamespace):
    """A sparse matrix whose data may be any leaf."""

    pattern: SparseArray
    data: Any


def _branches(tree: Any) -> dict[Any, Any] | None:
    """The trees within a tree, by their keys. The order of a dict's items makes no difference."""
    if isinstance(tree, list | tuple):
        return dict(enumerate(tree))
    if isinstance(tree, dict):
        return {key: tree[key] for key in sorted(tree, key=repr)}
    if isinstance(tree, SparseArray | _Pattern):
        return {"data": tree.data}
    if hasattr(type(tree), "__dataclass_fields__"):
        import dataclasses  # At the top, it would add a fifth to the time of `import ndfuse`.

        return {field.name: getattr(tree, field.name) for field in dataclasses.fields(tree)}
    return {} if tree is None else None


def leaves_of(tree: Any) -> list[Any]:
    branches = _branches(tree)
    return (
        [tree]
        if branches is None
        else [leaf for item in branches.values() for leaf in leaves_of(item)]
    )


def _rebuilt(tree: Any, leaves: Iterator[Any]) -> Any:
    branches = _branches(tree)
    if branches is None:
        return next(leaves)
    items = {key: _rebuilt(item, leaves) for key, item in branches.items()}
    if isinstance(tree, list | tuple):
        return getattr(tree, "_make", type(tree))(items.values())
    if isinstance(tree, SparseArray):
        tree = _Pattern(
            pattern=tree.with_data(
                _core.broadcast_to(_core.asarray(False, device=tree.device), (tree.nnz,))
            ),
            data=None,
        )
    if isinstance(tree, _Pattern) and isinstance(items["data"], _core.Array):
        return tree.pattern.with_data(items["data"])
    copied = copy.copy(tree)
    for key, item in items.items():
        if isinstance(tree, dict):
            copied[key] = item
        else:
            object.__setattr__(copied, key, item)
    return copied


def with_leaves(tree: Any, leaves: Iterable[Any]) -> Any:
    """A tree of the same form, with other leaves."""
    return _rebuilt(tree, iter(leaves))


def outline_of(tree: Any) -> Any:
    """The form of a tree, which keeps none of its arrays alive."""
    return with_leaves(tree, [0] * len(leaves_of(tree)))


def leaves_like(model: Any, tree: Any, what: str) -> list[Any]:
    """The leaves of `tree`, in the order of `model`. Where a whole branch is None, each is None."""
    if tree is None or model is None:
        return [None] * len(leaves_of(model))
    wanted, given = _branches(model), _branches(tree)
    if wanted is None and (given is None or isinstance(tree, list | tuple)):
        return [tree]
    if wanted is None or given is None or wanted.keys() != given.keys():
        raise ArgumentError(
            f"{what} must have the form {outline_of(model)}, not {outline_of(tree)}"
        )
    return [leaf for key in wanted for leaf in leaves_like(wanted[key], given[key], what)]


def as_arrays(leaves: Iterable[Any]) -> list[_core.Array]:
    return [_core.asarray(leaf) for leaf in leaves]


def map_pairs(function: Callable[..., list[_core.Array]], params: Any, grads: Any) -> Any:
    """`function` of the leaves of both, in the form of `params`."""
    paired = leaves_like(params, grads, "the gradients")
    if any(leaf is None for leaf in paired):
        raise ArgumentError("a gradient is None; leave a frozen parameter out of the update")
    return with_leaves(params, function(as_arrays(leaves_of(params)), as_arrays(paired)))
