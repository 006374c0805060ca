# promtool test rules infra/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy deployment, with a backfill and lag that two processes report, fires nothing
    interval: 1m
    input_series:
      - {series: 'up{job="hebbflow-api"}', values: 1x90}
      - {series: 'up{job="hebbflow-worker", instance="a"}', values: 1x90}
      - {series: 'up{job="hebbflow-worker", instance="b"}', values: 0x90}
      - {series: 'hebbflow_lag_records{job="hebbflow-api", stage="projector", partition="j/0"}', values: 600x90}
      - {series: 'hebbflow_lag_records{job="hebbflow-worker", stage="projector", partition="j/0"}', values: 600x90}
      - {series: 'hebbflow_lag_records{stage="backfill", partition="b/0"}', values: 900000x90}
      - {series: 'hebbflow_records_total{kind="said", outcome="applied"}', values: 0+100x90}
      - {series: 'hebbflow_records_total{kind="said", outcome="held"}', values: 0x90}
      - {series: 'hebbflow_records_total{kind="unreadable", outcome="refused"}', values: 0x90}
      - {series: 'hebbflow_store_errors_total{stage="tick"}', values: 0x86 9x3}
      - {series: 'hebbflow_request_seconds_count{outcome="ok"}', values: 0+100x90}
      - {series: 'hebbflow_request_seconds_count{outcome="InvalidInput"}', values: 0+100x90}
      - {series: 'hebbflow_request_seconds_count{outcome="Unavailable"}', values: 0+1x90}
      - {series: 'hebbflow_request_seconds_bucket{operation="recall", le="0.1"}', values: 0+99x90}
      - {series: 'hebbflow_request_seconds_bucket{operation="recall", le="1.0"}', values: 0+100x90}
      - {series: 'hebbflow_request_seconds_bucket{operation="recall", le="+Inf"}', values: 0+100x90}
      - {series: 'hebbflow_recalls_total{result="hit"}', values: 0+99x90}
      - {series: 'hebbflow_recalls_total{result="degraded"}', values: 0+1x90}
      - {series: 'hebbflow_dead_letters_total{topic="t"}', values: 3x90}
      - {series: 'hebbflow_sleep_cycles_total{outcome="failed"}', values: 0x90}
      - {series: 'hebbflow_model_calls_total{outcome="answered"}', values: 0+9x90}
      - {series: 'hebbflow_model_calls_total{outcome="failed"}', values: 0+1x90}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 88m, exp_samples: []}

  - name: lag that only the API reports fires when every worker is down, after five minutes
    interval: 1m
    input_series:
      - {series: 'up{job="hebbflow-api"}', values: 1x10}
      - {series: 'hebbflow_lag_records{job="hebbflow-api", stage="intake", partition="t/0"}', values: 600x10}
      - {series: 'hebbflow_lag_records{job="hebbflow-api", stage="intake", partition="t/1"}', values: 600x10}
    alert_rule_test:
      - {alertname: LagHigh, eval_time: 4m, exp_alerts: []}
      - alertname: LagHigh
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: page, stage: intake}
            exp_annotations:
              summary: The intake is over 1,000 records behind.
              runbook: docs/runbook.md#laghigh

  - name: a small lag that does not move fires
    interval: 1m
    input_series:
      - {series: 'hebbflow_lag_records{stage="projector", partition="j/0"}', values: 3x20}
      - {series: 'hebbflow_records_total{outcome="applied"}', values: 50x20}
      - {series: 'hebbflow_inputs_total{job="hebbflow-api"}', values: 0+1x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="PipelineStalled", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{}', value: 1}]

  - name: silence is not health
    interval: 1m
    input_series:
      - {series: 'up{job="hebbflow-api"}', values: 0x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="LagUnknown", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: count(ALERTS{alertname="NoWorkers", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: count(ALERTS{alertname="ApiDown", alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{}', value: 1}]

  - name: an outage that lasts fires
    interval: 1m
    input_series:
      - {series: 'hebbflow_store_errors_total{stage="projector"}', values: 0+60x20}
      - {series: 'hebbflow_request_seconds_count{outcome="ok"}', values: 0+90x20}
      - {series: 'hebbflow_request_seconds_count{outcome="Unavailable"}', values: 0+10x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="StoreErrors", alertstate="firing"})
        eval_time: 8m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: count(ALERTS{alertname="RequestsFailing", alertstate="firing"})
        eval_time: 8m
        exp_samples: [{labels: '{}', value: 1}]

  - name: slow and degraded recalls fire
    interval: 1m
    input_series:
      - {series: 'hebbflow_request_seconds_bucket{operation="recall", le="0.5"}', values: 0+80x20}
      - {series: 'hebbflow_request_seconds_bucket{operation="recall", le="1.0"}', values: 0+100x20}
      - {series: 'hebbflow_request_seconds_bucket{operation="recall", le="+Inf"}', values: 0+100x20}
      - {series: 'hebbflow_recalls_total{result="hit"}', values: 0+90x20}
      - {series: 'hebbflow_recalls_total{result="degraded"}', values: 0+10x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="RecallSlow", alertstate="firing"})
        eval_time: 12m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: count(ALERTS{alertname="RecallDegraded", alertstate="firing"})
        eval_time: 12m
        exp_samples: [{labels: '{}', value: 1}]

  - name: one bad event fires, even as the first sample of its counter
    interval: 1m
    input_series:
      - {series: 'hebbflow_dead_letters_total{topic="t"}', values: _ _ 1x10}
      - {series: 'hebbflow_records_total{kind="recalled", outcome="held"}', values: _ _ 1x10}
      - {series: 'hebbflow_records_total{kind="unreadable", outcome="refused"}', values: 0 0 1x10}
      - {series: 'hebbflow_sleep_cycles_total{outcome="failed"}', values: 0 0 1x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="DeadLetters", alertstate="firing"})
        eval_time: 4m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: count(ALERTS{alertname="OwnerQuarantined", alertstate="firing"})
        eval_time: 4m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: count(ALERTS{alertname="JournalUnreadable", alertstate="firing"})
        eval_time: 4m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: count(ALERTS{alertname="SleepFailing", alertstate="firing"})
        eval_time: 4m
        exp_samples: [{labels: '{}', value: 1}]

  - name: a partition that stays halted fires, by its reason
    interval: 1m
    input_series:
      - {series: 'hebbflow_halted{stage="projector", partition="j/0", reason="upgrade"}', values: 1x10}
      - {series: 'hebbflow_halted{stage="intake", partition="t/0", reason="fault"}', values: _x5 1x5}
    promql_expr_test:
      - expr: count(ALERTS{alertname="UpgradeNeeded", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: count(ALERTS{alertname="PartitionHalted", alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count(ALERTS{alertname="PartitionHalted", alertstate="firing"})
        eval_time: 9m
        exp_samples: [{labels: '{}', value: 1}]

  - name: a model that mostly fails fires
    interval: 1m
    input_series:
      - {series: 'hebbflow_model_calls_total{outcome="answered"}', values: 0+1x20}
      - {series: 'hebbflow_model_calls_total{outcome="failed"}', values: 0+9x20}
    promql_expr_test:
      - expr: count(ALERTS{alertname="ModelFailing", alertstate="firing"})
        eval_time: 17m
        exp_samples: [{labels: '{}', value: 1}]
