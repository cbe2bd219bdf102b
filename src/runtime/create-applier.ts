import { text, type Check } from "../base/arguments.js";
import type { JsonObject } from "../base/json.js";
import { kindConstructor } from "../builder/kind-constructor.js";
import { checkNamespaced } from "../builder/manifest.js";
import type { Applicable } from "../builder/resource-types.js";
import type { Identity } from "../cluster/identity.js";
import { collectionOf } from "../cluster/locator.js";
import type { Collection } from "../cluster/objects.js";
import { watchObjects } from "../cluster/watch.js";
import { Api } from "../http/api.js";
import type { Kind } from "../schema/kind.js";
import type { Applier, ListOptions } from "./applier.js";
import { assemble } from "./assemble.js";
import * as checks from "./call-checks.js";
import { readIntent } from "./intent/intent.js";
import { kindOf } from "./intent/kind-of.js";
import { readLive, readLiveAs } from "./intent/live-object.js";
import type { ApplierOptions, ApplyOptions, WriteSettings } from "./intent/options.js";
import { apply } from "./operations/apply.js";
import { diff } from "./operations/diff.js";
import { addFinalizer, removeFinalizer } from "./operations/finalizers.js";
import { migrate } from "./operations/migrate.js";
import { release } from "./operations/release.js";
import { applyAll } from "./operations/sets/apply-all.js";
import { deleteSet } from "./operations/sets/delete-set.js";
import { diffAll } from "./operations/sets/diff-all.js";
import { verdictOf, type Given } from "./operations/sets/members.js";
import type { SetSettings } from "./operations/sets/run-set.js";
import type { ApplyAllOptions } from "./operations/sets/types.js";
import { verify } from "./operations/verify.js";
import { DEFAULT_TIMEOUT, waitForOne } from "./operations/wait.js";
import { declaresConditions } from "./readiness/readiness.js";

/** Makes an applier. It connects on first use, by `kubeConfig`, `KUBECONFIG`, `~/.kube/config` or the pod's account. */
export function createApplier(options: ApplierOptions): Applier {
  const ignored: string[] = [];
  const checked = checks.applierOptions(options, "", { warn: (message) => ignored.push(message) });
  const api = new Api(checked);
  ignored.forEach(api.warn);
  return applierOn(api, checked);
}

/** An applier's methods as they are at run time, where any argument may be anything. */
type Unchecked = Record<keyof Applier, (...args: unknown[]) => unknown>;

