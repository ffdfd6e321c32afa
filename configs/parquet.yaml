# The documents that a query names, into Parquet shards. It needs the extras `sql`, `parquet` and `s3`.
source:
  location: postgresql://reader@db.example.org/dms
  password: ${POSTGRES_PASSWORD}
  query: SELECT url, updated_at AS version, owner FROM attachments
output:
  location: parquet+s3://acme-lake/attachments/
  store: {region: eu-west-1}
format: markdown
records:
  rename: {extra.owner: owner}
