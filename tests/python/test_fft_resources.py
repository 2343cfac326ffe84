"""What transforms do to the memory and the process. Most need a process of their own."""

import subprocess
import sys
import textwrap
import threading
import time

import numpy as np
import pytest

import ndfuse as nd
from support import LONG

PRELUDE = """
import os, resource, signal, threading
import numpy as np, ndfuse as nd
def status(key):
    return next(int(x.split()[1]) << 10 for x in open("/proc/self/status") if x.startswith(key))
"""


def run(source):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(source)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(1, 70_001), (3, 20_011), (23, 9001), (4099, 33), (1001, 130)])
def test_batches_that_do_not_divide_into_turns(shape, dtype, threads):
    x = np.random.default_rng(0).standard_normal(shape, dtype)
    spectrum = np.fft.rfft(x.astype("float64"))
    with nd.Context(max_threads=threads, elementwise_threshold=1):
        pairs = [
            (nd.fft.rfft(x), spectrum),
            (nd.fft.fft(x)[:, : spectrum.shape[1]], spectrum),
            (nd.fft.irfft(nd.fft.rfft(x), n=shape[1]), x),
        ]
    for found, expected in pairs:
        tolerance = 30 * np.finfo(dtype).eps * abs(expected).max()
        np.testing.assert_allclose(found, expected, 0, tolerance)


def test_tables_count_against_a_budget_even_if_the_plan_is_kept():
    x = nd.asarray(np.ones(100_003, "complex128"))
    for _ in range(2):
        small = nd.Context(max_primary_memory=3 * x.nbytes)
        with small, pytest.raises(nd.MemoryLimitError):
            nd.fft.fft(x)
        with nd.Context(max_primary_memory=8 * x.nbytes) as large:
            assert complex(nd.fft.fft(x)[0]) == pytest.approx(x.size)
        assert (small.device_counter(), large.device_counter()) == (0, 0)


def test_kept_plans_go_at_a_limit_and_with_trim():
    run("""
        nd.fft.fft(nd.ones(8))
        before = status("VmRSS")
        nd.env.max_primary_memory = "32M"
        for n in (200_003, 200_009, 200_017, 200_023, 200_029, 200_033):
            nd.fft.fft(nd.ones(n, dtype=nd.complex128))
        assert status("VmHWM") - before < 40 << 20
        assert nd.env.pool_bytes() > 12 << 20
        nd.env.trim()
        assert nd.env.pool_bytes() == 0
        assert status("VmRSS") - before < 6 << 20
    """)


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("limit", ["RLIMIT_AS, 'VmSize'", "RLIMIT_DATA, 'VmData'"])
def test_running_out_of_memory_is_an_error(limit, threads):
    run(f"""
        limit, key = resource.{limit}
        nd.env.max_threads = {threads}
        for shape in (200_003,), (6, 30_011), (3**11,), (1 << 19,), (2 * 100_003,):
            for transform in nd.fft.fft, nd.fft.irfft:
                x = nd.asarray(np.ones(shape, "complex128"))
                outcomes = set()
                # Upwards, planning is short of room. Downwards, the plan is there to run.
                rooms = range(1, 100, {2 if LONG else 14})
                for room in (*rooms, *reversed(rooms)):
                    resource.setrlimit(limit, (status(key) + (room << 20), -1))
                    try:
                        transform(x, n=shape[-1], norm="forward")
                        outcomes.add("ran")
                    except nd.MemoryLimitError:
                        outcomes.add("refused")
                    resource.setrlimit(limit, (-1, -1))
                assert outcomes == {{"ran", "refused"}}, shape
                nd.env.trim()
    """)


def test_one_thread_is_all_that_is_used():
    run("""
        nd.env.max_threads = 1
        before = len(os.listdir("/proc/self/task"))
        for shape in (100_003,), (1 << 20,), (500, 500):
            nd.eval(nd.fft.ifft(nd.ones(shape)))
        assert len(os.listdir("/proc/self/task")) == before
    """)


def test_a_child_forked_while_another_thread_transforms():
    run("""
        nd.fft.fft(nd.ones(8))
        def work():
            for n in range(60_001, 60_061):
                nd.fft.fft(nd.ones(n))
        worker = threading.Thread(target=work)
        worker.start()
        while worker.is_alive():
            if (pid := os.fork()) == 0:
                signal.alarm(60)
                total = complex(nd.fft.fft(nd.ones(30_000))[0])
                nd.env.trim()
                os._exit(abs(total - 30_000) > 1e-6)
            assert os.waitpid(pid, 0)[1] == 0
    """)


def test_a_batch_is_cancelled_between_its_transforms():
    x = nd.asarray(np.ones((4000, 2003), "complex64"))
    with nd.Context(max_threads=1) as context:
        start = time.thread_time()
        nd.fft.fft(x)
        whole = time.thread_time() - start

        def cancel_once_it_has_begun():
            while context.device_counter() < x.nbytes:
                time.sleep(0.001)
            time.sleep(whole / 50)
            context.cancel()

        canceller = threading.Thread(target=cancel_once_it_has_begun)
        canceller.start()
        start = time.thread_time()
        with pytest.raises(nd.CancelledError):
            nd.fft.fft(x)
        assert time.thread_time() - start < 0.7 * whole
        canceller.join()
