import { member, type Json, type JsonObject } from "../../src/base/json.js";
import type { GoType } from "../../src/built-ins/field.js";

/** A definition, or a property, of a server's OpenAPI v2 document. */
export interface Definition {
  readonly $ref?: string;
  readonly type?: string;
  readonly format?: string;
  readonly items?: Definition;
  readonly additionalProperties?: Definition;
  readonly properties?: Record<string, Definition>;
  readonly "x-kubernetes-group-version-kind"?: { group: string; version: string; kind: string }[];
}

const ZEROS: JsonObject = { string: "", integer: 0, number: 0, boolean: false, array: [], object: {} };

/** One struct, at the first place where it occurs. */
interface Node {
  readonly zeros: JsonObject;
  readonly children: { name: string; wrap: (value: Json) => Json; node: Node }[];
}

/**
 * Makes objects that between them hold each struct of a server's schema once empty, and once with every field at its
 * zero. The fields come from the server, so one that the table lacks is tried too.
 */
export class Probes {
  readonly #definitions: Record<string, Definition>;
  readonly #seen = new Set<Definition | GoType>();

  constructor(definitions: Record<string, Definition>) {
    this.#definitions = definitions;
  }

  of(definition: Definition, type: GoType): JsonObject[] {
    const root = this.#node(definition, type);
    const depthOf = (node: Node): number => 1 + Math.max(0, ...node.children.map((child) => depthOf(child.node)));
    const cut = (node: Node, depth: number, zeroed: boolean): JsonObject => {
      if (depth === 0) return zeroed ? node.zeros : {};
      const deepEnough = node.children.filter((child) => depthOf(child.node) >= depth);
      return Object.fromEntries(deepEnough.map(({ name, wrap, node }) => [name, wrap(cut(node, depth - 1, zeroed))]));
    };
    return Array.from({ length: depthOf(root) }, (_, depth) => [
      cut(root, depth, false),
      cut(root, depth, true),
    ]).flat();
  }

  #node(definition: Definition, type: GoType | undefined): Node {
    this.#seen.add(type ?? definition);
    const zeros: Record<string, Json> = {};
    const children: Node["children"] = [];
    for (const [name, property] of Object.entries(definition.properties ?? {})) {
      if (
        ["managedFields", "selfLink", "uid", "resourceVersion", "generation"].includes(name) &&
        "ownerReferences" in definition.properties!
      )
        continue;
      if (["apiVersion", "kind"].includes(name) && "metadata" in definition.properties!) continue;
      const zero = member(ZEROS, property.type ?? "");
      if (zero !== undefined) zeros[name] = zero;
      const { $ref = "" } = property.items ?? property.additionalProperties ?? property;
      const child = this.#definitions[$ref.split("/").at(-1)!];
      const below = type?.[name]?.type;
      if (!child?.properties || this.#seen.has(below ?? child)) continue;
      // The root's metadata is the test's own, so that type is tried where it next occurs.
      if (name === "metadata" && definition["x-kubernetes-group-version-kind"]) continue;
      const wrap = (value: Json) => (property.items ? [value] : property.additionalProperties ? { a: value } : value);
      children.push({ name, wrap, node: this.#node(child, below) });
    }
    return { zeros, children };
  }
}
