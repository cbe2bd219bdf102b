import { isEmpty, isList, isObject, jsonEqual, listMember, member, type Json } from "../../base/json.js";
import type { SourceKind, SourceObject, SourceSchema } from "../../openapi/source-schema.js";
import { documentsOf, type DocumentRef, type Position } from "../../reader/document.js";
import { splitApiVersion } from "../../schema/kind.js";
import { kindsIn, type LoadedKind } from "./document-kinds.js";
import { formatPosition, InputError } from "../../reader/input-error.js";

/** What tells one definition from another, short of its schema. */
export interface KindIdentity {
  readonly apiVersion: string;
  readonly kind: string;
  /** All the versions that its CRD serves; absent if it came from OpenAPI. */
  readonly served?: string;
}

interface Entry extends KindIdentity {
  readonly ref: DocumentRef;
}

export function identityOf({ apiVersion, kind, crd }: SourceKind): KindIdentity {
  if (!crd) return { apiVersion, kind };
  const served = listMember(crd.spec, "versions").filter((version) => member(version, "served"));
  const names = served.map((version) => member(version, "name") as string).sort();
  return { apiVersion, kind, served: names.join() || splitApiVersion(apiVersion).version };
}

/** Repeats come in runs, between the same two sources. */
function keepingLastTwo<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  let recent: [Key, Value][] = [];
  return (key) => {
    const entry = recent.find(([each]) => each === key) ?? [key, compute(key)];
    recent = [entry, ...recent.filter((other) => other !== entry)].slice(0, 2);
    return entry[1];
  };
}

/** Tells a kind that is given twice from two that disagree. It keeps no schemas, and reads both again to compare them. */
export class KindRegistry {
  readonly #kinds = new Map<string, Entry>();
  readonly #crds = new Map<string, Entry>();
  readonly #refused = new Set<string>();
  readonly #kindsAt: (ref: DocumentRef) => Promise<LoadedKind[]>;

  constructor(selects: (apiVersion: string, kind: string) => boolean) {
    const split = keepingLastTwo(documentsOf);
    this.#kindsAt = keepingLastTwo(async ({ source, index }: DocumentRef) => {
      const document = (await split(source))[index];
      return document ? kindsIn(document, selects) : [];
    });
  }

  get size(): number {
    return this.#kinds.size;
  }

  /** Resolves with false for an equal repeat, and rejects with an `InputError` for any other. */
  async add(identity: KindIdentity, ref: DocumentRef): Promise<boolean> {
    const entry = { ...identity, ref };
    const crdKey = `${splitApiVersion(entry.apiVersion).group} ${entry.kind}`;
    if (entry.served !== undefined) {
      const first = this.#crds.get(crdKey) ?? entry;
      this.#crds.set(crdKey, first);
      if (first.served !== entry.served) return this.#refuse(crdKey, first, entry, "serves other versions than");
    }
    // Names that differ only in case or hyphens would share a file on some systems, or an identifier on all.
    const key = `${entry.apiVersion} ${entry.kind.toLowerCase().replaceAll("-", "")}`;
    const first = this.#kinds.get(key);
    if (!first) return Boolean(this.#kinds.set(key, entry));
    if (first.kind !== entry.kind) return this.#refuse(crdKey, first, entry, `is named too much like ${first.kind},`);
    const [kept] = await this.#find(first);
    const repeats = await this.#find(entry);
    if (repeats.every(({ kind }) => sameKind(kept.kind, kind))) return false;
    return this.#refuse(crdKey, first, entry, "differs from");
  }

  async #refuse(crdKey: string, first: Entry, second: Entry, complaint: string): Promise<false> {
    if (this.#refused.has(crdKey)) return false;
    this.#refused.add(crdKey);
    const position = ({ document, base }: LoadedKind): Position => document.locate(base);
    const [kept] = await this.#find(first);
    const repeats = await this.#find(second);
    const other = formatPosition(position(kept));
    const message = `${second.apiVersion} ${second.kind} ${complaint} the one at ${other}. Leave one of the two out.`;
    throw new InputError([{ ...position(repeats.at(-1) ?? repeats[0]), message }]);
  }

  async #find({ ref, apiVersion, kind }: Entry): Promise<[LoadedKind, ...LoadedKind[]]> {
    const kinds = await this.#kindsAt(ref);
    const [found, ...more] = kinds.filter((each) => each.kind.apiVersion === apiVersion && each.kind.kind === kind);
    if (!found) throw new InputError([{ file: ref.source.name, message: "changed while it was being read." }]);
    return [found, ...more];
  }
}

/** Whether two definitions of one kind agree, though one may be a server's copy of the other. */
function sameKind(a: SourceKind, b: SourceKind): boolean {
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
