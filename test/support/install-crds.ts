import type { ControlPlane } from "./control-plane.js";
import { waitFor } from "./wait-for.js";

type Request = ControlPlane["request"];

interface StoredCrd {
  metadata: { name: string };
  spec: { group: string; names: { plural: string }; versions: { name: string; served: boolean }[] };
  status?: { conditions?: { type: string; status: string }[] | null };
}

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/** Creates or replaces CRDs, and waits until each is established, served and in discovery. */
export async function installCrds(request: Request, crds: readonly object[]): Promise<void> {
  const stored: StoredCrd[] = [];
  for (const crd of crds) stored.push(await write(request, crd as StoredCrd));
  for (const crd of stored) await waitFor(`${crd.metadata.name} to be served`, () => isServed(request, crd), 90_000);
}

async function write(request: Request, crd: StoredCrd): Promise<StoredCrd> {
  const path = `${CRDS}/${crd.metadata.name}`;
  let reply = await request("POST", CRDS, crd);
  while (reply.status === 409) {
    const { resourceVersion } = (await request("GET", path)).body.metadata;
    reply = await request("PUT", path, { ...crd, metadata: { ...crd.metadata, resourceVersion } });
  }
  if (reply.status >= 300) throw new Error(`${crd.metadata.name} was refused: ${reply.body.message ?? reply.text}`);
  return reply.body;
}

async function isServed(request: Request, { metadata, spec }: StoredCrd): Promise<boolean> {
  const { status }: StoredCrd = (await request("GET", `${CRDS}/${metadata.name}`)).body;
  if (!status?.conditions?.some(({ type, status }) => type === "Established" && status === "True")) return false;
  for (const { name } of spec.versions.filter(({ served }) => served)) {
    const root = `/apis/${spec.group}/${name}`;
    const resources: { name: string }[] = (await request("GET", root)).body.resources ?? [];
    if (!resources.some((resource) => resource.name === spec.names.plural)) return false;
    if ((await request("GET", `${root}/${spec.names.plural}?limit=1`)).status !== 200) return false;
  }
  return true;
}
