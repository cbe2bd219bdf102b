import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";

/** Whether a change to `Declaration` or `Declaration.member` is on record. */
export type IsRecorded = (name: string) => boolean;

export function readWidenings(text = readFileSync(join(import.meta.dirname, "widened.yaml"), "utf8")): IsRecorded {
  const patterns = Object.entries(parse(text) ?? {}).map(([key, reason]) => {
    if (typeof reason !== "string" || reason.trim() === "") throw new Error(`widened.yaml: ${key} needs a reason.`);
    const parts = key.split("*").map((part) => part.replace(/\W/g, "\\$&"));
    return new RegExp(`^${parts.join("[^/]*")}(\\.|$)`);
  });
  return (name) => patterns.some((pattern) => pattern.test(name));
}
