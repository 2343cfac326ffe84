"""Makes a build's self-contained wheels, archives and jars. The GPL modules get their own."""

import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.hash import ELFHashTable

import jars

ROOT = Path(__file__).resolve().parent.parent
PREFIX = Path(sys.prefix)
GPL_MODULES = ["libndfuse_fftw.so", "libndfuse_suitesparse.so"]
COMPILED_IN = [
    "cli11",
    "dlpack",
    "fast_float",
    "libstdcxx",
    "nanobind",
    "nlohmann_json",
    "xbyak",
    "xxhash",
]
RUNTIME = "libndfuse_runtime.so"
# The newest versions in the libstdc++ of manylinux_2_35, which is GCC 12's.
OLDEST_RUNTIME = {"GLIBCXX": (3, 4, 30), "CXXABI": (1, 3, 13)}
VERSION_TABLES = [".gnu.version_d", ".gnu.version_r"]
LARGEST_WHEELS_BYTES = 50_000_000


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.check_output(command, cwd=cwd, text=True)


def tool(*arguments: str | Path) -> None:
    output_of(sys.executable, "-m", *arguments)


def only(folder: Path, pattern: str) -> Path:
    (found,) = folder.glob(pattern)
    return found


def needed_by(binaries: list[Path], folder: Path) -> set[Path]:
    """The libraries in `folder` that the binaries load, directly or not."""
    found: set[Path] = set()
    waiting = list(binaries)
    while waiting:
        names = output_of("patchelf", "--print-needed", waiting.pop()).split()
        new = {folder / name for name in names if (folder / name).exists()} - found
        found |= new
        waiting += new
    return found


def runtime_symbols(binary: Path) -> dict[str, str]:
    """What it takes from libstdc++, and in which version."""
    pattern = r"\*UND\*.*\(((?:GLIBCXX|CXXABI)_[\d.]+)\)\s+(\S+)"
    return {name: tag for tag, name in re.findall(pattern, output_of("objdump", "-T", binary))}


def is_newer(tag: str) -> bool:
    family, version = tag.split("_")
    return tuple(map(int, version.split("."))) > OLDEST_RUNTIME[family]


def rename_bundled_versions(binary: Path) -> None:
    """auditwheel takes a symbol version for the system's by its name, whichever library has it."""
    pattern = r"\b(?:GLIBCXX|CXXABI|ZLIB_NG)_[\d.]+$"
    tags = set(re.findall(pattern, output_of("objdump", "-p", binary), re.MULTILINE))
    with binary.open("rb") as file:
        tables = [x for x in ELFFile(file).iter_sections() if x.name in VERSION_TABLES]
    image = bytearray(binary.read_bytes())
    for tag in (x for x in tags if x.startswith("ZLIB_NG") or is_newer(x)):
        names = [tag.encode(), tag.lower().encode()]
        hashes = [ELFHashTable.elf_hash(name).to_bytes(4, sys.byteorder) for name in names]
        for table in tables:
            place = slice(table["sh_offset"], table["sh_offset"] + table["sh_size"])
            image[place] = image[place].replace(hashes[0], hashes[1])
        image = image.replace(b"\0%b\0" % names[0], b"\0%b\0" % names[1])
    binary.write_bytes(image)


def use_older_runtime(binaries: list[Path], folder: Path) -> None:
    """Puts a small library between libstdc++ and the binaries that need a newer one."""
    users = [x for x in binaries if any(map(is_newer, runtime_symbols(x).values()))]
    symbols = {name: tag for x in users for name, tag in runtime_symbols(x).items()}
    nodes = []
    for tag in sorted(set(symbols.values())):
        names = [name for name in symbols if symbols[name] == tag and is_newer(tag)]
        nodes.append(f"{tag} {{ {''.join(f'{name};' for name in names)} }};")
    (folder / "versions").write_text("\n".join([*nodes, "PRIVATE { local: *; };"]))
    archive = output_of("g++", "-print-file-name=libstdc++.a").strip()
    output_of("ar", "x", archive, "floating_to_chars.o", cwd=folder)
    sources = [ROOT / "tools/newer_runtime.cpp", folder / "floating_to_chars.o"]
    flags = ["-std=c++20", "-O2", "-shared", "-fPIC", f"-Wl,-soname,{RUNTIME}"]
    flags += ["-Wl,--version-script=versions,--no-undefined-version"]
    output_of("g++", *flags, *sources, "-o", RUNTIME, cwd=folder)
    for binary in users:
        output_of("patchelf", "--replace-needed", "libstdc++.so.6", RUNTIME, binary)


