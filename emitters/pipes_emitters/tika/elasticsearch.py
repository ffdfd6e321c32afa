from pipes_core.clients.opensearch import Cluster
from pipes_core.settings import Secret
from pipes_emitters.elasticsearch import elastic_cluster
from pipes_emitters.tika.opensearch import TikaOpenSearchEmitter


class TikaElasticsearchEmitter(TikaOpenSearchEmitter, kw_only=True):
    api_key: Secret | None = None
    """In place of a user and a password: the `encoded` value that Elasticsearch gave, or `ID:KEY`."""

    def _connect(self) -> Cluster:
        return elastic_cluster(self, self.api_key)
