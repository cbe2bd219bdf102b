import { InvalidConfigError } from "../base/invalid-config-error.js";
import { groupKindOf, ONLY_IF_ABSENT } from "../cluster/identity.js";
import { AlreadyControlledError, ApiError, controllerRef } from "../index.js";
import type { ApplyAllResult, ClusterObject, ConfigResult, Progress } from "../index.js";
import { confirmOwner, isChild, isRemote, MAX_ATTEMPTS, type Family } from "./family.js";
import { markedOwner, marksFor, type MarkedOwner } from "./marks.js";
import { asConfig, controllerOf, describe, isSameType } from "./objects.js";
import type { AnyKind, Config } from "./objects.js";
import { prune } from "./prune.js";
import { holdOwner, holdsOwner } from "./remote-children.js";
import type { ApplyChildrenOptions, ObjectName } from "./types.js";

/** One config of an `applyChildren`, and what is known of its object so far. */
interface Child extends ObjectName {
  readonly given: Config;
  /** With the marks and the owner reference. */
  readonly config: Config;
  readonly kind: AnyKind;
  live: ClusterObject | undefined;
  result?: ConfigResult;
  /** Why its object may not be touched. */
  refusal?: Error | undefined;
}

/**
 * Applies an owner's children, and deletes its earlier ones. Each write names the version of the object that was judged
 * to be the owner's, or demands that there be none, so a cache that lags can cost a request but harm nothing.
 */
export async function applyChildren(
  family: Family,
  configs: readonly unknown[],
  options: ApplyChildrenOptions,
): Promise<ApplyAllResult> {
  const children = configs.flatMap((config, index) => (config ? readChild(family, config, `configs[${index}]`) : []));
  await applyAll(family, children, options);
  const errors = children.flatMap(({ refusal, result }) => refusal ?? result?.error ?? []);
  if (errors.length > 1) throw new AggregateError(errors, errors.map(({ message }) => message).join("\n"));
  if (errors[0]) throw errors[0];

  const results = children.flatMap(({ result, given }) => (result ? { ...result, config: given } : []));
  const applied = results.flatMap(({ object }) => object ?? []);
  const { pruned, kept } = await prune(family, applied, options);
  const get = (kind: AnyKind, name: string, namespace?: string): unknown =>
    children.findLast(
      (child) =>
        isSameType(child.kind, kind) && child.name === name && (namespace ?? child.namespace) === child.namespace,
    )?.result?.object;
  const result = { results, pruned, kept, errors, get: get as ApplyAllResult["get"] };
  return Object.defineProperty(result, "get", { enumerable: false });
}

function readChild({ cache, owns, owner, id }: Family, value: unknown, path: string): Child {
  const given = asConfig(value, path);
  const plain = given.toJSON();
  const { name } = plain.metadata;
  const refuse = (problem: string): never => {
    throw new InvalidConfigError(path, `${describe(plain.kind, plain.metadata)} ${problem}`);
  };
  const kind =
    owns.find((owned) => isSameType(owned, plain)) ??
    refuse(`cannot be a child, since "owns" lacks ${plain.kind} in ${plain.apiVersion}. Add it, or use context.apply.`);
  if ("status" in kind && "status" in plain) refuse("is a status. Apply that with context.apply.");
  const namespace = kind.namespaced
    ? (plain.metadata.namespace ?? owner.metadata.namespace ?? refuse("needs a namespace, since its owner has none."))
    : undefined;
  if (!cache.covers(namespace)) refuse('is in a namespace that the operator does not watch. Add it to "namespaces".');

  const place = { name, namespace };
  const marks = marksFor(id, owner, { apiVersion: kind.apiVersion, kind: kind.kind, metadata: place });
  const reference = !isRemote(owner, place) && { ownerReferences: [controllerRef(owner)] };
  const config = given.merge({ metadata: { namespace, ...marks, ...reference } });
  return { name, namespace, given, config, kind, live: cache.get(kind, place) };
}

