import type { OpenAPIV3 } from "openapi-types";
import type { Json, JsonObject } from "../base/json.js";

/** `checkKeywords` holds these to the types that OpenAPI gives them. */
type Checked = Pick<OpenAPIV3.BaseSchemaObject, "description" | "format" | "nullable" | "required"> &
  Partial<OpenAPIV3.ReferenceObject>;

export type SchemaType = NonNullable<OpenAPIV3.SchemaObject["type"]>;

/** A keyword of OpenAPI's own. */
export type Keyword = keyof OpenAPIV3.ArraySchemaObject;

/**
 * One schema as a CRD or an OpenAPI document spells it, once `checkKeywords` has passed it. The schemas inside it, and
 * its other keywords, are still plain JSON. A server reads `""` as absent.
 */
export interface RawSchema extends JsonObject, Readonly<Checked> {
  readonly type?: SchemaType | "";
  readonly default?: Json;
  readonly enum?: readonly Json[];
  readonly properties?: JsonObject;
  readonly additionalProperties?: JsonObject | boolean;
  readonly items?: JsonObject;
  readonly allOf?: readonly JsonObject[];
  readonly anyOf?: readonly JsonObject[];
  readonly oneOf?: readonly JsonObject[];
  readonly "x-kubernetes-embedded-resource"?: boolean;
  readonly "x-kubernetes-int-or-string"?: boolean;
  readonly "x-kubernetes-list-map-keys"?: readonly string[];
  readonly "x-kubernetes-list-type"?: "atomic" | "set" | "map" | "";
  readonly "x-kubernetes-map-type"?: "atomic" | "granular" | "";
  readonly "x-kubernetes-patch-merge-key"?: string;
  readonly "x-kubernetes-patch-strategy"?: string;
  readonly "x-kubernetes-preserve-unknown-fields"?: boolean;
}
