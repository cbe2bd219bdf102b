import { statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { checkInstalled } from "../../generator/optional-package.js";
import { isGlob, isLocal, splitGlob } from "../../reader/find-sources.js";
import { guardFile, InputError } from "../../reader/input-error.js";
import type { CodeFinding } from "./rules.js";

export interface CodeResult {
  /** How many files were checked. */
  readonly files: number;
  readonly findings: readonly CodeFinding[];
}

const CODE_FILE = /\.[cm]?[jt]sx?$/;
const PROJECT_FILE = /^[jt]sconfig(?:\..+)?\.json$/;

/** Whether a source of `lint` names code, and not CRDs. A folder does if it holds code and no YAML. */
export function isCode(source: string): boolean {
  if (!isLocal(source)) return false;
  if (!isGlob(source) && !isFolder(source)) return CODE_FILE.test(source) || isProjectFile(source);
  const files = search(source);
  const isSchema = (path: string): boolean =>
    /\.(?:ya?ml|json)$/i.test(path) && !/\b(?:package|[jt]sconfig)[^/\\]*$/.test(path);
  return files.some((path) => CODE_FILE.test(path)) && !files.some(isSchema);
}

/** Whether a folder or a glob that is read as CRDs holds code too. */
export function hidesCode(source: string): boolean {
  if (!isLocal(source) || !(isGlob(source) || isFolder(source))) return false;
  return search(source).some((path) => CODE_FILE.test(path));
}

/** Checks source files, folders and globs of them, and the files of each `tsconfig.json`. */
export async function lintCode(sources: readonly string[]): Promise<CodeResult> {
  const paths = sources.flatMap((source) => {
    if (isGlob(source) || isFolder(source)) return search(source).filter((path) => CODE_FILE.test(path));
    guardFile(source, "it cannot be read", () => statSync(source));
    return resolve(source);
  });
  checkInstalled("ts-morph", "Checking code");
  // These load ts-morph, which a run on CRDs alone must not wait for.
  const { filesToCheck } = await import("./projects.js");
  const { discardedBuilders } = await import("./discarded-builder.js");
  const findings: CodeFinding[] = [];
  let files = 0;
  for (const file of filesToCheck(
    paths.filter(isProjectFile),
    paths.filter((path) => !isProjectFile(path)),
  )) {
    files++;
    findings.push(...discardedBuilders(file));
  }
  if (files === 0) throw new InputError("Nothing to lint: there is only generated code and declarations.");
  return { files, findings };
}

function isProjectFile(path: string): boolean {
  return PROJECT_FILE.test(basename(path));
}

function isFolder(path: string): boolean {
  return guardFile(path, "it cannot be read", () => statSync(path, { throwIfNoEntry: false }))?.isDirectory() === true;
}

function search(source: string): string[] {
  const { base, rest } = isGlob(source) ? splitGlob(source) : { base: resolve(source), rest: "**" };
  return globSync(rest, { cwd: base, absolute: true, ignore: ["**/node_modules/**"] })
    .map((path) => resolve(path))
    .sort();
}
