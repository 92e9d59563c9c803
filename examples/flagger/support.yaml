# An agent that Flagger rolls out through NGINX, and Scoregate gates. docs/controllers.md explains it.
apiVersion: flagger.app/v1beta1
kind: Canary
metadata:
  name: support
  annotations:
    scoregate.dev/gate: "true"
    # NGINX splits requests, not users. Leave this out if your router keeps each user on one variant.
    scoregate.dev/policy: |
      routing: per-request
spec:
  provider: nginx
  targetRef: { apiVersion: apps/v1, kind: Deployment, name: support }
  ingressRef: { apiVersion: networking.k8s.io/v1, kind: Ingress, name: support }
  service: { port: 80, targetPort: 8080 }
  analysis:
    interval: 10s
    threshold: 5
    stepWeights: [10, 20, 50, 95]
    webhooks:
      - name: scoregate-increase
        type: confirm-traffic-increase
        url: http://scoregate.scoregate:7420/v1/flagger/confirm-traffic-increase
        muteAlert: true
      - name: scoregate-promotion
        type: confirm-promotion
        url: http://scoregate.scoregate:7420/v1/flagger/confirm-promotion
        muteAlert: true
      - name: scoregate-rollback
        type: rollback
        url: http://scoregate.scoregate:7420/v1/flagger/rollback
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: support
spec:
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
              valueFrom: { fieldRef: { fieldPath: "metadata.labels['app']" } }
            - name: SCOREGATE_TOKEN
              valueFrom: { secretKeyRef: { name: support, key: SCOREGATE_TOKEN } }
          volumeMounts: [{ name: prompt, mountPath: /etc/prompt }]
      volumes:
        - name: prompt
          configMap: { name: support-prompt }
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
