# Each alert has an entry in docs/runbook.md, and a test in alerts.test.yml.
# Lag takes the `max`, since the API and a partition's worker both report it.
# `unless ... offset` catches a counter that is born above zero, which `increase` misses.
groups:
  - name: hebbflow
    rules:
      - alert: LagHigh
        expr: sum by (stage) (max by (stage, partition) (hebbflow_lag_records{stage!="backfill"})) > 1000
        for: 5m
        labels: {severity: page}
        annotations:
          summary: The {{ $labels.stage }} is over 1,000 records behind.
          runbook: docs/runbook.md#laghigh

      - alert: PipelineStalled
        expr: |-
          sum(max by (stage, partition) (hebbflow_lag_records{stage!="backfill"})) > 0
          unless sum(rate(hebbflow_records_total[5m])) > 0
          unless sum(rate(hebbflow_inputs_total{job="hebbflow-worker"}[5m])) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Records are waiting, and none is being processed.
          runbook: docs/runbook.md#pipelinestalled

      - alert: LagUnknown
        expr: absent(hebbflow_lag_records)
        for: 5m
        labels: {severity: page}
        annotations:
          summary: No process can read the broker's offsets.
          runbook: docs/runbook.md#lagunknown

      - alert: NoWorkers
        expr: absent(up{job="hebbflow-worker"} == 1)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: No worker answers.
          runbook: docs/runbook.md#noworkers

      - alert: ApiDown
        expr: absent(up{job="hebbflow-api"} == 1)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: No API server answers.
          runbook: docs/runbook.md#apidown

      - alert: StoreErrors
        expr: sum by (stage) (rate(hebbflow_store_errors_total[2m])) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: A store keeps failing in the stage {{ $labels.stage }}.
          runbook: docs/runbook.md#storeerrors

      - alert: RequestsFailing
        expr: |-
          sum(rate(hebbflow_request_seconds_count{outcome=~"Unavailable|Misconfigured|Crash"}[5m]))
          / sum(rate(hebbflow_request_seconds_count[5m])) > 0.02
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Over 2% of requests fail through no fault of the caller.
          runbook: docs/runbook.md#requestsfailing

      - alert: RecallSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(hebbflow_request_seconds_bucket{operation="recall"}[5m]))) > 0.5
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: One recall in twenty takes over half a second.
          runbook: docs/runbook.md#recallslow

      - alert: RecallDegraded
        expr: |-
          sum(rate(hebbflow_recalls_total{result="degraded"}[5m]))
          / sum(rate(hebbflow_recalls_total[5m])) > 0.05
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: Over 5% of recalls are degraded.
          runbook: docs/runbook.md#recalldegraded

      - alert: DeadLetters
        expr: |-
          sum by (topic) (
            increase(hebbflow_dead_letters_total[15m]) > 0
            or (hebbflow_dead_letters_total > 0 unless hebbflow_dead_letters_total offset 15m)
          )
        labels: {severity: ticket}
        annotations:
          summary: Records of {{ $labels.topic }} went to dead letters.
          runbook: docs/runbook.md#deadletters

      - alert: JournalUnreadable
        expr: sum(increase(hebbflow_records_total{kind="unreadable"}[1h])) > 0
        labels: {severity: page}
        annotations:
          summary: The journal holds a record that no signing key signed.
          runbook: docs/runbook.md#journalunreadable

      - alert: UpgradeNeeded
        expr: count(hebbflow_halted{reason="upgrade"}) > 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: A partition has halted at a record from a newer release. Upgrade the workers.
          runbook: docs/runbook.md#upgradeneeded

      - alert: PartitionHalted
        expr: count(hebbflow_halted{reason="fault"}) > 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: A partition has halted on a bug or a wrong setting.
          runbook: docs/runbook.md#partitionhalted

      - alert: OwnerQuarantined
        expr: |-
          sum(
            increase(hebbflow_records_total{outcome="held"}[1h]) > 0
            or (hebbflow_records_total{outcome="held"} > 0 unless hebbflow_records_total offset 1h)
          )
        labels: {severity: ticket}
        annotations:
          summary: A user's records are being held back.
          runbook: docs/runbook.md#ownerquarantined

      - alert: SleepFailing
        expr: sum(increase(hebbflow_sleep_cycles_total{outcome="failed"}[30m])) > 0
        labels: {severity: ticket}
        annotations:
          summary: A sleep cycle crashed.
          runbook: docs/runbook.md#sleepfailing

      - alert: ModelFailing
        expr: |-
          sum(rate(hebbflow_model_calls_total{outcome="failed"}[15m]))
          / sum(rate(hebbflow_model_calls_total[15m])) > 0.5
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: Most language model calls fail.
          runbook: docs/runbook.md#modelfailing
