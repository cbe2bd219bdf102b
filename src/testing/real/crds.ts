import { textMember, type JsonObject } from "../../base/json.js";
import { stringifyJson } from "../../base/json-text.js";
import { CRDS, definedBy, untilEstablished } from "../../cluster/crds.js";
import { Discovery } from "../../cluster/discovery.js";
import { Objects } from "../../cluster/objects.js";
import { hasStatus } from "../../cluster/refusals.js";
import { Api, type ApiCall } from "../../http/api.js";
import { collectionPath, objectPath } from "../../http/resource-path.js";
import type { Transport } from "../../http/transport.js";
import { poll } from "./poll.js";

/** Creates or replaces CRDs, and waits until each is established, in discovery, and can be listed. */
export async function installCrds(transport: Transport, crds: readonly JsonObject[]): Promise<void> {
  const api = new Api({ transport, timeout: 90_000, retry: false, onWarning: () => undefined });
  const parts = { reader: new Objects(api), discovery: new Discovery(api), clock: api.clock };
  const stored = [];
  for (const crd of crds) stored.push(await createOrReplace(api, crd));
  for (const crd of stored) {
    await untilEstablished(parts, crd, undefined);
    const { apiVersions, plural } = definedBy(crd);
    for (const apiVersion of apiVersions) {
      // The server refuses lists while it fills its cache of a new kind.
      const path = `${collectionPath({ apiVersion, plural })}?limit=1`;
      await poll(`${path} to be served`, () => api.send({ method: "GET", path }).catch(() => undefined), 90_000);
    }
  }
}

async function createOrReplace(api: Api, crd: JsonObject): Promise<JsonObject> {
  let call: ApiCall = { method: "POST", path: collectionPath(CRDS), body: stringifyJson(crd) };
  for (;;) {
    try {
      return (await api.send(call)).body as JsonObject;
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
    }
    const path = objectPath({ ...CRDS, name: textMember(crd.metadata, "name") });
    const live = (await api.send({ method: "GET", path })).body as JsonObject;
    const metadata = { ...(crd.metadata as JsonObject), resourceVersion: textMember(live.metadata, "resourceVersion") };
    call = { method: "PUT", path, body: stringifyJson({ ...crd, metadata }) };
  }
}