def gather_libraries(binaries: list[Path], folder: Path) -> None:
    """Copies what the binaries load from the environment, to have copies that may be changed."""
    folder.mkdir()
    for library in needed_by(binaries, PREFIX / "lib"):
        real = folder / library.resolve().name
        if library.name.startswith(("libstdc++", "libgcc_s")):
            continue
        if not real.exists():
            output_of("strip", "--strip-debug", library, "-o", real)
        if library.name != real.name:
            (folder / library.name).symlink_to(real.name)
    everything = [*binaries, *(x for x in folder.iterdir() if not x.is_symlink())]
    use_older_runtime(everything, folder)
    for binary in [*everything, folder / RUNTIME]:
        rename_bundled_versions(binary)
        output_of("patchelf", "--set-rpath", f"$ORIGIN:{folder}", binary)


def repaired_wheel(build: Path, installed: Path, work: Path) -> Path:
    """A folder that is one wheel after auditwheel, with the command and Java's library too."""
    options = ["--no-build-isolation", "--no-deps", "--no-index", "-Cwheel.cmake=false"]
    tool("pip", "wheel", *options, "-Cwheel.platlib=true", ROOT, "-w", work / "plain")
    tool("wheel", "unpack", only(work / "plain", "*.whl"), "-d", work / "tree")
    tree = only(work / "tree", "*")
    output_of("cmake", "--install", build, "--component", "python", "--prefix", tree)
    output_of("cmake", "--install", build, "--component", "java", "--prefix", tree)
    shutil.move(installed / "bin/ndfuse", tree / "ndfuse/command")
    binaries = [*tree.glob("ndfuse/*.so*"), tree / "ndfuse/command"]
    output_of("strip", *binaries)
    gather_libraries(binaries, work / "libraries")
    tags = only(tree, "*.dist-info") / "WHEEL"
    tags.write_text(
        re.sub("Tag: .*", f"Tag: cp312-abi3-linux_{platform.machine()}", tags.read_text())
    )
    tool("wheel", "pack", tree, "-d", work)
    target = ["--plat", f"manylinux_2_35_{platform.machine()}", "--only-plat"]
    # The compiler's start-up code marks the command as x86-64-v2; no wheel holds it in the end.
    target.append("--disable-isa-ext-check")
    tool("auditwheel", "repair", *target, only(work, "*.whl"), "-w", work / "repaired")
    tool("wheel", "unpack", only(work / "repaired", "*.whl"), "-d", work / "whole")
    return only(work / "whole", "*")


def add_licences(folder: Path, libraries: set[Path], packages: list[str]) -> None:
    """Those of the conda packages that are named, or that the libraries came from."""
    stems = {re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name) for library in libraries} - {RUNTIME}
    records = [json.loads(path.read_text()) for path in PREFIX.glob("conda-meta/*.json")]
    infos = {x["name"]: Path(x["extracted_package_dir"], "info") for x in records}
    for record in records:
        own = {name for name in stems if f"lib/{name}" in record["files"]}
        if own or record["name"] in packages:
            stems -= own
            info = infos[record["name"]]
            target = folder / f"{record['name']}-{record['version']}"
            # It says where the source is, and how it was built.
            shutil.copytree(info / "recipe", target / "recipe")
            if "GCC-exception" in record["license"]:
                # GCC's packages have the exception, but not the GPL that it modifies.
                shutil.copy(PREFIX / "share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION", target)
                shutil.copy(infos["readline"] / "licenses/COPYING", target)
            else:
                shutil.copytree(info / "licenses", target, dirs_exist_ok=True)
    if stems:
        sys.exit(f"no licence was found for {', '.join(stems)}")


