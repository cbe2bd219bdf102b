import { nameFault } from "../../openapi/kind-names.js";
import type { DocumentPath } from "../../openapi/place.js";
import type { JsonObject } from "../../base/json.js";
import { splitApiVersion } from "../../schema/kind.js";
import { documentsOf, type Document, type Position } from "./document.js";
import { objectsIn } from "./document-kinds.js";
import { findSources } from "./find-sources.js";
import { collect, type Problem } from "./input-error.js";

/** An object from a file, with a type that a server could have. */
export interface Manifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly object: JsonObject;
  /** The position of a path in the object. */
  readonly locate: (path: DocumentPath) => Position;
}

/** The objects in files, folders, globs, URLs or `-`, with lists unpacked. Faults gather in `problems`. */
export async function readManifests(patterns: readonly string[], problems: Problem[]): Promise<Manifest[]> {
  const manifests: Manifest[] = [];
  const sources = findSources(patterns, {}, problems);
  for (const source of sources) {
    for (const document of (await collect(problems, () => documentsOf(source))) ?? []) {
      for (const found of (await collect(problems, () => manifestsIn(document, problems))) ?? []) manifests.push(found);
    }
  }
  if (manifests.length === 0 && problems.length === 0) {
    for (const { name } of sources) problems.push({ file: name, message: "holds no Kubernetes object." });
  }
  return manifests;
}

function manifestsIn(document: Document, problems: Problem[]): Manifest[] {
  const value = document.parse();
  const objects = typeof value === "object" ? objectsIn(value) : [{ object: {}, base: [] }];
  return objects.flatMap(({ object, base }) => {
    const locate = (path: DocumentPath): Position => document.locate([...base, ...path]);
    const fault = typeFault(object);
    if (!fault) return { apiVersion: object.apiVersion as string, kind: object.kind as string, object, locate };
    problems.push({ ...locate([fault.field]), message: fault.message });
    return [];
  });
}

function typeFault({ apiVersion, kind }: JsonObject): { field: string; message: string } | undefined {
  if (typeof apiVersion !== "string" || typeof kind !== "string") {
    return { field: "", message: "this is not a Kubernetes object: it needs an apiVersion and a kind." };
  }
  const { group, version } = splitApiVersion(apiVersion);
  const ofVersion = (apiVersion.includes("/") ? nameFault("group", group) : undefined) ?? nameFault("version", version);
  const message = ofVersion ?? nameFault("kind", kind);
  return message === undefined ? undefined : { field: ofVersion ? "apiVersion" : "kind", message };
}
