apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: quorate
  namespace: quorate-system
spec:
  groups:
    - name: quorate
      rules:
        - alert: QuorateQuorumLost
          expr: >-
            max by (namespace, etcd_cluster) (quorate_cluster_condition{type="Available", status="False"})
            unless on (namespace, etcd_cluster) quorate_cluster_condition{type="Ready", reason=~"Left|Stopped|Stopping|Superseded"}
          for: 2m
          labels: { severity: critical }
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.etcd_cluster }} has no quorum."
            runbook_url: docs/troubleshooting.md#quoratequorumlost
        - alert: QuorateNoFailureTolerance
          expr: >-
            quorate_cluster_failure_tolerance == 0
            and on (namespace, etcd_cluster) quorate_cluster_condition{type="Ready", status="False"}
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.etcd_cluster }} would lose its quorum with one more failure."
            runbook_url: docs/troubleshooting.md#quoratenofailuretolerance
        - alert: QuorateNotReady
          expr: >-
            max by (namespace, etcd_cluster) (quorate_cluster_condition{type="Ready", status="False", reason!~"Left|Stopped|Paused|AwaitingPromotion"})
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.etcd_cluster }} has not been Ready for 30 minutes."
            runbook_url: docs/troubleshooting.md#quoratenotready
        - alert: QuorateJoinFailing
          expr: >-
            max by (namespace, etcd_cluster) (quorate_cluster_condition{type="MemberJoin", status="False", reason!~"Syncing|Paused|Restoring"})
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: "A member of {{ $labels.namespace }}/{{ $labels.etcd_cluster }} cannot join."
            runbook_url: docs/troubleshooting.md#quoratejoinfailing
        - alert: QuorateAlarm
          expr: >-
            quorate_cluster_alarm == 1
          for: 2m
          labels: { severity: critical }
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.etcd_cluster }} refuses writes for {{ $labels.alarm }}."
            runbook_url: docs/troubleshooting.md#quoratealarm
        - alert: QuorateNearQuota
          expr: >-
            max by (namespace, etcd_cluster) (quorate_member_db_size_bytes)
            / max by (namespace, etcd_cluster) (quorate_cluster_quota_bytes) > 0.8
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.etcd_cluster }} has used 80% of its quota."
            runbook_url: docs/troubleshooting.md#quoratenearquota
        - alert: QuorateSpaceRunningOut
          expr: >-
            predict_linear(max by (namespace, etcd_cluster) (quorate_member_db_in_use_bytes)[6h:5m], 86400)
            > max by (namespace, etcd_cluster) (quorate_cluster_max_quota_bytes)
            and max by (namespace, etcd_cluster) (quorate_member_db_in_use_bytes)
            > max by (namespace, etcd_cluster) (quorate_cluster_max_quota_bytes) / 4
          for: 30m
          labels: { severity: warning }
          annotations:
            summary: "At its current growth, {{ $labels.namespace }}/{{ $labels.etcd_cluster }} reaches its quota within a day."
            runbook_url: docs/troubleshooting.md#quoratespacerunningout
        - alert: QuorateSpaceLow
          expr: >-
            max by (namespace, etcd_cluster) (quorate_cluster_condition{type="Healthy", status="False", reason="SpaceLow"})
          for: 2m
          labels: { severity: warning }
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.etcd_cluster }} is about to run out of space."
            runbook_url: docs/troubleshooting.md#quoratespacelow
        - alert: QuorateSlowDisk
          expr: >-
            histogram_quantile(0.99, sum by (namespace, etcd_cluster, pod, le) (rate(etcd_disk_wal_fsync_duration_seconds_bucket{etcd_cluster!=""}[5m]))) > 0.25
            or histogram_quantile(0.99, sum by (namespace, etcd_cluster, pod, le) (rate(etcd_disk_backend_commit_duration_seconds_bucket{etcd_cluster!=""}[5m]))) > 0.25
            or on (namespace, etcd_cluster) max by (namespace, etcd_cluster) (quorate_cluster_condition{type="Healthy", status="False", reason="SlowDisk"})
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: "A member of {{ $labels.namespace }}/{{ $labels.etcd_cluster }} has a slow disk{{ with $labels.pod }} ({{ . }}){{ end }}."
            runbook_url: docs/troubleshooting.md#quorateslowdisk
        - alert: QuorateSlowPeer
          expr: >-
            histogram_quantile(0.99, sum by (namespace, etcd_cluster, pod, le) (rate(etcd_network_peer_round_trip_time_seconds_bucket{etcd_cluster!=""}[5m])
            unless on (namespace, etcd_cluster, To) label_replace(quorate_standby_connected{member_id!=""}, "To", "$1", "member_id", "(.+)")
            unless on (namespace, pod) etcd_server_is_learner == 1)) > 0.15
            or on (namespace, etcd_cluster) max by (namespace, etcd_cluster) (quorate_cluster_condition{type="Healthy", status="False", reason="SlowPeer"})
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: "The network between the members of {{ $labels.namespace }}/{{ $labels.etcd_cluster }} is slow{{ with $labels.pod }} ({{ . }}){{ end }}."
            runbook_url: docs/troubleshooting.md#quorateslowpeer
        - alert: QuorateLeaderFlapping
          expr: >-
            max by (namespace, etcd_cluster) (increase(etcd_server_leader_changes_seen_total{etcd_cluster!=""}[15m])) > 5
            or max by (namespace, etcd_cluster) (quorate_cluster_condition{type="Healthy", status="False", reason="LeaderFlapping"})
          for: 1m
          labels: { severity: warning }
          annotations:
            summary: "The leader of {{ $labels.namespace }}/{{ $labels.etcd_cluster }} keeps changing."
            runbook_url: docs/troubleshooting.md#quorateleaderflapping
        - alert: QuorateMemoryHigh
          expr: >-
            max by (namespace, etcd_cluster, pod) (go_memstats_sys_bytes{etcd_cluster!=""} - go_memstats_heap_released_bytes)
            / on (namespace, etcd_cluster) group_left max by (namespace, etcd_cluster) (quorate_cluster_memory_limit_bytes) > 0.85
          for: 10m
          labels: { severity: warning }
          annotations:
            summary: "A member of {{ $labels.namespace }}/{{ $labels.etcd_cluster }} is near its memory limit{{ with $labels.pod }} ({{ . }}){{ end }}."
            runbook_url: docs/troubleshooting.md#quoratememoryhigh
        - alert: QuorateOutOfMemory
          expr: >-
            max by (namespace, etcd_cluster) (quorate_cluster_condition{type="Healthy", status="False", reason="OutOfMemory"})
          labels: { severity: warning }
          annotations:
            summary: "A member of {{ $labels.namespace }}/{{ $labels.etcd_cluster }} has run out of memory."
            runbook_url: docs/troubleshooting.md#quorateoutofmemory
        - alert: QuorateMemberRestarting
          expr: >-
            max by (namespace, etcd_cluster, member) (quorate_member_restarts)
            - min by (namespace, etcd_cluster, member) (min_over_time(quorate_member_restarts[30m])) >= 3
          labels: { severity: warning }
          annotations:
            summary: "{{ $labels.namespace }}/{{ $labels.member }} has restarted {{ $value }} times in 30 minutes."
            runbook_url: docs/troubleshooting.md#quoratememberrestarting
        - alert: QuorateRolloutRolledBack
          expr: >-
            quorate_cluster_rollout_state{state="Error"} == 1
          for: 1m
          labels: { severity: warning }
          annotations:
            summary: "A rollout of {{ $labels.namespace }}/{{ $labels.etcd_cluster }} has failed."
            runbook_url: docs/troubleshooting.md#quoraterolloutrolledback
        - alert: QuorateBackupFailing
          expr: >-
            max by (namespace, etcd_cluster) (quorate_cluster_condition{type="BackupReady", status="False"})
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: "A backup of {{ $labels.namespace }}/{{ $labels.etcd_cluster }} has failed or is late."
            runbook_url: docs/troubleshooting.md#quoratebackupfailing
        - alert: QuorateHistoryGap
          expr: >-
            time() - max by (namespace, etcd_cluster) (quorate_backup_last_gap_timestamp_seconds) < 3600
          labels: { severity: warning }
          annotations:
            summary: "Changes of {{ $labels.namespace }}/{{ $labels.etcd_cluster }} were compacted before they were shipped."
            runbook_url: docs/troubleshooting.md#quoratehistorygap
        - alert: QuorateStandbyAbsent
          expr: >-
            max by (namespace, etcd_cluster) (quorate_standby_connected) == 0
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: "The standby of {{ $labels.namespace }}/{{ $labels.etcd_cluster }} gets no changes."
            runbook_url: docs/troubleshooting.md#quoratestandbyabsent
        - alert: QuorateStandbyBehind
          expr: >-
            max by (namespace, etcd_cluster) (quorate_standby_lag_seconds) > 30
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: "The standby of {{ $labels.namespace }}/{{ $labels.etcd_cluster }} is {{ $value | humanizeDuration }} behind."
            runbook_url: docs/troubleshooting.md#quoratestandbybehind
        - alert: QuorateCertificateExpiring
          expr: >-
            min by (namespace, etcd_cluster) (quorate_certificate_expiration_timestamp_seconds) - time() < 7 * 86400
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: "A certificate of {{ $labels.namespace }}/{{ $labels.etcd_cluster }} ends within a week."
            runbook_url: docs/troubleshooting.md#quoratecertificateexpiring
        - alert: QuorateNoLeader
          expr: >-
            absent(quorate_leader == 1)
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: "No quorate operator is acting."
            runbook_url: docs/troubleshooting.md#quoratenoleader
        - alert: QuoratePassesFailing
          expr: >-
            sum(rate(quorate_reconcile_total{result="error"}[5m])) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: "quorate's passes keep failing."
            runbook_url: docs/troubleshooting.md#quoratepassesfailing
