"""DLPack and the buffer protocol, and what they mean for pending work."""

import ctypes
import gc
import subprocess
import sys
import threading
import weakref

import ml_dtypes
import numpy as np
import pytest
import scipy.linalg

import ndfuse as nd
from support import DTYPES, assert_same, sample


@pytest.mark.parametrize("dtype", DTYPES)
def test_memory_is_shared_both_ways(dtype):
    x = sample((6, 8), dtype)[::-1, 1::2].T
    for shared in (nd.from_dlpack(x), nd.asarray(x, copy=False)):
        assert_same(shared, x)
        for back in (np.from_dlpack(shared), np.asarray(shared)):
            assert back.strides == x.strides
            assert np.shares_memory(back, x)


def test_asarray_copies_unless_told_not_to():
    x = np.zeros(5000)
    with nd.deferred():
        copied = nd.asarray(x)
        x[0] = 1
    assert not nd.any(copied)


def test_big_endian_and_unaligned_memory_is_copied():
    x = sample((3, 4), "complex128")
    unaligned = np.frombuffer(b"-" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)
    for awkward in (x.astype(">c16"), unaligned):
        assert_same(nd.asarray(awkward), x)
        with pytest.raises(ValueError, match="copied"):
            nd.asarray(awkward, copy=False)


@pytest.mark.parametrize("copy", [True, False])
def test_any_nonzero_byte_of_a_bool_is_true(copy):
    flags = nd.asarray(np.array([0, 1, 2, 255], "uint8").view("bool"), copy=copy)
    assert int(nd.sum(flags)) == 3
    assert_same(~flags, np.array([True, False, False, False]))


def test_outside_writes_do_not_reach_earlier_results():
    x = nd.ones(5000)
    before = x + 1
    outside = np.from_dlpack(x)
    during = x + 1
    outside[0] = 9
    assert (float(before[0]), float(during[0]), float(x[0])) == (2, 2, 9)
    del outside
    assert (x + 1).is_pending


def test_numpy_asarray_is_writable_and_exposes_while_it_lives():
    x = nd.ones(5000)
    view = np.asarray(x)
    view[0] = 2
    assert x[0] == 2
    assert not (x + 1).is_pending
    del view
    assert (x + 1).is_pending


@pytest.mark.parametrize(
    "lend",
    [
        np.asarray,
        lambda x: np.frombuffer(memoryview(x)),
        lambda x: np.from_dlpack(nd.broadcast_to(x, x.shape)),
        lambda x: np.asarray(np.atleast_2d(x))[0],
    ],
)
def test_a_write_through_a_read_only_view_does_not_reach_earlier_results(lend):
    x = nd.ones(5000)
    before = x + 1
    view = lend(x)
    during = nd.sum(x * 2)
    ctypes.memset(view.ctypes.data, 0, 8)
    assert (float(before[0]), float(during), float(x[0])) == (2, 10_000, 0)


def test_scipy_may_overwrite_its_argument():
    a = np.asfortranarray(sample((300, 300)))
    x = nd.asarray(a)
    doubled = x * 2
    scipy.linalg.lu_factor(x, overwrite_a=True)
    assert_same(doubled, a * 2)


@pytest.mark.parametrize("dtype", ["float64", "bool", "int16"])
def test_a_broadcast_of_exposed_memory_fuses_and_keeps_its_values(dtype):
    outside = sample(6000, dtype)[::-2]
    expected = int((outside[:, None] == outside[5:]).sum())
    with nd.Context(max_primary_memory="1M"):
        x = nd.from_dlpack(outside)
        pairs = x[:, None] == x[5:]
        outside[:] = 0
        assert int(nd.sum(pairs)) == expected


@pytest.mark.parametrize("fails_by", ["cancel", "limit"])
def test_results_keep_their_values_when_the_end_of_deferred_fails(fails_by):
    outside, context = np.arange(5000.0), nd.Context(max_primary_memory="1M")

    def run():
        with context, nd.deferred():
            x = nd.from_dlpack(outside[::-1])
            results.extend([x[:, None] + x[:400], nd.sum(x)])
            if fails_by == "cancel":
                context.max_primary_memory = None
                context.cancel()

    results = []
    with pytest.raises(nd.CancelledError if fails_by == "cancel" else nd.MemoryLimitError):
        run()
    before, outside[:] = outside[::-1].copy(), 0
    context.max_primary_memory = None
    assert_same(results[0], before[:, None] + before[:400])
    assert float(results[1]) == before.sum()


def test_a_result_that_deferred_has_no_room_to_keep_is_an_error_to_read():
    outside, other = np.ones(200_000), nd.ones(200_000)
    context, results = nd.Context(max_primary_memory="1M"), []

    def run():
        with context, nd.deferred():
            x = nd.from_dlpack(outside)
            results.extend([x * 2, nd.sum(x)])
            results.append(results[0] + other)

    with pytest.raises(nd.MemoryLimitError):
        run()
    lost, total, dependent = results
    outside[:] = 5
    other[0] = 7
    context.max_primary_memory = None
    assert float(total) == 200_000
    for use in (lambda: lost[0], lambda: nd.sum(lost), lambda: np.asarray(dependent)):
        with pytest.raises(nd.MemoryLimitError, match="made again"):
            use()


