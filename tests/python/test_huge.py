"""Arrays of over 2**31 elements, through each kind of kernel. This needs 16 GB of memory."""

import pytest

import ndfuse as nd
from support import LONG

pytestmark = pytest.mark.skipif(not LONG, reason="it takes minutes; run ./dev test --long")
SIDE = 46_344
SIZE = SIDE * SIDE
MARKS = [3, 2**31 - 1, 2**31 + 5, SIZE - 2]
ROWS, COLUMNS = [mark // SIDE for mark in MARKS], [mark % SIDE for mark in MARKS]
assert sorted(MARKS) == MARKS


@pytest.fixture(autouse=True)
def within_the_stated_memory():
    with nd.Context(max_primary_memory="16G"):
        yield


@pytest.fixture
def x():
    """Zeros, but for 1, 2, 3 and 4 at the marks."""
    x = nd.zeros(SIZE, dtype=nd.int8)
    for value, mark in enumerate(MARKS, 1):
        x[mark] = value
    return x


def has_marks(x, values=(1, 2, 3, 4), marks=MARKS):
    nd.eval(x)
    x = nd.reshape(x, -1)
    return [x[at].item() for at in marks] == list(values) and nd.count_nonzero(x) == len(marks)


def test_elementwise_ops_and_casts(x):
    assert has_marks(x * x + x, [2, 6, 12, 20])
    assert has_marks(nd.where(x > 0, x // 1, 0))
    assert has_marks(nd.astype(nd.sqrt(nd.astype(x * x, nd.float32)) * 2 / 2, nd.float16))
    assert has_marks(nd.astype(nd.expm1(nd.astype(x, nd.float32)), nd.int8), [1, 6, 19, 53])
    x[1:] += x[:-1] * 0
    assert has_marks(x)


def test_strides(x):
    square = nd.reshape(x, (SIDE, SIDE))
    turned = [column * SIDE + row for row, column in zip(ROWS, COLUMNS, strict=True)]
    assert has_marks(nd.copy(square.T, order="C"), marks=turned)
    assert has_marks(nd.copy(x[::-1]), marks=[SIZE - 1 - mark for mark in MARKS])
    assert has_marks(x[1::2] + 0, [1, 2, 3], [mark // 2 for mark in MARKS[:3]])
    assert has_marks(nd.reshape(x, (-1, 3)) * nd.ones(3, dtype=nd.int8))


def test_reductions(x):
    assert (nd.sum(x), nd.max(x), nd.argmax(x), nd.argmin(-(x % 4))) == (10, 4, *MARKS[:1:-1])
    assert nd.mean(x).item() == pytest.approx(10 / SIZE, rel=1e-14)
    assert nd.var(x).item() == pytest.approx(30 / SIZE - (10 / SIZE) ** 2, rel=1e-12)
    assert nd.argmax(nd.arange(SIZE, dtype=nd.uint32) == MARKS[2]) == MARKS[2]
    assert nd.count_nonzero(x == 0) == SIZE - 4
    for length in (4, 72, SIDE):
        table = nd.reshape(x, (-1, length))
        assert has_marks(nd.sum(table, axis=1, dtype=nd.int8)[-1:], [4], [0])
        assert nd.sum(nd.sum(table, axis=0)) == 10
        assert nd.argmax(table, axis=0)[length - 2] == SIZE // length - 1


def test_scans_and_sorts(x):
    sums = nd.cumulative_sum(x, dtype=nd.int8)
    assert [sums[mark].item() for mark in MARKS] == [1, 3, 6, 10]
    assert nd.searchsorted(sums, nd.asarray([6, 10], dtype=nd.int8)).tolist() == MARKS[2:]
    del sums
    assert has_marks(nd.sort(x), marks=range(SIZE - 4, SIZE))
    assert nd.sort(nd.reshape(x, (SIDE, SIDE)))[-1, -1] == 4


def test_indexing_and_joining(x):
    assert nd.nonzero(x)[0].tolist() == MARKS
    assert x[x > 0].tolist() == nd.take(x, MARKS).tolist() == [1, 2, 3, 4]
    assert nd.reshape(x, (SIDE, SIDE))[ROWS, COLUMNS].tolist() == [1, 2, 3, 4]
    assert has_marks(nd.roll(x, 1), marks=[mark + 1 for mark in MARKS])
    assert has_marks(nd.concat([x[:9], x[9:]]))
    x[x > 2] = nd.asarray([5, 6], dtype=nd.int8)
    nd.add_at(x, MARKS, 1)
    assert has_marks(x, [2, 3, 6, 7])


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_products(x, dtype):
    x = nd.astype(x, dtype, copy=False)
    square = nd.reshape(x, (SIDE, SIDE))
    assert x @ x == 30
    assert (square @ nd.ones((SIDE, 2), dtype=dtype))[-1].tolist() == [4, 4]
    assert (nd.ones(SIDE, dtype=dtype) @ square)[-2] == 4


def test_draws_do_not_repeat():
    draws = nd.random.default_rng(1).integers(0, 256, 2**32 + 9, dtype=nd.uint8)
    nd.eval(draws)
    assert len({tuple(draws[at : at + 9].tolist()) for at in (0, 2**31, 2**32)}) == 3


@pytest.mark.parametrize("extension", ["npy", "npz", "safetensors", "b2nd"])
def test_files_and_compression(x, extension, tmp_path):
    path = tmp_path / f"x.{extension}"
    nd.save(path, x)
    loaded = nd.load(path)
    path.unlink()
    assert has_marks(loaded if isinstance(loaded, nd.Array) else loaded["arr_0"])
