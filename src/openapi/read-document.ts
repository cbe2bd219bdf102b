import { isObject, listMember, member, textMember, type Json } from "../base/json.js";
import { builtInOneOfs } from "../schema/built-in-one-ofs.js";
import { objectMetaSchema, ownerReferenceSchema } from "../schema/object-meta.js";
import { rivalDropper } from "../schema/one-of.js";
import { anySchema } from "../schema/schema.js";
import { checkKeywords } from "./raw-schema.js";
import { valueAt, type Place } from "./place.js";
import { nameFault } from "./kind-names.js";
import { objectOf, readFields, readRoot, readSchema, type SchemaContext } from "./read-schema.js";
import { problemAt, throwProblem, type ReadOptions, type Report } from "./schema-problem.js";
import type { SourceKind, SourceObject, SourceSchema } from "./source-schema.js";

const GVK = "x-kubernetes-group-version-kind";
const GO_DEPRECATION = /(?:^|\s)Deprecated: /;
const OBJECT_PATH = /^\/apis?\/(?:[^/]+\/)??[^/]+\/(namespaces\/\{namespace\}\/)?([^/{]+)\/\{name\}$/;

export function isOpenApiDocument(document: unknown): boolean {
  const versioned = member(document, "openapi") !== undefined || member(document, "swagger") !== undefined;
  return versioned && (isObject(member(document, "paths")) || isObject(member(document, "components")));
}

/** The kinds of an OpenAPI v3 or v2 document that can be applied, which are those that can be patched. */
export function readOpenApiDocument(document: unknown, options: ReadOptions = {}): SourceKind[] {
  const { select, report = throwProblem } = options;
  const definitions = new Definitions(document, report);
  const roots = definitions.rootsByKind();
  const paths = member(document, "paths");
  const kinds = new Map<string, SourceKind>();
  for (const [path, operations] of Object.entries(isObject(paths) ? paths : {})) {
    const [, namespace, plural] = OBJECT_PATH.exec(path) ?? [];
    const gvk = member(member(operations, "patch"), GVK);
    if (plural === undefined || gvk === undefined) continue;
    const { group, version, kind, apiVersion, id } = identify(gvk);
    if (select?.(apiVersion, kind) === false || kinds.has(id)) continue;
    const root = roots.get(id);
    const fault =
      (group === "" ? undefined : nameFault("group", group)) ??
      nameFault("version", version) ??
      nameFault("kind", kind) ??
      nameFault("plural", plural);
    if (fault !== undefined || !root) {
      report({ path: ["paths", path, "patch", GVK], message: `${path}: ${fault ?? `no schema is marked as ${id}.`}` });
      continue;
    }
    const [name, raw] = root;
    // A server names a CRD's schema after its group, and any other after its Go package.
    const custom = name === [...group.split(".").reverse(), version, kind].join(".");
    const schema = readRoot(raw, definitions.placeOf(name), { ...definitions.context, custom });
    const has = (subresource: string): boolean => isObject(member(member(paths, `${path}/${subresource}`), "patch"));
    kinds.set(id, {
      apiVersion,
      kind,
      plural,
      namespaced: namespace !== undefined,
      ...(custom && { custom }),
      ...(has("status") && { status: true }),
      ...(has("scale") && { scale: true }),
      ...(!custom && GO_DEPRECATION.test(schema.description ?? "") && { deprecated: "" }),
      // A server publishes no fields for a CRD whose root is free-form, or whose schema is not structural.
      schema: {
        ...schema,
        name,
        ...(custom ? member(raw, "properties") === undefined && { open: true } : definitions.builtInTraits),
      },
    });
  }
  definitions.finish();
  return [...kinds.values()];
}

function identify(gvk: Json): Record<"group" | "version" | "kind" | "apiVersion" | "id", string> {
  const [group, version, kind] = [textMember(gvk, "group"), textMember(gvk, "version"), textMember(gvk, "kind")];
  const apiVersion = group ? `${group}/${version}` : version;
  return { group, version, kind, apiVersion, id: `${apiVersion} ${kind}` };
}

const MACHINERY = "io.k8s.apimachinery.pkg";

/** Types that Go serialises by hand, whose schemas do not tell the whole truth, and those that every kind shares. */
const WELL_KNOWN = new Map<string, SourceSchema>([
  [`${MACHINERY}.api.resource.Quantity`, { type: "quantity" }],
  [`${MACHINERY}.util.intstr.IntOrString`, { type: "intOrString" }],
  [`${MACHINERY}.runtime.RawExtension`, { type: "any", atomic: true }],
  [`${MACHINERY}.apis.meta.v1.Time`, { type: "time" }],
  [`${MACHINERY}.apis.meta.v1.MicroTime`, { type: "microTime" }],
  [`${MACHINERY}.apis.meta.v1.ObjectMeta`, objectMetaSchema],
  [`${MACHINERY}.apis.meta.v1.OwnerReference`, ownerReferenceSchema],
]);

/** OpenAPI v2 has no defaults, yet these ports cannot be merged without theirs. */
const PORTS = ["io.k8s.api.core.v1.ContainerPort", "io.k8s.api.core.v1.ServicePort"];

/** The named schemas of one OpenAPI document, each read once, when it is first referred to. */
class Definitions {
  readonly context: SchemaContext;
  readonly builtInTraits: Pick<SourceObject, "builtIn" | "release">;
  readonly #keys: readonly string[];
  readonly #raw: Json | undefined;
  readonly #read = new Map<string, SourceSchema>(WELL_KNOWN);
  /** Objects whose fields are yet to be read. A queue copes with recursion and with long chains alike. */
  readonly #pending: (() => void)[] = [];

  constructor(document: unknown, report: Report) {
    this.#keys = member(document, "swagger") === undefined ? ["components", "schemas"] : ["definitions"];
    this.#raw = valueAt(document, this.#keys);
    this.builtInTraits = { builtIn: true, release: releaseOf(member(document, "info")) };
    this.context = { custom: false, report, resolve: (ref, place, depth) => this.#resolve(ref, place, depth) };
  }

  rootsByKind(): Map<string, [name: string, raw: Json]> {
    const entries = isObject(this.#raw) ? Object.entries(this.#raw) : [];
    return new Map(entries.flatMap((entry) => listMember(entry[1], GVK).map((gvk) => [identify(gvk).id, entry])));
  }

  placeOf(name: string): Place {
    return { keys: [...this.#keys, name], name };
  }

  /** Completes every object that has been referred to. */
  finish(): void {
    for (let task = this.#pending.pop(); task; task = this.#pending.pop()) task();
  }

  #resolve(ref: string, from: Place, depth: number): SourceSchema {
    const prefix = `#/${this.#keys.join("/")}/`;
    const name = ref.startsWith(prefix) ? ref.slice(prefix.length).replaceAll("~1", "/").replaceAll("~0", "~") : "";
    // Some servers publish a second copy of a shared type under a suffix.
    const known = this.#read.get(name) ?? WELL_KNOWN.get(name.replace(/_v\d+$/, ""));
    const raw = member(this.#raw, name);
    if (raw === undefined) {
      const complaint = `refers to ${JSON.stringify(ref)}, which this document does not define.`;
      this.context.report(problemAt(from, complaint, "$ref"));
      return anySchema;
    }
    if (known) return known;
    const isStruct = member(raw, "properties") !== undefined || (name.startsWith("io.k8s.api") && isBareObject(raw));
    // Until it is read, a list or a map that holds itself holds anything.
    this.#read.set(name, anySchema);
    const schema = isStruct ? this.#struct(name, raw) : readSchema(raw, this.placeOf(name), this.context, depth + 1);
    this.#read.set(name, schema);
    return schema;
  }

  #struct(name: string, raw: Json): SourceObject {
    const place = this.placeOf(name);
    const node = checkKeywords(raw, place, this.context.report);
    const fields = new Map<string, SourceSchema>();
    const definition = Object.assign(objectOf(node, fields, false), { name, node, place }, this.builtInTraits);
    if (node.description) definition.description = node.description;
    if (node["x-kubernetes-map-type"] === "atomic") definition.atomic = true;
    const oneOfs = builtInOneOfs(name);
    if (oneOfs) definition.dropRivals = rivalDropper(oneOfs);
    this.#pending.push(() => {
      for (const [key, field] of readFields(node, place, this.context, 0, false)) {
        fields.set(
          key,
          key === "protocol" && PORTS.includes(name) ? { ...field, default: field.default ?? "TCP" } : field,
        );
      }
    });
    return { ...definition, definition };
  }
}

/** An aggregated server's document has its own title, and a version that is not Kubernetes'. */
function releaseOf(info: Json | undefined): string | undefined {
  if (member(info, "title") !== "Kubernetes") return undefined;
  return /^v?(1\.\d+)/.exec(textMember(info, "version"))?.[1];
}

function isBareObject(raw: Json): boolean {
  return member(raw, "type") === "object" && member(raw, "additionalProperties") === undefined;
}
