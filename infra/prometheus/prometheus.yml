# Scrapes a Mosa fleet. Put in your own addresses, and beside this file a token from
#   mosa token create --name prometheus --role metrics > mosa.token
# For a server with its own certificate authority, add `scheme: https` and `tls_config.ca_file`.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # Every controller, each by its own address. `mosa server` serves its worker's metrics here too.
  - job_name: mosa-controller
    authorization:
      credentials_file: mosa.token
    static_configs:
      - targets: ["127.0.0.1:8470"]

  # Five series for each node. Any one controller will do.
  - job_name: mosa-nodes
    metrics_path: /metrics/nodes
    scrape_interval: 1m
    authorization:
      credentials_file: mosa.token
    static_configs:
      - targets: ["127.0.0.1:8470"]

  # Each `mosa worker --metrics-listen HOST:PORT`. Leave this job out if you only run `mosa server`.
  - job_name: mosa-worker
    static_configs:
      - targets: ["127.0.0.1:8471"]

  # Each `mosa agent --metrics-listen HOST:PORT`, discovered through the controller.
  - job_name: mosa-agent
    scrape_interval: 1m
    http_sd_configs:
      - url: http://127.0.0.1:8470/v1/discovery/prometheus
        refresh_interval: 1m
        authorization:
          # Older releases of Prometheus have no default type here.
          type: Bearer
          credentials_file: mosa.token
