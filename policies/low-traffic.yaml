# Use this under about 10,000 replies a day or 600 subjects, where a 5% arm fills slowly or never.
# It tests at 20% and 50%, judges every reply of both arms, and then promotes.
steps: [20, 50, 100]
holdback: 0
sampling: { baseline: 1, canary: 1 }
step: { maxDuration: 14d, stallAfter: 24h }
