# Needs only Node. The model, the judge and the search service are stand-ins.
base:
  search: "${SEARCH_URL}"
services:
  support:
    run: node server.js
    ready: /ready
    env:
      SEARCH_URL: { alias: search }
checks:
  - claim: The unit tests pass
    command: node --test
  - claim: A question about refunds is matched to their article
    http:
      service: support
      path: /chat
      body: { messages: [{ role: user, content: "How do I refund a customer?" }] }
    expect: { status: 200, json: { article: refund } }
  - claim: The match is logged
    log: { service: support }
    expect: { text: answered from refund }
  - claim: The reply is counted
    metric: { service: support, name: support_replies_total }
    expect: { rises: true }
  - claim: Answers give the article's steps, and are no worse
    replay: { service: support, path: /chat, cases: proof/cases.jsonl, judge: node stand-ins/judge.js }
