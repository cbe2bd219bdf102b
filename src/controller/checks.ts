// What each function of an operator accepts.
import {
  advise,
  anyText,
  callback,
  checkThat,
  flag,
  isRecord,
  iterableOf,
  listOf,
  milliseconds,
} from "../base/arguments.js";
import { oneOf, optional, optionsOf, refuseArgument, text, wholeNumber, type Check } from "../base/arguments.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import { NOT_A_SELECTOR, readLabelSelector } from "../base/label-selector.js";
import { groupKindOf } from "../cluster/identity.js";
import type { ApplierOptions, ClusterObject, ListOptions } from "../index.js";
import type { LeaseSettings } from "./lease.js";
import type { AnyKind } from "./objects.js";
import type { ApplyChildrenOptions, ControllerOptions, EventInput, Finalizer, LeaderElectionOptions } from "./types.js";
import type { ObjectName, OperatorOptions, ReconcileResult } from "./types.js";

function matching(pattern: RegExp, expected: string): Check<string> {
  return checkThat(expected, (value) => typeof value === "string" && pattern.test(value));
}

const unchecked: Check<unknown> = (value) => value;
const namespaceName = matching(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, 'the name of one namespace, as in "prod"');

export const kindArgument = checkThat<AnyKind>(
  "the constructor of a kind, such as Deployment",
  (value) => typeof value === "function" && "~kind" in value,
);

const namespaces: Check<string[]> = (value, path) => {
  const names = listOf(namespaceName, 'an array, as in ["prod"]')(value, path);
  if (names.length === 0) throw new InvalidConfigError(path, "empty. Leave it out to watch all namespaces.");
  return [...new Set(names)];
};

const electionOptions = optionsOf<LeaderElectionOptions>(
  {
    name: matching(/^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/, 'the name of a Lease, as in "web-operator"'),
    namespace: namespaceName,
    leaseDuration: milliseconds(1000),
    renewDeadline: milliseconds(),
    retryPeriod: milliseconds(),
  },
  { required: ["name"], refused: advise('Write "leaseDuration", in milliseconds.', "leaseDurationSeconds") },
);

const leaderElection: Check<LeaseSettings> = (value, path) => {
  if (!isRecord(value)) refuseArgument(path, "{ name, namespace }", value);
  const given = electionOptions(value, path);
  const { leaseDuration = 15_000, renewDeadline = 10_000, retryPeriod = 2000 } = given;
  if (leaseDuration > renewDeadline && renewDeadline > retryPeriod) {
    return { ...given, leaseDuration, renewDeadline, retryPeriod };
  }
  const times = `leaseDuration (${leaseDuration}), renewDeadline (${renewDeadline}) and retryPeriod (${retryPeriod})`;
  throw new InvalidConfigError(path, `each of ${times} must be longer than the next.`);
};

export interface OwnOptions extends Pick<OperatorOptions, "namespaces" | "onError"> {
  readonly leaderElection?: LeaseSettings;
}

const ownOptions = optionsOf<OwnOptions>(
  { namespaces, leaderElection, onError: callback },
  {
    ignored: ["namespace"],
    refused: {
      ...advise('Write "namespaces".', "watchNamespace", "watchNamespaces"),
      ...advise('Write "leaderElection: { name, namespace }".', "leaderElect", "lease", "leader"),
      ...advise("It is an option of operator.control.", "concurrency", "owns", "finalizer", "reconcile"),
    },
  },
);

/** The applier checks the rest, and warns of what neither knows. */
export function splitOptions(options: OperatorOptions): { own: OwnOptions; rest: ApplierOptions } {
  const own = ownOptions(options, "", { warn: () => {} });
  const { namespaces, leaderElection, onError, ...rest } = options ?? {};
  return { own, rest };
}

const owns: Check<AnyKind[]> = (value, path) => {
  const kinds = [...new Set(listOf(kindArgument, "an array of kinds, as in [Deployment]")(value, path))];
  const twice = kinds.map(groupKindOf).find((name, index, names) => names.indexOf(name) !== index);
  if (twice) throw new InvalidConfigError(path, `${twice} is there twice. Name one version of it.`);
  return kinds;
};

const finalizerOptions = optionsOf<Finalizer<ClusterObject>>(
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
    owns,
    concurrency: wholeNumber(1),
    yieldAfter: milliseconds(),
    finalizer: (value, path, context) =>
      isRecord(value) ? finalizerOptions(value, path, context) : refuseArgument(path, "{ name, cleanUp }", value),
    reconcile: callback,
  },
  {
    required: ["reconcile"],
    refused: {
      ...advise("Call .watches(Kind, affected) on what control returns.", "watches"),
      ...advise('Write "owns".', "children", "owned"),
      ...advise('Put it inside "finalizer", beside a name.', "cleanUp", "finalize"),
      ...advise("Give createOperator namespaces.", "namespace", "namespaces"),
      ...advise("Every object of the kind is reconciled. Return early for the others.", "labelSelector", "selector"),
    },
  },
);

const labelSelector: Check<string> = (value, path) => {
  const selector = anyText(value, path).trim();
  readLabelSelector(selector, path);
  return selector;
};

export const watchesOptions = optionsOf<{ labelSelector?: string }>(
  { labelSelector },
  { refused: { ...NOT_A_SELECTOR, ...advise("Return [] for the others.", "fieldSelector", "namespace") } },
);

export const listOptions = optionsOf<ListOptions>(
  { labelSelector, fieldSelector: anyText, signal: unchecked },
  { refused: NOT_A_SELECTOR },
);

const objectName: Check<ObjectName> = (value, path) => {
  const named = isRecord(value) && isRecord(value.metadata) ? value.metadata : value;
  if (!isRecord(named)) refuseArgument(path, "{ name, namespace }", named);
  return { name: text(named.name, `${path}.name`), namespace: optional(text)(named.namespace, `${path}.namespace`) };
};

export const affectedObjects = iterableOf(objectName, "a list of { name, namespace }");
export const configList = iterableOf(unchecked, "a list of configs");
export const stopOptions = optionsOf<{ timeout?: number }>({ timeout: milliseconds(0) });

const childrenOptions = optionsOf<Pick<ApplyChildrenOptions, "dryRun" | "onProgress">>(
  { dryRun: flag, onProgress: callback },
  {
    refused: {
      prune: "Children that are left out are always deleted. Apply what should stay with context.apply.",
      live: "The cache supplies it.",
    },
  },
);

/** The applier checks the rest. */
export function applyChildrenOptions(options: ApplyChildrenOptions | undefined): ApplyChildrenOptions {
  childrenOptions(options, "", { warn: () => {} });
  return options ?? {};
}

export const eventInput = optionsOf<EventInput>(
  {
    type: oneOf("Normal", "Warning"),
    reason: matching(/^.{1,128}$/, 'a word of at most 128 characters, as in "Created"'),
    message: anyText,
  },
  { required: ["reason"], refused: advise('Write "message".', "note") },
);

const resultOptions = optionsOf<ReconcileResult>(
  { requeueAfter: milliseconds(0) },
  { refused: advise('Write "requeueAfter", in milliseconds.', "requeue", "requeueAfterSeconds", "retryAfter") },
);

/** A short function often returns whatever its last call did, so other keys are no slip. */
export function requeueAfterOf(result: unknown): number | undefined {
  if (typeof result === "number") refuseArgument("reconcile()", "{ requeueAfter } or nothing", result);
  return isRecord(result) ? resultOptions(result, "reconcile()", { warn: () => {} }).requeueAfter : undefined;
}
