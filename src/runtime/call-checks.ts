// What each method of an applier accepts.
import {
  abortSignal,
  advise,
  anyText,
  callback,
  checkThat,
  flag,
  isRecord,
  iterableOf,
  listOf,
  milliseconds,
  oneOf,
  optional,
  optionsOf,
  refuseArgument,
  text,
  wholeNumber,
  type Check,
  type OptionRules,
} from "../base/arguments.js";
import { NOT_A_SELECTOR } from "../base/label-selector.js";
import type { OwnerReference } from "../builder/metadata-types.js";
import type { TypeMeta } from "../cluster/identity.js";
import { connectionChecks } from "../http/options.js";
import type { DeleteOptions, ListOptions, WaitOptions } from "./applier.js";
import { checkFieldManager, checkManagers } from "./intent/field-manager.js";
import { kindOf } from "./intent/kind-of.js";
import { liveOption } from "./intent/live-object.js";
import {
  SHARED_OPTIONS,
  type ApplierOptions,
  type ApplyOptions,
  type CallOptions,
  type ManagerOptions,
  type MemoryOptions,
} from "./intent/options.js";
import type { DiffOptions } from "./operations/diff.js";
import type { MigrateOptions } from "./operations/migrate.js";
import type { ApplyAllOptions, DeleteSetOptions, PruneOptions } from "./operations/sets/types.js";

type Checks<Options> = { readonly [Key in keyof Options]-?: Check<unknown> };

const OTHER_NAMES_FOR_MANAGER = advise('Write "fieldManager".', "manager", "fieldOwner");
const OTHER_NAMES_FOR_FORCE = advise('Write "force".', "forceConflicts", "forceOwnership", "overwrite");
const OTHER_NAMES_FOR_DRY_RUN = advise(
  'Write "dryRun: true", in the options of each call.',
  "dry",
  "serverDryRun",
  "preview",
);

