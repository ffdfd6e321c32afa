"""What every part of docpipes shares: the document model, the plugin contracts and the supervisor."""

import sys

from pipes_core.compiled import CompiledModules

sys.meta_path.insert(0, CompiledModules(__path__[0]))
