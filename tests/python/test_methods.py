"""An array's methods, pickles and documentation."""

import ast
import inspect
import pickle
from pathlib import Path

import numpy as np
import pytest

import ndfuse as nd
from support import DTYPES, assert_close, assert_same, sample

CALLS = {
    **{
        name: lambda x, name=name: getattr(x, name)(1, keepdims=True)
        for name in ["sum", "prod", "min", "max", "mean", "any", "all", "argmin", "argmax"]
    },
    **{name: lambda x, name=name: getattr(x, name)(axis=0, ddof=1) for name in ["var", "std"]},
    **{
        name: lambda x, name=name: getattr(x, name)()
        for name in [
            "cumsum",
            "cumprod",
            "ravel",
            "flatten",
            "transpose",
            "copy",
            "round",
            "conj",
            "argsort",
        ]
    },
    "reshape": lambda x: x.reshape(2, -1).reshape((3, 1, 4)).squeeze().reshape(12),
    "axes": lambda x: x[None].transpose(2, 0, 1).transpose((1, 0, 2)).swapaxes(0, 2),
    "astype": lambda x: x.astype(np.int16),
    "clip": lambda x: x.clip(-1, max=2),
    "repeat, take": lambda x: x.repeat(2, axis=0).take([0, 5]),
    "nonzero": lambda x: (x > 0).nonzero()[1],
    "parts": lambda x: (x * 2j + 1).real - (x * 3j).imag,
}


@pytest.mark.parametrize("name", CALLS)
def test_methods_are_numpys(name):
    x = sample((4, 3)).T
    assert_close(CALLS[name](nd.asarray(x)), CALLS[name](x), 1e-14)


@pytest.mark.parametrize(
    "name",
    [
        "sum",
        "prod",
        "min",
        "max",
        "mean",
        "var",
        "std",
        "any",
        "all",
        "argmax",
        "cumsum",
        "transpose",
        "squeeze",
        "round",
        "real",
    ],
)
def test_numpys_functions_take_an_array(name):
    x = sample((4, 3))
    np.testing.assert_allclose(getattr(np, name)(nd.asarray(x)), getattr(np, name)(x), 1e-14)


def test_what_copies_and_what_writes():
    x = nd.zeros((2, 2), "complex64")
    assert x.astype(x.dtype, copy=False) is x
    x.flatten().fill(5)
    x.copy().fill(5)
    x[0].ravel().fill(1j)
    assert x.tolist() == [[1j, 1j], [0, 0]]
    x.real[0] = 1
    assert x.tolist() == [[1 + 1j, 1 + 1j], [0, 0]]


@pytest.mark.parametrize("dtype", DTYPES)
def test_tolist(dtype):
    for x in (sample((), dtype), sample((2, 0, 3), dtype), sample((3, 4), dtype).T[::-1]):
        assert repr(nd.asarray(x, copy=False).tolist()) == repr(x.tolist())


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
@pytest.mark.parametrize("dtype", [*DTYPES, "bfloat16"])
def test_pickles_keep_everything(dtype, protocol):
    x = nd.astype(nd.asarray(sample((70, 80))), dtype)
    for part in (x, x.T, x[::-2, 3], x[0, 0], x[:0], nd.broadcast_to(x[0], (2, 80))):
        restored = pickle.loads(pickle.dumps(part, protocol))
        assert (restored.dtype, restored.shape, restored.tolist()) == (
            part.dtype,
            part.shape,
            part.tolist(),
        )
        assert restored.is_read_only == isinstance(part, nd.Scalar)
    assert pickle.loads(pickle.dumps(x.T, protocol)).is_contiguous("F")


def test_a_pickles_bytes_can_travel_apart_without_a_copy():
    x = nd.arange(100_000)
    buffers = []
    stream = pickle.dumps(x, 5, buffer_callback=buffers.append)
    assert len(stream) < 200
    assert np.shares_memory(np.asarray(buffers[0].raw()), np.asarray(x))
    assert_same(pickle.loads(stream, buffers=buffers), np.arange(100_000))


def test_the_first_version_of_pickles_opens_and_damaged_ones_do_not():
    stream = b"cndfuse._core\nArray\n)\x81(K\x01Vint16\nK\x02\x85VC\nVcpu\nC\x04\x01\x00\xfe\xfftb."
    assert_same(pickle.loads(stream), np.array([1, -2], "int16"))
    with pytest.raises(nd.FormatError, match="4 bytes"):
        pickle.loads(stream.replace(b"int16", b"int32"))
    with pytest.raises(nd.FormatError, match="version 9"):
        pickle.loads(stream.replace(b"(K\x01", b"(K\x09"))


@pytest.mark.parametrize(
    "module", [nd._core, nd.blas, nd.fft, nd.linalg, nd.random, nd.sparse, nd.special], ids=str
)
def test_each_function_has_a_docstring_and_a_stub(module):
    stub = Path(nd.__file__).with_name(module.__name__.split(".")[1] + ".pyi")
    functions = [
        node for node in ast.parse(stub.read_text()).body if isinstance(node, ast.FunctionDef)
    ]
    assert {f.name for f in functions} == {
        name
        for name, value in vars(module).items()
        if callable(value) and not inspect.isclass(value) and value.__module__ == module.__name__
    }
    for function in functions:
        assert function.name.startswith("_") or ast.get_docstring(function), function.name
        assert function.returns, function.name


def test_functions_have_signatures():
    def outline(function):
        return [
            (each.name, each.kind.name, each.default)
            for each in inspect.signature(function).parameters.values()
        ]

    required = inspect.Parameter.empty
    assert outline(nd.fft.fftfreq)[0] == ("n", "POSITIONAL_OR_KEYWORD", required)
    assert outline(nd.sin) == [("x", "POSITIONAL_ONLY", required)]
    assert outline(nd.sum)[-1] == ("keepdims", "KEYWORD_ONLY", False)
    assert outline(nd.meshgrid) == [
        ("arrays", "VAR_POSITIONAL", required),
        ("indexing", "KEYWORD_ONLY", "xy"),
    ]
    assert outline(nd.ones(2).copy) == [("order", "POSITIONAL_OR_KEYWORD", "C")]
    assert outline(nd.Array.copy)[0][0] == "self"


def test_functions_pickle():
    for function in (nd.sin, nd.fft.fft, nd.Array.sum):
        assert pickle.loads(pickle.dumps(function)) is function
    assert pickle.loads(pickle.dumps(nd.ones(3).sum))().item() == 3


def test_a_read_element_is_a_clean_copy():
    x = nd.arange(4.0)
    element = x[2]
    x[2] = 9
    element += 1
    assert (element.item(), x.tolist()) == (3, [0, 1, 9, 3])
    odd = nd.asarray(np.array([2], "uint8").view(bool), copy=False)
    assert (odd[0] + nd.asarray(0)).item() == 1
