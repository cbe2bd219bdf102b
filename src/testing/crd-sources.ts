import { checkThat, isRecord, listOf } from "../base/arguments.js";
import { InvalidConfigError } from "../base/invalid-config-error.js";
import { isObject, member, type Json, type JsonObject } from "../base/json.js";
import { printable } from "../base/printable.js";
import { documentsOf, splitDocuments, type Document } from "../reader/document.js";
import { findSources, isLocal } from "../reader/find-sources.js";
import { InputError, type Problem } from "../reader/input-error.js";
import { itemsIn } from "../reader/items.js";
import type { Source } from "../reader/source.js";
import { plainObject } from "./plain-object.js";

/** A file, a folder or a glob; a CRD, as a manifest or a builder; or, for a real server, a URL. */
export type CrdSource = string | object;

export const crdSources = listOf(
  checkThat<CrdSource>("a path or a CRD", (value) => isRecord(value) || (typeof value === "string" && value !== "")),
  'an array, as in ["config/crd"]',
);

/** The CRDs among files, folders, globs, URLs and objects. */
export async function readCrds(sources: readonly CrdSource[]): Promise<JsonObject[]> {
  const crds: JsonObject[] = [];
  for (const [index, source] of sources.entries()) {
    const documents: Document[] = [];
    for (const file of filesOf(source)) documents.push(...(await documentsOf(file)));
    crds.push(...crdsIn(source, documents, `crds[${index}]`));
  }
  return crds;
}

/** As `readCrds`, for a caller that cannot wait for a download or a pipe. */
export function readLocalCrds(sources: readonly CrdSource[]): JsonObject[] {
  return sources.flatMap((source, index) => {
    const path = `crds[${index}]`;
    const refuse = (): never => {
      throw new InvalidConfigError(path, "the fake cluster reads no URL and no pipe. Save it as a file first.");
    };
    if (typeof source === "string" && !isLocal(source)) refuse();
    const documents = filesOf(source).flatMap((file) => {
      const bytes = file.read();
      if (!(bytes instanceof Promise)) return splitDocuments(file, bytes);
      bytes.catch(() => undefined);
      return refuse();
    });
    return crdsIn(source, documents, path);
  });
}

function filesOf(source: CrdSource): Source[] {
  const problems: Problem[] = [];
  const files = typeof source === "string" ? findSources([source], {}, problems) : [];
  if (problems.length > 0) throw new InputError(problems);
  return files;
}

function crdsIn(source: CrdSource, documents: readonly Document[], path: string): JsonObject[] {
  const values =
    typeof source === "string"
      ? documents.flatMap((document) => itemsIn(document.parse())).map(({ value }) => value)
      : [plainObject(source, path)];
  const crds = values.filter(isWholeCrd);
  if (crds.length > 0) return crds;
  const problem = typeof source === "string" ? `${printable(source)} holds no` : "is not a";
  throw new InvalidConfigError(path, `${problem} CustomResourceDefinition.`);
}

/** A folder of CRDs often holds kustomize's files too, among them patches that name a CRD but define none. */
function isWholeCrd(value: Json): value is JsonObject {
  if (!isObject(value) || value.kind !== "CustomResourceDefinition") return false;
  return member(value.spec, "names") !== undefined || member(value.spec, "group") !== undefined;
}
