{{- define "scoregate.monitoringLabels" -}}
{{- with .Values.monitoring.labels }}
{{- toYaml . | nindent 4 }}
{{- end }}
{{- end -}}

{{- if .Values.monitoring.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "scoregate.metadata" . | nindent 2 }}
  {{- include "scoregate.monitoringLabels" . }}
spec:
  selector:
    matchLabels:
      {{- include "scoregate.selector" . | nindent 6 }}
  endpoints:
    - port: http
      authorization:
        credentials: { name: {{ .Values.secretName | quote }}, key: {{ .Values.monitoring.serviceMonitor.secretKey }} }
{{- end }}
{{- if .Values.monitoring.alertRules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "scoregate.metadata" . | nindent 2 }}
  {{- include "scoregate.monitoringLabels" . }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.grafanaDashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "scoregate.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    grafana_dashboard: "1"
    {{- include "scoregate.monitoringLabels" . }}
data:
  scoregate.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
