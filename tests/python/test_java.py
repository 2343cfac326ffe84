"""The jars, used outside the checkout as the manual says. java/src/test has the unit tests."""

import math
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from sklearn.datasets import load_breast_cancer, load_wine

from support import ROOT, lloyd, snippets

GUIDE = (ROOT / "docs/java.md").read_text()
NUMBER = r"-?\d+\.\d+(?:E-?\d+)?"
# NDFUSE_TEST_JDKS may list more of them.
HOMES = [*Path("/usr/lib/jvm").glob("*"), *map(Path, os.getenv("NDFUSE_TEST_JDKS", "").split())]
JAVAS = sorted({(home / "bin/java").resolve() for home in HOMES if (home / "bin/java").exists()})


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def classpath_of(project, folder):
    listing = ["dependency:build-classpath", f"-Dmdep.outputFile={folder}/classpath"]
    run("mvn", "-q", "-B", *listing, cwd=project)
    return (folder / "classpath").read_text()


@pytest.fixture(scope="module")
def jars(dist):
    if not list(dist.glob("*.jar")):
        assert not os.environ.get("NDFUSE_REQUIRE_JAVA")
        pytest.skip("Java or Maven is not installed")
    run(*re.search(r"^mvn .*", GUIDE, re.MULTILINE)[0].split(), "-q", "-B", cwd=dist.parent)
    return dist / "ndfuse-0.1.0.jar", dist / "ndfuse-gpl-0.1.0.jar"


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    """Runs Java with no variable of the build's."""
    bare = {"PATH": "/usr/bin:/bin", "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache"))}
    usual = shutil.which("java")
    return lambda *words, program=usual, cwd=None: run(program, *words, env=bare, cwd=cwd)


def built_example(name, folder):
    project = shutil.copytree(ROOT / "examples" / name, folder / name)
    run("mvn", "-q", "-B", "compile", cwd=project)
    return f"{classpath_of(project, folder)}:{project}/target/classes"


def test_the_example_runs_on_each_java(jars, java, tmp_path):
    path = built_example("java", tmp_path)
    np.save(tmp_path / "wine.npy", load_wine().data)
    for program in JAVAS or [shutil.which("java")]:
        output = java("-cp", path, "KMeans", tmp_path / "wine.npy", "3", program=program)
        inertia = float(re.search(r"inertia: +(\S+)", output)[1])
        assert inertia == pytest.approx(lloyd(load_wine().data, 3)[1], rel=1e-12)


def test_spark_trains_on_several_partitions(jars, java, tmp_path):
    x, y = load_breast_cancer(return_X_y=True)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    np.save(tmp_path / "table.npy", np.column_stack([x, y]))
    expected = np.zeros(x.shape[1])
    for _ in range(30):
        expected -= x.T @ (expit(x @ expected) - y) / len(x)
    settings = ["ui.enabled=false", "driver.host=127.0.0.1", "driver.bindAddress=127.0.0.1"]
    flags = [f"-Dspark.{each}" for each in settings]
    flags += [f"--add-opens=java.base/{x}=ALL-UNNAMED" for x in ("sun.nio.ch", "java.nio")]
    path = built_example("spark", tmp_path)
    output = java(*flags, "-cp", path, "LogisticRegression", tmp_path / "table.npy")
    found = re.findall(NUMBER, re.search("weights: .*", output)[0])
    np.testing.assert_allclose(np.array(found, float), expected, rtol=1e-9)


def test_random_programs_agree_with_nd4j(jars, java, tmp_path):
    source = ROOT / "tests/nd4j/src/main/java/RandomCalls.java"
    ported = shutil.copy(source, tmp_path)
    run("sed", "-E", "-i", "-f", ROOT / "java/from-nd4j.sed", ported)
    arguments = ["150", tmp_path / "theirs.bin"]
    theirs = java("-cp", classpath_of(ROOT / "tests/nd4j", tmp_path), source, *arguments)
    ours = java("-cp", jars[0], ported, *arguments)
    calls = set(re.findall(r'(?:makers|probes)\.put\(\s*"(.*?)"', source.read_text()))
    assert calls <= {line.split("\t")[1] for line in ours.splitlines()}
    for found, expected in zip(ours.splitlines(), theirs.splitlines(), strict=True):
        assert re.sub(NUMBER, "#", found) == re.sub(NUMBER, "#", expected)
        pairs = zip(re.findall(NUMBER, found), re.findall(NUMBER, expected), strict=True)
        assert all(math.isclose(float(a), float(b), abs_tol=1e-9) for a, b in pairs), found


def program(folder, body):
    imports = "".join(f"{each}\n" for each in re.findall(r"`(import .*?)`", GUIDE))
    start = "class Main { public static void main(String[] arguments) throws Exception {"
    (folder / "Main.java").write_text(f"{imports}{start}{body}}}}}")
    return folder / "Main.java"


def test_the_snippets_of_the_manual(jars, java, tmp_path):
    found = [x for page in sorted(ROOT.glob("docs/*.md")) for x in snippets(page, "java", tmp_path)]
    assert len(found) > 3
    main = program(tmp_path, "".join(f"{{{each}}}" for each in found))
    java("-XX:+DisableExplicitGC", "-Xcheck:jni", "-cp", f"{jars[0]}:{jars[1]}", main, cwd=tmp_path)


def test_the_gpl_modules_are_a_jar_of_their_own(jars, java, tmp_path):
    base, gpl = (" ".join(zipfile.ZipFile(each).namelist()) for each in jars)
    assert all(word in gpl and word not in base for word in ("fftw", "cholmod"))
    assert jars[0].stat().st_size < 45_000_000
    body = """try { System.out.print(Fft.rfft(Nd.ones(4)).getScalar(0).item().doubleValue()); }
              catch (DeviceException missing) { System.out.print(missing.getMessage()); }"""
    assert "libndfuse_fftw" in java("-cp", jars[0], program(tmp_path, body))
    assert java("-cp", f"{jars[0]}:{jars[1]}", program(tmp_path, body)) == "4.0"


def test_each_class_loader_has_its_own_library(jars, java, tmp_path):
    body = """for (int i = 0; i < 2; i++) {
      var loader = new java.net.URLClassLoader(new java.net.URL[] {new java.net.URL(arguments[0])});
      var eye = loader.loadClass("org.ndfuse.Nd").getMethod("eye", long.class);
      System.out.print(eye.invoke(null, 1));
    }"""
    main = program(tmp_path, body)
    run("javac", "-cp", jars[0], main)
    assert java("-cp", tmp_path, "Main", jars[0].as_uri()) == "[[1.]][[1.]]"


def test_the_cache_is_mended_and_must_be_private(jars, java, tmp_path):
    main = program(tmp_path, "System.out.print(Nd.ones(1));")
    command = [f"-Dndfuse.cache={tmp_path}", "-cp", jars[0], main]
    assert java(*command) == "[1.]"
    next(tmp_path.rglob("libndfuse_jni.so")).write_bytes(b"cut short")
    assert java(*command) == "[1.]"
    next(tmp_path.glob("ndfuse-java-*")).chmod(0o777)
    with pytest.raises(AssertionError, match="others can write there"):
        java(*command)
