import type { SourceKind, SourceObject, SourceSchema } from "../../openapi/source-schema.js";
import { isEmpty, isList, isObject, jsonEqual, member, type Json } from "../../base/json.js";

/** Whether two definitions of one kind agree, though one may be a server's copy of the other. */
export function sameKind(a: SourceKind, b: SourceKind): boolean {
  const facts = (kind: SourceKind): Json => [kind.plural, kind.namespaced, !kind.custom, !kind.status, !kind.scale];
  if (!jsonEqual(facts(a), facts(b))) return false;
  // OpenAPI does not carry all of a CRD, so there only the tables can be compared.
  if (!a.crd || !b.crd) return sameTable(a.schema, b.schema);
  const details = ({ schema, scale, deprecated }: SourceKind): Json =>
    withoutBlanks({ schema: schema.node, scale, deprecated: deprecated !== undefined } as unknown as Json);
  return jsonEqual(details(a), details(b)) && sameTable(a.schema, b.schema);
}

/** A server does not store `nullable: false`, `required: []` and the like. */
function withoutBlanks(value: Json): Json {
  if (isList(value)) return value.map(withoutBlanks);
  if (!isObject(value)) return value;
  const members = Object.entries(value).map(([key, child]) => [key, withoutBlanks(child)] as const);
  return Object.fromEntries(members.filter(([, child]) => child === 0 || (child && !isEmpty(child))));
}

function sameTable(left: SourceObject, right: SourceObject): boolean {
  const traits = (schema: SourceSchema): Json => [
    ...["type", "default", "keys", "enum"].map((trait) => member(schema, trait) ?? null),
    ...["nullable", "atomic", "open", "set", "int64"].map((trait) => member(schema, trait) === true),
  ];
  const compared = new Set<SourceObject["fields"]>();
  const pairs: [SourceSchema, SourceSchema | undefined][] = [[left, right]];
  for (const [a, b] of pairs) {
    if (!b || !jsonEqual(traits(a), traits(b))) return false;
    if (a.type === "list" && b.type === "list") pairs.push([a.items, b.items]);
    if (a.type === "map" && b.type === "map") pairs.push([a.values, b.values]);
    if (a.type !== "object" || b.type !== "object" || compared.has(a.fields)) continue;
    compared.add(a.fields);
    if (a.fields().size !== b.fields().size) return false;
    for (const [name, field] of a.fields()) pairs.push([field, b.fields().get(name)]);
  }
  return true;
}
