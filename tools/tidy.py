"""Runs clang-tidy on every source of a build, apart from those that passed before as they are now.

A pass is remembered by a hash of the preprocessed source, its command, the checks and the tool.
Given a commit, it checks only what has changed since.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ndfuse-tidy"


def output_of(*command: str, cwd: str | None = None) -> bytes:
    return subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, check=True).stdout


def command_of(entry: dict[str, str]) -> list[str]:
    """The compiler and its options, less those of GCC's that Clang cannot take."""
    command = shlex.split(re.sub(r"-include \S+cmake_pch\.hxx|-mmem\S+", "", entry["command"]))
    return command[: command.index("-o")]


def fingerprint(entry: dict[str, str]) -> str:
    command = command_of(entry)
    # Comments and macro definitions are kept, since checks and NOLINT look at them.
    source = output_of(*command, "-E", "-C", "-dD", entry["file"], cwd=entry["directory"])
    checks = output_of("clang-tidy", "--dump-config", entry["file"], "--")
    everything = (
        source + shlex.join(command).encode() + checks + output_of("clang-tidy", "--version")
    )
    return hashlib.sha256(everything.replace(bytes(ROOT), b"")).hexdigest()


def passes(entry: dict[str, str]) -> bool:
    marker = PASSED / fingerprint(entry)
    if marker.exists():
        return True
    # The environment's GCC searches this folder unasked, so the commands do not name it.
    headers = f"--extra-arg=-isystem{sys.prefix}/include"
    command = [
        "clang-tidy",
        "--quiet",
        "--extra-arg=-Wno-unknown-warning-option",
        "--extra-arg=-Wno-ignored-optimization-argument",
        "--extra-arg=-fno-openmp",
        headers,
        entry["file"],
        "--",
        *command_of(entry)[1:],
    ]
    done = subprocess.run(
        command, cwd=entry["directory"], capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        print(done.stdout, done.stderr, flush=True)
        return False
    marker.touch()
    return True


def changed_since(commit: str, entries: list[dict[str, str]]) -> list[dict[str, str]]:
    """The changed sources, and one more for each changed header that none of them includes."""
    names = output_of("git", "diff", "--name-only", commit, cwd=str(ROOT)).decode().splitlines()
    changed = [ROOT / name for name in names]
    chosen = [entry for entry in entries if Path(entry["file"]) in changed]
    for header in (path for path in changed if path.suffix in (".hpp", ".inc")):
        include = re.compile(rf'#include ["<](\S*{header.parent.name}/)?{header.name}[">]')
        users = [entry for entry in entries if include.search(Path(entry["file"]).read_text())]
        if not any(entry in chosen for entry in users):
            chosen += users[:1]
    return chosen


def main(build: Path, commit: str | None = None) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    entries = json.loads((build / "compile_commands.json").read_text())
    ours = [
        entry
        for entry in entries
        if not re.search("site-packages|cmake_pch|/generated/", entry["file"])
        and "/ndfuse_objects.dir/" not in entry["output"]
    ]
    if commit:
        ours = changed_since(commit, ours)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(passes, ours)).count(False)
    print(f"clang-tidy: {failed} of {len(ours)} files have findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *sys.argv[2:]))
