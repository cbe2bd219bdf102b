import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { ClusterObject } from "../../builder/resource-types.js";
import type { TypeMeta } from "../../cluster/identity.js";
import { isAbsent } from "../../cluster/refusals.js";
import { ApiError } from "../../http/api-error.js";
import type { Applier } from "../../runtime/applier.js";
import { applyOptions, nameArgument, namespaceArgument, plainOptions } from "../../runtime/call-checks.js";
import { applierOn } from "../../runtime/create-applier.js";
import type { ApplyAllResult, ConfigResult } from "../../runtime/groups/types.js";
import type { Cache } from "../cache/cache.js";
import type { KindReads } from "../cache/reads.js";
import * as checks from "../checks.js";
import { applyChildren, type OnApplied } from "../children/apply-children.js";
import type { Controlled } from "../children/children.js";
import type { Events } from "../production/events.js";
import type { ReconcileLog } from "../production/log.js";
import type { Logger, ReconcileContext } from "../types.js";
import { Applies } from "./applies.js";
import { Lookups } from "./lookups.js";
import type { Reconcile } from "./reconcile.js";
import { Postponed, type SharedObjects } from "./shared-objects.js";

export interface ContextParts {
  readonly events: Events;
  readonly shared: SharedObjects;
}

/** What one call of `reconcile` or `cleanUp` is given. Its methods need no `this`, so it can be destructured. */
export function createContext(
  reconcile: Reconcile,
  controlled: Controlled,
  reads: readonly KindReads[],
  owner: ClusterObject,
  { events, shared }: ContextParts,
): ReconcileContext {
  const { core, signal, log } = reconcile;
  const { cache } = controlled;
  const lookups = new Lookups(reconcile, cache, reads);
  const applies = new Applies(reconcile, controlled, lookups, owner, shared);
  let hasChildren = false;
  let applier: Applier | undefined;
  const applyOnce = async (configs: unknown, given: unknown): Promise<ApplyAllResult> => {
    const options = checks.applyChildrenOptions(given, "", core.inForce);
    if (owner.metadata.deletionTimestamp) {
      throw new InvalidConfigError("", "An object that is being deleted gets no children. They go with it.");
    }
    if (options.dryRun) return applyChildren(core, controlled, owner, configs, options).then(log.saw);
    if (hasChildren) {
      const problem =
        "applyChildren was called twice in one reconcile, and each call would delete the other's children.";
      throw new InvalidConfigError("", `${problem} Pass them all in one list.`);
    }
    hasChildren = true;
    const onApplied: OnApplied = (result, judge) => {
      log.saw(result);
      if (controlled.judgesChildren) reconcile.children = judge();
      if (lacksOnlyOptionalKinds(result, cache)) throw new Postponed("An optional kind is going away.");
    };
    return applyChildren(core, controlled, owner, configs, options, onApplied).catch((error: unknown) => {
      hasChildren = false;
      throw error;
    });
  };
  const context = {
    applyChildren: (configs: unknown, options?: unknown) =>
      reconcile.run("applyChildren", () => applyOnce(configs, options).then(withOwnObjects)),
    applyStatus: (config: unknown) =>
      reconcile.run("applyStatus", () => applies.applyStatus(config).then(withOwnObject)),
    apply: (config: unknown, options?: unknown) =>
      reconcile.run("apply", () =>
        applies
          .apply(core.readIntent(config, "config"), core.read(applyOptions, options))
          .then(log.saw)
          .then(withOwnObject),
      ),
    ...watched(reconcile, {
      async get(given: unknown, name: unknown, namespace?: unknown, options?: unknown) {
        const kind = checks.kindArgument(given, "kind");
        const place = {
          name: nameArgument(name, "name"),
          namespace: namespaceArgument(namespace, "namespace") ?? owner.metadata.namespace,
        };
        return lookups.get(kind, place, plainOptions(options, "", core.inForce));
      },
      async list(given: unknown, namespace?: unknown, options?: unknown) {
        const place = namespaceArgument(namespace, "namespace");
        return lookups.list(checks.kindArgument(given, "kind"), place, checks.listOptions(options, ""));
      },
    }),
    record(event: unknown) {
      const input = checks.eventInput(event, "");
      if (!signal.aborted) events.record(owner, input);
    },
    get applier(): Applier {
      // The connections are the operator's.
      return (applier ??= { ...watched(reconcile, applierOn(core), "applier."), close: () => Promise.resolve() });
    },
    get log(): Logger {
      return log.logger;
    },
    causes: log.causes,
    signal,
  } satisfies Record<keyof ReconcileContext, unknown>;
  // A cached object is taken to have the type that was generated for its kind.
  return context as unknown as ReconcileContext;
}

/** While a CRD is being deleted, its objects go and cannot be created. The watch is about to find the kind missing. */
function lacksOnlyOptionalKinds({ results, errors }: ApplyAllResult, { watches }: Cache): boolean {
  const isLeaving = ({ config, error }: ConfigResult): boolean =>
    error instanceof ApiError &&
    watches.isOptional(config.toJSON() as TypeMeta) &&
    ((error.status === 404 && !isAbsent(error)) || error.message.includes("definition is terminating"));
  return errors.length > 0 && results.filter(isLeaving).length === errors.length;
}

/** The same methods, of which none ends the process by being cut short, or gives a Secret that the log does not know. */
function watched<Methods extends object>(reconcile: Reconcile, methods: Methods, prefix = ""): Methods {
  const entries = Object.entries(methods as Record<string, (...args: unknown[]) => unknown>);
  return Object.fromEntries(
    entries.map(([name, method]) => [
      name,
      (...args: unknown[]) => reconcile.watch(prefix + name, shownTo(reconcile.log, method(...args))),
    ]),
  ) as Methods;
}

function shownTo(log: ReconcileLog, result: unknown): unknown {
  if (result instanceof Promise) return result.then(log.saw);
  if (typeof result !== "object" || result === null || !(Symbol.asyncIterator in result)) return result;
  // In place, since a watch has its own `return`.
  const items = result as AsyncGenerator;
  const next = items.next.bind(items);
  items.next = () => next().then(log.saw);
  return items;
}

/** A skipped apply gives the cache's frozen object, and a result is the caller's to change. Few are looked at, so it is copied then. */
function withOwnObject<Result extends { readonly object?: unknown }>(result: Result): Result {
  let { object } = result;
  if (!object || !Object.isFrozen(object)) return result;
  return {
    ...result,
    get object(): unknown {
      return (object = thawed(object));
    },
  };
}

function withOwnObjects(result: ApplyAllResult): ApplyAllResult {
  const get: ApplyAllResult["get"] = (...named) => thawed(result.get(...named));
  const own = { ...result, results: result.results.map(withOwnObject), get };
  return Object.defineProperty(own, "get", { enumerable: false });
}

function thawed<Value>(value: Value): Value {
  return Object.isFrozen(value) ? structuredClone(value) : value;
}
