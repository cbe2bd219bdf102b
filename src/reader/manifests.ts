import { InvalidConfigError } from "../base/invalid-config-error.js";
import { isComposite, isList, isObject, member, textMember, type Json, type JsonObject } from "../base/json.js";
import { parseJson } from "../base/json-text.js";
import { parsePath } from "../fieldpath/parse-path.js";
import { nameFault } from "../openapi/kind-names.js";
import type { DocumentPath } from "../openapi/place.js";
import { splitApiVersion } from "../schema/kind.js";
import { detached, documentsOf, type Document, type Position } from "./document.js";
import { collect, InputError, type Problem } from "./input-error.js";
import { itemsIn } from "./items.js";
import { MAX_MANIFESTS, mebibytes, withCommas } from "./limits.js";
import type { Source } from "./source.js";

/** An object from a file, with a type that a server could have. */
export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly object: JsonObject;
  /** Where it is in its document: the root, or an item of a list. */
  readonly base: DocumentPath;
  /** The position of a path in the object. */
  readonly locate: (path: DocumentPath) => Position;
}

type Located = Pick<Manifest, "locate"> & { readonly object: Json };

/** Sees each document, even one that holds no object. */
type OnDocument = (document: Document, manifests: readonly Manifest[]) => void;

/** The objects in the sources, with lists unpacked. Errors gather in `problems`, as does finding none: a failed export leaves an empty file. */
export async function readManifests(
  sources: readonly Source[],
  problems: Problem[],
  onDocument?: OnDocument,
): Promise<Manifest[]> {
  const found: Manifest[][] = [];
  const total = new ManifestTotal();
  for (const source of sources) {
    const documents = (await collect(problems, () => documentsOf(source))) ?? [];
    for (const document of documents) {
      const manifests = manifestsIn(document, total, problems);
      if (problems.length === 0) onDocument?.(document, manifests);
      document.forget();
      found.push(manifests);
    }
  }
  const all = found.flat();
  if (all.length === 0 && problems.length === 0) {
    for (const { name } of sources) problems.push({ file: name, message: "holds no Kubernetes object." });
  }
  return all;
}

/** Adds up what one call has read, and throws an `InputError` as soon as that is past a limit. */
export class ManifestTotal {
  readonly #used = { bytes: 0, values: 0, objects: 0 };

  add({ ref }: Document, what: keyof typeof MAX_MANIFESTS, amount: number): void {
    const limit = MAX_MANIFESTS[what];
    if ((this.#used[what] += amount) <= limit) return;
    const size = what === "bytes" ? mebibytes(limit) : `${withCommas(limit)} ${what}`;
    const message = `with this file, the manifests have more than ${size}, which is the limit. Read fewer at once.`;
    throw new InputError([{ file: ref.source.name, message }]);
  }
}

function valuesIn(value: Json): number {
  return isComposite(value) ? Object.values<Json>(value).reduce<number>((sum, child) => sum + valuesIn(child), 1) : 1;
}

export function manifestsIn(document: Document, total: ManifestTotal, problems: Problem[]): Manifest[] {
  total.add(document, "bytes", document.bytes.length);
  let parsed: Json;
  try {
    parsed = document.parse();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    problems.push(...error.problems);
    return [];
  }
  if (parsed === null) return [];
  total.add(document, "values", valuesIn(parsed));
  const items = itemsIn(detached(parsed));
  total.add(document, "objects", items.length);
  return items.flatMap(({ value, base }) => {
    const locate = (path: DocumentPath): Position => document.locate([...base, ...path]);
    const object = isObject(value) ? value : {};
    const fault = typeFault(object);
    if (!fault)
      return { apiVersion: textMember(object, "apiVersion"), kind: textMember(object, "kind"), object, base, locate };
    problems.push({ ...locate(fault.path), message: fault.message });
    return [];
  });
}

/** Checks each value, and places what is refused at its line. Throws those problems and the earlier ones together. */
export function checkEach<Item extends Located, Result>(
  items: readonly Item[],
  problems: Problem[],
  check: (item: Item) => Result,
): Result[] {
  const results: Result[] = [];
  for (const item of items) {
    try {
      results.push(check(item));
    } catch (error) {
      if (!(error instanceof InvalidConfigError)) throw error;
      problems.push(problemIn(item, error));
    }
  }
  if (problems.length > 0) throw new InputError(problems);
  return results;
}

/** A refusal of a value, at the line that it is about. */
export function problemIn(
  { object, locate }: Located,
  { path, message }: Pick<InvalidConfigError, "path" | "message">,
): Problem {
  let value: Json | undefined = object;
  const keys = (parsePath(path) ?? []).map((step) => {
    const text = step.slice(2);
    if (!isList(value)) {
      value = member(value, text);
      return text;
    }
    const index = step.startsWith("k:") ? value.findLastIndex((item) => hasKey(item, parseJson(text))) : Number(text);
    value = value[index];
    return index;
  });
  return { ...locate(keys), message };
}

/** A key field that the item lacks has its default. */
function hasKey(item: Json, key: Json): boolean {
  return isObject(key) && Object.entries(key).every(([name, wanted]) => (member(item, name) ?? wanted) === wanted);
}

function typeFault({ apiVersion, kind }: JsonObject): { path: DocumentPath; message: string } | undefined {
  if (typeof apiVersion !== "string" || typeof kind !== "string") {
    return { path: [], message: "this is not a Kubernetes object: it needs an apiVersion and a kind." };
  }
  const { group, version } = splitApiVersion(apiVersion);
  const ofVersion = (apiVersion.includes("/") ? nameFault("group", group) : undefined) ?? nameFault("version", version);
  if (ofVersion !== undefined) return { path: ["apiVersion"], message: ofVersion };
  const ofKind = nameFault("kind", kind);
  return ofKind === undefined ? undefined : { path: ["kind"], message: ofKind };
}
