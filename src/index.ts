export { createApplier } from "./client/create-applier.js";
export type { Applier, ApplierStats, DeleteOptions, ListOptions } from "./client/applier.js";
export type { ApplierOptions, ApplyOptions, CallOptions, ManagerOptions } from "./client/options.js";
export type { ApplyResult } from "./client/apply/apply.js";
export type { LiveObject } from "./client/live-object.js";
export type { MemoryOptions } from "./client/skip/memory.js";
export type { ApplyAllOptions, ApplyAllResult, ConfigResult, PrunedObject, PruneOptions } from "./client/sets/types.js";

export { extract, type ExtractOptions } from "./client/ownership/extract.js";
export { owners, type OwnedPath } from "./client/ownership/owners.js";
export type { MigrateOptions, MigrateResult } from "./client/ownership/migrate.js";
export type { Owner } from "./merge/managed-fields.js";

export { plan, type PlanOptions } from "./client/plan/plan.js";
export type { Plan } from "./client/plan/plan-result.js";
export type { Change, ValueChange } from "./client/plan/changes.js";
export type { OwnershipChange } from "./client/plan/ownership-changes.js";
export type { DiffOptions } from "./client/plan/diff.js";

export { controllerRef } from "./client/helpers/controller-ref.js";
export { setCondition, type ConditionInput } from "./client/helpers/set-condition.js";
export { toJson, toYaml } from "./client/helpers/serialize.js";
export { unstructured, type UnstructuredBuilder, type UnstructuredObject } from "./client/helpers/unstructured.js";
export type { UntypedBuilder, UntypedKind } from "./client/helpers/untyped-kind.js";

export { InvalidConfigError } from "./merge/invalid-config-error.js";
export { AlreadyControlledError } from "./client/apply/controller-guard.js";
export { ApiError, type ApiErrorCause } from "./http/api-error.js";
export { ApplyConflictError, type Conflict } from "./client/apply/conflict-error.js";
export { UnsupportedServerError } from "./client/server/unsupported-server-error.js";

export type { ConnectionOptions, RetryOptions } from "./http/options.js";
export type { ApplierEvent } from "./http/events.js";
export type { KubeConfigLike } from "./http/kubeconfig/kube-config-like.js";
export type { Transport, TransportRequest, TransportResponse } from "./http/transport.js";

export type { Applicable, KindConstructor } from "./builder/resource-types.js";
export type { ObjectMeta, OwnerReference } from "./builder/metadata-types.js";
export type { Json } from "./schema/json.js";
