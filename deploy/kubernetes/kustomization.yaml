# Edit the image and the settings, make the secrets that docs/cluster.md lists, and then: kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: scoreline
resources: [api.yaml, stages.yaml, workers.yaml]
images:
  - {name: scoreline, newName: registry.invalid/scoreline, newTag: "1"}
configMapGenerator:
  - name: scoreline
    literals:
      - SCORELINE_KAFKA=kafka.invalid:9093
      - SCORELINE_KAFKA_TLS=true
      - SCORELINE_KAFKA_SASL=scram-sha-512
      - SCORELINE_PARTITIONS=16
      - SCORELINE_REPLICATION=3
      - SCORELINE_BLOBS=s3://YOUR_BUCKET/scoreline
      - AWS_REGION=us-east-1
      # For a private authority, put its certificate in a ConfigMap named scoreline-ca.
      # - SCORELINE_KAFKA_CA=/etc/scoreline/ca.pem
      # - SCORELINE_CLICKHOUSE_CA=/etc/scoreline/ca.pem
