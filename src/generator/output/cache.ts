import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { PACKAGE_FOLDER } from "../emit/templates.js";
import { digest } from "../../reader/digest.js";
import { userCacheFolder } from "../../reader/url-source.js";
import { ancestors } from "./ancestors.js";

/** These have no say in what a source becomes. Any other folder counts, so that a new one cannot be forgotten. */
const UNRELATED_CODE = ["http", "cluster", "runtime", "controller", "testing", "tools", "cli"];

/**
 * What earlier runs into one output folder worked out, by the digest of what it came from. It only saves time: it is
 * kept out of the output, and a missing or damaged one is the same as an empty one.
 */
export class Cache {
  readonly #file: string;
  readonly #stamp: string;
  readonly #old: ReadonlyMap<string, unknown>;
  readonly #current = new Map<string, unknown>();

  /** `settings` is everything but the sources that the output depends on. */
  constructor(out: string, settings: unknown) {
    this.#file = join(cacheFolder(out), `${digest(out)}.cache`);
    this.#stamp = digest(generatorDigest(), JSON.stringify(settings));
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

  /** Keeps only what this run used. */
  save(): void {
    try {
      const body = JSON.stringify([...this.#current]);
      mkdirSync(dirname(this.#file), { recursive: true });
      writeFileSync(`${this.#file}.new`, `${digest(this.#stamp, body)}\n${body}`);
      renameSync(`${this.#file}.new`, this.#file);
    } catch {
      // With a read-only cache, every run is a first run.
    }
  }

  #read(): Map<string, unknown> {
    try {
      const [seal, body = ""] = readFileSync(this.#file, "utf8").split("\n");
      return new Map(seal === digest(this.#stamp, body) ? (JSON.parse(body) as [string, unknown][]) : []);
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
