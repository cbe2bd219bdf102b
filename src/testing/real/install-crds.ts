import { listMember, member, textMember, type Json, type JsonObject } from "../../base/json.js";
import { printable } from "../../base/printable.js";
import { ApiError } from "../../http/api-error.js";
import type { Transport } from "../../http/transport.js";
import { sendJson } from "./admin-client.js";
import { poll } from "./poll.js";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/** Creates or replaces CRDs, and waits until each is established, served and in discovery. */
export async function installCrds(transport: Transport, crds: readonly JsonObject[]): Promise<void> {
  for (const crd of crds) await write(transport, crd);
  for (const name of crds.map((crd) => textMember(crd.metadata, "name"))) {
    await poll(`${name} to be served`, () => isServed(transport, name), 90_000);
  }
}

async function write(transport: Transport, crd: JsonObject): Promise<void> {
  const path = `${CRDS}/${encodeURIComponent(textMember(crd.metadata, "name"))}`;
  let reply = await sendJson(transport, "POST", CRDS, crd);
  while (reply instanceof ApiError && reply.status === 409) {
    const resourceVersion = textMember(member(await sendJson(transport, "GET", path), "metadata"), "resourceVersion");
    const metadata = { ...(crd.metadata as JsonObject), resourceVersion };
    reply = await sendJson(transport, "PUT", path, { ...crd, metadata });
  }
  if (reply instanceof ApiError) throw reply;
}

async function isServed(transport: Transport, name: string): Promise<boolean> {
  const crd = await sendJson(transport, "GET", `${CRDS}/${name}`);
  const condition = (type: string): Json | undefined =>
    listMember(member(crd, "status"), "conditions").find((item) => member(item, "type") === type);
  if (member(condition("NamesAccepted"), "status") === "False") {
    throw new Error(`${name} cannot be served: ${printable(textMember(condition("NamesAccepted"), "message"))}.`);
  }
  if (member(condition("Established"), "status") !== "True") return false;

  const spec = member(crd, "spec");
  const plural = textMember(member(spec, "names"), "plural");
  for (const version of listMember(spec, "versions").filter((item) => member(item, "served") === true)) {
    const root = `/apis/${textMember(spec, "group")}/${textMember(version, "name")}`;
    const resources = listMember(await sendJson(transport, "GET", root), "resources");
    if (!resources.some((resource) => member(resource, "name") === plural)) return false;
    if ((await sendJson(transport, "GET", `${root}/${plural}?limit=1`)) instanceof ApiError) return false;
  }
  return true;
}
