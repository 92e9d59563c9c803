apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "scoregate.metadata" . | nindent 2 }}
spec:
  # With one replica this still lets a node drain.
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "scoregate.selector" . | nindent 6 }}
