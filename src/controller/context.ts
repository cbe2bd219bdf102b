import { optional, text } from "../base/arguments.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import { deepFreeze } from "../base/json.js";
import { ONLY_IF_ABSENT } from "../cluster/identity.js";
import { isStale } from "../cluster/refusals.js";
import type { ApplyOptions, ApplyResult, CallOptions, ClusterObject, ListOptions } from "../index.js";
import * as checks from "./checks.js";
import { applyChildren } from "./children.js";
import type { Events } from "./events.js";
import type { Family } from "./family.js";
import { asConfig, describe, isSameType, type AnyKind, type Config } from "./objects.js";
import type { ApplyChildrenOptions, ReconcileContext } from "./types.js";

/** What one call of `reconcile` or `cleanUp` is given. Its methods need no `this`, so it can be destructured. */
export function createContext(family: Family, events: Events): ReconcileContext {
  const { owner, run } = family;
  let hasChildren = false;
  const context = {
    async applyChildren(configs: unknown, given?: ApplyChildrenOptions) {
      const list = checks.configList(configs, "configs");
      const options = checks.applyChildrenOptions(given);
      if (owner.metadata.deletionTimestamp) {
        throw new InvalidConfigError("", "An object that is being deleted gets no children. They go with it.");
      }
      if (options.dryRun) return applyChildren(family, list, options);
      if (hasChildren) {
        const problem =
          "applyChildren was called twice in one reconcile, and each call would delete the other's children.";
        throw new InvalidConfigError("", `${problem} Pass them all in one list.`);
      }
      hasChildren = true;
      return applyChildren(family, list, options).catch((error: unknown) => {
        hasChildren = false;
        throw error;
      });
    },
    applyStatus: async (config: unknown) => apply(family, asStatusOf(family, asConfig(config, "config"))),
    apply: async (config: unknown, options?: ApplyOptions) => apply(family, asConfig(config, "config"), options),
    get: async (kind: unknown, name: unknown, namespace?: unknown, options?: CallOptions) =>
      get(family, checks.kindArgument(kind, "kind"), text(name, "name"), namespaceArgument(namespace), options),
    list: async (kind: unknown, namespace?: unknown, options?: unknown) =>
      list(family, checks.kindArgument(kind, "kind"), namespaceArgument(namespace), checks.listOptions(options, "")),
    record(event: unknown) {
      const input = checks.eventInput(event, "");
      if (!run.signal.aborted) events.record(owner, input);
    },
    applier: run.applier,
    signal: run.signal,
  } satisfies Record<keyof ReconcileContext, unknown>;
  // A cached object is taken to have the type that was generated for its kind.
  return context as ReconcileContext;
}

function namespaceArgument(value: unknown): string | undefined {
  return optional(text)(value, "namespace");
}

function asStatusOf({ kind, owner }: Family, config: Config): Config {
  const { apiVersion, kind: kindName, metadata, status, ...rest } = config.toJSON();
  const { name, namespace, uid } = owner.metadata;
  const isOwner =
    isSameType({ apiVersion, kind: kindName }, kind) &&
    metadata.name === name &&
    (metadata.namespace ?? namespace) === namespace &&
    (metadata.uid ?? uid) === uid;
  if (!isOwner) {
    const problem = `this is for ${describe(kindName, metadata)}, not for the ${describe(kind.kind, owner.metadata)}`;
    throw new InvalidConfigError("config", `${problem} that is being reconciled. Use context.apply.`);
  }
  if (Object.keys(rest).length > 0) {
    throw new InvalidConfigError("config", `this holds more than a status. Start from ${kind.kind}.status().`);
  }
  return config.merge({ metadata: { namespace, uid } });
}

/** The write names the cached version, which proves that its reply holds nobody else's change. */
async function apply(
  { cache, run }: Family,
  config: Config,
  options?: ApplyOptions,
): Promise<ApplyResult<ClusterObject>> {
  const plain = config.toJSON();
  const { metadata } = plain;
  const kind = cache.kindOf(plain);
  const isPlaced = kind?.namespaced === (metadata.namespace !== undefined);
  if (!isPlaced || options?.live) return run.applier.apply(config, options);

  const cached = cache.get(kind, metadata);
  // A namesake's version would let a status through, since a server ignores the uid there.
  const live = metadata.uid && metadata.uid !== cached?.metadata.uid ? undefined : cached;
  const settings = { ...options, live };
  const isAbsent = !live && !metadata.uid && cache.holdsAll(kind, metadata.namespace);
  const version = isAbsent ? ONLY_IF_ABSENT : live?.metadata.resourceVersion;
  if (version === undefined || metadata.resourceVersion !== undefined) return run.applier.apply(config, settings);
  try {
    return await run.applier.apply(config.withResourceVersion(version), settings);
  } catch (error) {
    if (!isStale(error)) throw error;
    return run.applier.apply(config, settings);
  }
}

async function get(
  { cache, owner, run }: Family,
  kind: AnyKind,
  name: string,
  given: string | undefined,
  options: CallOptions | undefined,
): Promise<ClusterObject | undefined> {
  const namespace = given ?? (kind.namespaced ? owner.metadata.namespace : undefined);
  const cached = cache.get(kind, { name, namespace });
  const isKnown = cached ?? (kind.namespaced === (namespace !== undefined) && cache.holdsAll(kind, namespace));
  return deepFreeze(isKnown ? cached : await run.applier.get(kind, name, namespace, options));
}

async function list(
  { cache, run }: Family,
  kind: AnyKind,
  namespace: string | undefined,
  options: ListOptions,
): Promise<ClusterObject[]> {
  const fitsCache = !options.fieldSelector && (kind.namespaced || namespace === undefined);
  const cached = fitsCache ? cache.list(kind, namespace, options.labelSelector) : undefined;
  if (cached) return cached.map(deepFreeze);
  const objects: ClusterObject[] = [];
  for (const each of namespace === undefined ? cache.namespacesOf(kind) : [namespace]) {
    for await (const object of run.applier.list(kind, each, options)) objects.push(deepFreeze(object));
  }
  return objects;
}
