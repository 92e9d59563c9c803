image:
  # Build it from the Dockerfile, and push it to your registry.
  repository: scoregate
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# A Secret that you make, in the release's namespace. Its keys are the server's environment.
secretName: scoregate

# At least one. Each token's value is the key `secretKey` of that Secret. `agents` narrows one by globs.
tokens:
  - { name: operator, role: operator, secretKey: OPERATOR_TOKEN }
  - { name: agents, role: reporter, secretKey: REPORTER_TOKEN }

# More of the server's config, such as publicUrl, linear and chat. "${KEY}" reads a key of the Secret.
config: {}

kubernetes:
  # Off, the server gets no access to the cluster, and agents use the client with config variants.
  enabled: true
  # Whose resources it looks after, and gets rights for: agent-rollout, which is its own, argo and flagger.
  controllers: [agent-rollout]
  # The namespaces whose resources it looks after. Empty means all.
  namespaces: []

# For one start after a restore: ends every canary, and freezes all agents.
frozen: false

# More than one needs PostgreSQL.
replicas: 1

postgres:
  # The Secret's key that holds a postgres:// URL. Empty means SQLite on a volume.
  secretKey: ""

# SQLite's volume. It is kept when the release is uninstalled.
volume:
  size: 10Gi
  storageClassName: ""

resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 1Gi }

# Set the three ids to null where the cluster assigns them, as OpenShift does.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  seccompProfile: { type: RuntimeDefault }

# For a private CA, rubrics or a proxy. Each is a list, as in a pod.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

nodeSelector: {}
tolerations: []
podAnnotations: {}

monitoring:
  # Added to the objects below, for Prometheus and Grafana to select them by.
  labels: {}
  serviceMonitor:
    enabled: false
    # The Secret's key that holds a viewer's token. The chart adds that token to the config.
    secretKey: METRICS_TOKEN
  alertRules: false
  grafanaDashboard: false
