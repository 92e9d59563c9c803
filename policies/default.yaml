# Use this unless you have a reason not to. It suits an agent with a few thousand subjects and
# 10,000 replies a day or more. Every value here is the built-in default.
steps: [10, 5, 20, 50, 100]
holdback: 5
routing: sticky
scale: { min: 1, max: 4 }
sampling: {} # the smaller arm in full, and the larger at 1.5 times its volume
gate: { maxDrop: 0.15, alpha: 0.05, minInteractions: 200, maxInteractions: 2000, minSubjects: 20 }
errors: { minSubjects: 5, minRatio: 2 }
step: { minDuration: 5m, maxDuration: 72h, extendTo: 216h, stallAfter: 1h, readyWithin: 10m }
guardrails: # one that a policy states is required to have data, unless it says otherwise
  categories: { maxDrop: 0.45, action: abort, required: false }
  judges: { maxDrop: 0.35, action: pause, required: false }
  perSubject: { maxDrop: 0.3, action: abort, required: false }
  perReply: { maxDrop: 0.3, action: abort, required: false }
  largeSubjects: { maxDrop: 0.45, action: pause, required: false }
  issues:
    unsafe: { maxRatio: 2, action: abort, required: false }
  metrics:
    latencyMs: { maxRatio: 2, action: pause, required: false }
    tokens: { maxRatio: 2, action: pause, required: false }
    cost: { maxRatio: 2, action: pause, required: false }
watch: { duration: 24h, action: alert }
approveBefore: []
onNewVariant: queue
