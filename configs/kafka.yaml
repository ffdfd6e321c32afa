# A bucket's event notifications in, chunks out:  docpipes run configs/kafka.yaml --watch
# It needs the extras `kafka` and `s3`.
source:
  location: kafka://broker-1:9092,broker-2:9092/uploads
  group: docpipes-uploads       # one for each job; daemons that share it share the work
  within: [s3://acme-uploads/]  # a message that names anything else is refused
  options: &login
    security.protocol: SASL_SSL
    sasl.mechanism: SCRAM-SHA-512
    sasl.username: docpipes
    sasl.password: ${KAFKA_PASSWORD}
output:
  location: kafka://broker-1:9092,broker-2:9092/chunks
  options: *login
format: chunks
