import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";

/** The folder that holds `<name>/crds`: `given` itself, or `scratch` once its archives are unpacked there. */
export function unpackedCorpus(given: string, scratch: string): string {
  // npm runs a script in the package's folder, wherever it was called from.
  const folder = resolve(process.env.INIT_CWD ?? ".", given);
  if (existsSync(join(folder, "prometheus-operator", "crds"))) return folder;
  const archives = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".tar.xz")) : [];
  if (archives.length === 0) throw new Error(`${folder} holds neither the corpus nor its .tar.xz archives.`);
  mkdirSync(scratch, { recursive: true });
  for (const archive of archives) execFileSync("tar", ["-xJf", join(folder, archive), "-C", scratch]);
  return scratch;
}
