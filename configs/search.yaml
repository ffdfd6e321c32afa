# A bucket into OpenSearch and PostgreSQL at once, as documents and chunks. It needs the extras `s3`, `opensearch`, `sql`.
# Run it nightly, and only what was added, changed or deleted is done. The ledger is in .docpipes/ beside this file.
#   0 2 * * *  set -a; . /srv/search/environment; /opt/docpipes/bin/docpipes run /srv/search/search.yaml
source: s3://acme-documents/contracts/
emitters:
  search:
    location: opensearch://search.example.org:9200/contracts
    username: docpipes
    password: ${OPENSEARCH_PASSWORD}
  database:
    location: postgresql://docpipes@db.example.org/contracts
    password: ${POSTGRES_PASSWORD}
chunks: {size: 2000, overlap: 200}
records:
  drop: [extensions]
  constants: {collection: contracts}