/** The public edge: each method checks its arguments, and hands over to an operation. `own` is already checked. */
export function applierOn(api: Api, own: ApplierOptions): Applier {
  const parts = assemble(api, own);
  const { fillAtomicDefaults = true, migrateFrom = [] } = own;
  const context = { warn: parts.warn, inForce: own };
  const read = <Options>(check: Check<Options>, options: unknown): Options => check(options, "", context);

  // A list with no namespace covers all, so the applier's default is not in force there.
  const readListOptions = (options: unknown, { namespace }: Collection): ListOptions =>
    checks.listOptions(options, "", { ...context, inForce: { ...own, namespace } });

  const settled = <Options extends Pick<ApplyOptions, "fieldManager" | "force">>(
    options: Options,
  ): Options & WriteSettings => ({
    fieldManager: own.fieldManager,
    force: own.force ?? true,
    migrateFrom,
    ...options,
  });
  const settledForSet = ({ concurrency = 16, wait = false, ...options }: ApplyAllOptions): SetSettings => {
    const timeout = (typeof wait === "object" ? wait.timeout : undefined) ?? DEFAULT_TIMEOUT;
    return { ...settled(options), concurrency, wait: wait ? { timeout } : undefined };
  };
  const readConfigs = (configs: unknown): Given[] =>
    checks.configList(configs, "configs").flatMap((config, index) => {
      if (!config) return [];
      return {
        config: config as Applicable<unknown>,
        intent: readIntent(config, fillAtomicDefaults, `configs[${index}]`),
      };
    });

  // Each method is async, so that bad input rejects instead of throwing.
  const methods: Unchecked = {
    async apply(config, options) {
      return await apply(parts, readIntent(config, fillAtomicDefaults), settled(read(checks.applyOptions, options)));
    },
    async diff(config, options) {
      return (await diff(parts, readIntent(config, fillAtomicDefaults), settled(read(checks.diffOptions, options))))
        .plan;
    },
    async applyAll(configs, options) {
      return applyAll(parts, readConfigs(configs), settledForSet(read(checks.applyAllOptions, options)));
    },
    async diffAll(configs, options) {
      return diffAll(parts, readConfigs(configs), settledForSet(read(checks.applyAllOptions, options)));
    },
    async deleteSet(set, options) {
      const prune = checks.pruneOptions(set, "prune", context);
      return deleteSet(parts, prune, settledForSet(read(checks.deleteSetOptions, options)));
    },
    async get(constructor, name, namespace, options) {
      const { kind, identity } = readNamed(constructor, name, namespace);
      const { signal } = read(checks.plainOptions, options);
      return parts.reader.get(await parts.locator.locate(identity, kind, signal), signal);
    },
    async *list(constructor, namespace, options) {
      const collection = collectionOf(kindOf(constructor), checks.namespaceArgument(namespace, "namespace"));
      yield* parts.reader.list(collection, readListOptions(options, collection));
    },
    watch(constructor, namespace, options) {
      const collection = collectionOf(kindOf(constructor), checks.namespaceArgument(namespace, "namespace"));
      return watchObjects(api, collection, readListOptions(options, collection));
    },
    async waitFor(constructor, name, namespace, options) {
      const { kind, identity } = readNamed(constructor, name, namespace);
      const { until: given = "ready", timeout, signal } = read(checks.waitOptions, options);
      const until = typeof given === "string" ? given : (object: JsonObject) => verdictOf("until", given(object));
      const ref = await parts.locator.locate(identity, kind, signal);
      return waitForOne(api, { ref, until, expectsStatus: declaresConditions(kind) }, { timeout, signal });
    },
    async delete(constructor, name, namespace, options) {
      const { kind, identity } = readNamed(constructor, name, namespace);
      const deletion = read(checks.deleteOptions, options);
      return parts.writer.inTurn(identity, kind, { ...deletion, fieldManager: own.fieldManager }, (turn) =>
        turn.delete(deletion),
      );
    },
    async migrate(constructor, live, options) {
      const kind = kindOf(constructor);
      const known = readLiveAs(live, kind);
      const { from, next, ...rest } = read(checks.migrateOptions, options);
      const intent = next === undefined ? undefined : readIntent(next, fillAtomicDefaults, "next");
      return migrate(parts, kind, known, intent, { ...settled(rest), migrateFrom: from });
    },
    async release(constructor, live, paths, options) {
      const kind = kindOf(constructor);
      const settings = settled(read(checks.managerOptions, options));
      return release(parts, kind, readLiveAs(live, kind), checks.releasedPaths(paths, "paths"), settings);
    },
    async addFinalizer(live, finalizer, options) {
      return addFinalizer(
        parts,
        readLive(live),
        text(finalizer, "finalizer"),
        settled(read(checks.managerOptions, options)),
      );
    },
    async removeFinalizer(live, finalizer, options) {
      return removeFinalizer(
        parts,
        readLive(live),
        text(finalizer, "finalizer"),
        settled(read(checks.managerOptions, options)),
      );
    },
    async kind(apiVersion, kind, options) {
      const type = { apiVersion: text(apiVersion, "apiVersion"), kind: text(kind, "kind") };
      const { signal } = read(checks.plainOptions, options);
      parts.schemas.forget(type);
      return kindConstructor(await parts.schemas.require(type, signal));
    },
    async serves(kind, options) {
      const type = checks.typeArgument(kind, "kind");
      return (await parts.discovery.findNow(type, read(checks.plainOptions, options).signal)) !== undefined;
    },
    async verify(kinds, options) {
      return verify(parts, checks.kindList(kinds, "kinds"), read(checks.plainOptions, options).signal);
    },
    stats: () => ({ ...parts.counts, remembered: parts.memory.size }),
    close: () => api.close(),
  };
  // A server's reply is taken to have the type that was generated for its kind.
  return methods as Applier;
}

function readNamed(constructor: unknown, name: unknown, namespace: unknown): { kind: Kind; identity: Identity } {
  const kind = kindOf(constructor);
  const identity = {
    apiVersion: kind.apiVersion,
    kind: kind.kind,
    name: checks.nameArgument(name, "name"),
    namespace: checks.namespaceArgument(namespace, "namespace"),
  };
  // A namespace for a cluster-scoped kind shows that the caller has another object in mind.
  if (identity.namespace !== undefined) checkNamespaced(kind);
  return { kind, identity };
}
