import type { Json } from "../base/json.js";
import type { Schema } from "../schema/schema.js";
import { assemble, groupParts, partsOf, type Part } from "./parts.js";

/** Merges an intent into a stored value as a server does. Nothing is removed here: that is `prune`. */
export function mergeValues(schema: Schema, live: Json | undefined, intent: Json): Json {
  const liveParts = partsOf(schema, live);
  if (live === undefined || !liveParts?.length) return intent;
  // A null has no parts to merge, so it does not clear a granular value.
  if (intent === null) return live;
  const intentParts = partsOf(schema, intent);
  if (!intentParts) return intent;

  const stored = groupParts(liveParts);
  const merged = intentParts.map((part) => {
    const matches = stored.get(part.step);
    // Stored duplicates collapse into the intent's item.
    return matches?.length === 1 ? { ...part, value: mergeValues(part.schema, matches[0].value, part.value) } : part;
  });
  if (schema.type !== "list") return assemble(schema, [...liveParts, ...merged]);
  return assemble(schema, interleave(liveParts, merged));
}

/** The intent's items keep the intent's order. Other items stay ahead of the shared item that they preceded. */
function interleave(live: readonly Part[], intent: readonly Part[]): Part[] {
  const liveSteps = new Set(live.map((part) => part.step));
  const places = new Map(intent.map((part, place) => [part.step, place]));
  const sharedPlaces = intent.flatMap((part, place) => (liveSteps.has(part.step) ? [place] : []));
  const result: Part[] = [];
  let written = 0;
  let shared = 0;
  for (const part of live) {
    const place = places.get(part.step);
    if (place === undefined) result.push(part);
    else if (place === sharedPlaces[shared]) {
      while (written <= place) result.push(intent[written++] as Part);
      shared++;
    } else if (shared === sharedPlaces.length && written < intent.length) {
      // After the last shared item, a server gives each duplicate's place to a new one.
      result.push(intent[written++] as Part);
    }
  }
  return result.concat(intent.slice(written));
}
