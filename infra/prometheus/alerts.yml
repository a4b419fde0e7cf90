# Every controller reports the same fleet totals, so these take their maximum and never their sum.
groups:
  - name: mosa
    rules:
      - alert: MosaNodesStale
        expr: max by (job) (mosa_nodes{state="stale"}) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "Stale nodes: {{ $value }}."
          description: "They missed a run, or nothing has checked them lately. See `mosa node list --state stale`."

      - alert: MosaNodesFailing
        expr: max by (job) (mosa_nodes{state="failing"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Failing nodes: {{ $value }}."
          description: "Their last run failed. See `mosa node list --state failing`."

      - alert: MosaRolloutHalted
        expr: max by (job, rollout, environment) (mosa_rollout_state{state="halted"}) == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "Rollout {{ $labels.rollout }} in {{ $labels.environment }} has halted."
          description: "It waits for a retry, a rollback or an abort. See `mosa rollout status {{ $labels.rollout }}`."

      - alert: MosaQueueBackedUp
        expr: max by (job, queue) (mosa_queue_oldest_wait_seconds) > 120
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Work in the {{ $labels.queue }} queue has waited for {{ $value | humanizeDuration }}."
          description: "The workers do not keep up. Start another `mosa worker`."

      - alert: MosaNoWorkers
        expr: max by (job) (mosa_workers) == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "No worker is running."
          description: "Runs and previews wait until one is. Start `mosa worker`."

      # Without these two, the alerts above would stop firing just when Mosa is down.
      - alert: MosaStoreUnreachable
        expr: mosa_store_up == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "The controller {{ $labels.instance }} cannot read from Redis."
          description: "It answers 503 until Redis is back."

      - alert: MosaNoController
        expr: absent(mosa_store_up)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "No controller answers Prometheus."
          description: "Check that one runs, and that the token in the scrape configuration is still valid."
