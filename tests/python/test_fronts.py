"""Each public C++ function is in each front. The list comes from tools/surface.py, which shares
nothing with the generator."""

import re

import pytest

import ndfuse as nd
from support import BUILD, ROOT

SURFACE = (ROOT / "tests/released/cpp.txt").read_text()
SPACES = "blas|cuda|fft|linalg|nn|random|sparse|special"
FUNCTIONS = set(re.findall(rf"^ndfuse::((?:(?:{SPACES})::)?[a-z]\w*): [^=\n]*\(", SURFACE, re.M))
# The syntax of C++ calls, and raw memory, for which each front has its own forms.
ONLY_CPP = {"slice", "to_vector", "borrow", "cuda::borrow_on", "parse_device", "wrap"}
ONLY_CPP |= {"parallel_for", "map_tiles"}


def test_the_list_is_whole():
    assert {"sort", "grad", "linalg::svd", "nn::conv2d", "special::erf"} <= FUNCTIONS
    assert len(FUNCTIONS) > 400


def test_c_has_every_function():
    headers = [ROOT / "include/ndfuse.h", BUILD / "generated/include/ndfuse_full.h"]
    names = " ".join(re.findall(r"ndf(?:use)?_(\w+)\(", " ".join(x.read_text() for x in headers)))
    words = set(names.split())
    missing = {x for x in FUNCTIONS - ONLY_CPP if x.replace("::", "_") not in words}
    assert not {x for x in missing if not x.endswith("to_string")}


def test_java_has_every_function():
    def is_there(function):
        space, _, name = function.rpartition("::")
        own = {"": "Functions", "random": "Rng"}.get(space, space.title())
        method = re.sub(r"_(\w)", lambda match: match[1].upper(), name)
        return f" {method}(" in (BUILD / f"generated/java/org/ndfuse/{own}.java").read_text()

    assert not {x for x in FUNCTIONS - ONLY_CPP - {"to_dlpack", "from_dlpack"} if not is_there(x)}


# Python has these as operators, members or strings, or under NumPy's names.
IN_OTHER_FORMS = {"apply", "sparse::apply", "op_table", "get_at", "set_at", "itemsize", "stddev"}
IN_OTHER_FORMS |= {"to_string", "blas::to_string", "cuda::to_string", "sparse::to_string", "repr"}
IN_OTHER_FORMS |= {"parse_dtype", "parse_file_format", "parse_limit", "parse_log_level", "version"}
IN_OTHER_FORMS |= {"parse_memory_group", "cuda::parse_jit_option", "format_for_name", "to_dlpack"}
IN_OTHER_FORMS |= {"load_any", "load_archive"}


def test_python_has_every_function():
    def is_there(function):
        space, _, name = function.rpartition("::")
        return hasattr(getattr(nd, space) if space else nd, name)

    assert {x for x in FUNCTIONS - ONLY_CPP if not is_there(x)} == IN_OTHER_FORMS


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("cumsum", "cumulative_sum"),
        ("arctan2", "atan2"),
        ("dot", "linalg.dot"),
        ("vstack", "numpy"),
    ],
)
def test_a_name_of_numpy_points_to_the_right_one(name, hint):
    with pytest.raises(AttributeError, match=f"ndfuse.{hint}"):
        getattr(nd, name)
