"""A *tree* is an array or a number, or a list, tuple or dict of trees. None is an empty tree."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ndfuse import _core
from ndfuse._errors import ArgumentError


def leaves_of(tree: Any) -> list[Any]:
    if isinstance(tree, dict):
        tree = list(tree.values())
    if isinstance(tree, list | tuple):
        return [leaf for item in tree for leaf in leaves_of(item)]
    return [] if tree is None else [tree]


def _rebuilt(tree: Any, leaves: Iterator[Any]) -> Any:
    if isinstance(tree, dict):
        copied = tree.copy()
        copied.update({key: _rebuilt(item, leaves) for key, item in tree.items()})
        return copied
    if isinstance(tree, list | tuple):
        items = [_rebuilt(item, leaves) for item in tree]
        return getattr(tree, "_make", type(tree))(items)
    return None if tree is None else next(leaves)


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
    if isinstance(model, dict) and isinstance(tree, dict) and model.keys() == tree.keys():
        return [leaf for key in model for leaf in leaves_like(model[key], tree[key], what)]
    if (
        isinstance(model, list | tuple)
        and isinstance(tree, list | tuple)
        and len(model) == len(tree)
    ):
        pairs = zip(model, tree, strict=True)
        return [leaf for first, second in pairs for leaf in leaves_like(first, second, what)]
    if isinstance(model, dict | list | tuple) or isinstance(tree, dict):
        raise ArgumentError(
            f"{what} must have the form {outline_of(model)}, not {outline_of(tree)}"
        )
    return [tree]


def as_arrays(leaves: Iterable[Any]) -> list[_core.Array]:
    return [_core.asarray(leaf) for leaf in leaves]


def map_pairs(function: Callable[..., list[_core.Array]], params: Any, grads: Any) -> Any:
    """`function` of the leaves of both, in the form of `params`."""
    paired = leaves_like(params, grads, "the gradients")
    return with_leaves(params, function(as_arrays(leaves_of(params)), as_arrays(paired)))
