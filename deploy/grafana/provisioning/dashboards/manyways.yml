apiVersion: 1
providers:
  - name: manyways
    type: file
    options:
      path: /etc/grafana/dashboards
