apiVersion: 1
providers:
  - name: Scoreline
    type: file
    options: {path: /etc/grafana/provisioning/dashboards}
