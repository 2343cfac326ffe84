"""What nanobind's functions lack beside Python's own: a signature, and pickling by name."""

import inspect
import re
from typing import Any


def signature(function: Any) -> inspect.Signature | None:
    """From the text that nanobind keeps for stubs. An overloaded function has none."""
    overloads = function.__nb_signature__
    if len(overloads) != 1:
        return None
    text, _, defaults = overloads[0]
    header = re.sub(r"\\=?(\d+)", r"defaults[\1]", text[text.index("(") :])
    scope = {"defaults": defaults}
    exec(f"from __future__ import annotations\ndef like{header}: ...", scope)
    found = inspect.signature(scope["like"])
    parameters = [
        each.replace(kind=each.POSITIONAL_ONLY) if re.fullmatch(r"self|arg\d*", name) else each
        for name, each in found.parameters.items()
    ]
    return found.replace(parameters=parameters[hasattr(function, "__self__") :])


def reduce(function: Any) -> str | tuple[Any, ...]:
    if hasattr(function, "__self__"):
        return getattr, (function.__self__, function.__name__)
    return str(function.__qualname__)


ATTRIBUTES = {"__signature__": property(signature), "__reduce__": reduce}
