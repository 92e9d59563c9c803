{{- $tokens := list }}
{{- range .Values.tokens }}
{{- $tokens = append $tokens (set (omit . "secretKey") "token" (printf "${%s}" .secretKey)) }}
{{- end }}
{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
{{- $tokens = append $tokens (dict "name" "prometheus" "role" "viewer" "token" (printf "${%s}" .secretKey)) }}
{{- end }}
{{- end }}
{{- $database := ternary (printf "${%s}" .Values.postgres.secretKey) "/data/scoregate.db" (ne .Values.postgres.secretKey "") }}
{{- $config := dict "host" "0.0.0.0" "port" 7420 "database" $database "tokens" $tokens }}
{{- if .Values.kubernetes.enabled }}
{{- $_ := set $config "kubernetes" (omit .Values.kubernetes "enabled") }}
{{- end }}
{{- $address := dict "publicUrl" (printf "http://%s.%s:7420" (include "scoregate.name" .) .Release.Namespace) }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "scoregate.metadata" . | nindent 2 }}
data:
  scoregate.yaml: |
    {{- merge $config .Values.config $address | toYaml | nindent 4 }}
