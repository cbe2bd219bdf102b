import type { InvalidConfigError } from "../base/invalid-config-error.js";
import { isList, isObject, member, textMember, type Json, type JsonObject } from "../base/json.js";
import { parseJson } from "../base/json-text.js";
import { parsePath } from "../fieldpath/parse-path.js";
import { nameFault } from "../openapi/kind-names.js";
import type { DocumentPath } from "../openapi/place.js";
import { splitApiVersion } from "../schema/kind.js";
import { documentsOf, type Document, type Position } from "./document.js";
import { findSources } from "./find-sources.js";
import { collect, InputError, type Problem } from "./input-error.js";
import { itemsIn } from "./items.js";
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

/** Sees each document, even one that holds no object. */
type OnDocument = (document: Document, manifests: readonly Manifest[]) => void;

/** The objects in files, folders, globs, URLs or `-`, with lists unpacked. Faults gather in `problems`. */
export async function readManifests(
  patterns: readonly string[],
  problems: Problem[],
  onDocument?: OnDocument,
): Promise<Manifest[]> {
  return manifestsOf(findSources(patterns, {}, problems), problems, onDocument);
}

/** Finding no object at all is a fault too: a failed export leaves an empty file. */
export async function manifestsOf(
  sources: readonly Source[],
  problems: Problem[],
  onDocument?: OnDocument,
): Promise<Manifest[]> {
  const found: Manifest[][] = [];
  for (const source of sources) {
    const documents = (await collect(problems, () => documentsOf(source))) ?? [];
    for (const document of documents) {
      const manifests = manifestsIn(document, problems);
      onDocument?.(document, manifests);
      found.push(manifests);
    }
  }
  const all = found.flat();
  if (all.length === 0 && problems.length === 0) {
    for (const { name } of sources) problems.push({ file: name, message: "holds no Kubernetes object." });
  }
  return all;
}

export function manifestsIn(document: Document, problems: Problem[]): Manifest[] {
  let parsed: Json;
  try {
    parsed = document.parse();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    problems.push(...error.problems);
    return [];
  }
  if (parsed === null) return [];
  return itemsIn(parsed).flatMap(({ value, base }) => {
    const locate = (path: DocumentPath): Position => document.locate([...base, ...path]);
    const object = isObject(value) ? value : {};
    const fault = typeFault(object);
    if (!fault)
      return { apiVersion: textMember(object, "apiVersion"), kind: textMember(object, "kind"), object, base, locate };
    problems.push({ ...locate(fault.path), message: fault.message });
    return [];
  });
}

/** A builder's refusal of a manifest, at the line that it is about. */
export function problemIn(
  { object, locate }: Manifest,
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
