// Locks on npm tell a killed run by its silence alone, and a live one is silent while it compiles. This asks the system.
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { digest } from "../../reader/digest.js";
import { displayPath } from "../../reader/find-sources.js";
import { InputError } from "../../reader/input-error.js";

const TICKET = /^\.gen-applyconfig-lock\.([\w-]+)\.(\d+)\.\w+$/;
const RENEW_EVERY = 2000;
/** How long a ticket counts without renewal. A process that exists may be another, which has the same number by now. */
const LIFETIME = { processExists: 600_000, cannotTell: 20_000 };

interface LockOptions {
  readonly check?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly onWarning?: ((message: string) => void) | undefined;
}

/**
 * Keeps other runs out of some folders. A run puts a ticket in each, and has them if it then sees no other live ticket.
 * No two tickets share a name, so anyone may clear a dead one away without a race.
 */
export class FolderLock {
  readonly #folders: readonly string[];
  readonly #host = digest(hostname());
  readonly #name = `.gen-applyconfig-lock.${this.#host}.${process.pid}.${randomBytes(6).toString("hex")}`;
  /** Each with the topmost folder that was made for it. */
  #tickets: { file: string; made: string | undefined }[] = [];
  #renewal: NodeJS.Timeout | undefined;

  constructor(folders: readonly string[]) {
    this.#folders = folders;
  }

  /** A check writes nothing, so it only waits for the run that is writing. */
  async acquire({ check, signal, onWarning }: LockOptions): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const placed = check === true || this.#folders.every((folder) => this.#place(folder));
      const busy = this.#folders.find((folder) => this.#hasRival(folder, !check));
      if (placed && busy === undefined) break;
      this.release();
      if (attempt === 10) onWarning?.(`Waiting for another run that is writing ${displayPath(busy ?? ".")}.`);
      // At random, so that two runs which have seen each other do not meet again.
      await sleep(50 + Math.random() * 100);
      signal?.throwIfAborted();
    }
    this.#renewal = setInterval(() => this.#renew(), RENEW_EVERY).unref();
  }

  /** Throws if this run stood still for so long that another took it for dead. */
  confirm(): void {
    this.#renew();
    const lost = this.#tickets.find(({ file }) => !existsSync(file));
    if (!lost) return;
    const message = "was removed or taken over by another run meanwhile, so nothing was written. Run it again.";
    throw new InputError([{ file: displayPath(dirname(lost.file)), message }]);
  }

  release(): void {
    clearInterval(this.#renewal);
    for (const { file, made } of this.#tickets.splice(0).reverse()) {
      try {
        rmSync(file, { force: true });
        for (let folder = dirname(file); made && folder.startsWith(made); folder = dirname(folder)) rmdirSync(folder);
      } catch {
        // The folder holds the output now.
      }
    }
  }

  /** False if it is worth another try. */
  #place(folder: string): boolean {
    const file = join(folder, this.#name);
    let made: string | undefined;
    try {
      made = mkdirSync(folder, { recursive: true });
    } catch {
      // Writing the output meets the same fault, and explains it.
      return true;
    }
    try {
      writeFileSync(file, "", { flag: "wx" });
      this.#tickets.push({ file, made });
      return true;
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === "EEXIST") {
        throw new InputError([{ file: displayPath(folder), message: "is another target's folder, by another name." }]);
      }
      // A run that gave way has just removed the folder. A read-only one needs no lock, and may well be up to date.
      return code !== "ENOENT" || existsSync(folder);
    }
  }

  #hasRival(folder: string, clearDead: boolean): boolean {
    try {
      return readdirSync(folder).some((name) => {
        const [, host, pid] = TICKET.exec(name) ?? [];
        if (host === undefined || name === this.#name) return false;
        const renewedAt = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
        if (Math.abs(Date.now() - renewedAt) < this.#lifetime(host, Number(pid))) return true;
        if (clearDead) rmSync(join(folder, name), { force: true });
        return false;
      });
    } catch {
      // The folder is missing, or is not ours to write.
      return false;
    }
  }

  #lifetime(host: string, pid: number): number {
    // A container that starts again gives its process the number that the killed one had.
    if (host !== this.#host || pid === process.pid) return LIFETIME.cannotTell;
    try {
      process.kill(pid, 0);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ESRCH") return 0;
    }
    return LIFETIME.processExists;
  }

  #renew(): void {
    try {
      for (const { file } of this.#tickets) utimesSync(file, new Date(), new Date());
    } catch {
      // `confirm` tells of a ticket that is gone.
    }
  }
}
