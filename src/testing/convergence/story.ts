import { ConvergenceError } from "./convergence-error.js";
import { formatPlan, isSkip, type FaultType, type Plan } from "./faults.js";
import type { Entry } from "./run/journal.js";
import type { Run } from "./run/run.js";

/** Of a long stretch of plain events, so many are told at each end. */
const EVENTS_SHOWN = 4;

const CIRCUMSTANCES: Readonly<Record<FaultType, string>> = {
  "crash-before": "after a crash",
  "crash-after": "after a crash",
  down: "after a crash",
  "lost-reply": "after a lost reply",
  refused: "after a refused write",
  lag: "when a watch lags",
  gap: "when a watch expires",
  "next-step": "when a step comes during a reconcile",
  hurry: "when the next step comes meanwhile",
  restart: "after a restart",
  "new-leader": "after a change of leader",
  "last-only": "when it is given only the last spec",
  skip: "",
};

/** Names the run that a plan's is compared with. */
export function counterpartOf(plan: Plan): string {
  const types = plan.filter((fault) => !isSkip(fault)).map(({ type }) => type);
  if (types.every((type) => type === "last-only")) return "when it is given each spec";
  return types.every((type) => CIRCUMSTANCES[type] === "after a crash") ? "with no crash" : "with no fault";
}

export function errorOf({ plan, problem, subject, world }: Run): ConvergenceError {
  const { entries, step } = world.journal;
  const faults = plan.filter((fault) => !isSkip(fault));
  if (problem?.rule === "repeat") {
    return new ConvergenceError(["The runs do not start afresh.", ...problem.lines].join("\n"), formatPlan([]));
  }
  const circumstances = [...new Set(faults.map(({ type }) => CIRCUMSTANCES[type]))].join(", and ");
  const who = subject === undefined ? "The operator" : world.options.labels(subject);
  // What the operator did before the first step with a fault is as it should be.
  const firstTold = Math.min(step, ...faults.map((fault) => fault.step));
  const told = entries.filter((entry) => entry.type !== "event" || entry.step >= firstTold);
  const isOfHistory = problem?.rule === "state" && faults.some(({ type }) => type === "last-only");
  const lines = [
    `${who} does not converge ${circumstances || "even with no fault"}.`,
    ...linesOf(told),
    ...(problem?.lines ?? []),
    ...(isOfHistory ? ["If the end is meant to depend on earlier specs, pass history: false."] : []),
  ];
  return new ConvergenceError(lines.join("\n"), formatPlan(plan));
}

function linesOf(entries: readonly Entry[]): string[] {
  const lines: string[] = [];
  let events: { readonly text: string; count: number }[] = [];
  const tell = (text: string): number => lines.push(`       ${text}`);
  const tellEvents = (): void => {
    const hidden = events.length - 2 * EVENTS_SHOWN;
    for (const [index, { text, count }] of events.entries()) {
      const isTold = hidden < 2 || index < EVENTS_SHOWN || index >= EVENTS_SHOWN + hidden;
      // How often a retry fits into the wait depends on its jitter.
      if (isTold) tell(count > 2 ? `${text} (again and again)` : count > 1 ? `${text} (twice)` : text);
      else if (index === EVENTS_SHOWN) tell(`… ${hidden} more`);
    }
    events = [];
  };
  for (const entry of entries) {
    if (entry.type === "event") {
      const [text, last] = [entry.text(), events.at(-1)];
      if (last?.text === text) last.count++;
      else events.push({ text, count: 1 });
      continue;
    }
    tellEvents();
    if (entry.type === "step") lines.push(`${`${entry.step}.`.padStart(4)} ${entry.text()}`);
    else tell(entry.text());
  }
  tellEvents();
  return lines;
}
