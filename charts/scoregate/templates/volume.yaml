{{- if not .Values.postgres.secretKey }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "scoregate.metadata" . | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.volume.storageClassName }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests: { storage: {{ .Values.volume.size | quote }} }
{{- end }}
