import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { jsonEqual, type Json, type JsonObject } from "../../base/json.js";
import { printable } from "../../base/printable.js";
import { refusalIn } from "../../http/reply.js";
import { readLocalCrds, type CrdSource } from "../crd-sources.js";
import { plainObject } from "../plain-object.js";
import { established, readDefinition } from "./catalog/crd.js";
import { CRD } from "./catalog/standard-kinds.js";
import { decode } from "./objects/decode.js";
import { metaText, withMetadata } from "./objects/metadata.js";
import { prepareCreate } from "./objects/prepare.js";
import { Refusal } from "./refusal.js";
import type { Store } from "./store/store.js";

/** One array may serve thousands of fakes. `given` is a copy of it, which shows whether it has changed since. */
const loaded = new WeakMap<readonly CrdSource[], { given: Json; crds: readonly JsonObject[] }>();

/** Stores the CRDs of the `crds` option. Of two with one name, the later wins. */
export function installCrds(store: Store, sources: readonly CrdSource[]): void {
  for (const crd of loadOnce(sources)) {
    const object = established(CRD, prepareCreate(CRD, crd, store.environment));
    store.put({ kind: CRD, namespace: "", name: metaText(crd, "name") }, { object, entries: [] });
  }
}

function loadOnce(sources: readonly CrdSource[]): readonly JsonObject[] {
  const known = loaded.get(sources);
  if (known && jsonEqual(known.given, sources.map(contentOf))) return known.crds;
  const crds = readLocalCrds(sources).map(checked);
  const given = sources.map((source) => (typeof source === "string" ? source : plainObject(source, "crds")));
  loaded.set(sources, { given, crds });
  return crds;
}

function contentOf(source: CrdSource): Json {
  return ((source as { toJSON?: () => unknown }).toJSON?.() ?? source) as Json;
}

function checked(manifest: JsonObject): JsonObject {
  if (manifest.apiVersion !== CRD.apiVersion) {
    const name = printable(metaText(manifest, "name"));
    throw new InvalidConfigError(
      "crds",
      `${name} is not of ${CRD.apiVersion}, the only version that servers still take.`,
    );
  }
  const crd = decode(CRD, withMetadata(manifest, { namespace: undefined, managedFields: undefined }));
  try {
    readDefinition(crd);
  } catch (error) {
    throw error instanceof Refusal ? refusalIn("crds", error.status) : error;
  }
  return crd;
}
