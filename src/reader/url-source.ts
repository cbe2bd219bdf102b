import { hash, randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { digest } from "./digest.js";
import { InputError, systemFault } from "./input-error.js";
import type { PinnedUrl } from "./pinned-url.js";
import { onceOnly, type Source } from "./source.js";

export interface FetchOptions {
  readonly signal?: AbortSignal | undefined;
  readonly onWarning?: ((message: string) => void) | undefined;
}

export function isUrl(source: string): boolean {
  return /^https?:\/\//i.test(source);
}

/** A password or a signed query must not reach a message. */
export function displayUrl(address: string): string {
  return address.replace(/[?#].*|(?<=\/\/)[^/]*@/gs, "");
}

/** For what belongs to no one project, and should outlive its `node_modules`. */
export function userCacheFolder(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "gen-applyconfig");
}

export function urlSource(address: string, { signal }: FetchOptions): Source {
  const name = displayUrl(address);
  return onceOnly(name, async () => (await import("./download.js")).download(address, name, signal));
}

/** Fetched once, and from then on read from the cache. Either way its bytes have the digest. */
export function pinnedSource({ url, sha256 }: PinnedUrl, options: FetchOptions): Source {
  const source = urlSource(url, options);
  const wanted = sha256.toLowerCase();
  // The address counts too, or a new version under the old digest would be answered with the old content.
  const file = join(userCacheFolder(), "sources", `${wanted}.${digest(url.replace(/(?<=\/\/)[^/]*@/, ""))}`);
  return onceOnly(source.name, async () => {
    const cached = readIfThere(file);
    if (cached && hash("sha256", cached) === wanted) return cached;
    const bytes = await source.read();
    const found = hash("sha256", bytes);
    if (found !== wanted) {
      const message = `has the sha256 ${found}, but is pinned to ${wanted}. If you trust what it serves now, pin it to that.`;
      throw new InputError([{ file: source.name, message }]);
    }
    try {
      const draft = `${file}.${randomUUID()}`;
      mkdirSync(dirname(file), { recursive: true });
      // It may have taken a password to fetch.
      writeFileSync(draft, bytes, { mode: 0o600 });
      renameSync(draft, file);
    } catch (error) {
      options.onWarning?.(
        `${source.name} will be fetched again, as ${dirname(file)} cannot be written: ${systemFault(error)}. XDG_CACHE_HOME moves the cache.`,
      );
    }
    return bytes;
  });
}

function readIfThere(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch {
    return undefined;
  }
}
