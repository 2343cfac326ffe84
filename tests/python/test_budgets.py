"""Pending work never wedges a budget, and one context's troubles stay its own."""

import pickle

import numpy as np
import pytest

import ndfuse as nd
from support import assert_same, sample


def sums(length):
    chunk = np.ones(length)
    return [nd.sum(nd.asarray(chunk)) for _ in range(300)]


def sums_beside_a_large_array(length):
    large = nd.ones(20 * length)
    return [*sums(length), nd.sum(large)]


def masks(length):
    chunk = sample(length)
    return [nd.asarray(chunk) > k for k in range(12)]


def running_total(length):
    total = nd.zeros(length)
    for k in range(200):
        total = total + nd.full(length, float(k))
    return [total]


def total_of_column_sums(length):
    table, total = nd.ones((40, length), dtype=nd.int8), nd.zeros(length, dtype=nd.int64)
    for k in range(60):
        total = total + nd.sum(table * k, axis=0)
    return [total]


def total_of_reshapes(length):
    table, total = nd.reshape(nd.arange(float(length)), (50, -1)), nd.zeros(length)
    for k in range(60):
        total = total + nd.reshape((table * k).T + 1, (-1,))
    return [total]


@pytest.mark.parametrize("length", [5000, 100_000])
@pytest.mark.parametrize(
    "program",
    [
        sums,
        sums_beside_a_large_array,
        masks,
        running_total,
        total_of_column_sums,
        total_of_reshapes,
    ],
)
def test_a_budget_that_suits_unfused_ops_suits_fused_ones(program, length):
    with nd.Context(fusion=False) as unfused:
        expected = [np.array(x) for x in program(length)]
    with nd.Context(max_primary_memory=int(1.5 * unfused.device_peak())):
        for actual, wanted in zip(program(length), expected, strict=True):
            assert_same(actual, wanted)


def test_a_large_pending_array_does_not_keep_small_ones_from_being_computed():
    with nd.Context(max_primary_memory="1M"):
        short = nd.arange(3000.0)
        pairs = short[:, None] - short
        del short
        assert {float(each) for each in sums(5000)} == {5000}
        assert float(nd.max(pairs)) == 2999


def test_operands_that_must_be_stored_are_not_all_stored_at_once():
    with nd.Context() as context:
        nd.eval(total_of_reshapes(500_000))
    assert context.device_peak() < 10 * 8 * 500_000


WRITES = [
    "w[0] = 3",
    "w += 1",
    "w[::2] = w[1::2]",
    "w[w > 0] = 2",
    "nd.add_at(w, [0], 1)",
    "nd.blas.scal(2, w)",
    "np.from_dlpack(w)[0] = 3",
]


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("trouble", ["limit", "cancel"])
@pytest.mark.parametrize("owner", [nd.env, nd.Context()], ids=["root", "sibling"])
def test_one_context_cannot_fail_the_write_of_another(write, trouble, owner):
    expected = np.ones(400_000)
    with owner:
        w = nd.asarray(expected)
    with nd.Context(max_primary_memory="1M" if trouble == "limit" else None) as tenant:
        doubled, total = w * 2, nd.sum(w)
    if trouble == "cancel":
        tenant.cancel()
    with owner:
        exec(write)
    if trouble == "cancel":
        with tenant, pytest.raises(nd.CancelledError):
            nd.ones(1)
    assert float(w[0]) != 1 or write == "w[::2] = w[1::2]"
    with tenant:
        assert (float(nd.min(doubled)), float(nd.max(doubled)), float(total)) == (2, 2, 400_000)
    assert tenant.device_peak() <= (tenant.max_primary_memory or 1 << 30)


def test_with_room_for_no_copy_the_write_works_and_the_tenant_gets_the_error():
    with nd.Context(max_primary_memory="5M"):
        w = nd.ones(400_000)
        with nd.Context(max_primary_memory="1M"):
            doubled = w * 2
        w[0] = 3
        assert float(nd.sum(w)) == 400_002
        with pytest.raises(nd.MemoryLimitError, match="made again"):
            nd.sum(doubled)


def test_a_write_that_its_own_limit_refuses_loses_nothing():
    with nd.Context(max_primary_memory="5M") as context:
        w = nd.ones(400_000)
        doubled = w * 2
    with pytest.raises(nd.MemoryLimitError):
        w[0] = 3
    context.max_primary_memory = None
    assert (float(w[0]), float(doubled[0])) == (1, 2)


def test_freeing_what_a_cancelled_context_left_does_not_take_its_cancel():
    with nd.Context() as tenant:
        total = nd.sum(nd.ones(2_000_000))
    tenant.cancel()
    assert nd.ones(3).size == 3
    assert not total.is_pending
    with tenant, pytest.raises(nd.CancelledError):
        nd.ones(1)


def test_a_small_writer_does_not_pay_for_the_copy_that_another_context_needs():
    with nd.Context(max_primary_memory="1M") as owner:
        w = nd.ones(100_000)
    with nd.Context():
        y = w * nd.ones((8, 1))
    with owner:
        w[0] = 5
    assert_same(y, np.ones((8, 100_000)))


def test_a_read_that_has_no_room_to_lend_loses_nothing():
    with nd.Context(max_primary_memory="12M"):
        w = nd.ones(1_000_000)
        with nd.Context(max_primary_memory="1M"):
            doubled = w * 2
        with pytest.raises(nd.MemoryLimitError):
            np.asarray(w)
        pickles = [pickle.dumps(w, protocol) for protocol in (4, 5)]
        assert float(nd.sum(doubled)) == 2_000_000
    for data in pickles:
        assert_same(pickle.loads(data), np.ones(1_000_000))


def test_the_pool_cuts_blocks_of_other_sizes_from_what_it_keeps():
    nd.env.trim()
    for megabytes in (40, 9, 31, 17, 40, 3, 25):
        first, second = (nd.full(megabytes << 19, value, dtype="uint8") for value in (1, 2))
        assert (int(first.sum()), int(second.sum())) == (first.size, 2 * first.size)
        del first, second
    assert nd.env.pool_bytes() < 75 << 20
