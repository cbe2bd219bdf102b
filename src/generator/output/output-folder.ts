import {
  appendFileSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, posix } from "node:path";
import { InputError, systemFault, type Problem } from "../../reader/input-error.js";
import { looksGenerated, MARK } from "../emit/templates.js";
import { digest } from "../../reader/digest.js";
import { displayPath } from "../../reader/find-sources.js";
import { mebibytes } from "../../reader/limits.js";
import type { Cache } from "./cache.js";

/** All of it is in memory until `commit`. */
const MAX_BYTES_TO_WRITE = 512 * 2 ** 20;

/** A file's bytes, which wait outside the heap until they are written. */
interface Content {
  readonly bytes: Buffer;
  readonly digest: string;
}

/** Digests by their file's path in the output folder. */
export type Digests = Record<string, string>;

export type Changes = Record<"written" | "removed" | "unchanged", readonly string[]>;

/** Gathers what the output should hold, and touches nothing until `commit`, so a run that fails leaves it as it was. */
export class OutputFolder {
  readonly #folder: string;
  readonly #cache: Cache;
  readonly #listed: ReadonlySet<string>;
  /** With the content to write, or undefined for a file that is already right. */
  readonly #wanted = new Map<string, Content | undefined>();
  readonly #conflicts: Problem[] = [];
  #bytesToWrite = 0;

  constructor(folder: string, cache: Cache) {
    this.#cache = cache;
    this.#folder = folder;
    this.#listed = readManifest(folder);
    if (!guard(folder, () => statSync(folder, { throwIfNoEntry: false })?.isDirectory() ?? true)) {
      throw new InputError([{ file: displayPath(folder), message: "is a file, but --out must name a folder." }]);
    }
  }

