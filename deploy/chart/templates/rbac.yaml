{{- range (include "quorate.read" (list . "operator/rbac.yaml") | fromJson).items }}
---
{{ toYaml . }}
{{- end }}
{{- range .Values.namespaces | default (list "") | uniq }}
{{ include "quorate.rights" (list $ "rights/rights.yaml" (toString .)) }}
{{- end }}
{{- if or .Values.readNodes (not .Values.namespaces) }}
{{ include "quorate.rights" (list . "nodes/nodes.yaml" "") }}
{{- end }}
