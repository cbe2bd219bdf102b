import { types } from "node:util";
import type { Clock } from "../../base/clock.js";
import { MASK, printable } from "../../base/printable.js";
import { isSecret } from "../../cluster/identity.js";
import type { Logger, LogMethod } from "../types.js";

const LEVELS = ["debug", "info", "warn", "error"] as const;

export const silentLogger: Logger = { debug() {}, info() {}, warn() {}, error() {}, child: () => silentLogger };

/** Writes JSON lines to standard error, from the level in LOG_LEVEL on. */
export function jsonLogger(clock: Clock, bindings: object = {}): Logger {
  const lowest = LEVELS.find((level) => level === process.env.LOG_LEVEL?.trim().toLowerCase()) ?? "info";
  const method =
    (level: (typeof LEVELS)[number]): LogMethod =>
    (first: object | string, message?: string) => {
      if (LEVELS.indexOf(level) < LEVELS.indexOf(lowest)) return;
      const head = { level, time: clock.date(), msg: typeof first === "string" ? first : message };
      const fields = typeof first === "string" ? {} : types.isNativeError(first) ? { err: first } : first;
      process.stderr.write(`${printable(lineOf(head, bindings, fields))}\n`);
    };
  return {
    debug: method("debug"),
    info: method("info"),
    warn: method("warn"),
    error: method("error"),
    child: (more) => jsonLogger(clock, { ...bindings, ...more }),
  };
}

/** A line that cannot be written in full must not fail a reconcile. */
function lineOf(head: object, bindings: object, fields: object): string {
  try {
    return JSON.stringify({ ...head, ...bindings, ...fields }, loggable);
  } catch {
    return JSON.stringify({ ...head, omitted: "The fields of this line are not JSON." }, loggable);
  }
}

function loggable(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (types.isNativeError(value)) return { type: value.name, message: value.message, stack: value.stack };
  return typeof value === "object" && value !== null && isSecret(value) ? MASK : value;
}
