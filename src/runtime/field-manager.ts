import { hash } from "node:crypto";
import { InvalidConfigError } from "../base/invalid-config-error.js";

const MAX_BYTES = 128;

/** Refuses a name that the server would. */
export function checkFieldManager(name: unknown, option = "fieldManager"): string {
  if (typeof name !== "string" || name === "") {
    throw new InvalidConfigError(option, 'required. Name who owns the applied fields, as in "web-operator".');
  }
  if (Buffer.byteLength(name) > MAX_BYTES || /[\p{C}\p{Zl}\p{Zp}]/u.test(name)) {
    throw new InvalidConfigError(option, `must be at most ${MAX_BYTES} bytes of printable characters.`);
  }
  return name;
}

/** A short, stable stand-in for a name. */
export function nameDigest(name: string): string {
  return hash("sha256", name).slice(0, 10);
}

/**
 * The name under which a manager holds fields apart from its applies. These names are stored on objects, so the rule
 * must never change.
 */
export function sideManager(manager: string, role: "finalizers" | "released" | "repair"): string {
  const name = `${manager}/${role}`;
  return Buffer.byteLength(name) <= MAX_BYTES
    ? name
    : `${[...manager].slice(0, 24).join("")}-${nameDigest(manager)}/${role}`;
}
