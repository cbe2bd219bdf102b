import { setTimeout as sleep } from "node:timers/promises";
import { ClusterApi, type ClusterAccess } from "../generator/loader/cluster-api.js";
import { InputError } from "../reader/input-error.js";
import { say, warn } from "./terminal.js";

const POLL_MILLISECONDS = 1000;

/**
 * Calls `changed` when a schema in the cluster changes, and when the cluster is back after a fault. Polling has no
 * stream to resume, and needs no more rights than reading does. Resolves with the way to stop.
 */
export async function watchCluster(access: ClusterAccess, changed: () => void): Promise<() => Promise<void>> {
  const stop = new AbortController();
  let api = new ClusterApi(access, stop.signal);
  const look = async (quietly: boolean): Promise<string | undefined> => {
    try {
      return await api.fingerprint();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (!quietly) warn(`${error.message} Trying again.`);
      // A cluster that is made anew has a new address and new credentials in the kubeconfig.
      await api.close();
      api = new ClusterApi(access, stop.signal);
      return undefined;
    }
  };
  let last = await look(true);
  const polling = (async () => {
    for (;;) {
      await sleep(POLL_MILLISECONDS, undefined, { signal: stop.signal });
      const now = await look(last === undefined);
      if (now !== undefined && last === undefined) say("The cluster answers again.");
      if (now !== undefined && now !== last) changed();
      last = now;
    }
  })().catch((error: unknown) => {
    if (!stop.signal.aborted) throw error;
  });
  return async () => {
    stop.abort();
    await polling;
    await api.close();
  };
}
