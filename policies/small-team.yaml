# Use this at a few hundred replies a day, if the agent passes `shadow` to `run`. The canary first answers
# unseen, then gets half of the users, and is then promoted. Two days in shadow show each busy subject's
# level, which the second step allows for.
steps: [shadow, 50, 100]
holdback: 0
sampling: { baseline: 1, canary: 1 }
gate: { adjustForSubjects: true }
step: { minDuration: 2d, maxDuration: 14d, stallAfter: 24h }
