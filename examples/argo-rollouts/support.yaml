# An agent that Argo Rollouts rolls out through NGINX, and Scoregate gates. docs/controllers.md explains it.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: support
  annotations:
    scoregate.dev/gate: "true"
    # NGINX splits requests, not users. Leave this out if your router keeps each user on one variant.
    scoregate.dev/policy: |
      routing: per-request
spec:
  replicas: 4
  strategy:
    canary:
      stableService: support
      canaryService: support-canary
      trafficRouting:
        nginx: { stableIngress: support }
      steps:
        - pause: {}
        - setWeight: 10
        - pause: {}
        - setWeight: 5
        - pause: {}
        - setWeight: 20
        - pause: {}
        - setWeight: 50
        - pause: {}
        - setWeight: 95
        - pause: {}
  selector:
    matchLabels: { app: support }
  template:
    metadata:
      labels: { app: support }
    spec:
      containers:
        - name: agent
          image: registry.example.com/support:41
          ports: [{ containerPort: 8080 }]
          env:
            - name: NAMESPACE
              valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
            - { name: SCOREGATE_AGENT, value: $(NAMESPACE).support }
            - name: SCOREGATE_VARIANT
              valueFrom: { fieldRef: { fieldPath: "metadata.labels['rollouts-pod-template-hash']" } }
            - name: SCOREGATE_TOKEN
              valueFrom: { secretKeyRef: { name: support, key: SCOREGATE_TOKEN } }
          volumeMounts: [{ name: prompt, mountPath: /etc/prompt }]
      volumes:
        - name: prompt
          configMap: { name: support-prompt }
---
apiVersion: v1
kind: Service
metadata:
  name: support
spec:
  selector: { app: support }
  ports: [{ port: 80, targetPort: 8080 }]
---
apiVersion: v1
kind: Service
metadata:
  name: support-canary
spec:
  selector: { app: support }
  ports: [{ port: 80, targetPort: 8080 }]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: support
spec:
  ingressClassName: nginx
  rules:
    - host: support.example.com
      http:
        paths:
          - { path: /, pathType: Prefix, backend: { service: { name: support, port: { number: 80 } } } }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: support-prompt
data:
  prompt: You answer questions about orders.
