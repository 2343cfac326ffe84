"""The settings through Python and through variables, and what needs a process of its own."""

import json
import os
import signal
import subprocess
import threading

import numpy as np
import pytest

import ndfuse as nd
from support import BUILD, ROOT, assert_same, run_python

VARIABLES = {
    "codegen": ("0", False),
    "log_fallbacks": ("yes", True),
    "fusion": ("off", False),
    "helpers": ("no", False),
    "allow_tf32": ("1", True),
    "default_device": ("CUDA:1", "cuda:1"),
    "max_primary_memory": ("512M", 512 << 20),
    "max_special_memory": ("4GiB", 4 << 30),
    "max_device_memory": (" 2 GB", 2 * 10**9),
    "max_pool_memory": ("none", None),
    "max_threads": ("5", 5),
    "max_master_threads": ("3", 3),
    "elementwise_threshold": ("100", 100),
    "tad_threshold": ("7", 7),
    "log_level": ("Error", "error"),
    "verbose": ("1", True),
    "debug": ("TRUE", True),
    "stop_at_non_finite": ("yes", True),
    "profiling": ("on", True),
    "detect_leaks": ("1", True),
}


def test_each_setting_has_a_variable():
    settable = {
        name
        for cls in (nd.Context, nd.Environment)
        for name, member in vars(cls).items()
        if isinstance(member, property) and member.fset
    }
    assert settable == {*VARIABLES, "log_sink"}
    variables = {f"NDFUSE_{name.upper()}": text for name, (text, _) in VARIABLES.items()}
    done = run_python(f"for name in {list(VARIABLES)}: print(getattr(nd.env, name))", **variables)
    assert done.stdout.split() == [str(value) for _, value in VARIABLES.values()], done.stderr


@pytest.mark.parametrize(
    ("name", "text"),
    [*((name, "4 bananas") for name in [*VARIABLES, "simd"]), ("max_threads", "0")],
)
def test_a_wrong_variable_is_named(name, text):
    variable = f"NDFUSE_{name.upper()}"
    last = run_python("", **{variable: text}).stderr.splitlines()[-1]
    assert "ArgumentError" in last
    assert variable in last
    assert text in last


def test_limits():
    context = nd.Context(max_primary_memory="1M")
    assert context.group_limit("host") == context.device_limit("cpu") == 1 << 20
    context.set_device_limit("cuda:1", 2e9)
    context.set_group_limit("cuda", np.int64(5))
    assert (context.device_limit("cuda:1"), context.device_limit("cuda:0")) == (2 * 10**9, None)
    assert (context.max_special_memory, context.device_counter("cuda:1")) == (5, 0)
    with context:
        assert nd.current_context() == context != nd.env
        kept = nd.ones(1000)
        with pytest.raises(MemoryError) as refusal:
            nd.ones(1 << 20)
        error = refusal.value
        assert (error.requested, error.in_use, error.allowed) == (8 << 20, kept.nbytes, 1 << 20)
        context.set_group_limit("host", None)
        assert nd.ones(1 << 20).size == 1 << 20
    for wrong in (-1, "lots", True, [1]):
        with pytest.raises((ValueError, TypeError)):
            context.max_primary_memory = wrong
    with pytest.raises(ValueError, match="gpu"):
        context.group_limit("gpu")
    with pytest.raises(AttributeError, match="max_thread"):
        nd.Context(max_thread=1)


def test_facts():
    assert nd.env.is_cpu
    assert not nd.Context(default_device="cuda:0").is_cpu
    assert nd.env.devices[0] == "cpu"
    assert 1 <= nd.env.max_threads <= len(os.sched_getaffinity(0))


def test_resident_memory_keeps_to_the_limit():
    source = """
import random, re
def resident(field):
    return int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
before, kept = resident("VmRSS"), []
random.seed(0)
for _ in range(60):
    size = random.randint(10, 200) * 10**6
    while sum(x.nbytes for x in kept) + size > 255 * 10**6:
        kept.pop(random.randrange(len(kept)))
    kept.append(nd.ones(size, dtype="uint8"))
print((resident("VmHWM") - before) * 1024)
"""
    done = run_python(source, NDFUSE_MAX_PRIMARY_MEMORY="256MB")
    assert 200e6 < int(done.stdout) < 300e6, done.stderr


@pytest.mark.parametrize("huge", [range(10**12), [[0.5] * 10**6] * 10**6], ids=["lazy", "shared"])
def test_a_sequence_that_stands_for_a_huge_array_is_refused(huge):
    with nd.Context(max_primary_memory="64M"), pytest.raises(nd.MemoryLimitError):
        nd.asarray(huge)


@pytest.mark.parametrize("last", [True, -1, 2**63, 0.5, 1j])
def test_long_sequences_convert_as_short_ones_do(last):
    rows = [[True] * 3000, [False] * 3000, [True] * 2999 + [last]]
    assert_same(nd.asarray(rows), np.asarray(rows, nd.asarray([True, last]).dtype))


def test_a_table_with_a_huge_line_keeps_to_the_budget(tmp_path):
    (tmp_path / "wide.csv").write_text("1," * 3_000_000)
    with nd.Context(max_primary_memory="40M"), pytest.raises(nd.MemoryLimitError):
        nd.load(tmp_path / "wide.csv")


def endless():
    x = nd.linspace(0, 1, 100_000)
    return x, nd.sum(nd.sin(x[:, None, None] + x[:, None] + x))


