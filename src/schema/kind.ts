import type { ObjectSchema } from "./schema.js";

/** A kind at one version: where it lives in the API, and its schema. */
export interface Kind {
  /** `apps/v1`, or `v1` for the core group. */
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** Defined by a CRD, so the schema's defaults are all that the server fills in. */
  readonly custom?: boolean;
  /** Has the status subresource. */
  readonly status?: boolean;
  /** Has the scale subresource; `true` stands for `.spec.replicas` and `.status.replicas`. */
  readonly scale?: boolean | ScalePaths;
  /** The whole object, with `apiVersion`, `kind`, `metadata` and `status`. */
  readonly schema: ObjectSchema;
}

/** Where a CRD keeps its replica counts, as in `.spec.size`. */
export interface ScalePaths {
  readonly spec: string;
  readonly status: string;
}

/** The subresources that have builders. */
export type Subresource = "status" | "scale";

/** The group is empty for the core API. */
export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf("/");
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1) };
}

/** Tells a kind at one version from all others, as in `apps/v1 Deployment`. */
export function kindId({ apiVersion, kind }: Pick<Kind, "apiVersion" | "kind">): string {
  return `${apiVersion} ${kind}`;
}
