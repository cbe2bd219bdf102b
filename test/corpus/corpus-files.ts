import { readdirSync } from "node:fs";
import { join } from "node:path";

export const CORPUS = process.env.CORPUS!;

/** The YAML files under a folder of the corpus, in order. */
export function yamlFiles(...folder: string[]): string[] {
  const names = readdirSync(join(CORPUS, ...folder), { recursive: true, encoding: "utf8" });
  return names
    .filter((name) => /\.ya?ml$/.test(name))
    .sort()
    .map((name) => join(CORPUS, ...folder, name));
}
