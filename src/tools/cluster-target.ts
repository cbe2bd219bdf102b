import { InvalidConfigError } from "../base/invalid-config-error.js";
import type { JsonObject } from "../base/json.js";
import type { Resource } from "../cluster/discovery.js";
import { Objects } from "../cluster/objects.js";
import { absent } from "../cluster/refusals.js";
import { servedVersions } from "../cluster/served-resources.js";
import { UnsupportedServerError } from "../cluster/server-support.js";
import type { ClusterAccess } from "../generator/loader/cluster-api.js";
import { ApiError } from "../http/api-error.js";
import { Api } from "../http/api.js";
import { InputError } from "../reader/input-error.js";
import { findResource } from "./find-resource.js";

export interface TargetOptions extends ClusterAccess {
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  /** Gets each warning once. */
  readonly onWarning: (message: string) => void;
}

/** What a command's `KIND[/NAME]` and flags point at. */
export interface Target {
  readonly api: Api;
  readonly resource: Resource;
  readonly name: string | undefined;
  /** Undefined for all namespaces, and for a cluster-scoped kind. */
  readonly namespace: string | undefined;
}

/** Runs a task on a cluster. Whatever the cluster refuses becomes an `InputError`. */
export async function withTarget<Result>(
  text: string,
  options: TargetOptions,
  task: (target: Target) => Promise<Result>,
): Promise<Result> {
  const [, kind, name] = /^([^/]+)(?:\/([^/]+))?$/.exec(text) ?? [];
  if (kind === undefined) throw new InputError(`${JSON.stringify(text)} is not KIND or KIND/NAME, as in deploy/web.`);
  const warned = new Set<string>();
  const api = new Api({
    kubeConfigFile: options.kubeconfig,
    context: options.context,
    // A person is waiting, so it gives up sooner than an operator would.
    retry: { deadline: 3000, maxDelay: 1000 },
    onWarning(message) {
      if (!warned.has(message)) options.onWarning(message);
      warned.add(message);
    },
  });
  try {
    const resource = findResource(await servedVersions(api), kind);
    if (!resource.namespaced && options.namespace !== undefined && name === undefined) {
      options.onWarning(`${resource.kind} is cluster-scoped, so --namespace does not narrow the choice.`);
    }
    const inOneNamespace = resource.namespaced && !options.allNamespaces;
    const namespace = inOneNamespace ? (options.namespace ?? (await api.defaultNamespace())) : undefined;
    return await task({ api, resource, name, namespace });
  } catch (error) {
    throw asInputError(error);
  } finally {
    await api.close();
  }
}

/** A refusal by the runtime or the server is bad input to a command. Anything else is left as it is. */
export function asInputError(error: unknown): unknown {
  const isRefusal =
    error instanceof ApiError || error instanceof UnsupportedServerError || error instanceof InvalidConfigError;
  return isRefusal ? new InputError(error.message) : error;
}

/** The one object that a target names. */
export async function readTarget({ api, resource, name = "", namespace }: Target): Promise<JsonObject> {
  const ref = { ...resource, name, namespace };
  const object = await new Objects(api).get(ref, undefined);
  if (!object) throw absent(ref);
  return object;
}
