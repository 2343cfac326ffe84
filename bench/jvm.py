"""Times the Java front beside ND4J under JMH, on one source that is ported as the manual says.

Usage: jvm.py DIST [JMH ARGUMENT...]. The results of the whole programs are checked first.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from programs import WORKLOADS

ROOT = Path(__file__).resolve().parent.parent
JMH = ["-f", "1", "-wi", "2", "-w", "1", "-i", "3", "-r", "1", "-foe", "true", "-v", "SILENT"]


def run(*command: str | Path, cwd: Path | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)
    return done.stdout


def classpath_of(project: str, work: Path) -> str:
    listing = ["dependency:build-classpath", f"-Dmdep.outputFile={work}/classpath"]
    run("mvn", "-q", "-B", *listing, cwd=ROOT / project)
    return (work / "classpath").read_text()


def compiled(folder: Path, libraries: str, is_ported: bool) -> list[str]:
    """The command that runs a class of bench/peers on these libraries."""
    folder.mkdir()
    sources = [shutil.copy(each, folder) for each in ROOT.glob("bench/peers/*.java")]
    if is_ported:
        run("sed", "-E", "-i", "-f", ROOT / "java/from-nd4j.sed", *sources)
    path = f"{libraries}:{classpath_of('bench/peers', folder)}"
    processor = "org.openjdk.jmh.generators.BenchmarkProcessor"
    run("javac", "-cp", path, "-processor", processor, "-d", folder, *sources)
    return ["java", "-Xmx8g", "-cp", f"{path}:{folder}"]


def check(java: list[str], folder: Path) -> None:
    rng = np.random.default_rng(0)
    programs: dict[str, Any] = dict(WORKLOADS)
    for name, (function, dtype, shapes) in programs.items():
        inputs = [rng.random(shape).astype(dtype) for shape in shapes]
        paths = [folder / f"{i}.npy" for i in range(len(inputs))]
        for path, each in zip(paths, inputs, strict=True):
            np.save(path, each)
        run(*java, "peers.Programs", name, folder / "out.npy", *paths)
        expected = function(np, *inputs)
        np.testing.assert_allclose(np.load(folder / "out.npy"), expected, rtol=1e-3, atol=1e-6)


def measure(java: list[str], folder: Path, options: list[str]) -> dict[str, float]:
    run(*java, "org.openjdk.jmh.Main", *JMH, "-rf", "json", "-rff", folder / "out", *options)
    times = {
        row.get("params", {}).get("name", row["benchmark"].split(".")[-1]): row["primaryMetric"][
            "score"
        ]
        for row in json.loads((folder / "out").read_text())
    }
    starts = [float(run(*java, "peers.Benchmarks")) for _ in range(3)]
    return times | {"first array": statistics.median(starts)}


def main(dist: Path, options: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        (jar,) = dist.glob("ndfuse-[0-9]*[0-9].jar")
        ours = compiled(work / "ndfuse", str(jar), is_ported=True)
        theirs = compiled(work / "nd4j", classpath_of("tests/nd4j", work), is_ported=False)
        check(ours, work)
        own, peer = (measure(java, work, options) for java in (ours, theirs))
    print(f"{'ns':14}{'ndfuse':>16}{'ND4J':>16}")
    for row, time in own.items():
        print(f"{row:14}{time:16,.0f}{peer[row]:16,.0f}{peer[row] / time:8.1f}x")
    if ratios := [peer[row] / own[row] for row in WORKLOADS if row in own]:
        print(f"whole programs: mean {statistics.geometric_mean(ratios):.1f}x")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
