# Use this for a first look and for demos, never in production. It decides on as few as 20 scores
# an arm and does not wait, so it only catches large drops.
sampling: { baseline: 1, canary: 1 }
gate: { minInteractions: 20, maxInteractions: 200, minSubjects: 10 }
step: { minDuration: 0s }
