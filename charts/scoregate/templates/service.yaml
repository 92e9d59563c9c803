apiVersion: v1
kind: Service
metadata:
  {{- include "scoregate.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "scoregate.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 7420, targetPort: http }
