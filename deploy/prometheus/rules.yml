# "Recent" is the last half hour, so that it holds a step of even a slow run. "Earlier" is the week before
# that. Runs labelled (other) are a mixture, and include the side traffic of trainers and adapters.
groups:
  - name: manyways-runs
    rules:
      - record: run_split:manyways_clustered_groups:recent
        expr: sum by (run, split) (increase(manyways_run_effective_strategies_count{run!="(other)"}[30m])) > 0
      - record: run_split:manyways_clustered_groups:earlier
        expr: sum by (run, split) (increase(manyways_run_effective_strategies_count{run!="(other)"}[7d] offset 30m)) > 0

      - record: run_split:manyways_effective_strategies:recent
        expr: |
          sum by (run, split) (increase(manyways_run_effective_strategies_sum[30m]))
            / run_split:manyways_clustered_groups:recent
      - record: run_split:manyways_effective_strategies:earlier
        expr: |
          sum by (run, split) (increase(manyways_run_effective_strategies_sum[7d] offset 30m))
            / run_split:manyways_clustered_groups:earlier

      # The share of groups with more than one strategy.
      - record: run_split:manyways_varied_share:recent
        expr: |
          1 - sum by (run, split) (increase(manyways_run_single_strategy_sum[30m]))
            / run_split:manyways_clustered_groups:recent
      - record: run_split:manyways_varied_share:earlier
        expr: |
          1 - sum by (run, split) (increase(manyways_run_single_strategy_sum[7d] offset 30m))
            / run_split:manyways_clustered_groups:earlier

      # Every group has one strategy, so only those beyond the first can be lost.
      - record: run_split:manyways_strategies_lost:ratio
        expr: |
          1 - (run_split:manyways_effective_strategies:recent - 1)
            / (run_split:manyways_effective_strategies:earlier - 1 > 0)

      - record: run_split:manyways_response_length:growth
        expr: |
          (
            sum by (run, split) (increase(manyways_run_response_length_characters_sum{run!="(other)"}[30m]))
              / (sum by (run, split) (increase(manyways_run_response_length_characters_count[30m])) > 0)
          ) / (
            sum by (run, split) (increase(manyways_run_response_length_characters_sum[7d] offset 30m))
              / sum by (run, split) (increase(manyways_run_response_length_characters_count[7d] offset 30m))
            > 0
          )

      - record: run_split:manyways_correct_responses:recent
        expr: sum by (run, split) (increase(manyways_run_accuracy_sum{run!="(other)"}[30m])) > 0
      - record: run_split:manyways_correct_responses:earlier
        expr: sum by (run, split) (increase(manyways_run_accuracy_sum{run!="(other)"}[7d] offset 30m)) > 0

      - record: run_split:manyways_withheld_share:recent
        expr: |
          sum by (run, split) (increase(manyways_run_withheld_total[30m]))
            / run_split:manyways_correct_responses:recent
      - record: run_split:manyways_withheld_share:earlier
        expr: |
          sum by (run, split) (increase(manyways_run_withheld_total[7d] offset 30m))
            / run_split:manyways_correct_responses:earlier

      # Where few groups vary, a fall by half can be chance. So it must also pass four standard errors,
      # which are those of a Poisson count of the varied groups.
      - alert: ManywaysRunCollapsing
        expr: |
          (run_split:manyways_strategies_lost:ratio > 0.5)
            > 4 * sqrt(
              (1 / run_split:manyways_clustered_groups:recent + 1 / run_split:manyways_clustered_groups:earlier)
                / run_split:manyways_varied_share:earlier
            )
        for: 5m
        keep_firing_for: 30m
        labels:
          severity: warning
        annotations:
          summary: >-
            Run {{ printf "%q" $labels.run }}, split {{ printf "%q" $labels.split }}, has lost
            more than half of its strategies beyond the first.

      - alert: ManywaysRunCollapsed
        expr: run_split:manyways_varied_share:recent < 0.01 and run_split:manyways_clustered_groups:recent >= 200
        for: 5m
        keep_firing_for: 30m
        labels:
          severity: warning
        annotations:
          summary: >-
            In run {{ printf "%q" $labels.run }}, split {{ printf "%q" $labels.split }}, over 99% of groups
            have a single strategy.

      # Either sign alone is innocent: a rarer method may be longer, and reasoning grows as it improves.
      - alert: ManywaysPaddingSuspected
        expr: |
          2 * sum by (run, split) (increase(manyways_run_length_concordance_sum[30m]))
            / (sum by (run, split) (increase(manyways_run_length_concordance_count[30m])) >= 50) - 1 > 0.5
          and run_split:manyways_response_length:growth > 1.1
        for: 5m
        keep_firing_for: 30m
        labels:
          severity: warning
        annotations:
          summary: >-
            In run {{ printf "%q" $labels.run }}, split {{ printf "%q" $labels.split }}, longer responses
            earn more diversity, and responses are growing.

      # A group's responses tend to be withheld together, so the standard error counts groups too.
      - alert: ManywaysWithheldRising
        expr: |
          (run_split:manyways_withheld_share:recent - run_split:manyways_withheld_share:earlier > 0.05)
            > 4 * sqrt(
              run_split:manyways_withheld_share:recent * (
                1 / run_split:manyways_correct_responses:recent
                  + 1 / run_split:manyways_correct_responses:earlier
                  + 1 / sum by (run, split) (increase(manyways_run_groups_total[30m]))
                  + 1 / sum by (run, split) (increase(manyways_run_groups_total[7d] offset 30m))
              )
            )
        for: 5m
        keep_firing_for: 30m
        labels:
          severity: warning
        annotations:
          summary: >-
            In run {{ printf "%q" $labels.run }}, split {{ printf "%q" $labels.split }}, more correct
            responses are refused a diversity bonus than before. The dashboard has the reasons.

      - alert: ManywaysWithheldHigh
        expr: run_split:manyways_withheld_share:recent > 0.2 and run_split:manyways_correct_responses:recent >= 200
        for: 5m
        keep_firing_for: 30m
        labels:
          severity: warning
        annotations:
          summary: >-
            In run {{ printf "%q" $labels.run }}, split {{ printf "%q" $labels.split }}, over 20% of correct
            responses are refused a diversity bonus. The dashboard has the reasons.

      - alert: ManywaysVerifierTimeouts
        expr: |
          (sum by (run, split) (increase(manyways_run_verdicts_total{verdict="timeout", split!~"check|rehearsal|verify|offline"}[30m])) >= 10)
            / sum by (run, split) (increase(manyways_run_verdicts_total[30m])) > 0.01
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            In run {{ printf "%q" $labels.run }}, split {{ printf "%q" $labels.split }}, over 1% of answers
            could not be checked, and count as wrong.

      - alert: ManywaysDegradedGroups
        expr: |
          (sum by (run, split) (increase(manyways_run_degraded_groups_total{split!~"check|rehearsal|verify|offline"}[30m])) >= 3)
            / sum by (run, split) (increase(manyways_run_groups_total[30m])) > 0.01
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            In run {{ printf "%q" $labels.run }}, split {{ printf "%q" $labels.split }}, over 1% of groups
            were scored by a fallback. Their warnings name the cause.

  - name: manyways-service
    rules:
      - alert: ManywaysOverloaded
        expr: |
          (sum(increase(manyways_requests_total{status=~"429|504"}[15m])) >= 5)
            / sum(increase(manyways_requests_total[15m])) > 0.1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Over 10% of requests find a replica busy or run out of time. Add replicas.

      - alert: ManywaysErrors
        expr: |
          (sum(increase(manyways_requests_total{status=~"500|503"}[15m])) >= 3)
            / sum(increase(manyways_requests_total[15m])) > 0.01
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Over 1% of requests fail. The service's log has the cause.

      - alert: ManywaysDown
        expr: absent(manyways_ready == 1)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No replica is ready.
