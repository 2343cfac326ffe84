"""What released programs and saved files rely on. test_c_abi.py has the list for C."""

import re
import runpy
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from support import BUILD, ROOT, built

RELEASED = ROOT / "tests/released"
each_release = pytest.mark.parametrize("release", sorted(RELEASED.glob("*/")), ids=lambda p: p.name)


def test_the_public_surface_is_the_recorded_one(tmp_path):
    subprocess.run([sys.executable, ROOT / "tools/surface.py", BUILD, tmp_path], check=True)
    for name in ("cpp.txt", "python.txt", "command.txt"):
        now, before = (set((x / name).read_text().splitlines()) for x in (tmp_path, RELEASED))
        assert not before - now, "a released program may break"
        # A new op need not be added to the recorded list.
        ops = {x.split("::")[-1].split()[0] for x in (tmp_path / "cpp.txt").open() if "::Op::" in x}
        added = {x for x in now - before if not ops & set(re.findall(r"(\w+)(?:\(|: | #)", x)[:1])}
        assert not added, "run tools/surface.py"


def public_declarations(xml_folder):
    """Yields the name and Doxygen's element of each declaration that needs a comment."""
    for path in xml_folder.glob("*.xml"):
        for scope in ElementTree.parse(path).findall("compounddef"):
            prefix = scope.findtext("compoundname")
            is_ours = re.fullmatch(r"ndfuse(::(?!detail\b)\w+)*|ndfuse\.h", prefix)
            if not is_ours or scope.get("prot") == "private":
                continue
            if scope.get("kind") in ("class", "struct", "concept"):
                yield prefix, scope
            for member in scope.findall("*/memberdef[@prot='public']"):
                name, arguments = member.findtext("name"), member.findtext("argsstring", "")
                is_special = name.startswith("~") or re.search(r"= *(delete|default)$", arguments)
                # The enums of ndfuse.h have no names; the comment is on the typedef beside each.
                if not is_special and not name.startswith("@"):
                    yield f"{prefix}::{name}{arguments}", member


def has_comment(element):
    descriptions = (element.find(tag) for tag in ("briefdescription", "detaileddescription"))
    return any("".join(each.itertext()).strip() for each in descriptions)


def test_every_public_declaration_has_a_comment(tmp_path):
    settings = f"@INCLUDE=docs/Doxyfile\nOUTPUT_DIRECTORY={tmp_path}\nGENERATE_HTML=NO\n"
    subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=ROOT, check=True)
    declarations = list(public_declarations(tmp_path / "xml"))
    assert "ndfuse::exp(Array x)" in dict(declarations)
    bare = sorted(name for name, element in declarations if not has_comment(element))
    assert not bare, "add a comment; for a new op, declare its function in elementwise.hpp"


@each_release
@pytest.mark.parametrize("source", ["program.cpp", "program.c"])
def test_compiled_programs(release, source, tmp_path):
    subprocess.run([built(release / source, tmp_path)], cwd=release, check=True)


@each_release
def test_python_programs_and_saved_files(release, monkeypatch):
    monkeypatch.chdir(release)
    runpy.run_path("program.py")


@each_release
def test_commands(release, tmp_path):
    variables = {"PATH": f"{BUILD}/cli:/usr/bin:/bin", "OUT": str(tmp_path)}
    subprocess.run(["bash", "-e", "commands.sh"], cwd=release, env=variables, check=True)