const ANNOTATION_KEY = /^([a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?\/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;

/** A name or a namespace. An object in its place is most likely the options. */
export const nameArgument: Check<string> = (value, path) =>
  isRecord(value) ? refuseArgument(path, "a string (options go last, after the namespace)", value) : text(value, path);

export const namespaceArgument = optional(nameArgument);

export const applierOptions = optionsOf<ApplierOptions>(
  {
    fieldManager: checkFieldManager,
    namespace: text,
    force: flag,
    strategy: oneOf("server-side", "three-way"),
    lastAppliedAnnotation: checkThat(
      "an annotation key, as in example.com/last-applied",
      (value) => typeof value === "string" && ANNOTATION_KEY.test(value),
    ),
    fillAtomicDefaults: flag,
    migrateFrom: checkManagers,
    memory: optionsOf<MemoryOptions>({ maxEntries: wholeNumber(1), maxAge: milliseconds() }),
    ...connectionChecks,
  },
  {
    required: ["fieldManager"],
    refused: {
      ...OTHER_NAMES_FOR_MANAGER,
      ...OTHER_NAMES_FOR_FORCE,
      ...OTHER_NAMES_FOR_DRY_RUN,
      ...advise(
        "It is an option of each call, not of the applier.",
        "dryRun",
        "prune",
        "createOnly",
        "recreate",
        "wait",
      ),
      ...advise('Write "migrateFrom".', "from"),
      ...advise('Write "namespace".', "defaultNamespace"),
      ...advise(
        'Choose the cluster with "kubeConfig", which takes a KubeConfig, or with the variable KUBECONFIG.',
        ...["kubeConfigFile", "kubeConfigPath", "kc", "context", "kubeContext", "cluster", "server", "apiServer"],
      ),
    },
  },
);

/** The options of one method. Those of other methods pass, unless losing one would change what is written. */
function callOptions<Options extends object>(
  checks: Checks<Options>,
  rules: OptionRules<Options> = {},
): Check<Options> {
  const refused = {
    ...advise("Give it to createApplier.", "kubeConfig", "transport", "timeout", "retry", "strategy"),
    ...advise("Give it to createApplier.", "migrateFrom", "lastAppliedAnnotation", "fillAtomicDefaults"),
    ...advise("Name it in the config or as an argument, or give createApplier a default.", "namespace"),
    ...advise('Write "signal".', "abortSignal"),
    ...rules.refused,
  };
  return optionsOf(checks, { ...rules, refused, ignored: SHARED_OPTIONS });
}

function writeOptions<Options extends object>(
  checks: Checks<Options>,
  rules: OptionRules<Options> = {},
): Check<Options> {
  const refused = { ...OTHER_NAMES_FOR_MANAGER, ...OTHER_NAMES_FOR_DRY_RUN, ...rules.refused };
  return callOptions(checks, { ...rules, refused });
}

const ofCall = { signal: abortSignal };
const ofManager = { ...ofCall, fieldManager: checkFieldManager, dryRun: flag };
const ofApply = { ...ofManager, force: flag, createOnly: flag, recreate: flag };

const NOT_OF_APPLY = {
  ...OTHER_NAMES_FOR_FORCE,
  ...advise("Set it on the config, with withUid or withResourceVersion.", "uid", "resourceVersion", "preconditions"),
  ...advise("Start from Kind.status() or Kind.scale().", "subresource"),
};
const NOT_OF_ONE_APPLY = {
  ...NOT_OF_APPLY,
  ...advise("Sets are applied with applyAll.", "prune", "applySet"),
  ...advise("Call waitFor afterwards, or use applyAll.", "wait"),
};

export const plainOptions = callOptions<CallOptions>(ofCall);
export const managerOptions = writeOptions<ManagerOptions>(ofManager);
export const applyOptions = writeOptions<ApplyOptions>({ ...ofApply, live: liveOption }, { refused: NOT_OF_ONE_APPLY });
export const diffOptions = writeOptions<DiffOptions>(ofApply, { refused: NOT_OF_APPLY });

export const migrateOptions = writeOptions<MigrateOptions>(
  { ...ofManager, from: checkManagers, next: (config) => config },
  { required: ["from"], refused: { migrateFrom: 'Write "from".', to: 'Write "fieldManager".' } },
);

export const releasedPaths = listOf(text, 'an array, as in ["spec.replicas"]');

export const listOptions = callOptions<ListOptions>(
  { ...ofCall, labelSelector: anyText, fieldSelector: anyText },
  { refused: NOT_A_SELECTOR },
);

export const deleteOptions = writeOptions<DeleteOptions>(
  {
    ...ofCall,
    dryRun: flag,
    uid: text,
    resourceVersion: text,
    propagationPolicy: oneOf("Background", "Foreground", "Orphan"),
  },
  {
    refused: {
      ...advise('Write "uid" and "resourceVersion" directly in the options.', "preconditions", "body"),
      ...advise('Write "propagationPolicy", as in "Orphan".', "cascade", "orphanDependents", "propagation"),
      ...advise('Call waitFor with until: "deleted" afterwards.', "wait"),
    },
  },
);

const untilWord = oneOf("ready", "deleted");
export const waitOptions = callOptions<WaitOptions<unknown>>(
  {
    ...ofCall,
    until: (value, path) => (typeof value === "function" ? value : untilWord(value, path)),
    timeout: milliseconds(),
  },
  {
    refused: {
      ...advise('Write "until".', "for", "condition", "predicate"),
      ...advise('Write "timeout", in milliseconds.', "timeoutSeconds", "timeoutMs"),
    },
  },
);

export const pruneOptions = optionsOf<PruneOptions>(
  {
    applySet: text,
    namespace: text,
    allowEmpty: flag,
    owner: optionsOf<OwnerReference>(
      { apiVersion: text, kind: text, name: text, uid: text, controller: flag, blockOwnerDeletion: flag },
      {
        required: ["apiVersion", "kind", "name", "uid"],
        refused: { metadata: "Pass controllerRef(owner), not the owner." },
      },
    ),
    keep: callback,
    adopt: flag,
  },
  {
    required: ["applySet", "namespace"],
    refused: {
      ...OTHER_NAMES_FOR_DRY_RUN,
      ...advise('Put it beside "prune", in the options of the call.', "dryRun", "fieldManager", "wait"),
      ...advise('Spare objects with "keep".', "labelSelector", "selector", "allowlist", "exclude", "propagationPolicy"),
    },
  },
);

const flagOrPredicate = checkThat("true, false or a function", (value) =>
  ["boolean", "function"].includes(typeof value),
);
const timedWait = optionsOf<{ timeout: number }>({ timeout: milliseconds() });
const ofSet = {
  ...ofManager,
  concurrency: wholeNumber(1),
  onProgress: callback,
  wait: ((value, path, context) =>
    typeof value === "boolean" ? value : timedWait(value, path, context)) as Check<unknown>,
};
const NOT_OF_SET = {
  ...advise('Put it inside "prune".', "applySet", "allowEmpty", "keep", "adopt", "owner"),
  ...advise('Write "wait: { timeout }".', "timeout"),
  ...advise('Spare objects with "prune.keep".', "labelSelector", "selector", "propagationPolicy"),
};

export const applyAllOptions = writeOptions<ApplyAllOptions>(
  {
    ...ofSet,
    force: flag,
    createOnly: flagOrPredicate,
    recreate: flagOrPredicate,
    live: iterableOf(optional(liveOption), "a list of objects, as in [live] or map.values()"),
    prune: (value, path, context) => {
      // As in `prune: wanted && { … }`.
      if (value === false) return undefined;
      return isRecord(value)
        ? pruneOptions(value, path, context)
        : refuseArgument(path, "{ applySet, namespace }", value);
    },
  },
  { refused: { ...NOT_OF_APPLY, ...NOT_OF_SET } },
);

export const deleteSetOptions = writeOptions<DeleteSetOptions>(ofSet, {
  refused: { ...NOT_OF_SET, ...advise("Put it in the first argument.", "keep", "adopt") },
});

export const configList = iterableOf((config) => config, "a list of configs");
export const kindList = iterableOf((kind, path) => kindOf(kind, path), "a list of kinds, as in [Deployment]");

/** A kind's constructor, or anything else that names a kind. */
export const typeArgument: Check<TypeMeta> = (value, path) => {
  if (typeof value !== "function" && !isRecord(value)) refuseArgument(path, "a kind, such as Deployment", value);
  const { apiVersion, kind } = value as Partial<TypeMeta>;
  return { apiVersion: text(apiVersion, `${path}.apiVersion`), kind: text(kind, `${path}.kind`) };
};
