"""DLPack and the buffer protocol, and what they mean for pending work."""

import gc
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest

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


def test_numpy_asarray_is_read_only_and_exposes_nothing():
    x = nd.ones(5000)
    view = np.asarray(x)
    assert not view.flags.writeable
    assert (x + 1).is_pending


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


def test_long_work_releases_the_gil():
    x = nd.linspace(0, 1, 3000)
    total = nd.sum(nd.sin(x[:, None] - x))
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
        nd.eval(total)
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
