import { text } from "../base/arguments.js";
import { ENVIRONMENT, environmentOf } from "../base/environment.js";
import type { JsonObject } from "../base/json.js";
import { kindConstructor } from "../builder/kind-constructor.js";
import { checkNamespaced } from "../builder/manifest.js";
import { collectionOf } from "../cluster/discovery.js";
import type { Identity } from "../cluster/identity.js";
import type { Collection } from "../cluster/objects.js";
import { watchObjects } from "../cluster/watch.js";
import { Api } from "../http/api.js";
import type { Kind } from "../schema/kind.js";
import type { Applier, ListOptions } from "./applier.js";
import { Core } from "./core.js";
import { ApplyAllError } from "./groups/apply-all-error.js";
import { applyAll } from "./groups/apply-all.js";
import { deleteSet, onSet, type SetSettings } from "./groups/apply-set/calls.js";
import { diffAll } from "./groups/diff-all.js";
import { verdictOf } from "./groups/members.js";
import { kindOf } from "./intent/kind-of.js";
import { readLive, readLiveAs } from "./intent/live-object.js";
import type { ApplierOptions } from "./intent/options.js";
import { apply } from "./operations/apply.js";
import { diff } from "./operations/diff.js";
import { addFinalizer, removeFinalizer } from "./operations/finalizers.js";
import { migrate } from "./operations/migrate.js";
import { release } from "./operations/release.js";
import { verify } from "./operations/verify.js";
import { waitForOne } from "./operations/wait.js";
import { combineRules } from "./readiness/own-rules.js";
import { declaresConditions } from "./readiness/readiness.js";
import * as checks from "./call-checks.js";

/** Makes an applier. It connects on first use, by `kubeConfig`, `KUBECONFIG`, `~/.kube/config` or the pod's account. */
export function createApplier(options: ApplierOptions): Applier {
  const checked = checks.applierOptions(options, "");
  return applierOn(Core.on(new Api({ ...checked, [ENVIRONMENT]: environmentOf(options) }), checked, options));
}

/** An applier's methods as they are at run time, where any argument may be anything. */
type Unchecked = Record<keyof Applier, (...args: unknown[]) => unknown>;

/** The public edge: each method checks its arguments, and hands over to an operation. */
export function applierOn(core: Core): Applier {
  const { parts, inForce } = core;
  const { api } = parts;
  // A list with no namespace covers all, so the applier's default is not in force there.
  const readListOptions = (options: unknown, { namespace }: Collection): ListOptions =>
    core.settings(checks.listOptions(options, "", { ...inForce, namespace }));
  const readSetOptions = (options: unknown): SetSettings => {
    const checked = checks.applyAllOptions(options, "", inForce);
    return core.groupSettings(checked, checked.prune !== undefined);
  };

  // Each method is async, so that bad input rejects instead of throwing.
  const methods: Unchecked = {
    async apply(config, options) {
      return await apply(parts, core.readIntent(config), core.read(checks.applyOptions, options));
    },
    async diff(config, options) {
      return (await diff(parts, core.readIntent(config), core.read(checks.diffOptions, options))).plan;
    },
    async applyAll(configs, options) {
      const result = await onSet(parts, core.readConfigs(configs), readSetOptions(options), applyAll);
      if (result.errors.length > 0) throw new ApplyAllError("applyAll", result);
      return result;
    },
    async diffAll(configs, options) {
      const given = core.readConfigs(configs);
      const rehearsed = { dryRun: true, live: undefined, onProgress: undefined };
      return onSet(parts, given, { ...readSetOptions(options), ...rehearsed }, diffAll);
    },
    async deleteSet(set, options) {
      const prune = checks.pruneOptions(set, "prune");
      return deleteSet(parts, prune, core.groupSettings(checks.deleteSetOptions(options, "", inForce), true));
    },
    async get(constructor, name, namespace, options) {
      const { kind, identity } = readNamed(constructor, name, namespace);
      const { signal } = core.read(checks.plainOptions, options);
      return parts.reader.get(await parts.discovery.locate(identity, kind, signal), signal);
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
      const { until: given = "ready", readiness, timeout, signal } = core.read(checks.waitOptions, options);
      const until = typeof given === "string" ? given : (object: JsonObject) => verdictOf("until", given(object));
      const ref = await parts.discovery.locate(identity, kind, signal);
      const target = {
        ref,
        until,
        expectsStatus: declaresConditions(kind),
        readiness: combineRules(readiness, core.options.readiness),
        written: { resourceVersion: parts.writer.versionOf(ref) },
      };
      return waitForOne(api, target, { timeout, signal });
    },
    async delete(constructor, name, namespace, options) {
      const { kind, identity } = readNamed(constructor, name, namespace);
      const deletion = core.read(checks.deleteOptions, options);
      return parts.writer.inTurn(identity, kind, deletion, (turn) => turn.delete(deletion));
    },
    async migrate(constructor, live, options) {
      const kind = kindOf(constructor);
      const known = readLiveAs(live, kind);
      const { from, next, ...rest } = core.read(checks.migrateOptions, options);
      const intent = next === undefined ? undefined : core.readIntent(next, "next");
      return migrate(parts, kind, known, intent, { ...rest, migrateFrom: from });
    },
    async release(constructor, live, paths, options) {
      const kind = kindOf(constructor);
      const settings = core.read(checks.managerOptions, options);
      return release(parts, kind, readLiveAs(live, kind), checks.releasedPaths(paths, "paths"), settings);
    },
    async addFinalizer(live, finalizer, options) {
      const settings = core.read(checks.managerOptions, options);
      return addFinalizer(parts, readLive(live), text(finalizer, "finalizer"), settings);
    },
    async removeFinalizer(live, finalizer, options) {
      const settings = core.read(checks.managerOptions, options);
      return removeFinalizer(parts, readLive(live), text(finalizer, "finalizer"), settings);
    },
    async kind(apiVersion, kind, options) {
      const type = { apiVersion: text(apiVersion, "apiVersion"), kind: text(kind, "kind") };
      const { signal } = core.read(checks.plainOptions, options);
      parts.schemas.forget(type);
      return kindConstructor(await parts.schemas.require(type, signal));
    },
    async serves(kind, options) {
      const type = checks.typeArgument(kind, "kind");
      return (await parts.discovery.findNow(type, core.read(checks.plainOptions, options).signal)) !== undefined;
    },
    async verify(kinds, options) {
      return verify(parts, checks.kindList(kinds, "kinds"), core.read(checks.plainOptions, options).signal);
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
