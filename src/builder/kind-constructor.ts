import { fieldStep, refuse } from "../fieldpath/path.js";
import { member, type JsonObject } from "../base/json.js";
import type { Kind, Subresource } from "../schema/kind.js";
import { resourceFields } from "../schema/object-meta.js";
import { objectSchema, type ObjectSchema } from "../schema/schema.js";
import { createBuilder } from "./builder.js";
import { keepIdentity, readConfig } from "./manifest.js";
import type { KindConstructor } from "./resource-types.js";
import type { State } from "./state.js";
import { int32, object } from "./table.js";

const scaleSchema = /*@__PURE__*/ objectSchema(() => [
  ...resourceFields(),
  ["spec", object(() => ({ replicas: int32 }))],
]);

/** The main resource cannot write `status`, and the status subresource can write nothing else. */
function writableSchema(kind: Kind, subresource: Subresource | undefined): ObjectSchema {
  if (subresource === "scale") return scaleSchema;
  const open = kind.schema.open === true;
  return objectSchema(
    () => {
      const fields = new Map(kind.schema.fields());
      if (!subresource) {
        if (kind.status) fields.delete("status");
        return fields;
      }
      return [...resourceFields(), ["status", fields.get("status") ?? object(() => ({}), { open })]];
    },
    { open: open && !subresource },
  );
}

const blanks = /*@__PURE__*/ new WeakMap<Kind, Map<Subresource | undefined, State>>();

/** A builder's state before it has a name. It is kept, so that builders of one kind share a schema and its methods. */
export function blankState(kind: Kind, subresource?: Subresource): State {
  const states = blanks.get(kind) ?? new Map<Subresource | undefined, State>();
  let state = states.get(subresource);
  if (!state) {
    const type = subresource === "scale" ? { apiVersion: "autoscaling/v1", kind: "Scale" } : kind;
    state = {
      schema: writableSchema(kind, subresource),
      value: { apiVersion: type.apiVersion, kind: type.kind },
      path: [],
      target: subresource ? { kind, subresource } : { kind },
    };
    blanks.set(kind, states.set(subresource, state));
  }
  return state;
}

/** Makes the builder of a whole object from a manifest, which must name it. */
export function builderFromManifest(blank: State, manifest: unknown): object {
  const value: JsonObject = keepIdentity(blank, { ...blank.value, ...readConfig(blank, manifest, true) });
  if (!member(value.metadata, "name")) refuse([fieldStep("metadata"), fieldStep("name")], "an apply needs a name.");
  return createBuilder({ ...blank, value });
}

/** Makes the constructor of a kind. Generated code declares its type. */
export function kindConstructor<Constructor extends KindConstructor<unknown, unknown>>(kind: Kind): Constructor {
  const starter = (subresource?: Subresource) => (name: unknown, namespace: unknown) =>
    builderFromManifest(blankState(kind, subresource), { metadata: { name, namespace } });
  const constructor = Object.assign(starter(), {
    apiVersion: kind.apiVersion,
    kind: kind.kind,
    plural: kind.plural,
    namespaced: kind.namespaced,
    "~kind": kind,
    from: (manifest: unknown) => builderFromManifest(blankState(kind), manifest),
    ...(kind.status && { status: starter("status") }),
    ...(kind.scale && { scale: starter("scale") }),
  });
  return constructor as unknown as Constructor;
}
