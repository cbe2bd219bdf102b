import type { OpenAPIV3 } from "openapi-types";
import type { Json } from "../base/json.js";

type Keywords = Pick<OpenAPIV3.BaseSchemaObject, "description" | "format" | "nullable" | "required">;

/** A schema as a CRD or an OpenAPI document spells it. `checkKeywords` holds input to these types. */
export interface RawSchema extends Keywords, Partial<OpenAPIV3.ReferenceObject> {
  readonly type?: string;
  readonly default?: Json;
  readonly enum?: readonly Json[];
  readonly properties?: Readonly<Record<string, RawSchema>>;
  readonly additionalProperties?: RawSchema | boolean;
  readonly items?: RawSchema;
  readonly allOf?: readonly RawSchema[];
  readonly anyOf?: readonly RawSchema[];
  readonly oneOf?: readonly RawSchema[];
  readonly "x-kubernetes-embedded-resource"?: boolean;
  readonly "x-kubernetes-int-or-string"?: boolean;
  readonly "x-kubernetes-list-map-keys"?: readonly string[];
  readonly "x-kubernetes-list-type"?: string;
  readonly "x-kubernetes-map-type"?: string;
  readonly "x-kubernetes-patch-merge-key"?: string;
  readonly "x-kubernetes-patch-strategy"?: string;
  readonly "x-kubernetes-preserve-unknown-fields"?: boolean;
}
