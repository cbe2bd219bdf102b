import type { Applicable, ClusterObject, KindConstructor } from "../../builder/resource-types.js";
import type { Transport, TransportRequest, TransportStream } from "../../http/transport.js";

/** What {@link createFakeCluster} takes. */
export interface FakeClusterOptions {
  /**
   * The kinds to serve. Namespaces, Secrets, Leases, Events and CustomResourceDefinitions always are, as is the kind of
   * any CRD applied.
   */
  readonly kinds?: readonly KindConstructor<unknown, unknown>[] | undefined;
  /**
   * CustomResourceDefinitions to install: files, folders, globs or objects. Their kinds are served, and objects are
   * checked against their schemas, less CEL rules. The files of one array are read once, however many fakes it is given to.
   */
  readonly crds?: readonly (string | object)[] | undefined;
  /** Refuse to create an object in a namespace that was never created, as a real server does. Default: false. */
  readonly requireNamespaces?: boolean | undefined;
}

/** A request that a fake cluster received. What does not apply to it is left out. */
export interface RecordedRequest {
  /**
   * `apply` is a server-side apply, `patch` any other patch and `update` a PUT. `other` is whatever is not about the
   * objects of a known kind, such as discovery.
   */
  readonly verb: "get" | "list" | "create" | "update" | "patch" | "apply" | "delete" | "other";
  /** As in `Deployment`. */
  readonly kind?: string;
  readonly namespace?: string;
  readonly name?: string;
  /** `status` or `scale`. */
  readonly subresource?: string;
  readonly fieldManager?: string;
  /** Of an apply. */
  readonly force?: boolean;
  readonly dryRun?: true;
  /** Of a `list` that is a watch. */
  readonly watch?: true;
  /** The request's body, parsed. */
  readonly body?: unknown;
  /** The HTTP status of the reply. */
  readonly status: number;
  readonly method: TransportRequest["method"];
  /** With its query. */
  readonly path: string;
}

/** A JSON merge patch: objects merge, `null` removes, and a list replaces the whole list. */
export type MergePatch<Value> = Value extends readonly unknown[]
  ? Value
  : Value extends object
    ? { readonly [Key in keyof Value]?: MergePatch<Value[Key]> | null | undefined }
    : Value;

/**
 * An API server in memory, to pass as an applier's `transport`. Its other methods let a test play the rest of the
 * world: they are synchronous, return copies, throw `ApiError` as a server would, and are not recorded.
 */
export interface FakeCluster extends Transport {
  /** Every request since the start or `clearRequests`, oldest first, discovery and refusals included. */
  readonly requests: readonly RecordedRequest[];
  /** The requests that asked for a change, whether or not they made one. Dry runs are left out. */
  readonly writes: readonly RecordedRequest[];
  /** Forgets the requests so far. Objects stay. */
  clearRequests(): void;
  stream(request: TransportRequest): Promise<TransportStream>;
  /** Forgets past resource versions, as a server does in time. Open watches end with 410, so their clients list again. */
  expireWatches(): void;
  /** The stored object, or undefined. The namespace of a namespaced kind defaults to `default`. */
  get<Result>(kind: KindConstructor<Result, unknown>, name: string, namespace?: string): Result | undefined;
  /** The stored objects of a kind, by namespace and name: those of one namespace, or all. */
  list<Result>(kind: KindConstructor<Result, unknown>, namespace?: string): Result[];
  /**
   * Stores an object as if it had always been there, with any `status`, `uid` and `managedFields` that it has. With
   * `fieldManager`, that manager owns its fields, as after a create. With neither, the object has no owners.
   */
  seed<Result = ClusterObject>(
    object: Applicable<Result> | object,
    options?: { readonly fieldManager?: string | undefined },
  ): Result;
  /**
   * Changes an object as another client would, by a merge patch. `fieldManager` (default: `someone-else`) takes over
   * the fields that it changes. The patch's `status` goes through the status subresource, if the kind has one.
   */
  update<Result extends ClusterObject>(
    object: Result,
    patch: NoInfer<MergePatch<Result>>,
    options?: { readonly fieldManager?: string | undefined },
  ): Result;
  /**
   * Deletes an object as another client would, and collects its dependents. One with finalizers is only marked, until
   * they are removed. So is a Pod that has a node, until you play its kubelet and delete it with `gracePeriodSeconds: 0`.
   */
  delete(
    object: ClusterObject | Applicable<unknown>,
    options?: {
      readonly propagationPolicy?: "Background" | "Foreground" | "Orphan" | undefined;
      readonly gracePeriodSeconds?: number | undefined;
    },
  ): void;
}
