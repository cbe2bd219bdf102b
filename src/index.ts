export { createApplier } from "./runtime/create-applier.js";
export type { Applier, ApplierStats, DeleteOptions, ListOptions, WaitOptions } from "./runtime/applier.js";
export type {
  ApplierOptions,
  ApplyOptions,
  CallOptions,
  ManagerOptions,
  MemoryOptions,
} from "./runtime/intent/options.js";
export type { ApplyResult } from "./runtime/operations/apply.js";
export type { LiveObject } from "./runtime/intent/live-object.js";
export type { SchemaDifference } from "./runtime/operations/verify.js";
export type * from "./runtime/groups/types.js";
export { after, type ConfigEntry, type Staged } from "./runtime/intent/after.js";

export { extract, type ExtractOptions } from "./runtime/ownership/extract.js";
export { owners, type OwnedPath } from "./runtime/ownership/owners.js";
export type { MigrateOptions, MigrateResult } from "./runtime/operations/migrate.js";
export type { Owner } from "./merge/managed-fields.js";

export { plan, type PlanOptions } from "./runtime/plan/plan.js";
export type { Plan } from "./runtime/plan/plan-result.js";
export type { Change, ValueChange } from "./runtime/plan/changes.js";
export type { OwnershipChange } from "./runtime/plan/ownership-changes.js";
export type { DiffOptions } from "./runtime/operations/diff.js";

export { readiness } from "./runtime/readiness/readiness.js";
export type { Readiness, ReadinessRule } from "./runtime/intent/readiness-rule.js";
export { ApplyAllError } from "./runtime/groups/apply-all-error.js";
export { NotReadyError } from "./runtime/readiness/not-ready-error.js";
export type { WatchEvent, WatchOptions } from "./cluster/watch.js";
export { compareQuantities } from "./base/quantity.js";

export { controllerRef } from "./runtime/intent/owner-references.js";
export { setCondition, type ConditionInput } from "./runtime/helpers/set-condition.js";
export { toJson, toYaml } from "./runtime/helpers/serialize.js";
export { unstructured, type UnstructuredBuilder, type UnstructuredObject } from "./runtime/helpers/unstructured.js";
export type { UntypedBuilder, UntypedKind } from "./runtime/helpers/untyped-kind.js";

export { InvalidConfigError } from "./base/invalid-config-error.js";
export { AlreadyControlledError } from "./runtime/intent/owner-references.js";
export { ApiError, type ApiErrorCause } from "./http/api-error.js";
export { ApplyConflictError, type Conflict } from "./runtime/ownership/conflicts.js";
export { UnsupportedServerError } from "./cluster/server-support.js";

export type { ConnectionOptions, RetryOptions } from "./http/options.js";
export type { ApplierEvent } from "./http/events.js";
export type { KubeConfigLike } from "./http/kube-config-like.js";
export type { Transport, TransportRequest, TransportResponse, TransportStream } from "./http/transport.js";

export type { Applicable, ClusterObject, KindConstructor } from "./builder/resource-types.js";
export type { ObjectMeta, OwnerReference } from "./builder/metadata-types.js";
export type { Json } from "./base/json.js";
