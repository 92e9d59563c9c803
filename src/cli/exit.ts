export const EXIT = { done: 0, aborted: 1, badInput: 2, undecided: 3 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];
