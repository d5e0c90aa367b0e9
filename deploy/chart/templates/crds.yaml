{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "generated/*.yaml" }}
---
{{ $.Files.Get $path }}
{{- end }}
{{- end }}
