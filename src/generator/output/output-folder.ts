import { lstatSync, mkdirSync, readFileSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { looksGenerated } from "../emit/templates.js";
import { digest } from "../../reader/digest.js";
import { displayPath } from "../../reader/find-sources.js";
import { InputError, systemFault, type Problem } from "../../reader/input-error.js";
import { announce, MANIFEST, manifestText, readManifest, writeManifest } from "./manifest.js";
import type { Stamps } from "./stamps.js";

/** A file's bytes, which wait outside the heap until they are written. */
export interface Content {
  readonly bytes: Buffer;
  readonly digest: string;
}

/** Digests by their file's path in the output folder. */
export type Digests = Readonly<Record<string, string>>;

export type Changes = Record<"written" | "removed" | "unchanged", readonly string[]>;

/** Gathers what the output should hold, and touches nothing until `commit`, so a run that fails leaves it as it was. */
export class OutputFolder {
  readonly #folder: string;
  readonly #stamps: Stamps;
  readonly #listed: ReadonlySet<string>;
  /** With the content to write, or undefined for a file that is already right. */
  readonly #wanted = new Map<string, Content | undefined>();
  readonly #conflicts: Problem[] = [];

  constructor(folder: string, stamps: Stamps) {
    this.#stamps = stamps;
    this.#folder = folder;
    this.#listed = readManifest(folder);
    if (!guard(folder, () => statSync(folder, { throwIfNoEntry: false })?.isDirectory() ?? true)) {
      throw new InputError([{ file: displayPath(folder), message: "is a file, but --out must name a folder." }]);
    }
  }

  /** Whether each file is there, with the content that has this digest. */
  holds(digests: Digests): boolean {
    return Object.entries(digests).every(([path, wanted]) => {
      const file = join(this.#folder, path);
      const verify = (): boolean => {
        const content = this.#read(path);
        return Buffer.isBuffer(content) && hasDigest(content, wanted);
      };
      return guard(file, () => this.#stamps.confirm(file, wanted, verify));
    });
  }

  /** Wants a file that `holds` has found right. */
  keep(path: string): void {
    this.#wanted.set(path, undefined);
  }

  /** Wants a file. If a user's is in its place, that is a conflict unless this one is `optional`. */
  put(path: string, content: Content, optional = false): void {
    const current = this.#read(path);
    if (Buffer.isBuffer(current) && hasDigest(current, content.digest)) return this.keep(path);
    // A listed module is repaired whatever it holds, but a user may take over an optional file.
    const repairable = this.#listed.has(path) && !optional;
    if (current === "absent" || (current !== "other" && (repairable || looksGenerated(current)))) {
      this.#wanted.set(path, content);
    } else if (!optional) {
      const message = "is in the way, and gen-applyconfig did not write it. Move it, or choose another --out.";
      this.#conflicts.push({ file: displayPath(join(this.#folder, path)), message });
    }
  }

  /** What `commit` would do. Throws an `InputError` if a user's file is in the way. */
  plan(): Changes {
    if (this.#conflicts.length > 0) throw new InputError(this.#conflicts);
    const paths = [...this.#wanted.keys()].sort();
    const manifest = this.#read(MANIFEST);
    if (manifest === "other")
      throw new InputError([{ file: displayPath(join(this.#folder, MANIFEST)), message: "is not a plain file." }]);
    const changes: Record<keyof Changes, string[]> = { written: [], removed: [], unchanged: [] };
    changes[manifest.toString().replaceAll("\r\n", "\n") === manifestText(paths) ? "unchanged" : "written"].push(
      MANIFEST,
    );
    for (const path of paths) changes[this.#wanted.get(path) ? "written" : "unchanged"].push(path);
    for (const path of [...this.#listed].sort()) {
      const content = this.#wanted.has(path) ? "absent" : this.#read(path);
      // A listed file that has lost its mark is now the user's.
      if (Buffer.isBuffer(content) && looksGenerated(content)) changes.removed.push(path);
    }
    return changes;
  }

  commit({ written, removed }: Changes): void {
    const files = written.filter((path) => path !== MANIFEST);
    guard(this.#folder, () => {
      mkdirSync(this.#folder, { recursive: true });
      announce(
        this.#folder,
        files.filter((path) => !this.#listed.has(path)),
      );
    });
    // Removing comes first, for file systems on which `Foo.ts` and its successor `FOO.ts` are one file.
    for (const path of removed) guard(join(this.#folder, path), () => this.#remove(path));
    for (const [path, content] of this.#wanted) {
      if (!content) continue;
      const file = join(this.#folder, path);
      guard(file, () => {
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(file, content.bytes);
        this.#stamps.confirm(file, content.digest, () => true);
      });
    }
    if (written.includes(MANIFEST)) guard(this.#folder, () => writeManifest(this.#folder, [...this.#wanted.keys()]));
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
