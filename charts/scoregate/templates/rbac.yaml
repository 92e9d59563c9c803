apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "scoregate.metadata" . | nindent 2 }}
{{- if .Values.kubernetes.enabled }}
{{- $name := printf "%s-%s" (include "scoregate.name" .) .Release.Namespace }}
{{- $controllers := .Values.kubernetes.controllers | default (list "agent-rollout") }}
{{- range $namespace := .Values.kubernetes.namespaces | default (list "") }}
{{- $role := ternary "ClusterRole" "Role" (eq $namespace "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ . | quote }}
  {{- end }}
rules:
  - { apiGroups: [""], resources: [events], verbs: [create] }
  {{- if has "argo" $controllers }}
  - { apiGroups: [argoproj.io], resources: [rollouts], verbs: [get, watch] }
  - { apiGroups: [argoproj.io], resources: [rollouts/status], verbs: [patch] }
  - { apiGroups: [apps], resources: [replicasets], verbs: [list] }
  {{- end }}
  {{- if has "flagger" $controllers }}
  - { apiGroups: [flagger.app], resources: [canaries], verbs: [get, watch] }
  - { apiGroups: [apps], resources: [deployments], verbs: [get] }
  {{- end }}
  # To count crashes, and to show what differs between two variants.
  - { apiGroups: [""], resources: [pods], verbs: [list] }
  - { apiGroups: [""], resources: [configmaps], verbs: [get] }
  {{- if has "agent-rollout" $controllers }}
  - { apiGroups: [scoregate.dev], resources: [agentrollouts], verbs: [get, watch] }
  - { apiGroups: [scoregate.dev], resources: [agentrollouts/status], verbs: [update] }
  - { apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [apps], resources: [controllerrevisions], verbs: [get, list, create, delete] }
  - { apiGroups: [""], resources: [services, configmaps], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [""], resources: [pods], verbs: [watch] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, create, patch, delete] }
  # Some clusters ask for `delete` of whoever changes an object's owner, as adopting a route does.
  - { apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [get, list, watch, create, update, delete] }
  - { apiGroups: [gateway.networking.k8s.io], resources: [gateways], verbs: [get] }
  - { apiGroups: [networking.gke.io], resources: [healthcheckpolicies], verbs: [get, list, create, patch, delete] }
  # Policies of a Service, which are copied for each variant's.
  - { apiGroups: [gateway.networking.k8s.io], resources: [backendtlspolicies], verbs: [list, create, update, delete] }
  - apiGroups: [networking.gke.io]
    resources: [gcpbackendpolicies, gcpclienttlspolicies, gcpsessionaffinitypolicies, gcptrafficdistributionpolicies]
    verbs: [list, create, update, delete]
  - { apiGroups: [gateway.nginx.org], resources: [upstreamsettingspolicies], verbs: [list, create, update, delete] }
  # Policies of a route, which a handover must not lose.
  - apiGroups: [gateway.envoyproxy.io]
    resources: [securitypolicies, backendtrafficpolicies, envoyextensionpolicies]
    verbs: [list]
  - apiGroups: [gateway.nginx.org]
    resources: [clientsettingspolicies, proxysettingspolicies, ratelimitpolicies, wafpolicies]
    verbs: [list]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $role }}Binding
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ . | quote }}
  {{- end }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $role }}, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ include "scoregate.name" $ }}, namespace: {{ $.Release.Namespace | quote }} }
{{- end }}
{{- end }}
