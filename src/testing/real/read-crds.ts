import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { JsonObject } from "../../base/json.js";
import { printable } from "../../base/printable.js";
import { plainObject } from "../plain-object.js";

/** The CRDs among files, folders, globs and objects. */
export async function readCrds(sources: readonly (string | object)[]): Promise<JsonObject[]> {
  const crds: JsonObject[] = [];
  for (const [index, source] of sources.entries()) {
    const objects = typeof source === "string" ? await readObjects(source) : [plainObject(source, `crds[${index}]`)];
    const found = objects.filter(({ kind }) => kind === "CustomResourceDefinition");
    if (found.length === 0) {
      const problem = typeof source === "string" ? `${printable(source)} holds no` : "is not a";
      throw new InvalidConfigError(`crds[${index}]`, `${problem} CustomResourceDefinition.`);
    }
    crds.push(...found);
  }
  return crds;
}

async function readObjects(source: string): Promise<JsonObject[]> {
  const { readManifests } = await import("../../reader/manifests.js");
  const { InputError } = await import("../../reader/input-error.js");
  const problems: Parameters<typeof readManifests>[1] = [];
  const manifests = await readManifests([source], problems);
  if (problems.length > 0) throw new InputError(problems);
  return manifests.map(({ object }) => object);
}
