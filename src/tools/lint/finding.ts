import type { Position } from "../../reader/document.js";
import type { DocumentPath } from "../../openapi/place.js";
import type { Json } from "../../base/json.js";
import type { RuleName } from "../../generator/config/lint-rules.js";

/** What a rule says of one place in one version of a kind. */
export interface Remark {
  readonly rule: RuleName;
  /** Of the values, as in `spec.ports[*].name`. */
  readonly path: string;
  /** Continues a sentence that starts with the path. */
  readonly message: string;
  /** The cure, for a CRD that is generated from Go. */
  readonly kubebuilder: readonly string[];
  /** Of an unkeyed list: its natural key. */
  readonly key?: string;
  /** Of an unkeyed list: why `--fix` leaves it. */
  readonly reason?: string;
  /** Of a default inside an atomic value: the default, and the path of that value. */
  readonly default?: Json;
  readonly atomic?: string;
}

/** A remark, with the schema that it is about. */
export interface Site extends Remark {
  readonly apiVersion: string;
  readonly kind: string;
  readonly at: DocumentPath;
}

export interface Finding extends Omit<Site, "at">, Position {}

export function isFixable({ key, reason }: Remark): boolean {
  return key !== undefined && reason === undefined;
}
