"""Usage: python -m bindings DOXYGEN FOLDER, from the folder that holds this package."""

import sys
from pathlib import Path

from bindings import c_header, c_source, headers, java, jni


def main(doxygen: str, folder: Path) -> None:
    api = headers.read(doxygen)
    files = {
        "include/ndfuse_full.h": c_header.write(api),
        "full.cpp": c_source.write(api),
        "thunks.cpp": jni.write(api),
        **{f"java/org/ndfuse/{name}.java": text for name, text in java.write(api)},
    }
    for stale in set(folder.glob("java/org/ndfuse/*.java")) - {folder / name for name in files}:
        stale.unlink()
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        # A file that keeps its time is not compiled again.
        if not path.exists() or path.read_text() != text:
            path.write_text(text)


main(sys.argv[1], Path(sys.argv[2]))
