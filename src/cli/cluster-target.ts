import { Api } from "../http/api.js";
import { assemble } from "../runtime/assemble.js";
import type { Parts } from "../runtime/operations/parts.js";
import type { Resource } from "../cluster/discovery.js";
import { absent } from "../cluster/refusals.js";
import { UnsupportedServerError } from "../runtime/strategy/server-support.js";
import { ApiError } from "../http/api-error.js";
import type { ClusterAccess } from "../generator/loader/cluster-api.js";
import { InputError } from "../reader/input-error.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import type { JsonObject } from "../base/json.js";
import { findResource } from "../tools/find-resource.js";
import { servedVersions } from "../cluster/served-resources.js";
import { warn } from "./terminal.js";

export interface TargetFlags extends ClusterAccess {
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
}

/** What a command's `KIND[/NAME]` and flags point at. */
export interface Target {
  readonly connection: Parts;
  readonly resource: Resource;
  readonly name: string | undefined;
  /** Undefined for all namespaces, and for a cluster-scoped kind. */
  readonly namespace: string | undefined;
}

/** Runs a task on a cluster. Whatever the cluster refuses becomes an `InputError`. */
export async function withTarget<Result>(
  text: string,
  flags: TargetFlags,
  task: (target: Target) => Promise<Result>,
): Promise<Result> {
  const [, kind, name] = /^([^/]+)(?:\/([^/]+))?$/.exec(text) ?? [];
  if (kind === undefined) throw new InputError(`${JSON.stringify(text)} is not KIND or KIND/NAME, as in deploy/web.`);
  const warned = new Set<string>();
  const api = new Api({
    kubeConfigFile: flags.kubeconfig,
    context: flags.context,
    // A person is waiting, so it gives up sooner than an operator would.
    retry: { deadline: 3000, maxDelay: 1000 },
    onWarning: (message) => warned.size < warned.add(message).size && warn(message),
  });
  // Every write names its own manager.
  const connection = assemble(api, { fieldManager: "gen-applyconfig" });
  try {
    const resource = findResource(await servedVersions(connection.api), kind);
    const inOne = resource.namespaced && !flags.allNamespaces;
    const namespace = inOne ? (flags.namespace ?? (await connection.api.defaultNamespace())) : undefined;
    return await task({ connection, resource, name, namespace });
  } catch (error) {
    const refused = [ApiError, UnsupportedServerError, InvalidConfigError].some((type) => error instanceof type);
    throw refused ? new InputError((error as Error).message) : error;
  } finally {
    await connection.api.close();
  }
}

/** The one object that a target names. */
export async function readTarget({ connection, resource, name = "", namespace }: Target): Promise<JsonObject> {
  const ref = { ...resource, name, namespace };
  const object = await connection.reader.get(ref, undefined);
  if (!object) throw absent(ref);
  return object;
}
