"""Tells the library where this Python's packages keep NVIDIA's libraries. It loads none."""

import sys
from importlib.machinery import PathFinder

from ndfuse import cuda


def add_search_paths() -> None:
    # pip's packages share the namespace `nvidia`, and conda's are under the prefix.
    packages = PathFinder.find_spec("nvidia")
    for folder in packages.submodule_search_locations or [] if packages else []:
        cuda.add_search_path(folder)
    cuda.add_search_path(sys.base_prefix)
