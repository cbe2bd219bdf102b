import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { loadAll } from "js-yaml";
import { isObject, member, type JsonObject } from "../../src/base/json.js";
import { documentsOf, type Document } from "../../src/reader/document.js";
import { yamlFiles } from "./corpus-files.js";

export interface Example {
  readonly label: string;
  readonly document: Document;
  readonly manifest: JsonObject;
}

export async function examplesOf(name: string): Promise<Example[]> {
  const examples: Example[] = [];
  for (const file of yamlFiles(name, "objects")) {
    for (const document of await documentsOf({ name: file, read: () => readFileSync(file) })) {
      const manifest = document.parse();
      if (isObject(manifest)) examples.push({ label: `${file} #${document.ref.index}`, document, manifest });
    }
  }
  return examples;
}

/** The files and the CRDs of the kinds that the examples use. */
export function crdsFor(name: string, examples: readonly Example[]): { file: string; crd: object }[] {
  const groups = new Set(examples.map(({ manifest }) => String(manifest.apiVersion).split("/")[0]));
  const kinds = new Set(
    examples.map(({ manifest }) => `${String(manifest.apiVersion).split("/")[0]} ${manifest.kind}`),
  );
  return yamlFiles(name, "crds")
    .filter((file) => name !== "aws" || groups.has(basename(file).split("_")[0]))
    .flatMap((file) => loadAll(readFileSync(file, "utf8")).map((crd) => ({ file, crd: crd as JsonObject })))
    .filter(({ crd }) => kinds.has(`${member(crd?.spec, "group")} ${member(member(crd?.spec, "names"), "kind")}`));
}
