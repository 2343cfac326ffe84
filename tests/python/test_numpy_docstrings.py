"""The examples in the installed NumPy's docstrings, run with NumPy and with `ndfuse.numpy`."""

import contextlib
import contextvars
import doctest
import io
import re
import warnings

import numpy as np
import pytest

import ndfuse.numpy as xp
from numpy_oracle import assert_same_outcome, outcome

LIKE_NUMPY = True

# The docstrings with an example that disagrees, and why.
DISAGREE = {
    **dict.fromkeys(["empty", "empty_like", "ndarray"], "It shows memory that was never written"),
    **dict.fromkeys(["all", "ndarray.ctypes"], "It shows an address"),
    **dict.fromkeys(["std", "var"], "It prints a time"),
    **dict.fromkeys(
        ["bitwise_left_shift", "vectorize", "random.random_integers", "random.default_rng"],
        "It prints the type of a scalar, which is ndfuse's subclass of NumPy's",
    ),
    "random.SeedSequence": "It shows a seed from the system",
    "bmat": "Given text, NumPy looks names up in its caller, which is the bridge",
    "Generator.beta": "It prints every digit of a mean, whose last depends on the order of the sum",
    "linalg.inv": "The matrix is singular, so the result is all rounding error",
    "linalg.eigvals": "It shows a product that is 0 but for rounding",
    "testing.assert_array_max_ulp": "ndfuse's arcsin(sin(x)) is 2 ULP from x, and NumPy's 1",
    "ndarray.resize": "A second name for the array does not stop ndfuse; only a view does",
    "ndarray.setflags": "ndfuse's arrays cannot be marked as unaligned",
}

# These draw, wait for input, or reach outside the process.
NOT_RUN = re.compile(r"\b(plt|matplotlib|fig|axs?\d?|http|input|show_\w+|np\.(test|info))\b")


def docstrings():
    owners = {"": np, "linalg.": np.linalg, "fft.": np.fft, "random.": np.random}
    owners |= {"testing.": np.testing, "ndarray.": np.ndarray, "ufunc.": np.ufunc}
    owners |= {"Generator.": np.random.Generator}
    found = {}
    for prefix, owner in owners.items():
        for name in sorted(getattr(owner, "__all__", None) or dir(owner)):
            text = None if name.startswith("_") else getattr(owner, name).__doc__
            if isinstance(text, str) and ">>>" in text:
                found.setdefault(text, prefix + name)
    return {name: text for text, name in found.items()}


def examples_of(text):
    for example in doctest.DocTestParser().get_examples(text):
        if not NOT_RUN.search(example.source) and not example.options.get(doctest.SKIP):
            yield re.sub(r"(default_rng|RandomState|PCG64)\(\)", r"\1(0)", example.source)


def run(source, names, module):
    """What one example gives and prints. Both runs start from the same state of the generator."""
    source = re.sub(r"import numpy\b(?= as|\.)", f"import {module.__name__}", source)
    source = re.sub(r"from numpy\b", f"from {module.__name__}", source)
    np.random.seed(0)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        return outcome(source, names), printed.getvalue()


def disagreements(text):
    """For each example, None or how the two runs differ."""
    ours, theirs = {"np": xp}, {"np": np}
    # NumPy keeps its settings in context variables, so each run has its own.
    our_context, their_context = contextvars.copy_context(), contextvars.copy_context()
    for source in examples_of(text):
        expected, expected_text = their_context.run(run, source, theirs, np)
        actual, actual_text = our_context.run(run, source, ours, xp)
        try:
            assert_same_outcome(actual, expected)
            assert actual_text == expected_text, f"{actual_text!r} for {expected_text!r}"
            yield None
        except (AssertionError, AttributeError, ValueError) as error:
            yield f"{source.strip()}: {str(error).strip()[:300]}"


@pytest.mark.filterwarnings("ignore")
def test_the_examples_agree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = {}
    for name, text in docstrings().items():
        with warnings.catch_warnings():
            results[name] = list(disagreements(text))
    failed = {name: next(filter(None, each)) for name, each in results.items() if any(each)}
    examples = [each for group in results.values() for each in group]
    print(f"{len(results) - len(failed)} of {len(results)} docstrings agree whole,", end=" ")
    print(f"and {examples.count(None)} of {len(examples)} examples")
    unlisted = [f"{name}: {how}" for name, how in failed.items() if name not in DISAGREE]
    assert not unlisted, "\n".join(unlisted)
    assert len(results) > 400
    assert len(failed) <= 0.05 * len(results)
