import { writeFileSync } from "node:fs";
import { Socket } from "node:net";
import pc from "picocolors";
import { formatProblem, InputError, systemFault } from "../reader/input-error.js";
import type { Json } from "../base/json.js";
import { stringifyJson } from "../base/json-text.js";
import { printable } from "../base/printable.js";

export const EXIT = { done: 0, found: 1, badInput: 2 } as const;

const STDOUT = 1;
const PROGRESS_AFTER = 500;
const PROGRESS_EVERY = 100;

/** Colours for a stream, which are plain unless it is a terminal. */
export function colorsFor(stream: NodeJS.WriteStream): ReturnType<typeof pc.createColors> {
  return pc.createColors(stream.isTTY === true && stream.hasColors());
}

let progressShown = false;

function clearProgress(): void {
  if (progressShown) process.stderr.write("\r\x1b[K");
  progressShown = false;
}

/** A line on standard error, in place of any progress. */
export function say(line: string): void {
  clearProgress();
  process.stderr.write(`${line}\n`);
}

/** Results, on standard output, which may share a terminal with the progress. Throws if a file cannot take them. */
export function write(text: string): void {
  clearProgress();
  if (process.stdout instanceof Socket) {
    process.stdout.write(text);
    return;
  }
  try {
    // Node's stream for a file says nothing of a write that the disk cut short.
    writeFileSync(STDOUT, text);
  } catch (error) {
    throw outputError(error);
  }
}

export function print(line: string): void {
  write(`${line}\n`);
}

function outputError(cause: unknown): InputError {
  return new InputError(`Standard output cannot be written: ${systemFault(cause)}.`);
}

/** A stream tells of a failed write only later. A reader such as `head` that leaves early is no failure. */
export function failOnLostOutput(): void {
  let failed = false;
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (failed || error.code === "EPIPE") return;
      failed = true;
      if (stream === process.stdout) showProblems(outputError(error));
    });
  }
  process.on("exit", () => {
    if (failed) process.exitCode = EXIT.badInput;
  });
}

/** A report for `--json`. Integers stay exact, and no character in it can drive a terminal. */
export function printJson(report: object): void {
  print(stringifyJson(report as Json, 2).replace(/[^\n]+/g, printable));
}

export function warn(message: string): void {
  say(`${colorsFor(process.stderr).yellow("warning:")} ${printable(message)}`);
}

/** Shows an `InputError`, a line for each problem. Anything else is a fault of ours, and is thrown on. */
export function showProblems(error: unknown): void {
  if (!(error instanceof InputError)) throw error;
  const { red } = colorsFor(process.stderr);
  for (const problem of error.problems) {
    say(`${problem.file === undefined ? red("error: ") : ""}${formatProblem(problem)}`);
  }
  if (error.problems.length > 1) say(red(`${error.problems.length} problems.`));
}

/** Keeps one line of progress on a terminal, once a run has lasted long enough to need it. `total` may be NaN. */
export function progressLine(): (done: number, total: number, label: string) => void {
  let next = performance.now() + PROGRESS_AFTER;
  return (done, total, label) => {
    if (!process.stderr.isTTY || process.env.TERM === "dumb" || performance.now() < next) return;
    next = performance.now() + PROGRESS_EVERY;
    const line = `${Number.isNaN(total) ? "" : `${Math.floor((100 * done) / total)}% `}${printable(label)}`;
    process.stderr.write(`\r\x1b[K${line.slice(0, (process.stderr.columns || 80) - 1)}`);
    progressShown = true;
  };
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en-US")} ${noun}${number === 1 ? "" : "s"}`;
}