  /** Wants these files as they are, if each is there with the content that has its digest. Else it wants none. */
  keep(digests: Digests): boolean {
    const held = Object.entries(digests).every(([path, wanted]) => {
      const file = join(this.#folder, path);
      const verify = (): boolean => {
        const content = this.#read(path);
        return Buffer.isBuffer(content) && hasDigest(content, wanted);
      };
      return guard(file, () => this.#cache.confirm(file, wanted, verify));
    });
    for (const path of held ? Object.keys(digests) : []) if (!this.#wanted.has(path)) this.#wanted.set(path, undefined);
    return held;
  }

  /**
   * Wants a file, and gives its digest. Of two with one path the first counts, as of a kind that is given twice. If a
   * user's file is in its place, that is a conflict unless this one is `optional`.
   */
  put(path: string, bytes: Buffer, optional = false): string {
    const content = { bytes, digest: digest(bytes) };
    if (this.#wanted.has(path)) return content.digest;
    const current = this.#read(path);
    const listed = this.#listed.has(path);
    // A tool may have put a licence above the mark.
    const isOurs = (held: Buffer): boolean =>
      looksGenerated(held) || (listed && !optional && held.subarray(0, 4096).includes(`// ${MARK}`));
    if (Buffer.isBuffer(current) && hasDigest(current, content.digest)) {
      this.#wanted.set(path, undefined);
    } else if (current === "absent" || (current !== "other" && isOurs(current))) {
      this.#wanted.set(path, content);
      if ((this.#bytesToWrite += bytes.length) > MAX_BYTES_TO_WRITE) {
        const message = `would get more than ${mebibytes(MAX_BYTES_TO_WRITE)} of code, which is the limit. Choose kinds with --include, or pass --no-docs.`;
        throw new InputError([{ file: displayPath(this.#folder), message }]);
      }
    } else if (!optional) {
      const message = listed
        ? "has taken the place of a generated file. Move it, or delete it to have that file written again."
        : "is in the way, and gen-applyconfig did not write it. Move it, or choose another --out.";
      this.#conflicts.push({ file: displayPath(join(this.#folder, path)), message });
    }
    return content.digest;
  }

  /** What `commit` would do. Throws an `InputError` if a user's file is in the way. */
  plan(): Changes {
    if (this.#conflicts.length > 0) throw new InputError(this.#conflicts);
    const paths = [...this.#wanted.keys()].sort();
    const manifest = this.#read(MANIFEST);
    if (manifest === "other")
      throw new InputError([{ file: displayPath(join(this.#folder, MANIFEST)), message: "is not a plain file." }]);
    const changes: Record<keyof Changes, string[]> = { written: [], removed: [], unchanged: [] };
    const isCurrent = manifest.toString().replaceAll("\r\n", "\n") === manifestText(paths);
    changes[isCurrent ? "unchanged" : "written"].push(MANIFEST);
    for (const path of paths) changes[this.#wanted.get(path) ? "written" : "unchanged"].push(path);
    for (const path of [...this.#listed].sort()) {
      const content = this.#wanted.has(path) ? "absent" : this.#read(path);
      // A listed file that has lost its mark is now the user's.
      if (Buffer.isBuffer(content) && looksGenerated(content)) changes.removed.push(path);
    }
    return changes;
  }

  commit({ written, removed }: Changes): void {
    const manifest = join(this.#folder, MANIFEST);
    const unlisted = written.filter((path) => path !== MANIFEST && !this.#listed.has(path));
    guard(this.#folder, () => {
      mkdirSync(this.#folder, { recursive: true });
      // Files are listed before they are written, so that the run after a kill knows a half-written one for its own.
      if (unlisted.length > 0) appendFileSync(manifest, `\n${unlisted.join("\n")}\n`);
    });
    // Removing comes first, for file systems on which `Foo.ts` and its successor `FOO.ts` are one file.
    for (const path of removed) guard(join(this.#folder, path), () => this.#remove(path));
    for (const [path, content] of this.#wanted) {
      if (!content) continue;
      const file = join(this.#folder, path);
      guard(file, () => {
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(file, content.bytes);
        this.#cache.confirm(file, content.digest, () => true);
      });
    }
    if (!written.includes(MANIFEST)) return;
    guard(this.#folder, () => {
      writeFileSync(`${manifest}.new`, manifestText([...this.#wanted.keys()]));
      renameSync(`${manifest}.new`, manifest);
    });
  }

  #remove(path: string): void {
    rmSync(join(this.#folder, path), { force: true });
    try {
      for (let parent = posix.dirname(path); parent !== "."; parent = posix.dirname(parent))
        rmdirSync(join(this.#folder, parent));
    } catch {
      // The folder still holds something.
    }
  }

  /** A link is `other`, like a folder: writing through it would change a file elsewhere. */
  #read(path: string): Buffer | "absent" | "other" {
    const file = join(this.#folder, path);
    return guard(file, () => {
      const stats = lstatSync(file, { throwIfNoEntry: false });
      if (!stats) return "absent";
      return stats.isFile() ? readFileSync(file) : "other";
    });
  }
}

/** Git may have checked the file out with CRLF line ends, which is no change. */
function hasDigest(bytes: Buffer, wanted: string): boolean {
  if (digest(bytes) === wanted) return true;
  return bytes.includes("\r\n") && digest(Buffer.from(bytes.toString().replaceAll("\r\n", "\n"))) === wanted;
}

function guard<Result>(file: string, step: () => Result): Result {
  try {
    return step();
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError([{ file: displayPath(file), message: `cannot be written: ${systemFault(error)}.` }]);
  }
}

/** Lists the files that the generator wrote, one a line, so that a merge or a kill can spoil only single lines. */
const MANIFEST = ".gen-applyconfig-files";

/** Only a path that the generator could have made counts, so no line can name a file outside the folder. */
const OWN_PATH =
  /^(?:[a-z0-9_][a-z0-9.-]*\/[a-z0-9][a-z0-9.-]*\/(?:index|kinds\/[A-Za-z0-9]+)\.(?:ts|js|d\.ts)|README\.md|package\.json)$/;

function readManifest(folder: string): Set<string> {
  try {
    const lines = readFileSync(join(folder, MANIFEST), "utf8").split(/\r?\n/);
    return new Set(lines.filter((line) => OWN_PATH.test(line)));
  } catch {
    return new Set();
  }
}

function manifestText(paths: readonly string[]): string {
  return [`# ${MARK}: the files that it may overwrite and remove.`, ...paths.toSorted(), ""].join("\n");
}
