"""ndfuse inside an application's process: its threads, signals, forks and exit."""

import signal
import textwrap

import pytest

from support import run_python

PRELUDE = """
import ctypes, os, signal, sys, threading, time, warnings
warnings.simplefilter("ignore", DeprecationWarning)

def grid(n, axes):
    line = a = nd.sparse.diags_array([-1.0, 2.1, -1], offsets=[-1, 0, 1], shape=(n, n))
    for _ in range(axes - 1):
        eye = nd.sparse.eye_array
        a = nd.sparse.kron(a, eye(n)) + nd.sparse.kron(eye(a.shape[0]), line)
    return a

def status_of_child(work):
    if (pid := os.fork()) == 0:
        signal.alarm(60)
        try:
            os._exit(work() or 0)
        finally:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

def keep_doing(work):
    def loop():
        while True:
            work()
            has_run.set()
    has_run = threading.Event()
    threading.Thread(target=loop, daemon=True).start()
    has_run.wait()
"""


def succeeds(source, **variables):
    done = run_python(PRELUDE + textwrap.dedent(source), **variables)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize(
    "work",
    [
        "float(nd.sum(nd.exp(x)))",
        "x[0, :9] + 1",
        "x @ x",
        "nd.linalg.svd(x)",
        "nd.fft.fft(x)",
        "nd.sparse.solve(a, nd.ones(1728))",
        "np.cbrt(x)",
        "np.asarray(x * 2, 'f')",
        "nd.from_dlpack(np.ones(9000)) + 1",
        "nd.sparse.cg(lambda v: time.sleep(0.001) or a @ v, nd.ones(1728))",
    ],
)
def test_python_may_exit_while_a_daemon_thread_computes(work):
    succeeds(f"""
        import numpy as np
        x, a = nd.random.default_rng(0).random(size=(300, 300)), grid(12, 3)
        for _ in range(2):
            keep_doing(lambda: {work})

        # The threads then ask for the GIL while the interpreter is ending.
        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.05)
        sys.slow = Slow()
    """)


def test_metis_never_has_handlers_of_its_own():
    succeeds("""
        def handlers():
            actions = [ctypes.create_string_buffer(256) for _ in range(2)]
            for number, action in zip((signal.SIGTERM, signal.SIGABRT), actions):
                ctypes.CDLL(None).sigaction(number, None, action)
            return [action.raw[:8] for action in actions]

        heard = []
        signal.signal(signal.SIGTERM, lambda *_: heard.append(1))
        a, mine = grid(30, 3), handlers()
        worker = threading.Thread(target=nd.sparse.ordering, args=(a, "metis"))
        worker.start()
        sent = 0
        while worker.is_alive():
            assert handlers() == mine
            signal.raise_signal(signal.SIGTERM)
            sent += 1
            time.sleep(0.002)
        assert len(heard) == sent > 1
    """)


@pytest.mark.parametrize(
    "work",
    [
        "nd.sparse.cholesky(dear)",
        "nd.sparse.ordering(a, 'metis')",
        "factors.solve(b)",
        "factors.refactor(a)",
        "nd.linalg.eigh(dense)",
        "nd.fft.fft(dense, n=300 + time.time_ns() % 500)",
    ],
)
def test_a_fork_may_come_at_any_moment(work):
    succeeds(f"""
        rng = nd.random.default_rng(0)
        links = nd.sparse.csr_array((nd.ones(30_000), tuple(rng.integers(0, 6000, (2, 30_000)))))
        dear = links + links.T + 99 * nd.sparse.eye_array(6000)
        a, b, dense = grid(12, 3), nd.ones(1728), rng.random(size=(300, 300)) + 300 * nd.eye(300)
        factors = nd.sparse.lu(a)

        def use_everything():
            assert nd.allclose(a @ factors.solve(b), b)
            assert nd.allclose(a @ nd.sparse.solve(a, b), b)
            assert nd.sparse.ordering(a, "metis").size == 1728
            assert nd.allclose(nd.linalg.inv(dense) @ dense, nd.eye(300))
            assert nd.allclose(nd.fft.ifft(nd.fft.fft(b)), b)

        worker = threading.Thread(target=lambda: {work})
        worker.start()
        if "dear" in {work!r}:
            while worker.is_alive():
                assert status_of_child(lambda: 0) == 0
        else:
            keep_doing(lambda: {work})
        for _ in range(8):
            time.sleep(0.003)
            assert status_of_child(use_everything) == 0
    """)


