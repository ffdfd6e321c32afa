from pipes_core.connectors.base import with_fields_of
from pipes_emitters.azure import AzureEmitter
from pipes_emitters.tika.named import NamingSettings, TikaNames


@with_fields_of(NamingSettings)
class TikaAzureEmitter(TikaNames, AzureEmitter, kw_only=True):
    pass
