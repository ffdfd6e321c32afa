"""The untrusted side: the zygote, its sandboxed workers, and the detectors and parsers that they run."""

import sys

from pipes_core.compiled import CompiledModules

sys.meta_path.insert(0, CompiledModules(__path__[0]))
