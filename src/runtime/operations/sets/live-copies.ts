import type { JsonObject } from "../../../base/json.js";
import { metaText, objectKey } from "../../../cluster/identity.js";
import { asLive, identityOf, type LiveObject } from "../../intent/live-object.js";
import type { Parts } from "../parts.js";
import type { Member } from "./members.js";

/** The caller's copies, by object. */
export function matchCopies(
  { writer, warn }: Parts<"writer" | "warn">,
  members: readonly Member[],
  given: Iterable<LiveObject>,
): Map<string, JsonObject> {
  const objects = Array.from(given, asLive).filter((object) => object !== undefined);
  const typed = objects.filter(({ apiVersion, kind }) => apiVersion && kind);
  const copies = new Map(typed.map((object) => [objectKey(identityOf(object)), object]));
  if (typed.length === objects.length) return copies;

  // The items of a built-in list have no kind, and objects of several kinds may share a name.
  const untyped = objects.filter(({ apiVersion, kind }) => !apiVersion || !kind);
  const byUid = new Map(untyped.map((object) => [metaText(object, "uid"), object]));
  const names = new Set(untyped.map((object) => metaText(object, "name")));
  for (const { identity, intent, key } of members) {
    const uid = intent.preconditions.uid ?? writer.uidOf(identity);
    const copy = uid === undefined ? undefined : byUid.get(uid);
    if (copy) copies.set(key, copy);
    else if (uid === undefined && !copies.has(key) && names.has(identity.name)) {
      warn(
        "Some objects in `live` have no apiVersion and kind, so they spare no first apply. Add them: { ...item, apiVersion, kind }.",
      );
    }
  }
  return copies;
}