@pytest.mark.parametrize(
    "work", ["nd.sparse.cholesky(a)", "nd.linalg.cholesky(dense)", "nd.fft.fft(dense[0])"]
)
def test_a_fork_may_come_while_a_module_loads(work):
    succeeds(f"""
        a, dense = grid(3, 3), nd.eye(400) + 1

        def attempt(delay):
            threading.Thread(target=lambda: {work}).start()
            time.sleep(delay)
            return status_of_child(lambda: {work} is None)

        for step in range(20):
            assert status_of_child(lambda: attempt(step * 3e-4)) == 0
    """)


def test_a_fork_may_come_while_a_pass_writes_over_its_input():
    succeeds("""
        for step in range(20):
            x = nd.ones(3_000_000) + 1
            other = threading.Thread(target=nd.eval, args=[x])
            other.start()
            time.sleep(step * 1e-4)
            assert status_of_child(lambda: int(nd.max(x)) - 2) == 0
            other.join()
    """)


@pytest.mark.parametrize(
    "work",
    [
        "nd.sparse.gmres(a, b, rtol=0, maxiter=10**9)",
        "nd.sparse.eigs(nd.sparse.csr_array(nd.roll(nd.eye(99), 1, 0)), 1, ncv=4, maxiter=10**9)",
        "nd.sparse.lu(a).solve_batch(nd.broadcast_to(a.data, (10**6, a.nnz)), b)",
        "nd.sparse.solve_triangular(full, nd.ones((3000, 4000)))",
        "nd.sparse.ilu0(full)",
        "nd.zeros((10**5, 10**5, 0)).tolist()",
    ],
)
def test_ctrl_c_stops_a_long_loop_of_short_steps(work):
    done = run_python(
        PRELUDE
        + textwrap.dedent(f"""
            a, b = grid(6, 2), nd.random.default_rng(0).random(size=36)
            full = nd.sparse.csr_array(nd.eye(3000) + 1e-9) if "full" in {work!r} else None
            signal.signal(signal.SIGVTALRM, signal.default_int_handler)
            signal.setitimer(signal.ITIMER_VIRTUAL, 1)
            # The default action of this one ends the process.
            signal.setitimer(signal.ITIMER_PROF, 6)
            {work}
        """)
    )
    assert done.returncode == -signal.SIGINT, done.stderr


def test_a_log_sink_that_uses_the_running_factors_gets_an_error():
    output = succeeds("""
        factors, b = nd.sparse.lu(grid(5, 2)), nd.ones(25)

        def sink(level, message):
            try:
                factors.is_usable
            except nd.ArgumentError as error:
                print(error)

        nd.env.log_sink = sink
        with nd.Context(verbose=True):
            factors.solve(b)
    """)
    assert "log sink cannot" in output


@pytest.mark.parametrize(
    ("variables", "threads"),
    [
        ({"OMP_NUM_THREADS": "1"}, 1),
        ({"OMP_NUM_THREADS": " 3,2"}, 3),
        ({"OMP_NUM_THREADS": "1", "NDFUSE_MAX_THREADS": "5"}, 5),
    ],
)
def test_max_threads_follows_omp_num_threads(variables, threads):
    assert succeeds("print(nd.env.max_threads)", **variables) == f"{threads}\n"


@pytest.mark.parametrize("text", ["0", "many", "-2"])
def test_a_wrong_omp_num_threads_is_passed_over(text):
    source = "print(nd.env.max_threads)"
    assert succeeds(source, OMP_NUM_THREADS=text) == succeeds(source, OMP_NUM_THREADS="")


@pytest.mark.parametrize("cap", ["nd.env.max_threads = 1", "nd.Context(max_threads=1).__enter__()"])
@pytest.mark.parametrize("first", ["x @ x", "nd.sparse.solve(grid(16, 3), nd.ones(4096))"])
def test_a_cap_of_one_starts_no_thread(cap, first):
    succeeds(f"""
        allowed = os.sched_getaffinity(0)
        {cap}
        x = nd.eye(600) + 1
        {first}
        nd.eval(nd.linalg.cholesky(x), nd.fft.fft(x), nd.sort(x), nd.sum(nd.compress(x)))
        assert len(os.listdir("/proc/self/task")) == 1
        assert os.sched_getaffinity(0) == allowed
        nd.env.max_threads = 2
        with nd.env:
            assert nd.allclose(nd.linalg.eigvalsh(x)[-1], 601)
    """)
