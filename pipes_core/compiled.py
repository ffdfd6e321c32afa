"""Imports the compiled forms of the busiest modules, if the install could build them (hatch_build.py).

Those are the modules that have a .pxd file. Those of one package share classes, so all of them are used or none: after
an edit to any, the plain Python runs until they are built again.
"""

import os
from collections.abc import Iterable
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from importlib.util import spec_from_file_location
from zlib import crc32

SUFFIX = EXTENSION_SUFFIXES[0]


class CompiledModules:
    """A finder for `sys.meta_path`, for the package in this folder."""

    def __init__(self, package: str) -> None:
        self._package = package
        self.folder = os.path.join(package, "built")
        names = os.listdir(self.folder) if os.path.isdir(self.folder) else ()
        self._built = {name.removesuffix(SUFFIX) for name in names if name.endswith(SUFFIX)}
        self._is_current: bool | None = None

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self._built:
            return None
        if self._is_current is None:
            self._is_current = os.path.exists(self.stamp(self._built))
        return spec_from_file_location(name, os.path.join(self.folder, name + SUFFIX)) if self._is_current else None

    def stamp(self, modules: Iterable[str]) -> str:
        """The path of an empty file, which says that `folder` was made from these modules' present sources."""
        checksum = 0
        for module in sorted(modules):
            for suffix in (".py", ".pyx", ".pxd"):
                if os.path.exists(path := os.path.join(self._package, *module.split(".")[1:]) + suffix):
                    with open(path, "rb") as file:
                        checksum = crc32(file.read(), checksum)
        return os.path.join(self.folder, f"{checksum:08x}")