def split_off_gpl(whole: Path, gpl: Path) -> None:
    bundled, info = whole / "ndfuse.libs", only(whole, "*.dist-info")
    modules = [whole / "ndfuse" / name for name in GPL_MODULES]
    shared = needed_by([x for x in whole.glob("ndfuse/*.so*") if x not in modules], bundled)
    own = needed_by(modules, bundled) - shared
    for path in [*modules, *own]:
        (gpl / path.parent.name).mkdir(parents=True, exist_ok=True)
        path.rename(gpl / path.parent.name / path.name)
    version = whole.name.removeprefix("ndfuse-")
    own_info = gpl / f"ndfuse_gpl-{version}.dist-info"
    add_licences(info / "licenses", shared, COMPILED_IN)
    add_licences(own_info / "licenses", own, [])
    shutil.copy(info / "WHEEL", own_info)
    (own_info / "METADATA").write_text(
        f"Metadata-Version: 2.4\nName: ndfuse-gpl\nVersion: {version}\n"
        "Summary: The modules of ndfuse that link FFTW and SuiteSparse\n"
        f"License-Expression: GPL-3.0-or-later\nRequires-Dist: ndfuse=={version}\n"
    )


def make_archive(build: Path, wheel: Path, prefix: Path, dist: Path) -> None:
    """Adds a wheel's libraries and licences to `prefix`, and packs that."""
    name = only(wheel, "*.dist-info").stem
    shutil.copytree(wheel / "ndfuse.libs", prefix / "lib/ndfuse")
    shutil.copytree(
        only(wheel, "*.dist-info") / "licenses",
        prefix / "share/doc" / name.split("-")[0],
        dirs_exist_ok=True,
    )
    for library in wheel.glob("ndfuse/libndfuse*"):
        copy = shutil.copy(library, (prefix / "lib" / library.name).resolve())
        output_of("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/ndfuse", copy)
    settings = {
        "INSTALL_CMAKE_PROJECTS": "",
        "INSTALLED_DIRECTORIES": f"{prefix};.",
        "PACKAGE_FILE_NAME": f"{name}-linux-{platform.machine()}",
    }
    options = [word for key, value in settings.items() for word in ("-D", f"CPACK_{key}={value}")]
    output_of("cpack", *options, "-B", prefix.parent, cwd=build)
    shutil.move(only(prefix.parent, "*.tar.gz"), dist)


def main(build: Path, dist: Path) -> None:
    shutil.rmtree(dist, ignore_errors=True)
    dist.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        installed = work / "installed"
        output_of("cmake", "--install", build, "--component", "library", "--prefix", installed)
        for name in GPL_MODULES:
            (installed / "lib" / name).unlink()
        whole = repaired_wheel(build, installed, work)
        command = shutil.move(whole / "ndfuse/command", installed / "bin/ndfuse")
        search = "$ORIGIN/../lib:$ORIGIN/../lib/ndfuse"
        output_of("patchelf", "--force-rpath", "--set-rpath", search, command)
        split_off_gpl(whole, work / "gpl")
        if (whole / jars.ENTRY).exists():
            jars.make(build, whole, work / "gpl", work / "java", dist)
            (whole / jars.ENTRY).unlink()
        for wheel, prefix in [(whole, installed), (work / "gpl", work / "installed-gpl")]:
            tool("wheel", "pack", wheel, "-d", dist)
            make_archive(build, wheel, prefix, dist)
    for path in sorted(dist.iterdir()):
        print(f"{path.stat().st_size / 1e6:5.1f} MB  {path}")
    if sum(path.stat().st_size for path in dist.glob("*.whl")) > LARGEST_WHEELS_BYTES:
        sys.exit(f"the wheels are over {LARGEST_WHEELS_BYTES} bytes")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
