import { expect, onTestFinished, vi } from "vitest";
import { ENVIRONMENT } from "../../src/base/environment.js";
import { systemRandom } from "../../src/base/random.js";
import { ApiError } from "../../src/http/api-error.js";
import { ManualClock } from "../controller/manual-clock.js";
import { kubeConfigText } from "../support/cluster.js";
import { setEnv, tempFiles } from "../support/for-one-test.js";

/** Waits of a millisecond or two, for tests that count attempts. */
export const QUICKLY = { initialDelay: 1, maxDelay: 2 };

/** Points KUBECONFIG at a new file, with `files` beside it. */
export function useKubeConfig(cluster: object, user: object, files: Record<string, string> = {}) {
  const file = tempFiles({ ...files, config: kubeConfigText(cluster, user) });
  setEnv({ KUBECONFIG: file("config") });
  return file;
}

/** Moves the wall clock on and stops it there, so that nothing else expires meanwhile. It leaves timers alone. */
export function skipTime(milliseconds: number): void {
  const now = Date.now() + milliseconds;
  vi.useFakeTimers({ toFake: ["Date"], now });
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

/** A clock that the test moves, from the present date, and the option that hands it to an applier. */
export function manualTime() {
  const start = Date.now();
  const clock = new ManualClock();
  clock.date = () => new Date(start + clock.now());
  return { clock, options: { [ENVIRONMENT]: { clock, random: systemRandom } } };
}
