import { InvalidConfigError } from "../../base/invalid-config-error.js";
import { isObject, member, type Json, type JsonObject } from "../../base/json.js";
import { printable } from "../../base/printable.js";
import type { Problem } from "../../reader/input-error.js";
import { plainObject } from "../plain-object.js";

/** The CRDs among files, folders, globs and objects. */
export async function readCrds(sources: readonly (string | object)[]): Promise<JsonObject[]> {
  const crds: JsonObject[] = [];
  for (const [index, source] of sources.entries()) {
    const path = `crds[${index}]`;
    const values = typeof source === "string" ? await readValues(source) : [plainObject(source, path)];
    const found = values.filter(isWholeCrd);
    if (found.length === 0) {
      const problem = typeof source === "string" ? `${printable(source)} holds no` : "is not a";
      throw new InvalidConfigError(path, `${problem} CustomResourceDefinition.`);
    }
    crds.push(...found);
  }
  return crds;
}

/** A folder of CRDs often holds kustomize's files too, among them patches that name a CRD but define none. */
function isWholeCrd(value: Json): value is JsonObject {
  if (!isObject(value) || value.kind !== "CustomResourceDefinition") return false;
  return member(value.spec, "names") !== undefined || member(value.spec, "group") !== undefined;
}

/** The reader and its packages are loaded only here, so that the fake cluster loads none. */
async function readValues(pattern: string): Promise<Json[]> {
  const [{ findSources }, { documentsOf }, { itemsIn }, { InputError }] = await Promise.all([
    import("../../reader/find-sources.js"),
    import("../../reader/document.js"),
    import("../../reader/items.js"),
    import("../../reader/input-error.js"),
  ]);
  const problems: Problem[] = [];
  const sources = findSources([pattern], {}, problems);
  if (problems.length > 0) throw new InputError(problems);
  const documents = [];
  for (const source of sources) documents.push(...(await documentsOf(source)));
  return documents.flatMap((document) => itemsIn(document.parse())).map(({ value }) => value);
}
