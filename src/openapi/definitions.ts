import { isObject, member, type Json } from "../base/json.js";
import { builtInOneOfs } from "../schema/built-in-one-ofs.js";
import { objectMetaSchema, ownerReferenceSchema } from "../schema/object-meta.js";
import { rivalDropper } from "../schema/one-of.js";
import { anySchema } from "../schema/schema.js";
import { checkKeywords } from "./check-keywords.js";
import { valueAt, type Place } from "./place.js";
import { objectOf, readFields, readSchema, type SchemaContext } from "./read-schema.js";
import { problemAt, type Report } from "./schema-problem.js";
import type { SourceObject, SourceSchema } from "./source-schema.js";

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
export class Definitions {
  readonly context: SchemaContext;
  readonly #keys: readonly string[];
  readonly #raw: Json | undefined;
  readonly #read = new Map<string, SourceSchema>(WELL_KNOWN);
  /** Objects whose fields are yet to be read. A queue copes with recursion and with long chains alike. */
  readonly #pending: (() => void)[] = [];

  constructor(document: unknown, report: Report) {
    this.#keys = member(document, "swagger") === undefined ? ["components", "schemas"] : ["definitions"];
    this.#raw = valueAt(document, this.#keys);
    this.context = { custom: false, report, resolve: (ref, place, depth) => this.#resolve(ref, place, depth) };
  }

  entries(): [string, Json][] {
    return isObject(this.#raw) ? Object.entries(this.#raw) : [];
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
    const definition = Object.assign(objectOf(node, fields, false), { name, node, place });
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

function isBareObject(raw: Json): boolean {
  return member(raw, "type") === "object" && member(raw, "additionalProperties") === undefined;
}
