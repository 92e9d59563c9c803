/** Why a resource cannot work. It becomes a condition and an Event. */
export class ResourceProblem extends Error {
  /** One word in PascalCase. */
  readonly reason: string;

  constructor(reason: string, message: string) {
    super(message);
    this.reason = reason;
  }
}

export function nameTaken(kind: string, name: string, remedy = ""): ResourceProblem {
  return new ResourceProblem(
    "NameTaken",
    `The ${kind} ${name} exists and is not this AgentRollout's, so it is left alone.${remedy}`,
  );
}

/** What some work gives, or else the problem that it throws. */
export function orProblem<Result>(work: () => Result): {
  result: Result | null;
  problem: ResourceProblem | null;
} {
  try {
    return { result: work(), problem: null };
  } catch (error) {
    if (error instanceof ResourceProblem) return { result: null, problem: error };
    throw error;
  }
}
