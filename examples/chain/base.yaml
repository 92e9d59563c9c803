# The shared environment: intake calls enrich, which has a database and calls verdict. Each call goes through the
# Gateway default/edge.
apiVersion: v1
kind: Namespace
metadata:
  name: chain
  labels: { scoregate.dev/testbox-base: "true" }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: neighbours, namespace: chain }
data:
  ENRICH_URL: ${GATEWAY_URL_IN_CLUSTER}/enrich
  VERDICT_URL: ${GATEWAY_URL_IN_CLUSTER}/verdict
---
apiVersion: v1
kind: Secret
metadata: { name: enrich, namespace: chain }
stringData:
  DATABASE_URL: postgres://postgres:only-an-example@postgres/messages
---
apiVersion: v1
kind: ConfigMap
metadata: { name: schema, namespace: chain }
data:
  schema.sql: create table messages (id serial primary key, text text, signals text[]);
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: postgres, namespace: chain }
spec:
  selector: { matchLabels: { app: postgres } }
  template:
    metadata: { labels: { app: postgres } }
    spec:
      securityContext: { runAsNonRoot: true, runAsUser: 65534, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: postgres
          image: postgres:15
          env:
            - { name: POSTGRES_PASSWORD, value: only-an-example }
            - { name: POSTGRES_DB, value: messages }
            - { name: PGDATA, value: /data/postgres }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: schema, mountPath: /docker-entrypoint-initdb.d }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
      volumes:
        - { name: data, emptyDir: {} }
        - { name: schema, configMap: { name: schema } }
---
apiVersion: v1
kind: Service
metadata: { name: postgres, namespace: chain }
spec:
  selector: { app: postgres }
  ports: [{ port: 5432 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: intake, namespace: chain }
spec:
  selector: { matchLabels: { app: intake } }
  template:
    metadata: { labels: { app: intake, team: messages } }
    spec:
      securityContext: { runAsNonRoot: true, runAsUser: 65534, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: intake
          image: ${REGISTRY}/chain:base
          command: [node, intake.js]
          ports: [{ name: http, containerPort: 8080 }]
          envFrom: [{ configMapRef: { name: neighbours } }]
          readinessProbe: { tcpSocket: { port: http }, periodSeconds: 2, timeoutSeconds: 30 }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
---
apiVersion: v1
kind: Service
metadata: { name: intake, namespace: chain }
spec:
  selector: { app: intake }
  ports: [{ port: 80, targetPort: http }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: intake, namespace: chain }
spec:
  parentRefs: [{ name: edge, namespace: default }]
  rules:
    - matches: [{ path: { type: PathPrefix, value: / } }]
      backendRefs: [{ name: intake, port: 80 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: enrich, namespace: chain }
spec:
  selector: { matchLabels: { app: enrich } }
  template:
    metadata: { labels: { app: enrich, team: messages } }
    spec:
      securityContext: { runAsNonRoot: true, runAsUser: 65534, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: enrich
          image: ${REGISTRY}/chain:base
          command: [node, enrich.js]
          ports: [{ name: http, containerPort: 8080 }]
          envFrom: [{ configMapRef: { name: neighbours } }, { secretRef: { name: enrich } }]
          readinessProbe: { httpGet: { path: /ready, port: http }, periodSeconds: 2, timeoutSeconds: 30 }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
---
apiVersion: v1
kind: Service
metadata: { name: enrich, namespace: chain }
spec:
  selector: { app: enrich }
  ports: [{ port: 80, targetPort: http }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: enrich, namespace: chain }
spec:
  parentRefs: [{ name: edge, namespace: default }]
  rules:
    - matches: [{ path: { type: PathPrefix, value: /enrich } }]
      backendRefs: [{ name: enrich, port: 80 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: verdict, namespace: chain }
spec:
  selector: { matchLabels: { app: verdict } }
  template:
    metadata: { labels: { app: verdict, team: messages } }
    spec:
      securityContext: { runAsNonRoot: true, runAsUser: 65534, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: verdict
          image: ${REGISTRY}/chain:base
          command: [node, verdict.js]
          ports: [{ name: http, containerPort: 8080 }]
          readinessProbe: { tcpSocket: { port: http }, periodSeconds: 2, timeoutSeconds: 30 }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
---
apiVersion: v1
kind: Service
metadata: { name: verdict, namespace: chain }
spec:
  selector: { app: verdict }
  ports: [{ port: 80, targetPort: http }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: { name: verdict, namespace: chain }
spec:
  parentRefs: [{ name: edge, namespace: default }]
  rules:
    - matches: [{ path: { type: PathPrefix, value: /verdict } }]
      backendRefs: [{ name: verdict, port: 80 }]
