# For compose.yaml. ../prometheus/prometheus.yml is the one to start from elsewhere.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: mosa-controller
    scheme: https
    tls_config: &tls { ca_file: /access/authority.crt }
    authorization: &token { credentials_file: /access/mosa.token }
    static_configs:
      - targets: ["controller-1:8470", "controller-2:8470"]

  - job_name: mosa-nodes
    metrics_path: /metrics/nodes
    scrape_interval: 1m
    scheme: https
    tls_config: *tls
    authorization: *token
    static_configs:
      - targets: ["controller-1:8470"]

  - job_name: mosa-worker
    dns_sd_configs:
      - { names: [worker], type: A, port: 8471 }
