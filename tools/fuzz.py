"""Runs libFuzzer on the readers of files, under ASan and UBSan.

Clang compiles the readers and the code that they check their input with. The rest of the library
comes from the release build.
"""

import argparse
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ndfuse as nd

ROOT = Path(__file__).resolve().parent.parent
INSTRUMENTED = re.compile(r"/src/(functions/(io|compression|array)/|core/layout)|/tests/fuzz/")
CLANG = ["clang-22", "--driver-mode=g++", f"--gcc-toolchain={sys.prefix}"]
SANITIZERS = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
LIBRARIES = ["hwy", "hwy_contrib", "sleef", "z", "zip", "blosc2", "cpptrace", "iconv"]
# Each target's format.
TARGETS = {name: name for name in ("npy", "npz", "safetensors", "csv", "mtx", "nd4j", "dl4j")}
TARGETS |= {"nd4j-text": "nd4j", "b2nd": "b2nd"}


def compiled(entry: dict[str, str], folder: Path) -> Path:
    if not INSTRUMENTED.search(entry["file"]):
        return Path(entry["directory"], entry["output"])
    target = folder / (entry["output"].replace("/", "_"))
    paths = re.findall(r"-I\S+|-isystem \S+|-D\S+", entry["command"])
    flags = [*" ".join(paths).split(), "-std=c++20", "-O1", "-g1", "-D_GLIBCXX_ASSERTIONS"]
    flags += ["-isystem", f"{sys.prefix}/include"]
    command = ["ccache", *CLANG, *SANITIZERS, *flags, "-c", entry["file"], "-o", str(target)]
    subprocess.run(command, check=True)
    return target


def build_program(build: Path, folder: Path) -> Path:
    entries = json.loads((build / "compile_commands.json").read_text())
    wanted = [e for e in entries if re.search("(ndfuse_objects|fuzz_target).dir", e["output"])]
    wanted = [e for e in wanted if "cmake_pch" not in e["file"]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(lambda entry: str(compiled(entry, folder)), wanted))
    libraries = [f"-L{sys.prefix}/lib", f"-Wl,-rpath,{sys.prefix}/lib"]
    libraries += [f"-l{name}" for name in LIBRARIES]
    program = folder / "fuzz_load"
    subprocess.run([*CLANG, *SANITIZERS, *objects, *libraries, "-o", program], check=True)
    return program


def write_seeds(target: str, corpus: Path) -> None:
    x = nd.reshape(nd.arange(12.0) / 4 - 1, (3, 4))
    old = runpy.run_path(str(ROOT / "tests/python/nd4j_files.py"))["FILES"]
    if target == "nd4j-text":
        (corpus / "text").write_bytes(old["text"][0])
        return
    for index, each in enumerate([x, x.T, x > 0, nd.astype(x, nd.int16)[0], x[:1, :1]]):
        path = corpus / f"seed{index}"
        if target == "dl4j":
            nd.save(path, each, format="nd4j")
            stream = path.read_bytes()
            with zipfile.ZipFile(path, "w") as model:
                model.writestr("coefficients.bin", stream)
                start = b"\0\nNORMALIZER\0\0\0\1\0\13STANDARDIZE\0"
                model.writestr("normalizer.bin", start + stream + stream)
        else:
            nd.save(path, nd.reshape(each, (-1, 1)) if each.ndim == 1 else each, format=target)
    if target == "nd4j":
        for name, (contents, _) in old.items():
            (corpus / name).write_bytes(contents)
    if target in ("npz", "mtx"):
        nd.save(corpus / "csr", nd.sparse.csr_array(x), format=target)
        nd.save(corpus / "coo", nd.sparse.coo_array(x * 1j), format=target)
    if target in ("npz", "safetensors"):
        nd.save(corpus / "two", {"a": x, "b": x > 0}, format=target, deflate=target == "npz")
    if target == "csv":
        nd.write_csv(corpus / "named", x, ["a", 'b"', "c\n", "d"])
        (corpus / "untidy").write_text('\ufeffTitle\r\n\r\na;b;\r\n"1,5";NA;\r\n# note\r\n2;;\r\n')
    if target == "b2nd":
        nd.save(corpus / "lossy", nd.compress(x, codec="lz4", lossy="int8"), format=target)


def fuzz(program: Path, target: str, seconds: int) -> bool:
    corpus, log = program.parent / target, program.parent / f"{target}.log"
    shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir()
    write_seeds(target, corpus)
    options = [f"-max_total_time={seconds}", "-timeout=10", f"-artifact_prefix={corpus}-"]
    variables = {"NDFUSE_FUZZ_FORMAT": TARGETS[target]}
    if target == "b2nd":
        # Blosc2 itself leaks a few bytes when it refuses a file.
        variables["ASAN_OPTIONS"] = "detect_leaks=0"
    with log.open("w") as output:
        status = subprocess.call(
            [program, *options, corpus],
            env=os.environ | variables,
            stderr=output,
        )
    last_line = log.read_text(errors="replace").splitlines()[-1]
    print(f"{target}: {last_line if status == 0 else f'FAILED, see {log}'}", flush=True)
    return status == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("seconds", type=int, nargs="?", default=300)
    parser.add_argument("targets", nargs="*", help=", ".join(TARGETS))
    args = parser.parse_args()
    args.folder.mkdir(exist_ok=True)
    program = build_program(args.build, args.folder)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda name: fuzz(program, name, args.seconds), args.targets or TARGETS)
        sys.exit(0 if all(list(results)) else 1)


if __name__ == "__main__":
    main()
