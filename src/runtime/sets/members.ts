import type { Applicable } from "../../builder/resource-types.js";
import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { objectKey, type Connection } from "../connection.js";
import { describeObject, type Identity } from "../live-object.js";
import type { Resource } from "../../cluster/discovery.js";
import { readIntent, type Intent } from "../wire/intent.js";
import { definedBy, isCrd } from "./established.js";

/** One config of an `applyAll`. */
export interface Member {
  readonly config: Applicable<unknown>;
  readonly intent: Intent;
  /** With the namespace that it will have. */
  readonly identity: Identity;
  /** Undefined if its kind is not served yet. */
  readonly resource: Resource | undefined;
}

/** Reads and places every config before anything is written, and refuses two for the same thing. */
export async function readMembers(
  connection: Connection,
  configs: Iterable<Applicable<unknown>>,
  signal: AbortSignal | undefined,
): Promise<Member[]> {
  const read = Array.from(configs, (config) => ({
    config,
    intent: readIntent(config, connection.settings.fillAtomicDefaults),
  }));
  const crds = read
    .filter(({ intent }) => isCrd(intent.identity) && !intent.subresource)
    .map(({ intent }) => definedBy(intent.body));
  const resources = new Map<string, Resource | undefined>();
  const seen = new Set<string>();
  const members: Member[] = [];
  for (const { config, intent } of read) {
    const { apiVersion, kind, namespace } = intent.identity;
    const type = `${apiVersion} ${kind}`;
    const coming = crds.find((crd) => crd.kind === kind && crd.apiVersions.includes(apiVersion));
    if (!intent.kind && !coming && !resources.has(type))
      resources.set(type, await connection.discovery.find(intent.identity, signal));
    const resource = coming ? undefined : (intent.kind ?? resources.get(type));
    const namespaced = (coming ?? resource)?.namespaced ?? namespace !== undefined;
    const identity = {
      ...intent.identity,
      namespace: namespaced ? (namespace ?? (await connection.api.defaultNamespace())) : undefined,
    };

    const key = `${objectKey(identity)}/${intent.subresource ?? ""}`;
    if (seen.has(key)) {
      const problem = "Each would remove the other's fields, so merge them into one.";
      throw new InvalidConfigError("", `There are two configs for ${describeObject(identity)}. ${problem}`);
    }
    seen.add(key);
    members.push({ config, intent, identity, resource });
  }
  return members;
}

export function isNamespace({ apiVersion, kind }: Identity): boolean {
  return kind === "Namespace" && apiVersion === "v1";
}

/** What others need comes first; a subresource needs its object. */
export function inStages(members: readonly Member[]): Member[][] {
  const stageOf = ({ intent }: Member): number =>
    intent.subresource ? 2 : isNamespace(intent.identity) || isCrd(intent.identity) ? 0 : 1;
  return [0, 1, 2].map((stage) => members.filter((item) => stageOf(item) === stage));
}
