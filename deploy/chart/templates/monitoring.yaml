{{- range $kind, $file := dict "PodMonitor" "monitoring/podmonitor.yaml" "PrometheusRule" "monitoring/alerts.yaml" }}
{{- if and $.Values.monitoring.enabled ($.Capabilities.APIVersions.Has (print "monitoring.coreos.com/v1/" $kind)) }}
{{- $object := (include "quorate.read" (list $ $file) | fromJson).items | first }}
{{- $_ := set $object.metadata "labels" $.Values.monitoring.labels }}
{{- /* Each shard needs a leader of its own. */}}
{{- $absences := list }}
{{- range $shard, $_ := $.Values.shards }}
  {{- $leader := printf "quorate_leader{pod=~%q}" (print "quorate-" $shard "-[^-]+-[^-]+") }}
  {{- $absences = append $absences (printf "label_replace(absent(%s == 1), %q, %q, %q, %q)" $leader "shard" $shard "" "") }}
{{- end }}
{{- range $object.spec.groups }}
  {{- range .rules }}
    {{- if and $absences (eq .alert "QuorateNoLeader") }}{{ $_ := set . "expr" (join " or " $absences) }}{{ end }}
    {{- $_ := set .annotations "runbook_url" (print $.Values.monitoring.runbookBase .annotations.runbook_url) }}
  {{- end }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
