import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { closeSync, openSync, readFileSync } from "node:fs";
import { createServer } from "node:net";

export interface Daemon {
  /** Throws, with the end of the log, if the program has exited. */
  assertRunning(): void;
  logTail(): string;
  kill(signal?: "SIGKILL" | "SIGTERM"): Promise<void>;
}

// The subshell waits on a pipe from this process, so the program dies with it, even after a SIGKILL.
const TETHER = 'exec 3<&0; (read -r _ <&3; kill -KILL 0) & exec "$@" 3<&- </dev/null';

/** Starts a long-running program that cannot outlive this process. */
export function startDaemon(program: string, args: readonly string[], logFile: string): Daemon {
  const log = openSync(logFile, "w");
  const child = spawn("/bin/sh", ["-c", TETHER, "sh", program, ...args], { detached: true, stdio: ["pipe", log, log] });
  closeSync(log);
  let running = true;
  const exited = new Promise<void>((resolve) => {
    const finish = () => {
      running = false;
      resolve();
    };
    child.once("exit", finish).once("error", finish);
  });
  const logTail = () => readFileSync(logFile, "utf8").slice(-3000);
  return {
    logTail,
    assertRunning() {
      if (!running) throw new Error(`${program} exited:\n${logTail()}`);
    },
    kill(signal = "SIGKILL") {
      child.kill(signal);
      return exited;
    },
  };
}

/** A free loopback port below the ephemeral range, where no outgoing connection can take it during a restart. */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(12_000, 32_000);
    const server = createServer();
    const free = await new Promise<boolean>((resolve) => {
      server.once("error", () => resolve(false)).listen(port, "127.0.0.1", () => server.close(() => resolve(true)));
    });
    if (free) return port;
  }
}
