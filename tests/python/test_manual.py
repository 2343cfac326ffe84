"""The manual's links and snippets. test_packages.py builds its CMake snippets."""

import re
import subprocess

import numpy as np
import pytest

import ndfuse as nd
from support import ROOT, built, snippets

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
START = "#include <iostream>\n#include <ndfuse/ndfuse.hpp>\nnamespace nd = ndfuse;\n"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_links(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", prose):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in titles]


@each_page
def test_python_snippets(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"nd": nd, "np": np}
    for snippet in snippets(page, "python", tmp_path):
        exec(snippet, names)


@each_page
def test_c_and_cpp_snippets(page, tmp_path):
    for language in ("c", "cpp"):
        for snippet in snippets(page, language, tmp_path):
            source = tmp_path / f"snippet.{language}"
            source.write_text(snippet if "main(" in snippet else f"{START}int main() {{{snippet}}}")
            subprocess.run([built(source, tmp_path)], cwd=tmp_path, check=True)


def test_the_table_for_newcomers_compiles_and_runs(tmp_path):
    rows = re.findall(r"^\|.*\| (`.*`) \|$", (ROOT / "docs/migrating.md").read_text(), re.MULTILINE)
    calls = "".join(f"(void)({call});" for call in re.findall("`(.*?)`", "".join(rows)))
    assert len(rows) > 10
    source = tmp_path / "table.cpp"
    source.write_text(f"{START}int main() {{ nd::Array x = nd::eye(2), y = x * 2; {calls} }}")
    subprocess.run([built(source, tmp_path)], cwd=tmp_path, check=True)


def test_the_commands_exist():
    usage = subprocess.check_output([ROOT / "dev", "help"], text=True)
    for command in re.findall(r"\./dev ([\w-]+)", " ".join(page.read_text() for page in PAGES)):
        assert f"\n  {command} " in usage
