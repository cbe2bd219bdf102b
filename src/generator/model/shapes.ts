import type { SourceObject, SourceSchema } from "../../openapi/source-schema.js";
import { canonicalJson } from "../../base/json.js";
import { runtimeType } from "./nested-objects.js";

/**
 * Numbers objects so that equal ones get the same number. The descriptions of fields count, or a shared type would
 * show one field's text over another. An object's own description and traits belong to the field that holds it.
 */
export class Shapes {
  readonly #numbers = new Map<string, number>();
  readonly #known = new Map<SourceObject["fields"], number>();
  readonly #instances: SourceObject[][] = [];

  of(schema: SourceObject): number {
    let shape = this.#known.get(schema.fields);
    if (shape === undefined) {
      shape = this.#number(runtimeType(schema) ?? this.#spellFields(schema));
      this.#known.set(schema.fields, shape);
      (this.#instances[shape] ??= []).push(schema);
    }
    return shape;
  }

  /** The objects seen so far that have this one's shape. */
  instancesOf(schema: SourceObject): readonly SourceObject[] {
    return this.#instances[this.of(schema)] ?? [];
  }

  #spellFields(schema: SourceObject): string {
    // Only a named type can be recursive, and its name says all.
    if (schema.definition) return `#${schema.name}`;
    let text = schema.open ? "+" : "-";
    for (const [name, field] of schema.fields()) {
      const mark = schema.required?.includes(name) ? "!" : "?";
      text += `${name.length}:${name}${mark}${this.#number(field.description ?? "")}${this.#spell(field)};`;
    }
    return text;
  }

  #spell(schema: SourceSchema): string {
    const traits = `${schema.nullable ? "n" : ""}${schema.default === undefined ? "" : `=${canonicalJson(schema.default)}`}`;
    switch (schema.type) {
      case "object":
        return `{${this.of(schema)} ${schema.atomic === true}${traits}}`;
      case "map":
        return `<${this.#spell(schema.values)} ${schema.atomic === true}${traits}>`;
      case "list":
        return `[${this.#spell(schema.items)} ${schema.keys ? JSON.stringify(schema.keys) : schema.set}${traits}]`;
      case "any":
        return `(any ${schema.atomic === true}${traits})`;
      default:
        if (!traits && !schema.int64 && !schema.enum) return schema.type;
        return `(${schema.type} ${schema.int64}${schema.enum ? canonicalJson(schema.enum) : ""}${traits})`;
    }
  }

  #number(text: string): number {
    let number = this.#numbers.get(text);
    if (number === undefined) this.#numbers.set(text, (number = this.#numbers.size));
    return number;
  }
}
