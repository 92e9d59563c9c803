# Adds PostgreSQL and Chromium, and has all eight kinds of check. The model, the judge and the search service are stand-ins.
base:
  search: "${SEARCH_URL}"
stores:
  # To begin with the schema of a shared database, add from: "${TEST_DATABASE_URL}".
  db: { engine: postgres, seed: proof/seed.sql }
services:
  support:
    build: npm ci --prefer-offline --no-audit
    run: node server.js
    ready: /ready
    env:
      DATABASE_URL: { alias: db }
      SEARCH_URL: { alias: search }
checks:
  - claim: The unit tests pass
    command: node --test
  - claim: The log gives each match's latency, zero included
    http: { service: support, path: "/matches?limit=2" }
    expect: { status: 200, json: { items: [{ latencyMs: 1250 }, { latencyMs: 0 }] } }
  - claim: The page lists the matches, and answers a question
    page:
      service: support
      path: /
      steps: [{ see: "export: 1250 ms" }, { fill: Question, with: "How do I refund a customer?" }, { click: Ask }]
    expect: { text: 'From "Refunds"' }
    timeout: 5s
  - claim: A question about refunds is matched to their article
    http:
      service: support
      path: /chat
      body: { messages: [{ role: user, content: "How do I refund a customer?" }] }
    expect: { status: 200, json: { article: refund } }
  - claim: The match is stored
    sql: { store: db, query: "select article from matches order by id desc limit 1" }
    expect: { rows: [{ article: refund }] }
  - claim: The match is logged
    log: { service: support }
    expect: { text: answered from refund }
  - claim: The reply is counted
    metric: { service: support, name: support_replies_total }
    expect: { rises: true }
  - claim: Streamed answers give the article's steps, and are no worse
    replay:
      service: support
      path: /stream
      body: { conversation: "{{messages}}" }
      answer: word
      cases: proof/cases.jsonl
      judge: node stand-ins/judge.js
  - claim: The answers sound like Tallybook
    manual: { why: Tone is a matter of taste }
