import { createReadStream, readFileSync, statSync, type Stats } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { globSync, isDynamicPattern } from "tinyglobby";
import { InputError, systemFault, type Problem } from "./input-error.js";
import { MAX_SOURCE_BYTES, readLimited, refuseSize } from "./limits.js";
import { onceOnly, type Source, type SourceSpec } from "./source.js";
import { displayUrl, isUrl, pinnedSource, urlSource, type FetchOptions } from "./url-source.js";

export const SCHEMA_FILE = /\.(?:ya?ml|json)$/i;

/** It can be read only once, and several targets may name it. */
const STANDARD_INPUT = onceOnly("<stdin>", () => readLimited("<stdin>", process.stdin));

export interface FindOptions extends FetchOptions {
  /** A folder that searches leave out: the output's. */
  readonly skip?: string | undefined;
}

/** Expands folders and globs. Each source comes once, in an order that does not depend on the order given. */
export function findSources(patterns: readonly SourceSpec[], options: FindOptions, problems: Problem[]): Source[] {
  const sources = new Map<string, Source>();
  for (const pattern of patterns) {
    if (typeof pattern !== "string") sources.set(`${pattern.url} ${pattern.sha256}`, pinnedSource(pattern, options));
    else if (pattern === "-") sources.set(pattern, STANDARD_INPUT);
    else if (isUrl(pattern)) sources.set(pattern, urlSource(pattern, options));
    else {
      try {
        for (const path of findFiles(pattern, options.skip)) sources.set(path, fileSource(path));
      } catch (error) {
        problems.push({ file: pattern, message: `${systemFault(error)}.` });
      }
    }
  }
  return [...sources].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, source]) => source);
}

/** Whether it names files, and not standard input or a URL. */
export function isLocal(source: string): boolean {
  return source !== "-" && !isUrl(source);
}

export function displaySource(source: SourceSpec): string {
  if (typeof source !== "string") return displayUrl(source.url);
  if (source === "-") return "standard input";
  return isUrl(source) ? displayUrl(source) : source;
}

export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** As short as the working directory allows. */
export function displayPath(path: string): string {
  const short = relative(process.cwd(), path);
  return short.startsWith(`..${sep}..`) || isAbsolute(short) ? path : short || ".";
}

/** A name that exists is never a glob, whatever characters it has. */
export function isGlob(pattern: string): boolean {
  return isDynamicPattern(pattern.replaceAll(sep, "/")) && !statSync(pattern, { throwIfNoEntry: false });
}

function findFiles(pattern: string, skip: string | undefined): string[] {
  const search = (folder: string, glob: string): string[] =>
    globSync(glob, { cwd: folder, absolute: true, ignore: glob.includes("node_modules") ? [] : ["**/node_modules/**"] })
      .map((path) => resolve(path))
      .filter((path) => SCHEMA_FILE.test(path));
  const glob = isGlob(pattern);
  if (!glob && !statSync(pattern).isDirectory()) return [resolve(pattern)];
  const { base, rest } = glob ? splitGlob(pattern) : { base: resolve(pattern), rest: "**" };
  const files = search(base, rest).filter((path) => !skip || isInside(skip, base) || !isInside(skip, path));
  if (files.length === 0) throw new Error(`${glob ? "matches" : "holds"} no .yaml, .yml or .json file`);
  return files;
}

/** The folder before a glob's first wildcard, and the pattern within it. */
export function splitGlob(pattern: string): { base: string; rest: string } {
  const parts = pattern.replaceAll(sep, "/").split("/");
  const exists = (count: number): boolean =>
    statSync(parts.slice(0, count).join("/") || "/", { throwIfNoEntry: false }) !== undefined;
  let fixed = 0;
  while (fixed < parts.length - 1 && exists(fixed + 1)) fixed++;
  return { base: resolve(fixed > 0 ? `${parts.slice(0, fixed).join("/")}/` : "."), rest: parts.slice(fixed).join("/") };
}

function fileSource(path: string): Source {
  const name = displayPath(path);
  const refuse = (error: unknown): never => {
    throw error instanceof InputError ? error : new InputError([{ file: name, message: `${systemFault(error)}.` }]);
  };
  // A pipe, as from `<(helm template …)`, has no size and gives its bytes once.
  const pipe = onceOnly(name, () => readLimited(name, createReadStream(path)).catch(refuse));
  return {
    name,
    path,
    read() {
      try {
        const stats: Stats = statSync(path);
        if (stats.size > MAX_SOURCE_BYTES) refuseSize(name);
        return stats.isFile() ? readFileSync(path) : pipe.read();
      } catch (error) {
        return refuse(error);
      }
    },
  };
}
