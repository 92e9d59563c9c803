groups:
  - name: scoregate
    rules:
      - alert: ScoregateHasNoLeader
        expr: absent(scoregate_leader == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No Scoregate replica leads, so no canary can be rolled back.
      - alert: ScoregateDatabaseDown
        expr: min(scoregate_database_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Scoregate cannot reach its database, and is taking no scores.
      - alert: ScoregateDeliveryStuck
        expr: max by (kind) (scoregate_jobs{state="failed"}) > 0 or max by (kind) (scoregate_oldest_pending_job_seconds) > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Jobs of the kind {{ $labels.kind }} are not going through. `scoregate jobs` says why.
      - alert: ScoregateRolloutHeldUp
        expr: max by (agent, reason) (scoregate_rollout_live{reason=~"stalled|canary-away|split-off|panel-lopsided|scores-lost|scores-missing|subjects-cross|verdicts-lost|judge-out|panel-blind|metrics-lost|guardrail-no-data|replies-missing|values-missing|scores-at-floor"}) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "The rollout of {{ $labels.agent }} cannot advance: {{ $labels.reason }}."
