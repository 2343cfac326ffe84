"""Indexing by masks and integer arrays, against NumPy."""

import numpy as np
import pytest

import ndfuse as nd
from support import LONG, assert_same


def random_entry(rng, shape):
    """An entry for the first axes of `shape`, and how many it takes. A few are out of range."""
    length = shape[0] if shape else 1
    kind = rng.integers(9)
    if kind == 0:
        return [None, ..., True, False][rng.integers(4)], 0
    if kind == 1:
        return int(rng.integers(-length, length + 1)), 1
    if kind < 4:
        return slice(*rng.choice([None, -2, -1, 1, 2], 3)), 1
    if kind < 6:
        axes = rng.integers(1, 3)
        return np.asarray(rng.random(shape[:axes]) < 0.6), axes
    positions = rng.integers(
        -length, length + 1 + (rng.random() < 0.9) * -(length > 0), [(2,), (3, 1), (1,)][kind - 6]
    )
    return positions.astype(rng.choice(["int8", "int64"])), 1


def random_key(rng, shape):
    key, axis = [], 0
    while axis < len(shape) and (not key or rng.random() < 0.8):
        entry, taken = random_entry(rng, shape[axis:])
        key.append(entry)
        axis += taken
    return tuple(key)


def test_random_indices_read_write_and_add():
    rng = np.random.default_rng(0)
    agreed = 0
    for _ in range(60_000 if LONG else 4000):
        shape = tuple(rng.integers(1, 5, rng.integers(1, 5)))
        base = rng.integers(0, 1000, [2 * n for n in shape])
        axes, steps = (
            rng.permutation(len(shape)),
            tuple(slice(None, None, rng.choice([1, 1, 2, -1])) for _ in shape),
        )
        storage = nd.asarray(base)
        x, theirs = storage[steps].transpose(axes), base[steps].transpose(axes)
        key = random_key(rng, theirs.shape)
        try:
            expected = theirs[key]
        except IndexError:
            with pytest.raises(IndexError):
                x[key] = 0
            assert_same(storage, base)
            continue
        if np.size(expected) == 0:
            # NumPy leaves unchecked the positions that pick nothing.
            try:
                assert x[key].shape == expected.shape
            except IndexError as error:
                assert "out of range" in str(error)  # noqa: PT017
            continue
        assert_same(x[key], expected)
        values = rng.integers(0, 1000, np.shape(expected)[rng.integers(2) :])
        x[key] = values
        theirs[key] = values
        assert_same(storage, base)
        nd.add_at(x, key, values)
        # NumPy's add.at errs in broadcasting its values.
        np.add.at(theirs, key, np.broadcast_to(values, np.shape(expected)))
        assert_same(storage, base)
        agreed += 1
    assert agreed > 1000


@pytest.mark.parametrize("bad", [5, -6, 2**62, np.uint64(2**64 - 1)])
def test_an_index_out_of_range_writes_nothing(bad):
    x = nd.arange(5)
    key = np.array([0, 1, bad], np.asarray(bad).dtype)
    for call in (
        lambda: x[key],
        lambda: x.__setitem__(key, 9),
        lambda: nd.add_at(x, key, 1),
        lambda: nd.take(x, key),
    ):
        with pytest.raises(nd.IndexingError, match=f"{bad} is out of range.* 5"):
            call()
    assert x.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("key", [1.0, [0.5], "a", [True, False], ([0, 1], [0, 1, 2])])
def test_other_bad_indices(key):
    with pytest.raises(IndexError):
        nd.ones((3, 3))[key]


@pytest.mark.parametrize("size", [6, 6000])
def test_writes_are_ordered_and_act_as_if_read_first(size):
    x = nd.arange(size)
    before, picked = x * 2, x[x >= 0]
    x[x[::-1]] = x
    assert_same(x, np.arange(size)[::-1])
    x[x > 2] += 1
    nd.add_at(x, x[-2:], x[:2])
    assert x[:2].tolist() == [2 * size - 1, 2 * size - 1]
    assert_same(before, np.arange(size) * 2)
    assert_same(picked, np.arange(size))


def test_a_mask_may_have_any_bytes():
    mask = nd.asarray(np.array([0, 2, 255, 0], "uint8").view(bool), copy=False)
    assert nd.arange(4)[mask].tolist() == [1, 2]
    assert nd.astype(mask[[2, 0, 1]], nd.int32).tolist() == [1, 0, 1]


def test_lists_and_read_only_arrays():
    x = nd.zeros((2, 3), "int16")
    assert x[[]].shape == (0, 3)
    x[[1, 0], 1:] = [[1, 2], [3, 4]]
    assert x.tolist() == [[0, 3, 4], [0, 1, 2]]
    with pytest.raises(nd.ArgumentError, match="read-only"):
        nd.sliding_window_view(x, (1, 2))[[0]] = 1
    with pytest.raises(nd.DTypeError, match="astype"):
        nd.add_at(x, [0], 0.5)
