groups:
  - name: laggard
    rules:
      # Waiting, rather than load balance, also catches a slow rank that changes from step to step.
      - alert: LaggardImbalance
        expr: >
          sum by (job_id) (rate(laggard_wait_seconds_total[5m]))
          / max by (job_id) (laggard_reporting_ranks) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            Job {{ $labels.job_id }} loses {{ $value | humanizePercentage }} of its core time
            to waiting.
          description: Run `laggard report` on its result folder to see the function and the ranks.

      - alert: LaggardSlowNode
        expr: >
          max by (job_id, host) (laggard_slow_node_info)
          or max by (job_id, host) (laggard_node_preempted_ratio) > 0.2
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Node {{ $labels.host }} holds up job {{ $labels.job_id }}.
          description: Its cores are slower than the others', or other processes take them.

      - alert: LaggardStall
        expr: max by (job_id) (laggard_findings{kind="stall"}) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Job {{ $labels.job_id }} has completed no MPI call for over ten minutes.
          description: Run `laggard top` on its result folder to see where its ranks are.

      - alert: LaggardDeadlock
        expr: max by (job_id) (laggard_deadlocked_ranks) > 0
        labels:
          severity: critical
        annotations:
          summary: Job {{ $labels.job_id }} has {{ $value }} deadlocked ranks.
          description: It will never finish. `laggard report` shows who waits for whom.
