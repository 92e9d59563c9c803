# Use this where a small regression is costly and traffic is plentiful. It stops a drop of 0.10,
# gathers more evidence, spends an hour or more on each step, and waits for a person before step 100.
steps: [5, 10, 20, 50, 100]
sampling: { baseline: 0.25, canary: 1 }
gate: { maxDrop: 0.1, minInteractions: 500, maxInteractions: 5000, minSubjects: 100 }
errors: { minRatio: 1.5 }
step: { minDuration: 1h, maxDuration: 7d }
approveBefore: [100]
