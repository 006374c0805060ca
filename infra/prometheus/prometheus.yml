global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

# Compose's DNS gives an address for each replica. The alerts and dashboards rely on these job names.
scrape_configs:
  - job_name: hebbflow-api
    dns_sd_configs:
      - {names: [api], type: A, port: 9100, refresh_interval: 15s}
  - job_name: hebbflow-worker
    dns_sd_configs:
      - {names: [worker], type: A, port: 9100, refresh_interval: 15s}
