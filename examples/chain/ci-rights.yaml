# The least that a CI job needs in order to run testboxes in the namespace chain.
apiVersion: v1
kind: ServiceAccount
metadata: { name: testbox, namespace: chain }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: testbox, namespace: chain }
rules:
  # To read the base.
  - { apiGroups: [""], resources: [namespaces, configmaps, secrets], verbs: [get] }
  - { apiGroups: [apps], resources: [deployments, statefulsets], verbs: [get] }
  - { apiGroups: [apps], resources: [replicasets, daemonsets], verbs: [list] }
  # To make a testbox, put its deadline off, and remove it.
  - { apiGroups: [batch], resources: [jobs], verbs: [create, patch, delete] }
  - { apiGroups: [""], resources: [pods], verbs: [create, get, delete] }
  - { apiGroups: [""], resources: [secrets], verbs: [create] }
  - { apiGroups: [""], resources: [services], verbs: [create, list] }
  - { apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [create, get, list] }
  # To reach its pods, and say why one does not start.
  - { apiGroups: [""], resources: [pods/portforward], verbs: [create, get] }
  - { apiGroups: [""], resources: [pods/log], verbs: [get] }
  - { apiGroups: [""], resources: [events], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: testbox, namespace: chain }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: testbox }
subjects: [{ kind: ServiceAccount, name: testbox, namespace: chain }]
