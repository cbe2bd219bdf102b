import { brandError } from "../base/error-brand.js";
import { printable } from "../base/printable.js";

/** One error in the options, a source or the output folder. */
export interface Problem {
  /** What is wrong, and what to do about it. */
  readonly message: string;
  /** The file, URL or part of a cluster, if the error is in one. */
  readonly file?: string;
  /** From 1. */
  readonly line?: number;
  /** From 1. */
  readonly column?: number;
}

/** Bad options, bad input or an unreachable source. The message has one line for each problem. */
export class InputError extends Error {
  /** Every error that the run found. */
  readonly problems: readonly Problem[];

  constructor(problems: string | readonly Problem[]) {
    const list = typeof problems === "string" ? [{ message: problems }] : problems;
    // Two targets, or both sides of a diff, may meet the same problem in one source.
    const distinct = new Map(list.map((problem) => [formatProblem(problem), problem]));
    super([...distinct.keys()].join("\n"));
    this.problems = [...distinct.values()];
  }

  static {
    brandError(this, "InputError");
  }
}

/** `file:line:column: message`, safe to show on a terminal. */
export function formatProblem(problem: Problem): string {
  const place = formatPosition(problem);
  return (place && `${place}: `) + printable(problem.message);
}

export function formatPosition({ file, line, column }: Omit<Problem, "message">): string {
  return printable([file, line, column].filter((part) => part !== undefined).join(":"));
}

/** Runs a step and keeps its problems, so that one run reports them all. */
export async function collect<Result>(
  problems: Problem[],
  step: () => Result | Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    for (const problem of error.problems) problems.push(problem);
    return undefined;
  }
}

const SYSTEM_FAULTS: Readonly<Record<string, string>> = {
  ENOENT: "no such file or folder",
  EACCES: "permission denied",
  EPERM: "permission denied",
  EISDIR: "it is a folder",
  ENOTDIR: "a part of the path is a file, not a folder",
  ENOSPC: "the disk is full",
  EROFS: "the file system is read-only",
  ENAMETOOLONG: "the name is too long",
};

/** Why a call to the system failed, in plain words. */
export function systemFault(error: unknown): string {
  const { code = "", message } = error as NodeJS.ErrnoException;
  return SYSTEM_FAULTS[code] ?? message;
}

/** Runs a step on a file. A fault of the system becomes an `InputError` that starts with `failure`. */
export function guardFile<Result>(file: string, failure: string, step: () => Result): Result {
  try {
    return step();
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError([{ file, message: `${failure}: ${systemFault(error)}.` }]);
  }
}