@pytest.mark.parametrize("read", [float, nd.eval, np.asarray, str])
def test_ctrl_c_stops_a_pass(read):
    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    x, total = endless()
    threading.Timer(0.2, signal.pthread_kill, (threading.get_ident(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        read(total)
    assert total.is_pending
    assert float(nd.max(x * 2)) == 2


@pytest.mark.parametrize("read", [float, np.asarray])
def test_cancel_from_another_thread(read):
    with nd.Context() as context:
        x, total = endless()
        threading.Timer(0.2, context.cancel).start()
        with pytest.raises(nd.CancelledError):
            read(total)
        assert float(nd.max(x * 2)) == 2


def test_a_signal_handler_that_reads_the_running_result_gets_an_error():
    _, total = endless()
    previous = signal.signal(signal.SIGALRM, lambda *_: float(total))
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    with pytest.raises(nd.ArgumentError, match="signal handler"):
        float(total)
    signal.signal(signal.SIGALRM, previous)


def test_the_log_goes_to_the_sink_or_to_standard_error():
    messages = []
    nd.env.log_sink = lambda *message: messages.append(message)
    with nd.Context(log_level="trace"), pytest.raises(nd.ShapeError) as error:
        nd.ones(2) + nd.ones(3)
    nd.env.log_sink = None
    assert messages[-2:] == [
        ("trace", "add(float64 (2,), float64 (3,))"),
        ("error", str(error.value)),
    ]
    assert run_python("nd.eye(2)", NDFUSE_LOG_LEVEL="trace").stderr == "ndfuse: eye(2, 2)\n"


def test_a_non_finite_value_is_a_floating_point_error():
    with nd.Context(stop_at_non_finite=True), pytest.raises(FloatingPointError, match="log"):
        nd.log(nd.arange(3.0)) + 1


def test_the_trace_has_scopes_passes_and_memory(tmp_path):
    name = 'a "quoted"\\\n\N{GREEK SMALL LETTER PI}'
    x = nd.ones((100, 100))
    with nd.Context(profiling=True) as context, nd.profile_scope(name):
        nd.eval(nd.exp(x) + 1)
    profile = context.profile()
    assert [(p.scope, p.ops, p.shape) for p in profile.passes] == [(name, "exp, add", (100, 100))]
    assert "exp, add" in str(profile)
    nd.save_trace(tmp_path / "trace.json", profile)
    scope, fused, *memory = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert (scope["name"], scope["ph"], fused["name"], fused["ph"]) == (name, "X", "exp, add", "X")
    assert scope["ts"] <= fused["ts"] < fused["ts"] + fused["dur"] <= scope["ts"] + scope["dur"]
    assert fused["args"]["bytes_read"] == fused["args"]["bytes_written"] == 80_000
    assert {event["ph"] for event in memory} == {"C"}
    assert (memory[0]["args"], memory[-1]["args"]) == ({"bytes": 80_000}, {"bytes": 0})


def test_the_demo_shows_its_profile(tmp_path):
    np.save(tmp_path / "x.npy", np.random.default_rng(0).random((500, 8)))
    command = [BUILD / "examples/kmeans", "--profile", tmp_path / "x.npy"]
    output = subprocess.check_output(command, text=True, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert all(word in output for word in ("GB/s", "k-means", "argmin"))
    assert json.loads((tmp_path / "kmeans-trace.json").read_text())["traceEvents"]


def test_python_leaks_show_python_stacks():
    source = """
import ctypes
def forgetful(): ctypes.pythonapi.Py_IncRef(ctypes.py_object(nd.ones((3, 5))))
forgetful()
freed_at_exit = nd.ones(7)
print([storage.shape for storage in nd.env.live_storage()])
"""
    done = run_python(source, NDFUSE_DETECT_LEAKS="1")
    assert done.stdout == "[(3, 5), (7,)]\n"
    assert (
        "120 bytes in 1 x float64 (3, 5) on cpu, made by\n    forgetful at <string>:4"
        in done.stderr
    )
    assert "(7,)" not in done.stderr


def test_leaks_of_an_optimised_program_are_reported_at_exit(tmp_path):
    (tmp_path / "main.cpp").write_text("""
        #include <ndfuse/creation.hpp>
        ndfuse::Array global;
        ndfuse::Array* volatile lost;
        [[gnu::noinline]] void forgetful() { lost = new ndfuse::Array(ndfuse::ones({3, 5})); }
        int main() { global = ndfuse::ones({7}); forgetful(); }
    """)
    command = ["g++", "-std=c++20", "-O2", f"-I{ROOT}/include", "main.cpp", f"-L{BUILD}/src"]
    subprocess.run([*command, f"-Wl,-rpath,{BUILD}/src", "-lndfuse"], cwd=tmp_path, check=True)
    variables = os.environ | {"NDFUSE_DETECT_LEAKS": "1"}
    report = subprocess.run(
        [tmp_path / "a.out"], env=variables, capture_output=True, text=True, check=True
    ).stderr
    assert "live storage: 1, of 120 bytes" in report
    assert report.splitlines()[2].lstrip().startswith("ndfuse::ones(")
    assert report.splitlines()[3].lstrip().startswith("forgetful()")


def test_a_new_context_cannot_escape_the_selected_one():
    with nd.Context(max_primary_memory="1M"):
        with nd.Context(), pytest.raises(nd.MemoryLimitError):
            nd.eval(nd.ones(1 << 20))
        with nd.env.child():
            assert nd.sum(nd.ones(1 << 20)) == 1 << 20


@pytest.mark.parametrize("size", [4_000_000, 200_000])
def test_pending_results_of_ended_contexts_do_not_fill_the_parent(size):
    sums = []
    with nd.Context(max_primary_memory=28 * size):
        for _ in range(20):
            with nd.Context():
                x = nd.ones(size)
                nd.eval(x)
                sums.append(nd.sum(x))
                del x
    assert [float(each) for each in sums] == [size] * 20
