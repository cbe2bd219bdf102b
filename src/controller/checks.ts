// What each function of an operator accepts.
import {
  abortSignal,
  anyText,
  callback,
  checkThat,
  flag,
  isRecord,
  iterableOf,
  listOf,
  matching,
  milliseconds,
  oneOf,
  optional,
  optionsOf,
  refuseArgument,
  text,
  wholeNumber,
  type Check,
} from "../base/arguments.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import { readLabelSelector } from "../base/label-selector.js";
import type { ClusterObject } from "../builder/resource-types.js";
import { groupKindOf } from "../cluster/identity.js";
import type { ListOptions } from "../runtime/applier.js";
import { applierChecks, callOptions, groupChecks, keepChecks, NOT_OF_GROUPS } from "../runtime/call-checks.js";
import type { AnyKind } from "./objects.js";
import type { LeaseSettings } from "./production/lease.js";
import type {
  ApplyChildrenOptions,
  ControllerOptions,
  EventInput,
  Finalizer,
  LeaderElectionOptions,
  Logger,
  ObjectName,
  OperatorOptions,
  PolicyRule,
  RbacOptions,
  ReconcileResult,
  ServerOptions,
} from "./types.js";

const namespaceName = matching(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, 'the name of one namespace, as in "prod"');

function objectsName(kind: string): Check<string> {
  return matching(/^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/, `the name of ${kind}, as in "web-operator"`);
}

export const kindArgument = checkThat<AnyKind>(
  "the constructor of a kind, such as Deployment",
  (value) => typeof value === "function" && "~kind" in value,
);

const namespaces: Check<string[]> = (value, path) => {
  const names = listOf(namespaceName, 'an array, as in ["prod"]')(value, path);
  if (names.length === 0) throw new InvalidConfigError(path, "empty. Leave it out to watch all namespaces.");
  return [...new Set(names)];
};

const electionOptions = optionsOf<LeaderElectionOptions>({
  name: objectsName("a Lease"),
  namespace: namespaceName,
  leaseDuration: milliseconds(1000),
  renewDeadline: milliseconds(),
  retryPeriod: milliseconds(),
});

export type Election = Omit<LeaseSettings, "name"> & Pick<LeaderElectionOptions, "name">;

export const leaderElection: Check<Election | false> = (value, path) => {
  if (value === false) return false;
  const given = electionOptions(value === true ? {} : value, path);
  const { leaseDuration = 15_000, renewDeadline = 10_000, retryPeriod = 2000 } = given;
  if (leaseDuration > renewDeadline && renewDeadline > retryPeriod) {
    return { ...given, leaseDuration, renewDeadline, retryPeriod };
  }
  const times = `leaseDuration (${leaseDuration}), renewDeadline (${renewDeadline}) and retryPeriod (${retryPeriod})`;
  throw new InvalidConfigError(path, `each of ${times} must be longer than the next.`);
};

export interface CheckedOptions extends OperatorOptions {
  readonly leaderElection?: Election | false;
}

const kindList: Check<AnyKind[]> = (value, path) => {
  const kinds = [...new Set(listOf(kindArgument, "an array of kinds, as in [Deployment]")(value, path))];
  const twice = kinds.map(groupKindOf).find((name, index, names) => names.indexOf(name) !== index);
  if (twice) throw new InvalidConfigError(path, `${twice} is there twice. Name one version of it.`);
  return kinds;
};

const logger = checkThat<Logger>("a logger such as pino's, with debug, info, warn, error and child", (value) =>
  ["debug", "info", "warn", "error", "child"].every((name) => typeof Reflect.get(Object(value), name) === "function"),
);

const port = checkThat<number>(
  "a number from 0 to 65535",
  (value) => Number.isInteger(value) && Number(value) >= 0 && Number(value) <= 65_535,
);
const server = optionsOf<ServerOptions>({ port, host: text }, { required: ["port"] });

export const operatorOptions = optionsOf<CheckedOptions>(
  { ...applierChecks, namespaces, leaderElection, onError: callback, logger, server, optional: kindList },
  { required: ["fieldManager"] },
);

const labelSelector: Check<string> = (value, path) => {
  const selector = anyText(value, path).trim();
  readLabelSelector(selector, path);
  return selector;
};

const finalizer = optionsOf<Finalizer<ClusterObject>>(
  {
    name: matching(
      /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?\/[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/,
      'a name with a domain, as in "example.com/clean-up"',
    ),
    cleanUp: callback,
  },
  { required: ["name", "cleanUp"] },
);

export const controllerOptions = optionsOf<ControllerOptions<ClusterObject>>(
  {
    owns: kindList,
    reads: kindList,
    conditions: flag,
    labelSelector,
    resync: milliseconds(),
    concurrency: wholeNumber(1),
    timeout: milliseconds(),
    finalizer,
    reconcile: callback,
  },
  {
    required: ["reconcile"],
    instead: new Map([["yieldAfter", 'Remove it, raise "concurrency" to what should run at once, and set "timeout".']]),
  },
);

export const watchesOptions = optionsOf<{ labelSelector?: string }>({ labelSelector });
export const listOptions = optionsOf<ListOptions>({ labelSelector, fieldSelector: anyText, signal: abortSignal });

export const objectName: Check<ObjectName> = (value, path) => {
  const named = isRecord(value) && isRecord(value.metadata) ? value.metadata : value;
  if (!isRecord(named)) refuseArgument(path, "{ name, namespace }", named);
  return { name: text(named.name, `${path}.name`), namespace: optional(text)(named.namespace, `${path}.namespace`) };
};

export const affectedObjects = iterableOf(objectName, "a list of { name, namespace }");
export const stopOptions = optionsOf<{ timeout?: number }>({ timeout: milliseconds(0) });

const names = listOf(anyText, 'an array, as in ["get"]');
const rules = listOf(
  optionsOf<PolicyRule>(
    { apiGroups: names, resources: names, resourceNames: names, nonResourceURLs: names, verbs: names },
    { required: ["verbs"] },
  ),
);

export const rbacOptions = optionsOf<RbacOptions>(
  { name: objectsName("a ServiceAccount"), namespace: namespaceName, rules, clusterRules: rules },
  { required: ["name", "namespace"] },
);

export const applyChildrenOptions = callOptions<ApplyChildrenOptions>(
  { ...groupChecks, ...keepChecks },
  ...NOT_OF_GROUPS,
  "prune",
  "live",
);

export const eventInput = optionsOf<EventInput>(
  {
    type: oneOf("Normal", "Warning"),
    reason: matching(/^.{1,128}$/, 'a word of at most 128 characters, as in "Created"'),
    message: anyText,
  },
  { required: ["reason"] },
);

const resultOptions = optionsOf<ReconcileResult>({ requeueAfter: milliseconds(0) });

/** A short function often returns whatever its last call did, so only keys that speak of another run are checked. */
export function requeueAfterOf(result: unknown, path: string): number | undefined {
  if (typeof result === "number") refuseArgument(path, "{ requeueAfter } or nothing", result);
  const wishes = Object.entries(isRecord(result) ? result : {}).filter(([key]) => /^(requ[eu]{2}|retry)/i.test(key));
  return resultOptions(Object.fromEntries(wishes), path).requeueAfter;
}
