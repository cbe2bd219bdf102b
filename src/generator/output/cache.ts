import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { PACKAGE_FOLDER } from "../emit/templates.js";
import { digest } from "../../reader/digest.js";
import { userCacheFolder } from "../../reader/url-source.js";
import { ancestors } from "../../reader/find-sources.js";

/** These have no say in what a source becomes. Any other folder counts, so that a new one cannot be forgotten. */
const UNRELATED_CODE = ["http", "cluster", "runtime", "controller", "testing", "tools", "cli"];

/** A file that changed this recently could change again under the same timestamp. Some systems keep whole seconds. */
const settlingTime = (changedAt: number): number => (changedAt % 1000 === 0 ? 2000 : 50);

/**
 * What earlier runs into one output folder worked out, by the digest of what it came from. It only saves time: it is
 * kept out of the output, and a missing or damaged one is the same as an empty one.
 */
export class Cache {
  readonly #file: string;
  readonly #seal: string;
  readonly #old: ReadonlyMap<string, unknown>;
  readonly #current = new Map<string, unknown>();
  readonly #changedAt = new Map<string, number>();

  /** `settings` is everything but the sources that the output depends on. */
  constructor(out: string, settings: unknown) {
    this.#file = join(cacheFolder(out), `${digest(out)}.cache`);
    this.#seal = digest(generatorDigest(), JSON.stringify(settings));
    this.#old = this.#read();
  }

  get(key: string): unknown {
    const value = this.#current.get(key) ?? this.#old.get(key);
    if (value !== undefined) this.#current.set(key, value);
    return value;
  }

  set(key: string, value: unknown): void {
    this.#current.set(key, value);
  }

  /** Whether a file has this digest. `verify` finds that out by reading it, unless it is untouched since it last did. */
  confirm(file: string, wanted: string, verify: () => boolean): boolean {
    const stats = lstatSync(file, { throwIfNoEntry: false });
    if (!stats) return false;
    // No editor or tool can set the time of the last change back.
    const stamp = `${wanted} ${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
    if (this.#old.get(file) !== stamp && !verify()) return false;
    this.set(file, stamp);
    this.#changedAt.set(file, stats.ctimeMs);
    return true;
  }

  /** Keeps only what this run used. */
  save(): void {
    for (const [file, at] of this.#changedAt) if (Date.now() - at <= settlingTime(at)) this.#current.delete(file);
    try {
      const body = JSON.stringify([...this.#current]);
      mkdirSync(dirname(this.#file), { recursive: true });
      writeFileSync(`${this.#file}.new`, `${digest(this.#seal, body)}\n${body}`);
      renameSync(`${this.#file}.new`, this.#file);
    } catch {
      // With a read-only cache, every run is a first run.
    }
  }

  #read(): Map<string, unknown> {
    try {
      const [sealed, body = ""] = readFileSync(this.#file, "utf8").split("\n");
      return new Map(sealed === digest(this.#seal, body) ? (JSON.parse(body) as [string, unknown][]) : []);
    } catch {
      return new Map();
    }
  }
}

function cacheFolder(out: string): string {
  const modules = ancestors(out)
    .map((folder) => join(folder, "node_modules"))
    .find(existsSync);
  if (modules) return join(modules, ".cache", "gen-applyconfig");
  return join(userCacheFolder(), "runs");
}

/** The code itself counts beside the version, since a git dependency or a patch changes one and not the other. */
function generatorDigest(): string {
  const code = fileURLToPath(new URL("../..", import.meta.url));
  const folders = readdirSync(code).filter((name) => !name.includes(".") && !UNRELATED_CODE.includes(name));
  const files = [...folders.map((name) => join(code, name)), join(PACKAGE_FOLDER, "templates")].flatMap((folder) =>
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => !entry.isDirectory() && !entry.name.endsWith(".d.ts"))
      .map(({ parentPath, name }) => join(parentPath, name)),
  );
  return digest(...[join(PACKAGE_FOLDER, "package.json"), ...files.sort()].map((file) => readFileSync(file)));
}
