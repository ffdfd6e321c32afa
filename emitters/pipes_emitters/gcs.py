from pipes_core.clients.gcs import GcsStore
from pipes_core.connectors.base import with_fields_of
from pipes_emitters.objects import ObjectEmitter
from pipes_emitters.rendered import RenderedSettings


@with_fields_of(RenderedSettings)
class GcsEmitter(GcsStore, ObjectEmitter, kw_only=True):
    """Writes beneath `gs://bucket/prefix`."""
