# promtool test rules infra/prometheus/alerts.test.yml
rule_files:
  - alerts.yml

tests:
  - name: stale nodes alert after half an hour, and count once with two controllers
    interval: 1m
    input_series:
      - { series: 'mosa_nodes{job="mosa", instance="a", state="stale"}', values: "0x9 3x40 0x10" }
      - { series: 'mosa_nodes{job="mosa", instance="b", state="stale"}', values: "0x9 3x40 0x10" }
      - { series: 'mosa_nodes{job="mosa", instance="a", state="converged"}', values: "100x60" }
    alert_rule_test:
      - { alertname: MosaNodesStale, eval_time: 39m, exp_alerts: [] }
      - alertname: MosaNodesStale
        eval_time: 41m
        exp_alerts:
          - exp_labels: { job: mosa, severity: warning }
            exp_annotations:
              summary: "Stale nodes: 3."
              description: "They missed a run, or nothing has checked them lately. See `mosa node list --state stale`."
      - { alertname: MosaNodesStale, eval_time: 55m, exp_alerts: [] }

  - name: a failure that the next run clears is no alert, and a lasting one is
    interval: 1m
    input_series:
      - { series: 'mosa_nodes{job="mosa", instance="a", state="failing"}', values: "1x9 0x9 2x30" }
    alert_rule_test:
      - { alertname: MosaNodesFailing, eval_time: 9m, exp_alerts: [] }
      - { alertname: MosaNodesFailing, eval_time: 30m, exp_alerts: [] }
      - alertname: MosaNodesFailing
        eval_time: 36m
        exp_alerts:
          - exp_labels: { job: mosa, severity: warning }
            exp_annotations:
              summary: "Failing nodes: 2."
              description: "Their last run failed. See `mosa node list --state failing`."

  - name: a halted rollout alerts by its id until it is dealt with, and a paused one does not
    interval: 1m
    input_series:
      - series: 'mosa_rollout_state{job="mosa", instance="a", rollout="r1", environment="prod", state="halted"}'
        values: "1x9 stale"
      - series: 'mosa_rollout_state{job="mosa", instance="b", rollout="r1", environment="prod", state="halted"}'
        values: "1x9 stale"
      - series: 'mosa_rollout_state{job="mosa", instance="a", rollout="r2", environment="test", state="paused"}'
        values: "1x20"
    alert_rule_test:
      - alertname: MosaRolloutHalted
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: mosa, rollout: r1, environment: prod, severity: warning }
            exp_annotations:
              summary: "Rollout r1 in prod has halted."
              description: "It waits for a retry, a rollback or an abort. See `mosa rollout status r1`."
      - { alertname: MosaRolloutHalted, eval_time: 11m, exp_alerts: [] }

  - name: a queue alerts when work keeps waiting, and not for a short burst
    interval: 1m
    input_series:
      - { series: 'mosa_queue_oldest_wait_seconds{job="mosa", queue="evaluations"}', values: "0+60x20" }
      - { series: 'mosa_queue_oldest_wait_seconds{job="mosa", queue="previews"}', values: "0x6 130 190 0x12" }
    alert_rule_test:
      - { alertname: MosaQueueBackedUp, eval_time: 7m, exp_alerts: [] }
      - alertname: MosaQueueBackedUp
        eval_time: 8m
        exp_alerts:
          - exp_labels: { job: mosa, queue: evaluations, severity: warning }
            exp_annotations:
              summary: "Work in the evaluations queue has waited for 8m 0s."
              description: "The workers do not keep up. Start another `mosa worker`."

  - name: a worker's restart is no alert, and its absence is
    interval: 1m
    input_series:
      - { series: 'mosa_workers{job="mosa"}', values: "1 0 1 1 0x10" }
    alert_rule_test:
      - { alertname: MosaNoWorkers, eval_time: 1m, exp_alerts: [] }
      - alertname: MosaNoWorkers
        eval_time: 7m
        exp_alerts:
          - exp_labels: { job: mosa, severity: critical }
            exp_annotations:
              summary: "No worker is running."
              description: "Runs and previews wait until one is. Start `mosa worker`."

  - name: a controller loses Redis, and then goes away
    interval: 1m
    input_series:
      - { series: 'mosa_store_up{job="mosa", instance="a"}', values: "1x4 0x4 stale" }
    alert_rule_test:
      - { alertname: MosaStoreUnreachable, eval_time: 4m, exp_alerts: [] }
      - alertname: MosaStoreUnreachable
        eval_time: 8m
        exp_alerts:
          - exp_labels: { job: mosa, instance: a, severity: critical }
            exp_annotations:
              summary: "The controller a cannot read from Redis."
              description: "It answers 503 until Redis is back."
      - { alertname: MosaNoController, eval_time: 9m, exp_alerts: [] }
      - alertname: MosaNoController
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "No controller answers Prometheus."
              description: "Check that one runs, and that the token in the scrape configuration is still valid."