MASKED = np.ma.array([1.0, 1e20], mask=[False, True])


@pytest.mark.parametrize(
    "foreign",
    [
        MASKED,
        np.ma.masked,
        [MASKED, MASKED],
        [1.0, np.ma.masked],
        np.timedelta64(1, "D"),
        np.datetime64("2020-01-01"),
        np.array([1, 2], "m8[s]"),
        [np.timedelta64(1, "s")],
        np.void(b"ab"),
        np.zeros(2, "f4,f4")[0],
        np.array(["a"]),
        np.longdouble(1),
        ml_dtypes.bfloat16(1),
        ml_dtypes.float8_e4m3b11fnuz(1),
    ],
    ids=repr,
)
def test_values_with_no_meaning_here_are_refused(foreign):
    x = nd.ones(2)
    for use in (nd.asarray, nd.mean, lambda y: nd.add(x, y), x.__iadd__, x.fill):
        with pytest.raises(nd.DTypeError, match=r"mask|not numbers"):
            use(foreign)
    with pytest.raises(nd.DTypeError):
        x[...] = foreign
    assert x.tolist() == [1, 1]


def test_a_mask_is_refused_through_dlpack_too_unless_it_hides_nothing():
    with pytest.raises(nd.DTypeError, match="mask"):
        nd.from_dlpack(MASKED)
    assert nd.asarray(np.ma.array([1.0, 2], mask=False)).tolist() == [1, 2]


@pytest.mark.parametrize(
    "expression",
    ["day * x", "x * day", "x[0] * day", "date + x", "x + date", "day / x", "x * days", "x < days"],
)
def test_numpy_does_the_arithmetic_of_dates(expression):
    names = {
        "day": np.timedelta64(6, "D"),
        "days": np.array([1, 5], "m8[D]"),
        "date": np.datetime64("2020-01-01"),
    }
    actual = eval(expression, names | {"x": nd.asarray([2, 3])})
    expected = eval(expression, names | {"x": np.array([2, 3])})
    np.testing.assert_array_equal(np.asarray(actual), expected, strict=True)


def test_numpy_may_not_add_at_a_read_only_array():
    with pytest.raises(nd.ArgumentError, match="read-only"):
        np.add.at(nd.ones(3).imag, [0], 1)


def test_read_only_stays_read_only():
    assert not np.from_dlpack(nd.broadcast_to(nd.ones(2), (3, 2))).flags.writeable
    frozen = np.ones(3)
    frozen.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        nd.from_dlpack(frozen)[0] = 2


def test_deferred_fuses_over_outside_memory():
    outside = np.ones(5000)
    with nd.deferred():
        y = nd.from_dlpack(outside) * 2 + 1
        assert y.is_pending
    outside[:] = 0
    assert_same(y, np.full(5000, 3.0))


@pytest.mark.parametrize("share", [nd.from_dlpack, lambda x: nd.asarray(x, copy=False)])
def test_the_owner_lives_as_long_as_it_is_needed(share):
    x = np.arange(9)
    alive = weakref.ref(x)
    view = share(x)[2:]
    del x
    gc.collect()
    assert alive() is not None
    assert int(view[0]) == 2
    del view
    assert alive() is None


def test_bfloat16_goes_through_dlpack():
    class Foreign:
        def __dlpack__(self, **options):
            return x.__dlpack__(**options)

    x = nd.asarray([1.5, 2], dtype=nd.bfloat16)
    assert_same(nd.from_dlpack(Foreign()) == x, np.array([True, True]))


@pytest.mark.parametrize(
    "compute",
    [nd.eval, lambda x: x[5], lambda x: x.tolist(), lambda x: x @ x, lambda x: x.fill(x[:1].max())],
)
def test_long_work_releases_the_gil(compute):
    x = nd.linspace(0, 1, 3000)
    total = nd.sum(nd.sin(x[:, None] - x), axis=1)
    about_to_compute = threading.Event()
    seen = []
    watcher = threading.Thread(
        target=lambda: about_to_compute.wait() and seen.append(total.is_pending)
    )
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # Only a release of the GIL now lets the watcher run.
    try:
        watcher.start()
        about_to_compute.set()
        compute(total)
        ran_meanwhile = bool(seen)
    finally:
        sys.setswitchinterval(interval)
    watcher.join()
    assert ran_meanwhile


def test_numpy_is_not_needed():
    program = """
import sys
sys.modules["numpy"] = None
import ndfuse as nd
print(nd.sum(nd.arange(5000) * 2), {nd.float32: "found"}[nd.ones(1, dtype="float32").dtype])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "24995000 found\n"
