import { createReadStream, lstatSync, readdirSync, readFileSync, realpathSync, statSync, type Stats } from "node:fs";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { globSync, isDynamicPattern, type GlobOptions } from "tinyglobby";
import { InputError, systemFault, type Problem } from "./input-error.js";
import { MAX_SOURCE_BYTES, readLimited, refuseSize } from "./limits.js";
import { onceOnly, utf8Of, type Source, type SourceSpec } from "./source.js";
import { displayUrl, isUrl, pinnedSource, urlSource, type FetchOptions } from "./url-source.js";

export const SCHEMA_FILE = /\.(?:ya?ml|json)$/i;
const FILE_NAME = /\.(?:yaml|json|[a-z]{1,3})$/i;

const EMPTY = "is empty, as after a failed download or render. A file that is meant to hold nothing needs a comment.";
/** Enough for a byte-order mark and a few line ends. */
const MAX_BLANK_BYTES = 64;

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
        for (const path of findFiles(pattern, options.skip, problems)) sources.set(path, fileSource(path));
      } catch (error) {
        problems.push({ file: pattern, message: `${faultAt(pattern, error)}.` });
      }
    }
  }
  return [...sources].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, source]) => notEmpty(source));
}

/** A failed download or render leaves an empty file. Read as "no objects", it would have them all pruned. */
function notEmpty(source: Source): Source {
  const check = (bytes: Buffer): Buffer => {
    if (bytes.length > MAX_BLANK_BYTES || utf8Of(bytes, source.name).toString().trim() !== "") return bytes;
    throw new InputError([{ file: source.name, message: EMPTY }]);
  };
  return {
    ...source,
    read() {
      const bytes = source.read();
      return bytes instanceof Promise ? bytes.then(check) : check(bytes);
    },
  };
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

function findFiles(pattern: string, skip: string | undefined, problems: Problem[]): string[] {
  const glob = isGlob(pattern);
  if (!glob && !statSync(pattern).isDirectory()) return [resolve(pattern)];
  const { base, rest } = glob ? splitGlob(pattern) : { base: resolve(pattern), rest: "**" };
  const isWanted = (path: string): boolean => !skip || isInside(skip, base) || !isInside(skip, path);
  const unreadable: Problem[] = [];
  const fs = reportingFaults((folder, error) => {
    if (!isWanted(folder) || !mayHoldMatches(relative(base, folder), rest)) return;
    unreadable.push({ file: displayPath(folder), message: `${faultAt(folder, error)}.` });
  });
  const ignore = rest.includes("node_modules") ? [] : ["**/node_modules/**"];
  const files = globSync(rest, { cwd: base, absolute: true, ignore, fs })
    .map((path) => resolve(path))
    .filter((path) => SCHEMA_FILE.test(path) && isWanted(path));
  problems.push(...unreadable);
  if (files.length + unreadable.length > 0) return files;
  throw new Error(`${glob ? "matches" : "holds"} no .yaml, .yml or .json file`);
}

/**
 * tinyglobby ignores what it cannot read. With this, a broken link passes for the file or folder that its name suggests,
 * and so fails when it is read.
 */
function reportingFaults(onFolder: (path: string, error: unknown) => void): NonNullable<GlobOptions["fs"]> {
  const orElse = <Result>(step: () => Result, otherwise: Result): Result => {
    try {
      return step();
    } catch {
      return otherwise;
    }
  };
  const fs = {
    realpathSync: (path: string): string => orElse(() => realpathSync(path), path),
    statSync: (path: string): Pick<Stats, "isDirectory"> =>
      orElse<Pick<Stats, "isDirectory">>(() => statSync(path), { isDirectory: () => !FILE_NAME.test(path) }),
    readdirSync(path: string, options: { withFileTypes: true }): unknown[] {
      try {
        return readdirSync(path, options);
      } catch (error) {
        // A glob may name a folder that does not exist.
        const { code = "" } = error as NodeJS.ErrnoException;
        if (!["ENOENT", "ENOTDIR"].includes(code) || isLink(resolve(path))) onFolder(resolve(path), error);
        return [];
      }
    },
  };
  return fs as unknown as NonNullable<GlobOptions["fs"]>;
}

/** The search opens some folders whose files it then leaves out: hidden ones, and those that a last `*` matches. */
function mayHoldMatches(folder: string, glob: string): boolean {
  const names = folder.split(sep).filter(Boolean);
  if (names.some((name) => (name.startsWith(".") || name === "node_modules") && !glob.includes(name))) return false;
  return glob.includes("**") || !glob.endsWith("*") || names.length < glob.split("/").length;
}

function isLink(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    return false;
  }
}

function faultAt(path: string, error: unknown): string {
  const { code = "" } = error as NodeJS.ErrnoException;
  return ["ENOENT", "ELOOP"].includes(code) && isLink(path) ? "this symbolic link is broken" : systemFault(error);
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
    throw error instanceof InputError ? error : new InputError([{ file: name, message: `${faultAt(path, error)}.` }]);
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

/** A folder and those above it, nearest first. */
export function ancestors(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestors(dirname(folder))];
}
