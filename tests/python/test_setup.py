"""The public headers under other compilers, and the ways of setting up."""

import os
import re
import shutil
import subprocess
import tomllib

import pytest

from support import BUILD, LONG, ROOT


def compiler_command(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    return [
        compiler,
        "-std=c++20",
        "-Wall",
        "-Wextra",
        "-Wpedantic",
        "-Werror",
        f"-I{ROOT}/include",
    ]


@pytest.mark.parametrize("compiler", ["g++", "g++-12", "clang++-14"])
def test_the_readme_example_compiles_and_runs(compiler, tmp_path):
    (tmp_path / "main.cpp").write_text(
        re.search(r"```cpp\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    )
    command = compiler_command(compiler)
    subprocess.run([*command, "-fsyntax-only", ROOT / "examples/kmeans.cpp"], check=True)
    subprocess.run([*command, "-fPIE", "-c", "main.cpp"], cwd=tmp_path, check=True)
    link = ["g++", "main.o", f"-L{BUILD}/src", f"-Wl,-rpath,{BUILD}/src", "-lndfuse"]
    subprocess.run(link, cwd=tmp_path, check=True)
    assert subprocess.check_output(["./a.out"], cwd=tmp_path, text=True).startswith("[1. 1. 1.]\n")


def test_each_public_header_compiles_alone():
    for header in sorted(ROOT.glob("include/ndfuse/*.hpp")):
        source = f"#include <ndfuse/{header.name}>"
        command = [*compiler_command("g++"), "-fsyntax-only", "-xc++", "-"]
        assert subprocess.run(command, input=source, text=True, check=False).returncode == 0


@pytest.mark.parametrize("name", ["environment.yml", "bench/peers.yml", "pyproject.toml"])
def test_every_dependency_has_an_upper_bound(name):
    text = (ROOT / name).read_text()
    if name.endswith(".toml"):
        project = tomllib.loads(text)
        wanted = project["build-system"]["requires"]
        wanted += project["project"]["optional-dependencies"]["dask"]
    else:
        wanted = re.findall(r"- (\S+)", text.partition("dependencies:")[2].replace("- pip:", ""))
    assert len(wanted) > 2
    assert [each for each in wanted if not re.search(r"(<|[^>]=)\d", each)] == []


@pytest.mark.skipif(not LONG, reason="it makes a second environment; run ./dev test --long")
def test_dev_gets_a_conda_client_when_there_is_none(tmp_path):
    tools = tmp_path / "bin"
    tools.mkdir()
    for folder in os.environ["PATH"].split(os.pathsep):
        for name in os.listdir(folder) if os.path.isdir(folder) else []:
            if name not in ("micromamba", "mamba", "conda") and not (tools / name).is_symlink():
                (tools / name).symlink_to(os.path.join(folder, name))
    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT / "tools", checkout / "tools")
    for name in ("dev", "environment.yml"):
        shutil.copy(ROOT / name, checkout)
    variables = os.environ | {"PATH": str(tools), "NDFUSE_DEV_ENVS": str(tmp_path / "envs")}
    done = subprocess.run(
        [checkout / "dev", "setup"], env=variables, capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "py-rattler" in done.stderr
    assert (tmp_path / "envs/dev/bin/cmake").exists()
    shutil.rmtree(tmp_path / "envs")
