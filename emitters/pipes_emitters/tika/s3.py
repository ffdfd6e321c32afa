from pipes_core.connectors.base import with_fields_of
from pipes_emitters.s3 import S3Emitter
from pipes_emitters.tika.named import NamingSettings, TikaNames


@with_fields_of(NamingSettings)
class TikaS3Emitter(TikaNames, S3Emitter, kw_only=True):
    pass
