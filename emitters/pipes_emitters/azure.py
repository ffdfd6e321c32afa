import os
from itertools import islice

from pipes_core.clients.azure import AzureStore
from pipes_core.connectors.base import with_fields_of
from pipes_emitters.objects import ObjectEmitter
from pipes_emitters.rendered import RenderedSettings

_PAGES_TRIED = 4


@with_fields_of(RenderedSettings)
class AzureEmitter(AzureStore, ObjectEmitter, kw_only=True):
    """Writes beneath `az://container/prefix`."""

    def _unlisted(self, names: list[str]) -> list[str]:
        """Not every account can start a listing at a name, so it starts at what the names have in common."""
        start = os.path.commonprefix(names)  # noqa: RUF071
        doubtful = set(names)
        for page in islice(self.list_objects(self.root()[0], start), _PAGES_TRIED if names else 0):
            doubtful.difference_update(info.name for info in page)
            if not doubtful:
                break
        return [name for name in names if name in doubtful]
