import type { JsonObject } from "../../../base/json.js";
import { asPartialMetadata, withManagedFields } from "../objects/metadata.js";
import { badRequest, expired } from "../refusal.js";
import type { Snapshot } from "../store/history.js";
import { readAs, type Stored } from "../store/store.js";
import type { Call } from "./call.js";
import { readSelection, select } from "./selection.js";
import type { ServerState } from "./state.js";

/** Where a page starts. The snapshot has an id once it is kept for later pages. */
interface Position {
  readonly snapshot: Snapshot;
  readonly id?: number;
  readonly start: number;
}

/** One page of a list. Every page shows the objects as they were when the first was read. */
export function listObjects(state: ServerState, call: Call): JsonObject {
  const { kind, query, metadataOnly } = call;
  const { snapshot, id, start } = positionOf(state, call);
  const limit = Number(query.get("limit"));
  const end = limit > 0 ? start + limit : Infinity;
  const metadata: Record<string, string> = { resourceVersion: String(snapshot.revision) };
  if (end < snapshot.objects.length) {
    metadata.continue = Buffer.from(`${id ?? state.history.keepSnapshot(snapshot)}/${end}`).toString("base64url");
  }
  const items = snapshot.objects.slice(start, end).map((stored) => asItem(call, stored));
  if (metadataOnly) return { kind: "PartialObjectMetadataList", apiVersion: "meta.k8s.io/v1", metadata, items };
  return { kind: `${kind.kind}List`, apiVersion: kind.apiVersion, metadata, items };
}

function positionOf({ catalog, store, history }: ServerState, call: Call): Position {
  const selection = readSelection(catalog, call);
  const token = call.query.get("continue");
  if (!token) return { snapshot: { revision: store.revision, objects: select(store, selection) }, start: 0 };

  const [, id, start] = /^(\d+)\/(\d+)$/.exec(Buffer.from(token, "base64url").toString()) ?? [];
  if (id === undefined) throw badRequest("invalid continue token");
  const snapshot = history.snapshot(Number(id));
  if (!snapshot) throw expired("The provided continue parameter is too old to display a consistent list result.");
  return { snapshot, id: Number(id), start: Number(start) };
}

function asItem({ kind, metadataOnly }: Call, stored: Stored): JsonObject {
  const object = withManagedFields(readAs(kind, stored));
  if (metadataOnly) return asPartialMetadata(object);
  // The items of a built-in list do not name their type.
  const { apiVersion, kind: name, ...untyped } = object;
  return kind.custom ? object : untyped;
}
