{{- define "scoregate.name" -}}
{{- ternary .Release.Name (printf "%s-scoregate" .Release.Name) (contains "scoregate" .Release.Name) | trunc 53 | trimSuffix "-" -}}
{{- end -}}

{{- define "scoregate.selector" -}}
app.kubernetes.io/name: scoregate
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "scoregate.metadata" -}}
name: {{ include "scoregate.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "scoregate.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}
