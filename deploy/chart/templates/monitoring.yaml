{{- range $kind, $file := dict "PodMonitor" "monitoring/podmonitor.yaml" "PrometheusRule" "monitoring/alerts.yaml" }}
{{- if and $.Values.monitoring.enabled ($.Capabilities.APIVersions.Has (print "monitoring.coreos.com/v1/" $kind)) }}
{{- $object := (include "quorate.read" (list $ $file) | fromJson).items | first }}
{{- $_ := set $object.metadata "labels" $.Values.monitoring.labels }}
{{- range $object.spec.groups }}
  {{- range .rules }}
    {{- $_ := set .annotations "runbook_url" (print $.Values.monitoring.runbookBase .annotations.runbook_url) }}
  {{- end }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
