from pipes_core.connectors.base import with_fields_of
from pipes_emitters.gcs import GcsEmitter
from pipes_emitters.tika.named import NamingSettings, TikaNames


@with_fields_of(NamingSettings)
class TikaGcsEmitter(TikaNames, GcsEmitter, kw_only=True):
    pass