/** Leaves each child with a result or a refusal. One whose object was not as the cache had it is judged and sent again. */
async function applyAll(family: Family, children: readonly Child[], options: ApplyChildrenOptions): Promise<void> {
  const { cache, owner, run } = family;
  let held = options.dryRun === true;
  let unjudged = children;
  for (let attempt = 1; unjudged.length > 0; attempt++) {
    for (const child of unjudged) child.refusal = child.live && (await refusalOf(family, child.live));
    const allowed = children.filter(({ refusal }) => !refusal);
    const needsHold = (child: Child): boolean =>
      isRemote(owner, child) && !(child.live && isChild(family, child.live) && holdsOwner(family));
    if (!held && allowed.some(needsHold)) {
      await holdOwner(family);
      held = true;
    }

    const isRetried = (error: unknown): boolean =>
      attempt < MAX_ATTEMPTS && error instanceof ApiError && error.status === 409;
    const isNews = ({ type, error }: Progress): boolean => !isRetried(error) && (attempt === 1 || type !== "skipped");
    const { onProgress } = options;
    const { results, errors } = await run.applier.applyAll(allowed.map(guarded), {
      ...options,
      live: allowed.flatMap(({ live }) => live ?? []),
      onProgress: onProgress && ((progress) => (isNews(progress) ? onProgress(progress) : undefined)),
    });
    allowed.forEach((child, index) => takeResult(child, results[index], options));
    // A child that did not become ready has a result, and is only among the errors.
    if (errors[0] && results.every(({ error }) => !error)) throw errors[0];
    unjudged = allowed.filter(({ result }) => isRetried(result?.error));
    for (const child of unjudged) child.live = await cache.refresh(child.kind, child, run.signal);
  }
}

function guarded({ config, live }: Child): Config {
  if (config.toJSON().metadata.resourceVersion !== undefined && live) return config;
  return config.withResourceVersion(live?.metadata.resourceVersion ?? ONLY_IF_ABSENT);
}

function takeResult(child: Child, result: ConfigResult | undefined, { dryRun }: ApplyChildrenOptions): void {
  const wasWritten = child.result !== undefined && !child.result.error;
  if (!result || (wasWritten && result.outcome === "skipped")) return;
  child.result = result;
  if (result.object && !dryRun) child.live = result.object;
}

/** Why an object that has a child's name may not be applied to. Undefined if it is the owner's, or may become so. */
async function refusalOf(family: Family, object: ClusterObject): Promise<Error | undefined> {
  const { owner } = family;
  const controller = controllerOf(object);
  if (controller?.uid === owner.metadata.uid || isChild(family, object)) return undefined;
  const { apiVersion, kind, metadata } = object;
  const identity = { apiVersion, kind, name: metadata.name, namespace: metadata.namespace };
  if (controller) return new AlreadyControlledError(identity, controllerRef(owner), controller);

  const marked = markedOwner(object);
  if (marked && marked.uid !== owner.metadata.uid) {
    const rival = await livingOwner(family, marked);
    if (rival) return new AlreadyControlledError(identity, controllerRef(owner), rival);
  } else if (!marked && !isFromFormerManager(family, object)) {
    const problem = `${describe(kind, metadata)} exists, and was not made for ${describe(owner.kind, owner.metadata)}.`;
    const cure = 'Choose another name, delete that object, or adopt it by naming its manager in "migrateFrom".';
    return new InvalidConfigError("metadata.name", `${problem} ${cure}`);
  }
  // It may just have been orphaned by a deletion that the cache has yet to show. Adopting it would have it collected.
  await confirmOwner(family);
  return undefined;
}

/** The owner that an object was made for, unless that is known to be gone. */
async function livingOwner(
  { controlled, run }: Family,
  { groupKind, name, namespace, uid }: MarkedOwner,
): Promise<AlreadyControlledError["controller"] | undefined> {
  const kind = controlled.find((each) => groupKindOf(each) === groupKind);
  if (!kind) return { apiVersion: "", kind: groupKind, name, uid };
  const stored = await run.applier.get(kind, name, namespace);
  return stored?.metadata.uid === uid ? controllerRef(stored) : undefined;
}

/** What the operator has applied without marks is shared, and no owner's. */
function isFromFormerManager({ fieldManager, migrateFrom }: Family, { metadata }: ClusterObject): boolean {
  return (metadata.managedFields ?? []).some(
    ({ manager = "", operation }) =>
      migrateFrom.includes(manager) && (manager !== fieldManager || operation !== "Apply"),
  );
}
