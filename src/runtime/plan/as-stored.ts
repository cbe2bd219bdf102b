import { withMember, type JsonObject } from "../../base/json.js";
import { storedForm } from "../../built-ins/stored-form.js";
import { fillDefaults } from "../../merge/defaults.js";
import type { Kind, Subresource } from "../../schema/kind.js";
import { respellMembers } from "../quirks/respelling.js";

/** What a server stores for the result of a merge into `before`, as far as that can be known without it. */
export function asStored(
  kind: Kind,
  subresource: Subresource | undefined,
  before: JsonObject,
  merged: JsonObject,
): JsonObject {
  const written = kind.status && !subresource ? withMember(merged, "status", before.status) : merged;
  // An unstructured config's quantities could not be respelled before its schema was known.
  if (!kind.custom) return storedForm(respellMembers(kind.schema, written, false));
  const filled = fillDefaults(kind.schema, written) as JsonObject;
  return subresource ? withMember(before, "status", filled.status) : filled;
}
