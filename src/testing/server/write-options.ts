import type { Writer } from "../../merge/ownership.js";
import { timestamp } from "../objects/metadata.js";
import { invalid, invalidValue, type Cause } from "../refusal.js";
import type { Call } from "./call.js";

const OPTIONS: Partial<Record<Call["verb"], string>> = { create: "CreateOptions", update: "UpdateOptions" };

/** Who makes this write. Refuses the options that a server refuses. */
export function writerOf({ verb, query, subresource }: Call): Writer {
  const manager = query.get("fieldManager") ?? "";
  const causes: Cause[] = [];
  const fault = (reason: string, field: string, message: string): unknown => causes.push({ reason, message, field });
  if (verb === "apply" && !manager) {
    fault("FieldValueRequired", "fieldManager", "Required value: is required for apply patch");
  }
  if (verb === "patch" && query.has("force")) {
    fault("FieldValueForbidden", "force", "Forbidden: may not be specified for non-apply patch");
  }
  if (Buffer.byteLength(manager) > 128) {
    fault("FieldValueTooLong", "fieldManager", "Too long: may not be more than 128 bytes");
  }
  for (const { 0: character, index } of manager.matchAll(/[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu)) {
    const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
    const problem = `invalid character U+${code} (at position ${Buffer.byteLength(manager.slice(0, index))})`;
    causes.push(invalidValue("fieldManager", JSON.stringify(manager), problem));
  }
  if (causes.length > 0) throw invalid({ group: "meta.k8s.io", kind: OPTIONS[verb] ?? "PatchOptions" }, causes);
  return { manager: manager || "unknown", subresource, time: timestamp() };
}

export function isForced({ query }: Call): boolean {
  return query.has("force") && !/^(false|0)$/i.test(query.get("force") ?? "");
}
