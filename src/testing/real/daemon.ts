import { spawn, type ChildProcess } from "node:child_process";
import { randomInt } from "node:crypto";
import { closeSync, mkdtempSync, openSync, readFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface Daemon {
  /** Throws, with the end of the log, if the program has exited. */
  assertRunning(): void;
  kill(signal?: "SIGKILL" | "SIGTERM"): Promise<void>;
}

// Each script waits on a pipe from this process, which the system closes however this process ends, even by SIGKILL.
const RUN_UNTIL_CLOSED = 'exec 3<&0; (read -r _ <&3; kill -KILL 0) & exec "$@" 3<&- </dev/null';
// The second try is for a daemon that was still writing as it died.
const REMOVE_WHEN_CLOSED = 'read -r _; command -p rm -rf -- "$1" || { command -p sleep 1; command -p rm -rf -- "$1"; }';

/** Starts a long-running program that neither outlives this process nor keeps it alive. */
export function startDaemon(program: string, args: readonly string[], logFile: string): Daemon {
  const log = openSync(logFile, "w");
  const { child, exited } = startScript(RUN_UNTIL_CLOSED, [program, ...args], log);
  closeSync(log);
  let running = true;
  void exited.then(() => (running = false));
  return {
    assertRunning() {
      if (!running) throw new Error(`${program} exited:\n${readFileSync(logFile, "utf8").slice(-3000)}`);
    },
    kill(signal = "SIGKILL") {
      child.ref();
      child.kill(signal);
      return exited;
    },
  };
}

/** A private folder that does not outlive this process. */
export function temporaryFolder(): { readonly path: string; remove(): Promise<void> } {
  const path = mkdtempSync(join(tmpdir(), "gen-applyconfig-cluster-"));
  const { child, exited } = startScript(REMOVE_WHEN_CLOSED, [path], "ignore");
  return {
    path,
    remove() {
      child.ref();
      child.stdin?.destroy();
      return exited;
    },
  };
}

function startScript(
  script: string,
  args: readonly string[],
  output: number | "ignore",
): { child: ChildProcess; exited: Promise<void> } {
  const child = spawn("/bin/sh", ["-c", script, "sh", ...args], { detached: true, stdio: ["pipe", output, output] });
  child.unref();
  (child.stdin as Socket | null)?.unref();
  const exited = new Promise<void>((resolve) => child.once("exit", () => resolve()).once("error", () => resolve()));
  return { child, exited };
}

/** A free loopback port below the ephemeral range, where no outgoing connection can take it during a restart. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(12_000, 32_000);
    const server = createServer();
    const free = await new Promise<boolean>((resolve, reject) => {
      server.once("error", (error: NodeJS.ErrnoException) => {
        if (error.code === "EADDRINUSE") resolve(false);
        else reject(error);
      });
      server.listen(port, "127.0.0.1", () => server.close(() => resolve(true)));
    });
    if (free) return port;
  }
}
