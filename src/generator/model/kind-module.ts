import type { SourceKind, SourceObject } from "../../openapi/source-schema.js";
import { kindModulePath } from "./module-paths.js";
import { pascalCase, Scope } from "./names.js";
import { nestedObjects } from "./nested-objects.js";
import { Shapes } from "./shapes.js";
import type { NestedType, TypeModule, TypeNames } from "./type-model.js";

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
  const types = new Map<number, NestedType>();
  const sites = firstSites({ schema: kind.schema, words: [names.object] }, shapes);
  const named = nameBySuffix(sites, scope);
  for (const site of sites) {
    const { schema } = site;
    types.set(shapes.of(schema), {
      names: named.get(site) as TypeNames,
      module: path,
      schema,
      atomic: false,
      shared: false,
    });
  }
  return {
    path,
    kinds: [{ kind, names }],
    types: [...types.values()],
    typeOf: (schema) => types.get(shapes.of(schema)) as NestedType,
  };
}

/** Where each distinct shape stands nearest to the root. */
function firstSites(root: Site, shapes: Shapes): Site[] {
  const sites = [root];
  const seen = new Set<number>();
  for (const parent of sites) {
    for (const [field, schema] of nestedObjects(parent.schema)) {
      if (seen.has(shapes.of(schema))) continue;
      seen.add(shapes.of(schema));
      sites.push({ schema, words: [...parent.words.slice(-100), pascalCase(field) || "Field"] });
    }
  }
  return sites.slice(1);
}

/** Names each site by the shortest end of its path that no other site shares. */
function nameBySuffix(sites: readonly Site[], scope: Scope): Map<Site, TypeNames> {
  const named = new Map<Site, TypeNames>();
  for (let length = 1, waiting = sites; waiting.length > 0; length++) {
    const suffix = (site: Site): string => site.words.slice(-length).join("");
    const uses = new Map<string, number>();
    for (const name of waiting.map(suffix)) uses.set(name, (uses.get(name) ?? 0) + 1);
    for (const site of waiting) {
      const name = suffix(site);
      const settled = (uses.get(name) === 1 && scope.isFree(name)) || length >= site.words.length;
      if (settled) named.set(site, scope.nameType(name));
    }
    waiting = waiting.filter((site) => !named.has(site));
  }
  return named;
}
