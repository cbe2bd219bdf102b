// What each method of an applier accepts.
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
  unchecked,
  wholeNumber,
  type Check,
  type Checks,
  type OptionRules,
  type OptionsCheck,
} from "../base/arguments.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import type { OwnerReference } from "../builder/metadata-types.js";
import type { TypeMeta } from "../cluster/identity.js";
import { connectionChecks } from "../http/options.js";
import type { DeleteOptions, ListOptions, WaitOptions } from "./applier.js";
import type { ApplyAllOptions, DeleteSetOptions, PruneOptions } from "./groups/types.js";
import { checkFieldManager, checkManagers } from "./intent/field-manager.js";
import { kindOf } from "./intent/kind-of.js";
import { liveOption } from "./intent/live-object.js";
import {
  CALL_OPTIONS,
  type ApplierOptions,
  type ApplyOptions,
  type CallOptions,
  type ManagerOptions,
  type MemoryOptions,
} from "./intent/options.js";
import type { DiffOptions } from "./operations/diff.js";
import type { MigrateOptions } from "./operations/migrate.js";

const ANNOTATION_KEY = /^([a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;

/** A name or a namespace. An object in its place is most likely the options. */
export const nameArgument: Check<string> = (value, path) =>
  isRecord(value) ? refuseArgument(path, "a string (options go last, after the namespace)", value) : text(value, path);

export const namespaceArgument = optional(nameArgument);

export const applierChecks: Checks<ApplierOptions> = {
  fieldManager: checkFieldManager,
  namespace: text,
  force: flag,
  strategy: oneOf("server-side", "three-way"),
  lastAppliedAnnotation: matching(ANNOTATION_KEY, "an annotation key, as in example.com/last-applied"),
  fillAtomicDefaults: flag,
  migrateFrom: checkManagers,
  readiness: callback,
  memory: optionsOf<MemoryOptions>({ maxEntries: wholeNumber(1), maxAge: milliseconds() }),
  ...connectionChecks,
};

export const applierOptions = optionsOf<ApplierOptions>(applierChecks, { required: ["fieldManager"] });

/** The options of one method. Those of other methods are ignored, but for the `refused`, whose loss would do harm. */
export function callOptions<Options extends object>(
  checks: Checks<Options>,
  ...refused: string[]
): OptionsCheck<Options> {
  return optionsOf(checks, { ignored: CALL_OPTIONS.filter((name) => !refused.includes(name)) });
}

const ofCall = { signal: abortSignal };
const ofManager = { ...ofCall, fieldManager: checkFieldManager, dryRun: flag };
const ofApply = { ...ofManager, force: flag, createOnly: flag, recreate: flag };
const PRECONDITIONS = ["uid", "resourceVersion"];

export const plainOptions = callOptions<CallOptions>(ofCall);
export const managerOptions = callOptions<ManagerOptions>(ofManager);
export const applyOptions = callOptions<ApplyOptions>(
  { ...ofApply, live: liveOption },
  ...PRECONDITIONS,
  "prune",
  "wait",
);
export const diffOptions = callOptions<DiffOptions>(ofApply, ...PRECONDITIONS);
export const listOptions = callOptions<ListOptions>({ ...ofCall, labelSelector: anyText, fieldSelector: anyText });

export const migrateOptions = optionsOf<MigrateOptions>(
  { ...ofManager, from: checkManagers, next: unchecked },
  { required: ["from"], ignored: CALL_OPTIONS },
);

export const releasedPaths = listOf(text, 'an array, as in ["spec.replicas"]');

const propagationPolicy = oneOf("Background", "Foreground", "Orphan");
export const deleteOptions = callOptions<DeleteOptions>(
  { ...ofCall, dryRun: flag, uid: text, resourceVersion: text, propagationPolicy },
  "wait",
);

const untilWord = oneOf("ready", "deleted");
export const waitOptions = callOptions<WaitOptions<unknown>>({
  ...ofCall,
  until: (value, path) => (typeof value === "function" ? value : untilWord(value, path)),
  readiness: callback,
  timeout: milliseconds(),
});

const ownerReference = optionsOf<OwnerReference>(
  { apiVersion: text, kind: text, name: text, uid: text, controller: flag, blockOwnerDeletion: flag },
  { required: ["apiVersion", "kind", "name", "uid"] },
);

const flagOrPredicate = checkThat("true, false or a function", (value) =>
  ["boolean", "function"].includes(typeof value),
);

export const keepChecks = { keep: callback, deleteData: flagOrPredicate };

export const pruneOptions = optionsOf<PruneOptions>(
  { applySet: text, namespace: text, allowEmpty: flag, owner: ownerReference, ...keepChecks, adopt: flag },
  { required: ["applySet", "namespace"] },
);

const timedWait = optionsOf<{ timeout: number }>({ timeout: milliseconds() });
const wait: Check<unknown> = (value, path) => (typeof value === "boolean" ? value : timedWait(value, path));
const ofSet = { ...ofManager, concurrency: wholeNumber(1), onProgress: callback, wait };
export const groupChecks = {
  ...ofSet,
  force: flag,
  readiness: callback,
  createOnly: flagOrPredicate,
  recreate: flagOrPredicate,
};
export const NOT_OF_GROUPS = [...PRECONDITIONS, "labelSelector", "propagationPolicy"];

const live = iterableOf(optional(liveOption), "a list of objects, as in [live] or map.values()");

const setRules = (place: string): OptionRules<object> => ({
  ignored: CALL_OPTIONS.filter((name) => !NOT_OF_GROUPS.includes(name)),
  instead: new Map(
    ["adopt", "allowEmpty", "deleteData", "keep"].map((name) => [name, `Put it in ${place}, beside applySet.`]),
  ),
});

export const applyAllOptions = optionsOf<ApplyAllOptions>(
  {
    ...groupChecks,
    live,
    prune(value, path) {
      if (value === false)
        throw new InvalidConfigError(path, "got false. To prune nothing, leave it out or pass undefined.");
      return pruneOptions(value, path);
    },
  },
  setRules('"prune"'),
);
export const deleteSetOptions = optionsOf<DeleteSetOptions>(ofSet, setRules("the first argument"));

export const configList = iterableOf(unchecked, "a list of configs");
export const kindList = iterableOf(kindOf, "a list of kinds, as in [Deployment]");

/** A kind's constructor, or anything else that names a kind. */
export const typeArgument: Check<TypeMeta> = (value, path) => {
  if (typeof value !== "function" && !isRecord(value)) refuseArgument(path, "a kind, such as Deployment", value);
  const { apiVersion, kind } = value as Partial<TypeMeta>;
  return { apiVersion: text(apiVersion, `${path}.apiVersion`), kind: text(kind, `${path}.kind`) };
};
