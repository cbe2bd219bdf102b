import { createRequire } from "node:module";
import { InputError } from "../reader/input-error.js";

/** Call it before loading an optional dependency, which an install with `--omit=optional` lacks. */
export function checkInstalled(name: "prettier" | "ts-morph" | "yaml", purpose: string): void {
  try {
    createRequire(import.meta.url).resolve(name);
  } catch {
    const otherwise = name === "prettier" ? ", or pass --no-format" : "";
    throw new InputError(
      `${purpose} needs the optional package ${name}, which is not installed. Run "npm install --include=optional"${otherwise}.`,
    );
  }
}
