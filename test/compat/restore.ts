import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { parseAllDocuments } from "yaml";
import type { Cluster } from "../support/cluster.js";
import { frozen } from "./frozen.js";

export function readObjects(file: string) {
  return readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

type Stored = ReturnType<typeof readObjects>[number];

export function collectionOf({ apiVersion, kind, metadata }: Stored): string {
  const namespace = metadata.namespace ? `/namespaces/${metadata.namespace}` : "";
  return `${apiVersion === "v1" ? "/api" : "/apis"}/${apiVersion}${namespace}/${kind.toLowerCase()}s`;
}

export const pathOf = (object: Stored): string => `${collectionOf(object)}/${object.metadata.name}`;

export const managersOf = (object: Stored): string[] =>
  object.metadata.managedFields.map(({ manager }: { manager: string }) => manager).sort();

/**
 * Puts frozen objects back on a server, and resolves with them as it stores them. A server chooses each uid, so
 * wherever a later object names an earlier one's, it gets the new one.
 */
export async function restore({ request, installCrds }: Cluster, objects: readonly Stored[]): Promise<Stored[]> {
  await installCrds(parseAllDocuments(readFileSync(frozen("program/gadgets.yaml"), "utf8")).map((crd) => crd.toJS()));
  for (const name of new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? []))) {
    await request("POST", "/api/v1/namespaces", { metadata: { name } });
  }
  const uids = new Map<string, string>();
  const restored = [];
  for (const original of objects) {
    const object = JSON.parse(JSON.stringify(original).replace(/\w{8}(-\w{4}){3}-\w{12}/g, (id) => uids.get(id) ?? id));
    const { uid, resourceVersion, managedFields, ...metadata } = object.metadata;
    const path = pathOf(object);
    const replace = (subresource: string, field: string, value: unknown) =>
      request("PATCH", path + subresource, [{ op: "add", path: field, value }], "application/json-patch+json");
    expect((await request("POST", collectionOf(object), { ...object, metadata })).status, path).toBe(201);
    if (object.kind === "Gadget") await replace("/status", "/status", object.status);
    // A create makes its sender the owner of everything, so the owners are put back afterwards.
    const { body } = await replace("", "/metadata/managedFields", managedFields);
    expect(body.metadata?.managedFields, path).toEqual(expect.arrayContaining(managedFields));
    expect(managersOf(body)).toEqual(managersOf(object));
    uids.set(uid, body.metadata.uid);
    restored.push(body);
  }
  return restored;
}
