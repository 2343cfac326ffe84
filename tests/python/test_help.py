"""What `help` says of each function, and the messages for arguments that do not fit."""

import inspect
import pydoc
import re
from pathlib import Path

import pytest

import ndfuse as nd
from ndfuse import _help, _signatures
from support import run_python

MODULES = [nd, nd.blas, nd.cuda, nd.fft, nd.linalg, nd.nn, nd.random, nd.sparse, nd.special]


def public(scope):
    return [x for name, x in vars(scope).items() if not re.match("_(?!_init__)", name)]


def is_native(x):
    return type(x).__name__ in ("nb_func", "nb_method")


def parameters(function):
    if not is_native(function):
        return set(inspect.signature(function).parameters) - {"self"}
    signatures = map(_signatures._signature, function.__nb_signature__)
    return {name for each in signatures for name in each.parameters} - {"self"}


MEMBERS = [x for module in MODULES for x in public(module)]
FUNCTIONS = {x for x in MEMBERS if is_native(x) or inspect.isfunction(x)}
METHODS = {x for owner in MEMBERS if isinstance(owner, type) for x in public(owner) if is_native(x)}


def test_every_parameter_has_a_name_and_a_meaning():
    missing = [
        (function.__qualname__, name)
        for function in FUNCTIONS | METHODS
        for name in parameters(function)
        if name in ("arg", "arg0")
        or not re.search(rf"^{name}\n    \S", inspect.getdoc(function), re.M)
    ]
    assert len(FUNCTIONS) > 400
    assert missing == []


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_no_entry_is_stale(module):
    known = {
        x.__qualname__: parameters(x)
        for x in FUNCTIONS | METHODS
        if x.__module__.removesuffix("._core") == module.__name__
    }
    page = _help.page(module.__name__)
    assert set(page.get("examples", {})) <= set(known)
    assert set(page.get("usual", {})) <= set().union(*known.values())
    for special in page.get("special", []):
        for name in special["functions"]:
            assert set(special) - {"functions"} <= known[name], name


def test_half_of_the_functions_have_an_example():
    assert sum(">>> " in x.__doc__ for x in FUNCTIONS) > len(FUNCTIONS) / 2


def test_the_examples_run(tmp_path, monkeypatch):
    # In a process of its own, since importing ndfuse.numpy changes how arrays print.
    monkeypatch.chdir(tmp_path)
    done = run_python(f"""
        import doctest, inspect, sys
        sys.path.insert(0, {str(Path(__file__).parent)!r})
        from test_help import FUNCTIONS, METHODS
        runner = doctest.DocTestRunner()
        for x in FUNCTIONS | METHODS | {{nd.custom_vjp}}:
            text = inspect.getdoc(x)
            runner.run(doctest.DocTestParser().get_doctest(text, {{"nd": nd}}, x.__name__, None, 0))
        assert runner.failures == 0 and runner.tries > 300
    """)
    assert done.returncode == 0, done.stdout + done.stderr


def test_help_and_the_stubs_show_the_whole_text():
    meaning = "The axis to reduce"
    assert meaning in pydoc.render_doc(nd.sum)
    assert "The standard deviation." in nd.random.default_rng(0).normal.__doc__
    assert meaning in (Path(nd.__file__).parent / "_core.pyi").read_text()


def test_importing_reads_no_help():
    assert run_python("import sys; assert 'ndfuse._help' not in sys.modules").returncode == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: nd.sum([1], axes=0),
            "sum() got an unexpected keyword argument 'axes'; "
            "it takes (x, axis=None, *, dtype=None, keepdims=False)",
        ),
        (lambda: nd.sin(y=1), "sin() got an unexpected keyword argument 'y'; it takes (x, /)"),
        (lambda: nd.linalg.solve([1]), "solve(): missing a required argument: 'x2'"),
        (lambda: nd.max([1], 0, True), "max(): too many positional arguments"),
        (lambda: nd.max([1], 0, axis=0), "max(): multiple values for argument 'axis'"),
        (lambda: nd.split([1], 1, dim=0), "split() got an unexpected keyword argument 'dim'"),
        (lambda: nd.Compressor(lvl=1), "Compressor() got an unexpected keyword argument 'lvl'"),
        (
            lambda: nd.random.default_rng(0).normal(std=2),
            "Generator.normal() got an unexpected keyword argument 'std'; it takes (loc=0.0,",
        ),
        (
            lambda: nd.linalg.solve(nd.sparse.eye_array(2), x2=[1, 2]),
            "solve() takes dense arrays, not a sparse one: use ndfuse.sparse.solve, or convert it",
        ),
        (
            lambda: nd.exp(nd.sparse.eye_array(2).to_scipy()),
            "exp() takes dense arrays, not a sparse one: convert it with toarray()",
        ),
        (lambda: nd.sum([1], "rows"), "sum(): incompatible function arguments"),
    ],
)
def test_arguments_that_do_not_fit(call, message):
    with pytest.raises(TypeError) as caught:
        call()
    assert str(caught.value).startswith(message)


def test_a_callbacks_own_error_is_left_alone():
    def refuse(_):
        raise TypeError("mine")

    with pytest.raises(TypeError, match=r"^mine$"):
        nd.sparse.cg(refuse, [1.0])


@pytest.mark.parametrize(
    ("module", "name", "hint"),
    [
        (nd, "percentile", "ndfuse.quantile, whose q is from 0 to 1"),
        (nd.linalg, "norm", "ndfuse.linalg.vector_norm"),
        (nd.sparse, "spsolve", "ndfuse.sparse.solve"),
        (nd.random, "rand", "default_rng"),
        (nd.fft, "fft2", "import ndfuse.numpy"),
    ],
)
def test_a_name_of_numpy_or_scipy_points_to_ours(module, name, hint):
    with pytest.raises(AttributeError, match=hint):
        getattr(module, name)


def test_a_wrong_setting_names_the_limits():
    with pytest.raises(AttributeError, match=r"'max_memory'.*max_primary_memory"):
        nd.Context(max_memory="1G")
