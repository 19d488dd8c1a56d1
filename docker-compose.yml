# docs/cluster.md has the first start: four passwords in .env, and then an organiser's token.
name: scoreline

x-program: &program
  build: {context: ., dockerfile: deploy/Dockerfile}
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 40s
  volumes: ["blobs:/blobs"]

x-topics: &topics
  SCORELINE_KAFKA: kafka:9092
  SCORELINE_KAFKA_SASL: plain
  SCORELINE_KAFKA_USER: scoreline
  SCORELINE_KAFKA_PASSWORD: ${KAFKA_PASSWORD:?set it in .env}
  SCORELINE_PARTITIONS: ${SCORELINE_PARTITIONS:-8}
  SCORELINE_BLOBS: /blobs
  SCORELINE_WORKERS: ${SCORELINE_WORKERS:-2}

x-with-results: &with-results
  environment:
    <<: *topics
    SCORELINE_CLICKHOUSE: clickhouse://scoreline:${CLICKHOUSE_PASSWORD:?set it in .env}@clickhouse:9000
  networks: [topics, results]
  depends_on:
    kafka: {condition: service_healthy}
    clickhouse: {condition: service_healthy}

x-sandbox: &sandbox
  security_opt:
    - no-new-privileges:true
    - seccomp=unconfined      # Docker's filter refuses new namespaces
    - apparmor=unconfined     # its profile refuses mounts
    - systempaths=unconfined  # the kernel refuses a new /proc while parts of the old one are masked
  # Scoreline cannot make cgroups here, so it samples a job's memory. These catch what that misses.
  mem_limit: ${WORKER_MEMORY:-20g}  # an AIxCC build may take 16 GiB, and jobs get 7/8 of this
  pids_limit: 4096

x-ready: &ready
  test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8000/ready"]
  interval: 10s
  timeout: 5s
  start_period: 1m

services:
  scoreline:
    <<: [*with-results, *program]
    command: [serve, "--stages=dedup,grade,sink,api", "--listen=:8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck: *ready
    restart: unless-stopped

  worker:
    <<: [*sandbox, *program]
    command: [serve, --stages=evaluate, "--listen=127.0.0.1:8000"]
    environment: *topics
    networks: [topics]
    depends_on:
      kafka: {condition: service_healthy}
    healthcheck: *ready
    restart: unless-stopped

  # For `docker compose run --rm cli COMMAND`. Publishing a lab or a benchmark needs the sandbox.
  cli:
    <<: [*sandbox, *with-results, *program]
    profiles: [cli]

  # Only CLIENTS can be reached from outside its container, and that asks for the password.
  kafka:
    image: apache/kafka:4.3.1
    environment:
      CLUSTER_ID: c2NvcmVsaW5lLWthZmthMQ
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: CLIENTS://:9092,INTERNAL://localhost:9094,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: CLIENTS://kafka:9092,INTERNAL://localhost:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CLIENTS:SASL_PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_LISTENER_NAME_CLIENTS_PLAIN_SASL_JAAS_CONFIG: >-
        org.apache.kafka.common.security.plain.PlainLoginModule required user_scoreline="${KAFKA_PASSWORD:?set it in .env}";
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1  # with no replica, only the disk outlasts a power cut
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    networks: [topics]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "localhost:9094", --list]
      interval: 15s
      timeout: 15s
      start_period: 2m
    restart: unless-stopped

  clickhouse:
    image: clickhouse/clickhouse-server:26.8
    environment:
      CLICKHOUSE_USER: scoreline
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?set it in .env}
      READER_PASSWORD: ${READER_PASSWORD:?set it in .env}
    ulimits:
      nofile: 262144
    volumes:
      - clickhouse:/var/lib/clickhouse
      - ./deploy/clickhouse/grafana.xml:/etc/clickhouse-server/users.d/grafana.xml:ro
    networks: [results]
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8123/ping"]
      interval: 5s
      timeout: 5s
      start_period: 1m
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.2.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_PLUGINS_PREINSTALL_SYNC: grafana-clickhouse-datasource
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/scores.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      READER_PASSWORD: ${READER_PASSWORD:?set it in .env}
    volumes:
      - grafana:/var/lib/grafana
      - ./deploy/grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
    ports: ["127.0.0.1:3000:3000"]
    networks: [results]
    depends_on:
      clickhouse: {condition: service_healthy}
    restart: unless-stopped

networks:
  topics:
  results:

volumes:
  blobs:
  kafka:
  clickhouse:
  grafana:
