"""`ndfuse.numpy` as a module: its names, its classes, and the calls that it hands to NumPy."""

import contextlib
import copy
import importlib
import inspect
import pickle

import numpy as np
import pytest

import ndfuse as nd
import ndfuse.numpy as xp
from numpy_oracle import assert_agree, check
from support import run_python, sample

LIKE_NUMPY = True


def public(names):
    return {name for name in names if not name.startswith("_")}


@pytest.mark.parametrize(
    "name", ["", ".linalg", ".fft", ".random", ".testing", ".lib.stride_tricks"]
)
def test_no_name_is_missing(name):
    theirs, ours = (importlib.import_module(x + name) for x in ("numpy", "ndfuse.numpy"))
    assert public(dir(theirs)) <= set(dir(ours))
    assert [each for each in public(dir(theirs)) if not hasattr(ours, each)] == []
    starred = {}
    exec(f"from ndfuse.numpy{name} import *", starred)
    assert set(getattr(theirs, "__all__", [])) <= set(starred)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (np.ones((2, 2)), nd.ones((2, 2))),
        (np.dtype("float32"), nd.float32),
        (np.add, xp.add),
        (np.random.default_rng(), xp.random.default_rng()),
    ],
    ids=["array", "dtype", "ufunc", "generator"],
)
def test_no_member_is_missing(theirs, ours):
    assert [name for name in public(dir(theirs)) if not hasattr(ours, name)] == []


def test_functions_look_like_numpys():
    for name in ("sum", "percentile", "linspace"):
        ours, theirs = getattr(xp, name), getattr(np, name)
        assert (ours.__name__, ours.__doc__) == (name, theirs.__doc__)
        assert inspect.signature(ours) == inspect.signature(theirs)
    for function in (xp.sum, xp.add, xp.linalg.norm):
        assert pickle.loads(pickle.dumps(function)) is function
    assert pickle.loads(pickle.dumps(xp.r_))[1, 2:4].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "path", ["", ".linalg", ".fft", ".random", ".random.default_rng(0)", ".random.RandomState(0)"]
)
def test_every_function_shows_numpys_parameters(path):
    def parameters(function):
        with contextlib.suppress(TypeError, ValueError):
            return list(inspect.signature(function).parameters)

    ours, theirs = (eval(f"module{path}", {"module": module}) for module in (xp, np))
    functions = [x for x in public(dir(theirs)) if not isinstance(getattr(theirs, x), type)]
    expected = {name: found for name in functions if (found := parameters(getattr(theirs, name)))}
    assert {name: parameters(getattr(ours, name)) for name in expected} == expected


def test_both_kinds_of_array_are_ndarrays():
    assert isinstance(xp.ones(2), xp.ndarray)
    assert isinstance(np.ones(2), xp.ndarray)
    assert isinstance(xp.array(["a"]), xp.ndarray)
    assert not isinstance(xp.ones(2)[0], xp.ndarray)
    assert not isinstance([1.0], xp.ndarray)


@pytest.mark.parametrize(
    "code",
    [
        "np.random.seed(3); np.random.rand(3), np.random.randint(9, size=2), np.random.normal()",
        "np.random.default_rng(3).normal(x)",
        "np.random.RandomState(3).choice(x[0], 2)",
        "np.random.default_rng(3).shuffle(x)",
        "rows = list(x); np.random.default_rng(3).shuffle(rows); rows",
        "np.random.default_rng(3).random(out=x)",
    ],
)
def test_draws_are_numpys_own(code):
    if "seed" in code:
        # The global generator is one, so each side must seed it for itself.
        code = "(np.random.seed(3), " + code.partition("; ")[2] + ")"
    check(code, x=sample((20, 3)))


def test_shuffle_keeps_every_row():
    rows = xp.arange(200.0).reshape(100, 2)
    xp.random.shuffle(rows)
    assert rows[:, 0].tolist() != sorted(rows[:, 0].tolist())
    assert sorted(rows.tolist()) == np.arange(200.0).reshape(100, 2).tolist()


@pytest.mark.parametrize("make", [xp.random.default_rng, xp.random.RandomState])
def test_a_copied_generator_goes_on_alike(make):
    generator = make(5)
    generator.normal()
    twin = copy.deepcopy(generator)
    assert_agree(twin.normal(size=3), np.asarray(generator.normal(size=3)))


@pytest.mark.parametrize(
    "code",
    [
        "np.array(['a', 'bc'])",
        "np.zeros(2, [('a', 'i4'), ('b', 'f8')])",
        "np.arange('2020-01', '2020-03', dtype='datetime64[M]')",
        "np.array([2**70, 1]) + 1",
        "np.array([1, None]) == None",
        "x.astype(str)",
        "x.astype('>f8')",
        "x.astype(object) * x",
        "np.where(x > 0, 'up', 'down')",
        "np.array(['a', 'b', 'c'])[x.argsort()]",
        "np.ma.masked_less(x, 0).sum() + np.sum(np.ma.masked_less(x, 0) * x)",
    ],
)
def test_dtypes_that_ndfuse_lacks_are_numpys(code):
    check(code, x=sample(3))


@pytest.mark.parametrize(
    "step", ["x / 0", "x /= 0", "np.log(x - 9)", "x[0] * 1e308 * 1e9", "x + 1"]
)
def test_errstate_raises_while_it_is_asked_to(step):
    check(f"with np.errstate(all='raise'): {step}", x=sample(3))
    check(f"np.errstate(all='raise')(exec)({step!r}, dict(x=x, np=np))", x=sample(3))
    assert (xp.ones(100_000) / 0).is_pending


def test_the_setting_logs_the_calls_that_numpy_ran():
    program = """
        import ndfuse.numpy as np
        x = np.exp(np.arange(9.0)).sum()
        np.percentile(np.ones(3), 10)
        np.ones(3).partition(1)
    """
    assert run_python(program).stderr == ""
    lines = run_python(program, NDFUSE_LOG_FALLBACKS="1").stderr.splitlines()
    assert len(lines) == 2
    assert "NumPy ran percentile, called at <string>:5" in lines[0]
    assert "NumPy ran ndarray.partition, called at <string>:6" in lines[1]


def test_a_budget_is_not_evaded_through_numpy():
    with nd.Context(max_primary_memory="1M"), pytest.raises(nd.MemoryLimitError):
        xp.sort(xp.arange(1e6))


def test_ndfuse_itself_needs_no_numpy():
    result = run_python("""
        import sys
        assert "numpy" not in sys.modules
        sys.modules["numpy"] = None
        x = nd.arange(6.0).reshape(2, 3)
        x.sort()
        print(x.dot(x.T).trace(), x[0, 1] + 1, x.flags.c_contiguous, nd.float32(2), x.tobytes()[:1])
        x.partition(1)
    """)
    assert result.stdout == "55.0 2.0 True 2.0 b'\\x00'\n"
    assert "to NumPy, which is not installed" in result.stderr


def test_arrays_print_as_numpys():
    check("repr(x), str(x), repr(x[0]), f'{x[0]:.2f} {x}', repr(x.dtype), str([x[1]])", x=sample(3))
