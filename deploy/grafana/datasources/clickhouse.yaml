apiVersion: 1
datasources:
  - name: Scores
    uid: scores
    type: grafana-clickhouse-datasource
    isDefault: true
    editable: false
    jsonData: {host: clickhouse, port: 9000, protocol: native, username: grafana, defaultDatabase: scoreline}
    secureJsonData:
      password: $READER_PASSWORD
