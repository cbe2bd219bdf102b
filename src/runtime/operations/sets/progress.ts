import { printable } from "../../../base/printable.js";
import { describeObject, type Identity } from "../../../cluster/identity.js";
import { withText } from "../../plan/plan-result.js";
import type { Progress } from "./types.js";

export type Report = (type: Progress["type"], object: Identity, error?: Error) => void;

/** A fault of the user's hook must not stop a set half way. */
export function reporterOf(
  onProgress: ((progress: Progress) => unknown) | undefined,
  warn: (text: string) => void,
): Report {
  const complain = (error: unknown): void => warn(`onProgress threw: ${printable(String(error))}`);
  return (type, { apiVersion, kind, name, namespace }, error) => {
    if (!onProgress) return;
    const progress = { type, apiVersion, kind, name, namespace, ...(error && { error }) };
    try {
      const result = onProgress(withText(progress, () => `${describeObject(progress)} ${type}`));
      if (result !== undefined) Promise.resolve(result).catch(complain);
    } catch (fault) {
      complain(fault);
    }
  };
}
