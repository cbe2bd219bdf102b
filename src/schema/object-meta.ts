import { objectSchema, type ObjectSchema, type Schema } from "./schema.js";

const string: Schema = { type: "string" };
const boolean: Schema = { type: "boolean" };
const textMap: Schema = { type: "map", values: string };
const serverOwned: Schema = { type: "any", atomic: true, serverOwned: true };

/** An item of `metadata.ownerReferences`. */
export const ownerReferenceSchema: ObjectSchema = /*@__PURE__*/ objectSchema(
  () =>
    Object.entries({
      apiVersion: string,
      kind: string,
      name: string,
      uid: string,
      controller: boolean,
      blockOwnerDeletion: boolean,
    }),
  { atomic: true },
);

/** A CRD does not spell out its metadata, so every kind shares this one definition. */
export const objectMetaSchema: ObjectSchema = /*@__PURE__*/ objectSchema(
  () =>
    Object.entries<Schema>({
      name: string,
      namespace: string,
      generateName: string,
      labels: textMap,
      annotations: textMap,
      finalizers: { type: "list", items: string, set: true },
      ownerReferences: { type: "list", items: ownerReferenceSchema, keys: ["uid"] },
      uid: string,
      resourceVersion: string,
      creationTimestamp: serverOwned,
      deletionGracePeriodSeconds: serverOwned,
      deletionTimestamp: serverOwned,
      generation: serverOwned,
      managedFields: serverOwned,
      selfLink: serverOwned,
    }),
  { objectMeta: true, builtIn: true },
);

/** The fields that every resource has, be it a kind's root or an embedded one. */
export function resourceFields(): [string, Schema][] {
  return Object.entries({ apiVersion: string, kind: string, metadata: objectMetaSchema });
}

export function hasObjectMeta(schema: Schema): boolean {
  const metadata = schema.type === "object" ? schema.fields().get("metadata") : undefined;
  return metadata?.type === "object" && metadata.objectMeta === true;
}

/** Of an object of which nothing is known but its metadata. */
export const untypedSchema = /*@__PURE__*/ objectSchema(resourceFields, { open: true });
