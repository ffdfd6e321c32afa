"""Compiles the busiest modules, if this machine has a C compiler. Without one they run as Python.

`python hatch_build.py` builds them again in a checkout, after an edit.
"""

import os
import runpy
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).parent
COMPILED = runpy.run_path(str(ROOT / "pipes_core/compiled.py"))
DIRECTIVES = "infer_types=True,binding=False,auto_pickle=False"
PACKAGES = (ROOT / "pipes_core", ROOT / "workers/pipes_workers")
# Cython enforces annotations, so that a list in place of a tuple is an error. Only the PDF code is written for that.
USES_ANNOTATIONS = ROOT / "workers/pipes_workers/parsers/pdf"
# Fused multiply-adds would round otherwise than Python does.
FLAGS = ["-shared", "-fPIC", "-O1", "-fno-plt", "-fwrapv", "-ffp-contract=off", "-DNDEBUG", "-s", "-w"]


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        try:
            built = {path: package for package in PACKAGES for path in build(package)}
        except (OSError, subprocess.CalledProcessError) as error:
            self.app.display_warning(f"Nothing is compiled, so parsing will be slower: {error}")
            return
        if version != "editable":
            build_data["force_include"] |= {str(path): str(path.relative_to(built[path].parent)) for path in built}
            build_data.update(pure_python=False, infer_tag=True)


def build(package: Path) -> list[Path]:
    top, declarations = package.parent, sorted(package.rglob("*.pxd"))
    modules = {".".join(path.relative_to(top).with_suffix("").parts): path for path in declarations}
    finder = COMPILED["CompiledModules"](str(package))
    folder, stamp = Path(finder.folder), Path(finder.stamp(modules))
    libraries = [folder / (name + COMPILED["SUFFIX"]) for name in modules]
    if all(path.exists() for path in (stamp, *libraries)):
        return [stamp, *libraries]
    compiler = shlex.split(os.environ.get("CC", "cc"))
    headers = Path(sysconfig.get_path("include"))
    if not (shutil.which(compiler[0]) and (headers / "Python.h").exists()):
        raise FileNotFoundError("there is no C compiler, or Python's headers are missing")
    flags = [*FLAGS, "-undefined", "dynamic_lookup"] if sys.platform == "darwin" else FLAGS
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:

        def translate(parent: Path) -> None:
            """A folder at a time, since Cython takes as long to start as to translate a module."""
            own = [path for path in declarations if path.parent == parent]
            sources = [path if (path := m.with_suffix(".pyx")).exists() else m.with_suffix(".py") for m in own]
            (output := scratch / parent.relative_to(top)).mkdir(parents=True, exist_ok=True)
            directives = f"{DIRECTIVES},annotation_typing={parent.is_relative_to(USES_ANNOTATIONS)}"
            cython = [sys.executable, "-m", "cython", "-3", "-X", directives, "-I", top]
            subprocess.run([*cython, "-o", output, *sources], check=True)

        def compile_module(declaration: Path, library: Path) -> None:
            code = scratch / declaration.relative_to(top).with_suffix(".c")
            subprocess.run([*compiler, *flags, f"-I{headers}", code, "-o", library], check=True)

        list(pool.map(translate, sorted({path.parent for path in declarations})))
        list(pool.map(compile_module, declarations, libraries))
    stamp.touch()
    return [stamp, *libraries]


if __name__ == "__main__":
    for each in PACKAGES:
        build(each)
