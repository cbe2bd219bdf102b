import { ControlPlane } from "../../src/testing/real/control-plane.js";
import { programsIn } from "../../src/testing/real/programs.js";
import { findBinaries } from "./binaries.js";
import { waitFor } from "./wait-for.js";

/** What a server creates at about the time that it calls itself ready. */
const LATE_KEYS = [
  "/registry/namespaces/kube-node-lease",
  "/registry/namespaces/kube-public",
  "/registry/namespaces/kube-system",
  "/registry/services/specs/default/kubernetes",
];

/** What a server writes about itself at any time. */
const OWN_KEY = /^\/registry\/(leases|configmaps)\/kube-system\/(kube-)?apiserver-/;

/** Nothing shows when a server has stopped enforcing these. */
const ADMISSION_KEY = /^\/registry\/(validating|mutating)/;

export const AGGREGATED_DISCOVERY =
  "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";

/** The revision at which each of etcd's keys was last written. */
type Revisions = ReadonlyMap<string, string>;

/** A control plane that can be emptied. That is done in etcd, where no finalizer or webhook can hold a deletion up. */
export class ReusableServer {
  readonly plane: ControlPlane;
  readonly #firstRevisions: Revisions;
  readonly #firstApis: string;

  static async start(version: string): Promise<ReusableServer> {
    const { folder } = await findBinaries(version);
    const plane = await ControlPlane.start(await programsIn([folder], false), []);
    const revisions = await waitFor("the server's own objects", async () => {
      const found = await revisionsIn(plane);
      return LATE_KEYS.every((key) => found.has(key)) ? found : undefined;
    });
    return new ReusableServer(plane, revisions, await apisOf(plane));
  }

  private constructor(plane: ControlPlane, revisions: Revisions, apis: string) {
    this.plane = plane;
    this.#firstRevisions = revisions;
    this.#firstApis = apis;
  }

  /** Resolves with whether the server again holds and serves just what it did when it was new. */
  async reset(): Promise<boolean> {
    const isAsNew = async () => {
      const revisions = await revisionsIn(this.plane);
      for (const [key, revision] of this.#firstRevisions) {
        if (revisions.get(key) !== revision) throw new Error(`${key} was changed.`);
      }
      const added = [...revisions.keys()].filter((key) => !this.#firstRevisions.has(key));
      if (added.some((key) => ADMISSION_KEY.test(key))) throw new Error("Admission was changed.");
      for (const key of added) await askEtcd(this.plane, "deleterange", { key: base64(key) });
      return added.length === 0 && (await apisOf(this.plane)) === this.#firstApis;
    };
    return waitFor("the server to be as new", isAsNew, 10_000).catch(() => false);
  }
}

async function revisionsIn(plane: ControlPlane): Promise<Revisions> {
  const range = { key: base64("/registry/"), range_end: base64("/registry0"), keys_only: true };
  const { kvs } = (await askEtcd(plane, "range", range)) as { kvs: { key: string; mod_revision: string }[] };
  const entries = kvs.map(({ key, mod_revision }) => [Buffer.from(key, "base64").toString(), mod_revision] as const);
  return new Map(entries.filter(([key]) => !OWN_KEY.test(key)));
}

/** Each document in which a deleted CRD lingers for a moment. Old servers have only OpenAPI v2. */
async function apisOf({ client }: ControlPlane): Promise<string> {
  const get = (path: string, accept = "application/json") =>
    client.request({ method: "GET", path, headers: { accept }, signal: AbortSignal.timeout(60_000) });
  const v3 = await get("/openapi/v3");
  const schemas = v3.status === 200 ? v3 : await get("/openapi/v2");
  return [await get("/apis"), await get("/apis", AGGREGATED_DISCOVERY), schemas].map(({ body }) => body).join();
}

async function askEtcd(plane: ControlPlane, method: string, body: object): Promise<unknown> {
  const response = await fetch(`${plane.etcdUrl}/v3/kv/${method}`, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`etcd refused ${method}: ${await response.text()}`);
  return response.json();
}

function base64(key: string): string {
  return Buffer.from(key).toString("base64");
}
