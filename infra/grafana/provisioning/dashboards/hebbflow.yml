apiVersion: 1
providers:
  - name: hebbflow
    folder: hebbflow
    type: file
    options:
      path: /etc/grafana/dashboards
