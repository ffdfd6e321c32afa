from pipes_core.clients.s3 import S3Store, is_directory_bucket
from pipes_core.connectors.base import with_fields_of
from pipes_emitters.objects import ObjectEmitter
from pipes_emitters.rendered import RenderedSettings


@with_fields_of(RenderedSettings)
class S3Emitter(S3Store, ObjectEmitter, kw_only=True):
    """Writes beneath `s3://bucket/prefix`."""

    def _unlisted(self, names: list[str]) -> list[str]:
        """A directory bucket's listing has no order and cannot start at a name, so each name is looked up."""
        return names if is_directory_bucket(self.root()[0]) else super()._unlisted(names)
