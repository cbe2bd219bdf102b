import type { Writer } from "../../../merge/ownership.js";
import { timestamp } from "../objects/metadata.js";
import { forbiddenChange, invalid, invalidValue, required, tooLong, type Cause } from "../refusal.js";
import type { Call } from "./call.js";

const OPTIONS: Partial<Record<Call["verb"], string>> = { create: "CreateOptions", update: "UpdateOptions" };

/** Who makes this write. Refuses the options that a server refuses. */
export function writerOf({ verb, query, subresource }: Call): Writer {
  const manager = query.get("fieldManager") ?? "";
  const causes: Cause[] = [];
  if (verb === "apply" && !manager) causes.push(required("fieldManager", "is required for apply patch"));
  if (verb === "patch" && query.has("force")) {
    causes.push(forbiddenChange("force", "may not be specified for non-apply patch"));
  }
  if (Buffer.byteLength(manager) > 128) causes.push(tooLong("fieldManager", 128));
  for (const { 0: character, index } of manager.matchAll(/[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu)) {
    const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
    const problem = `invalid character U+${code} (at position ${Buffer.byteLength(manager.slice(0, index))})`;
    causes.push(invalidValue("fieldManager", JSON.stringify(manager), problem));
  }
  if (causes.length > 0) throw invalid({ group: "meta.k8s.io", kind: OPTIONS[verb] ?? "PatchOptions" }, causes);
  return { manager: manager || "unknown", subresource, time: timestamp() };
}
