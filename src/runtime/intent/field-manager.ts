import { hash } from "node:crypto";
import { listOf, refuseArgument } from "../../base/arguments.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";

const MAX_BYTES = 128;

/** Refuses a name that the server would. */
export function checkFieldManager(name: unknown, path = "fieldManager"): string {
  if (typeof name !== "string" || name === "") {
    refuseArgument(path, 'the name of who owns the applied fields, as in "web-operator"', name);
  }
  if (Buffer.byteLength(name) > MAX_BYTES || /[\p{C}\p{Zl}\p{Zp}]/u.test(name)) {
    throw new InvalidConfigError(path, `must be at most ${MAX_BYTES} bytes of printable characters.`);
  }
  return name;
}

export const checkManagers = /*@__PURE__*/ listOf(checkFieldManager, "an array of field managers");

/** A short, stable stand-in for a name. */
export function nameDigest(name: string): string {
  return hash("sha256", name).slice(0, 10);
}

/**
 * The name under which a manager holds fields apart from its applies. These names are stored on objects, so the rule
 * must never change.
 */
export function sideManager(
  manager: string,
  role: "conditions" | "finalizers" | "released" | "repair" | "shared",
): string {
  const name = `${manager}/${role}`;
  return Buffer.byteLength(name) <= MAX_BYTES
    ? name
    : `${[...manager].slice(0, 24).join("")}-${nameDigest(manager)}/${role}`;
}
