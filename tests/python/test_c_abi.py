"""What programs built against ndfuse.h rely on. tests/c has the tests of what it computes."""

import ctypes
import os
import re
import subprocess

import pytest

from support import BUILD, ROOT

LIBRARY = BUILD / "src/libndfuse.so"
HEADER = re.sub(r"/\*.*?\*/", "", (ROOT / "include/ndfuse.h").read_text(), flags=re.DOTALL)
FUNCTIONS = {
    name: [" ".join(each.split()) for each in re.split(r",(?![^(]*\))", parameters)]
    for name, parameters in re.findall(
        r"^\w[\w *]+ (ndf_\w+)\((.*?)\);", HEADER, re.DOTALL | re.MULTILINE
    )
    if name != "ndf_error_callback"
}
RECORDED = (ROOT / "tests/released/abi.txt").read_text().splitlines()
FULL_HEADER = BUILD / "generated/include/ndfuse_full.h"
FULL_FUNCTIONS = set(re.findall(r"^(?:ndf_status|void) (\w+)\(", FULL_HEADER.read_text(), re.M))


def exported():
    listing = subprocess.check_output(["nm", "-DC", "--defined-only", LIBRARY], text=True)
    return {line.split(maxsplit=2)[2] for line in listing.splitlines()}


def layout(folder):
    """The values of the constants, and the places and sizes of the fields."""
    text = subprocess.check_output(["gcc", "-E", "-P", ROOT / "include/ndfuse.h"], text=True)
    lines = [f'printf("{name} = %d\\n", {name});' for name in re.findall(r"NDF_\w+", text)]
    for struct, body in re.findall(r"struct (ndf_\w+) \{(.*?)\}", text, re.DOTALL):
        for field in re.findall(r"(\w+)(?:\[\d+\]|\)\(.*\))?[;,]", body):
            measures = f"offsetof({struct}, {field}), sizeof((({struct}*)0)->{field})"
            lines.append(f'printf("{struct}.{field} at %zu of %zu\\n", {measures});')
    program = f"#include <ndfuse.h>\n#include <stdio.h>\nint main(void) {{ {''.join(lines)} }}"
    command = ["gcc", f"-I{ROOT}/include", "-xc", "-", "-o", folder / "layout"]
    subprocess.run(command, input=program, text=True, check=True)
    return subprocess.check_output([folder / "layout"], text=True).splitlines()


def prototypes():
    types = {name: [re.sub(r" \w+$", "", x) for x in given] for name, given in FUNCTIONS.items()}
    return [f"{name}({', '.join(given)})" for name, given in types.items()]


def test_the_binary_interface_is_the_recorded_one(tmp_path):
    current = [*prototypes(), *layout(tmp_path)]
    assert not set(RECORDED) - set(current), "a released program would break"
    # A new op needs no more than its row.
    assert not {x for x in current if not x.startswith("NDF_OP_")} - set(RECORDED), "add to abi.txt"
    assert {name for name in exported() if name.startswith("ndf_")} == set(FUNCTIONS)


def test_the_generated_interface_is_the_recorded_one():
    """A new field of an options struct goes at its end, and so leaves each line here as it was."""
    text = re.sub(r"/\*.*?\*/|^#.*?[^\\]$", "", FULL_HEADER.read_text(), flags=re.S | re.M)
    current = set(re.findall(r"^(?:ndf_status|void|typedef ndf_status) .*;", text, re.M))
    current |= set(re.findall(r"NDFUSE_\w+ = \d+", text))
    for struct, body in re.findall(r"struct (\w+) \{(.*?)\}", text, re.S):
        fields = [each.strip() for each in body.split(";")[:-1]]
        current |= {f"{struct} #{place}: {field}" for place, field in enumerate(fields)}
        if "struct_size" not in body:
            current.add(f"{struct} has {len(fields)} fields")
    path = ROOT / "tests/released/abi_full.txt"
    if os.environ.get("NDFUSE_RECORD_ABI"):
        path.write_text("".join(f"{line}\n" for line in sorted(current)))
    recorded = set(path.read_text().splitlines())
    assert not recorded - current, "a program that was built before would break"
    assert not current - recorded, "run this test with NDFUSE_RECORD_ABI=1"
    assert {name for name in exported() if name.startswith("ndfuse_")} == FULL_FUNCTIONS


def test_only_the_public_interface_is_exported():
    public = " ".join(path.read_text() for path in ROOT.glob("include/ndfuse/*"))
    words = set(re.findall(r"\w+", public))
    for symbol in exported() - set(FUNCTIONS) - FULL_FUNCTIONS:
        name = re.match(r"(?:typeinfo |name |vtable |for )*ndfuse::([\w:]+)", symbol)
        assert name, symbol
        assert set(name[1].split("::")) - {""} <= words, symbol


def test_the_c_program_calls_every_function():
    tests = " ".join(path.read_text() for path in ROOT.glob("tests/c/*.c"))
    assert not set(FUNCTIONS) - set(re.findall(r"\w+", tests))


@pytest.fixture(scope="module")
def library():
    return ctypes.CDLL(LIBRARY)


@pytest.fixture(scope="module")
def handles(library):
    def made(function, *arguments):
        handle = ctypes.c_void_p()
        assert function(*arguments, ctypes.byref(handle)) == 0
        return handle

    two, zero = ctypes.c_int64(2), ctypes.c_int64(0)
    x = made(library.ndf_eye, two, two, zero, None)
    sparse = made(library.ndf_sparse_from_dense, 1, x)
    return {
        "array": x,
        "sparse": sparse,
        "factors": made(library.ndf_sparse_factorize, 0, sparse),
        "archive": made(library.ndf_archive_new),
        "context": made(library.ndf_env),
        "cuda_jit_options": made(library.ndf_cuda_jit_options_new),
        "cuda_linker": made(library.ndf_cuda_linker_new, b"sm_90"),
    }


def plausible(parameter, handles):
    kind = re.search(r"ndf_(\w+)\* ", parameter)
    if parameter.startswith("const ndf_array* const*"):
        return ctypes.pointer(handles["array"])
    if kind and kind[1] in handles:
        return handles[kind[1]]
    if parameter.startswith("const char* const*"):
        return ctypes.pointer(ctypes.c_char_p(b"-DX"))
    if parameter.startswith("const char* "):
        return b"cpu"
    if re.search(r"options$|ndf_cuda_(module|kernel)\* |Versioned\* ", parameter):
        return None
    if "*" in parameter:
        return (ctypes.c_int64 * 512)(8)
    return ctypes.c_double(1) if parameter.startswith("double") else ctypes.c_int64(1)


def may_be_null(name, parameter):
    words = ["user", "architecture", "sink"] + ["device"] * name.startswith("ndf_cuda")
    is_options = parameter.endswith("options") and not name.startswith("ndf_cuda_jit")
    return is_options or ("**" not in parameter and any(word in parameter for word in words))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_null_argument_is_a_status(name, library, handles):
    parameters = FUNCTIONS[name]
    for place, parameter in enumerate(parameters):
        if "*" in parameter and not may_be_null(name, parameter):
            arguments = [
                None if i == place else plausible(x, handles) for i, x in enumerate(parameters)
            ]
            status = getattr(library, name)(*arguments)
            assert name.endswith("_free") or 0 < status < 16, parameter
