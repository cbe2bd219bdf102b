import type { SourceKind, SourceObject } from "../../openapi/source-schema.js";
import { pascalCase } from "../../schema/setter-names.js";
import { groupBy } from "../../base/group-by.js";
import { indexModulePath, kindModulePath, packageModulePath, splitDefinitionName } from "./module-paths.js";
import { compareText, Scope } from "./names.js";
import { innermost, nestedObjects, textChoices } from "./nested-objects.js";
import type { IndexedKind, IndexModule, NestedType } from "./type-model.js";

interface Found {
  readonly wanted: string;
  readonly module: string;
  readonly schema: SourceObject;
  shared: boolean;
}

/** Documents repeat the types that they share, so a named type is known by its name. */
const identity = (schema: SourceObject): unknown => schema.name ?? schema.fields;

/** Every version's index. Built-in types keep their OpenAPI names and stand in the index of their own package. */
export function indexModules(builtIns: readonly SourceKind[], customs: readonly IndexedKind[]): IndexModule[] {
  const kinds = inOrder(builtIns);
  const found = [...findTypes(kinds).values()].sort((a, b) => compareText(a.wanted, b.wanted));
  const kindsIn = groupBy(kinds, (kind) => indexModulePath(kind.apiVersion));
  const customsIn = groupBy(inOrder(customs), (kind) => indexModulePath(kind.apiVersion));
  const foundIn = groupBy(found, (type) => type.module);
  const holdsEnum = enumHolders(found.map(({ schema }) => schema));
  const types = new Map<unknown, NestedType>();
  const typeOf = (schema: SourceObject): NestedType => types.get(identity(schema)) as NestedType;

  return [...new Set([...kindsIn.keys(), ...customsIn.keys(), ...foundIn.keys()])].map((path) => {
    const [own, passedOn] = [kindsIn.get(path) ?? [], customsIn.get(path) ?? []];
    const scope = new Scope([...own, ...passedOn]);
    return {
      path,
      custom: false,
      typeOf,
      kinds: own.map((kind) => ({ kind, names: scope.nameKind(kind) })),
      reexports: passedOn.map((kind) => ({
        path: kindModulePath(kind),
        own: new Scope([kind]).nameKind(kind),
        exported: scope.nameKind(kind),
      })),
      types: (foundIn.get(path) ?? []).map(({ wanted, schema, shared }) => {
        const type: NestedType = {
          names: scope.nameType(wanted),
          module: path,
          schema,
          shared,
          atomic: schema.atomic === true,
          openEnums: holdsEnum(schema),
          instances: [schema],
          aliases: new Map(),
        };
        types.set(identity(schema), type);
        return type;
      }),
    };
  });
}

function findTypes(kinds: readonly SourceKind[]): Map<unknown, Found> {
  const homes = new Map<string, string>();
  const queue = kinds.map(({ apiVersion, kind, schema }): Found => {
    const module = indexModulePath(apiVersion);
    const { goPackage } = splitDefinitionName(schema.name ?? "");
    if (!homes.has(goPackage)) homes.set(goPackage, module);
    return { wanted: pascalCase(kind), module, schema, shared: false };
  });
  const locate = ({ name = "", node }: SourceObject): Pick<Found, "wanted" | "module"> => {
    const { goPackage, shortName } = splitDefinitionName(name);
    // A kind inside another, such as a claim template, needs no namespace and has no subresources.
    const prefix = node && "x-kubernetes-group-version-kind" in node ? "Embedded" : "";
    return { wanted: prefix + pascalCase(shortName), module: homes.get(goPackage) ?? packageModulePath(goPackage) };
  };
  const found = new Map<unknown, Found>();
  for (const parent of queue) {
    for (const [field, held] of nestedObjects(parent.schema)) {
      let type = found.get(identity(held));
      if (!type) {
        const home = held.definition
          ? locate(held.definition)
          : { wanted: parent.wanted + pascalCase(field), module: parent.module };
        type = { ...home, schema: held.definition ?? held, shared: false };
        found.set(identity(held), type);
        queue.push(type);
      }
      type.shared ||= type.module !== parent.module;
    }
  }
  return found;
}

/** Tells which of the objects hold an enum of strings, at any depth. Types may be recursive, so it works upwards. */
function enumHolders(objects: readonly SourceObject[]): (schema: SourceObject) => boolean {
  const hasEnum = ({ fields }: SourceObject): boolean =>
    [...fields().values()].some((field) => textChoices(innermost(field)));
  const holders = new Set(objects.filter(hasEnum).map(identity));
  const links = objects.flatMap((parent) => nestedObjects(parent).map(([, held]) => ({ parent, held })));
  const parents = groupBy(links, ({ held }) => identity(held));
  // A set's iterator also visits what is added on the way.
  for (const holder of holders) for (const { parent } of parents.get(holder) ?? []) holders.add(identity(parent));
  return (schema) => holders.has(identity(schema));
}

function inOrder<Item extends Pick<IndexedKind, "apiVersion" | "kind">>(kinds: readonly Item[]): Item[] {
  return kinds.toSorted((a, b) => compareText(a.apiVersion, b.apiVersion) || compareText(a.kind, b.kind));
}
