import { groupBy } from "../../base/group-by.js";
import { canonicalJson } from "../../base/json.js";
import type { SourceKind, SourceObject, SourceSchema } from "../../openapi/source-schema.js";
import { kindModulePath } from "./module-paths.js";
import { fieldWord, Scope } from "./names.js";
import { nestedObjects, runtimeType } from "./nested-objects.js";
import type { Alias, NestedType, TypeModule, TypeNames } from "./type-model.js";

interface Site {
  readonly schema: SourceObject;
  /** The kind, then each field on the way, in Pascal case. */
  readonly words: readonly string[];
}

/** The module of a CRD's kind. It depends on that kind alone, so adding a CRD never renames another's types. */
export function kindModule(kind: SourceKind): TypeModule {
  const path = kindModulePath(kind);
  const scope = new Scope([kind]);
  const names = scope.nameKind(kind);
  const shapes = new Shapes();
  const { first, further } = findSites({ schema: kind.schema, words: [names.object] }, shapes);
  const types = new Map<number, NestedType & { readonly aliases: Map<string, Alias> }>();
  const typeNames = nameBySuffix(first, scope);
  for (const site of first) {
    const { schema } = site;
    types.set(shapes.of(schema), {
      names: typeNames.get(site) as TypeNames,
      module: path,
      schema,
      atomic: false,
      shared: false,
      openEnums: false,
      instances: shapes.instancesOf(schema),
      aliases: new Map(),
    });
  }
  // Aliases are named last, so that they never take a name from a type.
  for (const [{ schema, words }, aliasNames] of nameBySuffix(further, scope)) {
    types.get(shapes.of(schema))?.aliases.set(words.at(-1) ?? "", { names: aliasNames, schema });
  }
  return {
    path,
    custom: true,
    kinds: [{ kind, names }],
    types: [...types.values()],
    typeOf: (schema) => types.get(shapes.of(schema)) as NestedType,
  };
}

/** What a type is called where `field` holds it. */
export function namesAt({ names, aliases }: NestedType, field: string): TypeNames {
  return aliases.size === 0 ? names : (aliases.get(fieldWord(field))?.names ?? names);
}

/** Where each distinct shape stands nearest to the root, and where it first stands under each other field name. */
function findSites(root: Site, shapes: Shapes): { first: Site[]; further: Site[] } {
  const first = [root];
  const further: Site[] = [];
  const wordsByShape = new Map<number, Set<string>>();
  for (const parent of first) {
    for (const [field, schema] of nestedObjects(parent.schema)) {
      const word = fieldWord(field);
      const words = wordsByShape.get(shapes.of(schema));
      if (words?.has(word)) continue;
      (words ? further : first).push({ schema, words: [...parent.words.slice(-100), word] });
      wordsByShape.set(shapes.of(schema), (words ?? new Set<string>()).add(word));
    }
  }
  return { first: first.slice(1), further };
}

/** Names each site by the shortest end of its path that no other site shares. */
function nameBySuffix(sites: readonly Site[], scope: Scope): Map<Site, TypeNames> {
  const named = new Map<Site, TypeNames>();
  for (let length = 1, waiting = sites; waiting.length > 0; length++) {
    const suffix = (site: Site): string => site.words.slice(-length).join("");
    const uses = groupBy(waiting, suffix);
    for (const site of waiting) {
      const name = suffix(site);
      const settled = (uses.get(name)?.length === 1 && scope.isFree(name)) || length >= site.words.length;
      if (settled) named.set(site, scope.nameType(name));
    }
    waiting = waiting.filter((site) => !named.has(site));
  }
  return named;
}

/**
 * Numbers objects so that equal ones get the same number. The descriptions of fields count, or a shared type would
 * show one field's text over another. An object's own description and traits belong to the field that holds it.
 */
class Shapes {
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
