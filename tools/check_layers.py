"""Checks that each folder includes only itself and the layers beneath it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# From the bottom up. Folders on one line may not include each other.
LAYERS = [
    ["include/ndfuse"],
    ["src/core"],
    ["src/elementwise"],
    ["src/ir"],
    ["src/devices/cpu", "src/devices/cuda"],
    ["src/devices/reference"],
    ["src/devices"],
    ["src/graph"],
    ["src/primitives"],
    ["src/functions/array", "src/functions/control"],
    [f"src/functions/{topic}" for topic in ["compression", "cuda_api", "fft", "linalg", "random"]],
    [f"src/functions/{topic}" for topic in ["autodiff", "loops", "nn", "sparse"]],
    ["src/functions/io"],
    ["src/capi"],
]
DEPTH = {folder: depth for depth, folders in enumerate(LAYERS) for folder in folders}
BACK_ENDS = [folder for folder in DEPTH if folder.startswith("src/devices/")]
FRONTS = ["python", "cli", "examples", "bench"]
# Those that lead to `Array`, which layers beneath src/primitives do not see.
ARRAY_FREE_HEADERS = re.compile(
    r"ndfuse/(blas_options|context|device|dims|dtype|error|export|half|limit|log|op|op_table|profile"
    r"|scalar|type_info)\.(hpp|inc)"
)
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)[>"]', re.MULTILINE)


def layer_of(path: str) -> str | None:
    return max((name for name in DEPTH if path.startswith(name + "/")), key=len, default=None)


def fault(source: str, bracket: str, header: str) -> str | None:
    """Says what is wrong with `source` including `header`, if anything is."""
    own = layer_of(source)
    public = header.startswith("ndfuse/")
    other = layer_of(("include/" if public else "src/") + header)
    if source.split("/")[0] in FRONTS:
        return "a front uses only the public headers" if other and not public else None
    if own is None:
        return "its folder is not in the list of layers"
    if own == "include/ndfuse":
        standard = bracket == "<" and re.fullmatch(r"\w+", header)
        return None if public or standard else "a public header includes only the standard library"
    if other and other != own and DEPTH[other] >= DEPTH[own]:
        return f"{own} may not include {other}"
    if other in BACK_ENDS and not own.startswith(("src/devices", "src/functions/cuda_api")):
        return f"{own} reaches a device only through the Backend interface"
    if public and DEPTH[own] < DEPTH["src/primitives"] and not ARRAY_FREE_HEADERS.fullmatch(header):
        return f"{own} may not see Array"
    return None


def faults() -> Iterator[str]:
    for folder in ["include", "src", *FRONTS]:
        for path in sorted((ROOT / folder).rglob("*.[ch]pp")):
            source = path.relative_to(ROOT).as_posix()
            for bracket, header in INCLUDE.findall(path.read_text()):
                if message := fault(source, bracket, header):
                    yield f"{source}: {header}: {message}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
