{{- range (include "quorate.read" (list . "operator/rbac.yaml") | fromJson).items }}
  {{- range $rule := .rules }}
    {{- range $shard, $_ := and $rule.resourceNames $.Values.shards }}
      {{- $_ := set $rule "resourceNames" (append $rule.resourceNames (print "quorate-" $shard)) }}
    {{- end }}
  {{- end }}
---
{{ toYaml . }}
{{- end }}
{{- range .Values.namespaces | default (list "") | uniq }}
{{ include "quorate.rights" (list $ "rights/rights.yaml" (toString .)) }}
{{- end }}
{{- if or .Values.readNodes (not .Values.namespaces) }}
{{ include "quorate.rights" (list . "nodes/nodes.yaml" "") }}
{{- end }}
