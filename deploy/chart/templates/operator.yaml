{{- $deployment := (include "quorate.read" (list . "operator/operator.yaml") | fromJson).items | last }}
{{- $pod := $deployment.spec.template.spec }}
{{- $container := first $pod.containers }}

{{- $args := concat $container.args .Values.args }}
{{- with .Values.namespaces }}{{ $args = append $args (print "--namespaces=" (join "," .)) }}{{ end }}
{{- $labels := list }}
{{- range $key, $value := .Values.monitoring.labels }}{{ $labels = append $labels (print $key "=" $value) }}{{ end }}
{{- with $labels }}{{ $args = append $args (print "--pod-monitor-labels=" (join "," .)) }}{{ end }}

{{- $_ := set $deployment.spec "replicas" .Values.replicas }}
{{- $_ := set $container "image" (print .Values.image.repository ":" .Values.image.tag) }}
{{- $_ := set $container "args" $args }}
{{- $_ := mergeOverwrite $container.resources .Values.resources }}
{{- $_ := set $pod "tolerations" (concat $pod.tolerations .Values.tolerations) }}
{{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "priorityClassName" }}
  {{- if $value }}{{ $_ := set $pod $key $value }}{{ end }}
{{- end }}
{{ toYaml $deployment }}
