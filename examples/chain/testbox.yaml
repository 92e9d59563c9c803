cluster: { namespace: chain }
base:
  intake: "${GATEWAY_URL}"
stores:
  db: { engine: postgres, from: "${TEST_DATABASE_URL}" }
services:
  enrich:
    fork: deployment/enrich
    image: "${REGISTRY}/chain:${testbox.id}"
    build: docker build -t "$IMAGE" . && docker push "$IMAGE"
    env: { DATABASE_URL: { alias: db } }
checks:
  - claim: A message is enriched on its way to a verdict
    http: { service: intake, path: /messages, body: { text: Hello } }
    through: [enrich]
    expect: { json: { signals: [greeting], verdict: Reply to the greeting } }
  - claim: It is stored with its signals
    sql: { store: db, query: "select text, signals from messages" }
    expect: { rows: [{ text: Hello, signals: [greeting] }] }
