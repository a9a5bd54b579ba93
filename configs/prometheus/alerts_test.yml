# promtool test rules alerts_test.yml
rule_files:
  - alerts.yml

tests:
  - name: Lasting imbalance fires; a little waiting or a short burst does not
    interval: 1m
    input_series:
      - {series: 'laggard_reporting_ranks{job_id="bad"}', values: 4x30}
      - {series: 'laggard_wait_seconds_total{job_id="bad",kind="late_sender"}', values: 0+60x30}
      - {series: 'laggard_wait_seconds_total{job_id="bad",kind="wait_at_nxn"}', values: 0+60x30}
      - {series: 'laggard_reporting_ranks{job_id="good"}', values: 400x30}
      - {series: 'laggard_wait_seconds_total{job_id="good",kind="late_sender"}', values: 0+1200x30}
      - {series: 'laggard_reporting_ranks{job_id="burst"}', values: 4x30}
      - series: 'laggard_wait_seconds_total{job_id="burst",kind="late_sender"}'
        values: 0x14 180 360 540x14
    alert_rule_test:
      - {eval_time: 8m, alertname: LaggardImbalance}
      - eval_time: 20m
        alertname: LaggardImbalance
        exp_alerts:
          - exp_labels: {job_id: bad, severity: warning}
            exp_annotations:
              summary: Job bad loses 50% of its core time to waiting.
              description: Run `laggard report` on its result folder to see the function and the ranks.

  - name: A node with slow cores or stolen CPUs fires once, and a busy one does not
    interval: 1m
    input_series:
      - {series: 'laggard_slow_node_info{job_id="7",host="n1"}', values: 1x15}
      - {series: 'laggard_node_preempted_ratio{job_id="7",host="n1"}', values: 0.5x15}
      - {series: 'laggard_node_preempted_ratio{job_id="7",host="n2"}', values: 0.01x15}
      - {series: 'laggard_node_preempted_ratio{job_id="8",host="n3"}', values: 0.4x15}
    alert_rule_test:
      - {eval_time: 5m, alertname: LaggardSlowNode}
      - eval_time: 15m
        alertname: LaggardSlowNode
        exp_alerts:
          - exp_labels: {job_id: "7", host: n1, severity: warning}
            exp_annotations:
              summary: Node n1 holds up job 7.
              description: &slow Its cores are slower than the others', or other processes take them.
          - exp_labels: {job_id: "8", host: n3, severity: warning}
            exp_annotations:
              summary: Node n3 holds up job 8.
              description: *slow

  - name: A stall must last, and a deadlock fires at once
    interval: 1m
    input_series:
      - {series: 'laggard_findings{job_id="hung",kind="stall"}', values: 0 1x14}
      - {series: 'laggard_findings{job_id="long-steps",kind="stall"}', values: 1x5 0 1x5 0 1x2}
      - {series: 'laggard_findings{job_id="uneven",kind="load_imbalance"}', values: 1x15}
      - {series: 'laggard_deadlocked_ranks{job_id="cycle"}', values: 0 2x14}
      - {series: 'laggard_deadlocked_ranks{job_id="hung"}', values: 0x15}
    alert_rule_test:
      - eval_time: 15m
        alertname: LaggardStall
        exp_alerts:
          - exp_labels: {job_id: hung, severity: warning}
            exp_annotations:
              summary: Job hung has completed no MPI call for over ten minutes.
              description: Run `laggard top` on its result folder to see where its ranks are.
      - eval_time: 1m
        alertname: LaggardDeadlock
        exp_alerts:
          - exp_labels: {job_id: cycle, severity: critical}
            exp_annotations:
              summary: Job cycle has 2 deadlocked ranks.
              description: It will never finish. `laggard report` shows who waits for whom.
