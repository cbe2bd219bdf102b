/** What is wrong with a run. */
export interface Problem {
  /** A shorter story must break the same rule. */
  readonly rule:
    "repeat" | "start" | "hang" | "settle" | "failing" | "always" | "state" | "deletion" | "rewrite" | "restart";
  /** Sentences, with no Secret's value in them. */
  readonly lines: readonly string[];
}

/** Ends a run early. With no problem, the run has turned out to be one that cannot happen. */
export class Halt extends Error {
  readonly problem: Problem | undefined;

  constructor(problem?: Problem) {
    super("The run has ended.");
    this.problem = problem;
  }
}
