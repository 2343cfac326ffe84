"""Adds to the docstrings of the functions that are written in C++.

Each module has a TOML file here, which is read when `help` first asks. `usual` gives the meaning of
a parameter throughout the module, and `special` its meaning in some functions. Where neither does,
the usual meaning in `ndfuse` holds. `examples` are doctests, in which `nd` is ndfuse.
"""

import functools
import importlib.resources
import textwrap
import tomllib
from collections.abc import Iterable
from typing import Any


@functools.cache
def page(module: str) -> dict[str, Any]:
    name = module.removesuffix("._core").removeprefix("ndfuse.")
    return tomllib.loads(importlib.resources.files().joinpath(f"{name}.toml").read_text("utf-8"))


def meanings(module: str, function: str) -> dict[str, str]:
    found: dict[str, str] = page("ndfuse")["usual"] | page(module).get("usual", {})
    for special in page(module).get("special", []):
        if function in special["functions"]:
            found |= special
    return found


def details(module: str, function: str, parameters: Iterable[str]) -> str:
    """The sections that follow a function's summary, laid out as in NumPy's docstrings."""
    known = meanings(module, function)
    listed = [
        f"{name}\n{textwrap.fill(known[name], 80, initial_indent='    ', subsequent_indent='    ')}"
        for name in parameters
        if name in known
    ]
    sections = {
        "Parameters": "\n".join(listed),
        "Examples": page(module).get("examples", {}).get(function, "").strip(),
    }
    return "".join(
        f"\n\n{title}\n{'-' * len(title)}\n{text}" for title, text in sections.items() if text
    )
