import { member, withMember } from "../base/json.js";
import { warnOnce } from "../base/warn.js";
import { formatPath, refuse, type Path } from "../fieldpath/path.js";
import type { Kind, Subresource } from "../schema/kind.js";
import { resourceFields } from "../schema/object-meta.js";
import { objectSchema, type ObjectSchema } from "../schema/schema.js";
import { build } from "./builder.js";
import { checkName, checkNamespaced, metadataPath, readManifest } from "./manifest.js";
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
    subresource ? {} : { ...kind.schema, atomic: false },
  );
}

const blanks = /*@__PURE__*/ new WeakMap<Kind, Partial<Record<Subresource | "main", State>>>();

/** A builder's state before it has a name. It is kept, so that builders of one kind share a schema and its methods. */
export function blankState(kind: Kind, subresource?: Subresource): State {
  let states = blanks.get(kind);
  if (!states) blanks.set(kind, (states = {}));
  return (states[subresource ?? "main"] ??= {
    schema: writableSchema(kind, subresource),
    value:
      subresource === "scale"
        ? { apiVersion: "autoscaling/v1", kind: "Scale" }
        : { apiVersion: kind.apiVersion, kind: kind.kind },
    path: [],
    target: { kind, subresource },
  });
}

/**
 * Makes the builder of a whole object from a manifest, which must name it. `onPruned` gets each unknown field that is left
 * out because a server would prune it.
 */
export function builderFromManifest(blank: State, manifest: unknown, onPruned = warnOfPruning): object {
  const value = { ...blank.value, ...readManifest(blank, manifest, onPruned) };
  checkName("name", member(value.metadata, "name"));
  return build(blank, value);
}

function warnOfPruning(path: Path): void {
  warnOnce(`${formatPath(path)}: unknown field. It is left out, as a server would prune it.`);
}

/** Makes the constructor of a kind. Generated code declares its type. */
export function kindConstructor<Constructor extends KindConstructor<unknown, unknown>>(kind: Kind): Constructor {
  const starter =
    (subresource?: Subresource) =>
    (name: unknown, ...rest: unknown[]) => {
      const [namespace] = rest;
      const blank = blankState(kind, subresource);
      const metadata: Record<string, string> = { name: checkName("name", name) };
      if (namespace !== undefined && namespace !== null) {
        checkNamespaced(kind);
        metadata.namespace = checkName("namespace", namespace);
      } else if (rest.length > 0 && kind.namespaced) {
        // An unset variable must not send the object to another namespace.
        refuse(
          metadataPath("namespace"),
          `got ${namespace}. For the applier's or the owner's, leave the argument out.`,
        );
      }
      return build(blank, withMember(blank.value, "metadata", metadata));
    };
  return Object.assign(starter(), {
    apiVersion: kind.apiVersion,
    kind: kind.kind,
    plural: kind.plural,
    namespaced: kind.namespaced,
    "~kind": kind,
    from: (manifest: unknown) => builderFromManifest(blankState(kind), manifest),
    ...(kind.status && { status: starter("status") }),
    ...(kind.scale && { scale: starter("scale") }),
  }) as unknown as Constructor;
}
