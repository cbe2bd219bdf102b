import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { ApiError } from "../../src/http/api-error.js";
import { kubeConfigText, type CommandResult } from "../support/cluster.js";

/** Waits of a millisecond or two, for tests that count attempts. */
export const QUICKLY = { initialDelay: 1, maxDelay: 2 };

export function closedAfterTest<T extends { close(): Promise<void> }>(resource: T): T {
  onTestFinished(() => resource.close());
  return resource;
}

/** Writes files into a folder that lasts for one test, and returns the way to name them. */
export function tempFiles(files: Record<string, string | Buffer> = {}): (name: string) => string {
  const folder = mkdtempSync(join(tmpdir(), "gen-applyconfig-http-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: 0o700 });
  }
  return (name) => join(folder, name);
}

export function setEnv(variables: Record<string, string | undefined>): void {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** Points KUBECONFIG at a new file, with `files` beside it. */
export function useKubeConfig(cluster: object, user: object, files: Record<string, string> = {}) {
  const file = tempFiles({ ...files, config: kubeConfigText(cluster, user) });
  setEnv({ KUBECONFIG: file("config") });
  return file;
}

/** Moves the wall clock on, and leaves timers alone. */
export function skipTime(milliseconds: number): void {
  const now = Date.now() + milliseconds;
  vi.useFakeTimers({ toFake: ["Date"], now, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

export async function failure(promise: Promise<unknown>): Promise<ApiError> {
  const error = await promise.then(
    () => undefined,
    (error: unknown) => error,
  );
  expect(error).toBeInstanceOf(ApiError);
  return error as ApiError;
}

/** Runs a module in a process of its own, with the sources importable from the project's root. */
export function runProgram(source: string): Promise<CommandResult> {
  const args = ["--import", "tsx", "--input-type=module", "--eval", source];
  return new Promise((resolve) => {
    execFile(
      process.execPath,
      args,
      { cwd: join(import.meta.dirname, "../.."), timeout: 90_000 },
      (error, stdout, stderr) => resolve({ code: error ? Number(error.code ?? -1) : 0, stdout, stderr }),
    );
  });
}
