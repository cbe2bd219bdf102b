export { createApplier } from "./runtime/create-applier.js";
export type { Applier, ApplierStats, DeleteOptions, ListOptions } from "./runtime/applier.js";
export type { ApplierOptions, ApplyOptions, CallOptions, ManagerOptions } from "./runtime/options.js";
export type { ApplyResult } from "./runtime/apply/apply.js";
export type { LiveObject } from "./runtime/live-object.js";
export type { MemoryOptions } from "./runtime/skip/memory.js";
export type {
  ApplyAllOptions,
  ApplyAllResult,
  ConfigResult,
  PrunedObject,
  PruneOptions,
} from "./runtime/sets/types.js";

export { extract, type ExtractOptions } from "./runtime/ownership/extract.js";
export { owners, type OwnedPath } from "./runtime/ownership/owners.js";
export type { MigrateOptions, MigrateResult } from "./runtime/ownership/migrate.js";
export type { Owner } from "./merge/managed-fields.js";

export { plan, type PlanOptions } from "./runtime/plan/plan.js";
export type { Plan } from "./runtime/plan/plan-result.js";
export type { Change, ValueChange } from "./runtime/plan/changes.js";
export type { OwnershipChange } from "./runtime/plan/ownership-changes.js";
export type { DiffOptions } from "./runtime/plan/diff.js";

export { readiness, type Readiness } from "./runtime/readiness/readiness.js";
export { NotReadyError } from "./runtime/readiness/not-ready-error.js";
export type { WatchEvent, WatchOptions } from "./cluster/watch.js";
export { compareQuantities } from "./base/quantity.js";

export { controllerRef } from "./runtime/helpers/controller-ref.js";
export { setCondition, type ConditionInput } from "./runtime/helpers/set-condition.js";
export { toJson, toYaml } from "./runtime/helpers/serialize.js";
export { unstructured, type UnstructuredBuilder, type UnstructuredObject } from "./runtime/helpers/unstructured.js";
export type { UntypedBuilder, UntypedKind } from "./runtime/helpers/untyped-kind.js";

export { InvalidConfigError } from "./base/invalid-config-error.js";
export { AlreadyControlledError } from "./runtime/apply/controller-guard.js";
export { ApiError, type ApiErrorCause } from "./http/api-error.js";
export { ApplyConflictError, type Conflict } from "./runtime/apply/conflict-error.js";
export { UnsupportedServerError } from "./runtime/server/unsupported-server-error.js";

export type { ConnectionOptions, RetryOptions } from "./http/options.js";
export type { ApplierEvent } from "./http/events.js";
export type { KubeConfigLike } from "./http/kubeconfig/kube-config-like.js";
export type { Transport, TransportRequest, TransportResponse, TransportStream } from "./http/transport.js";

export type { Applicable, KindConstructor } from "./builder/resource-types.js";
export type { ObjectMeta, OwnerReference } from "./builder/metadata-types.js";
export type { Json } from "./base/json.js";
