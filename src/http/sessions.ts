import type { Agent } from "node:http";
import { isDeepStrictEqual } from "node:util";
import { createAgent, retireAgent } from "./agent.js";
import { fetchCredentials, type Credentials } from "./credentials/credentials.js";
import type { Target } from "./kubeconfig/target.js";

/** All that a request needs, for as long as the credentials last. */
export interface Session extends Credentials {
  readonly target: Target;
  readonly agent: Agent;
  /** The headers of every request: a name, its value, the next name. */
  readonly headerList: readonly string[];
}

interface Renewal {
  readonly session: Promise<Session>;
  readonly controller: AbortController;
  waiting: number;
}

/** After a failed renewal, credentials that the server has not refused serve for this much longer. */
const GRACE = 5000;

/** Renews credentials when they expire or are refused, once for all the requests that are waiting. */
export class Sessions {
  readonly #loadTarget: () => Promise<Target>;
  #latest: Session | undefined;
  #refused = false;
  #renewAt = 0;
  #renewal: Renewal | undefined;

  constructor(loadTarget: () => Promise<Target>) {
    this.#loadTarget = loadTarget;
  }

  current(): Promise<Session> {
    if (this.#latest && !this.#refused && Date.now() < this.#renewAt) return Promise.resolve(this.#latest);
    this.#renewal ??= this.#startRenewal();
    this.#renewal.waiting++;
    return this.#renewal.session;
  }

  /** A plugin that nobody waits for is stopped: if it hung, it would block every later request and the process's exit. */
  stopWaiting(session: Promise<Session>): void {
    if (this.#renewal?.session !== session || --this.#renewal.waiting > 0) return;
    this.#renewal.controller.abort();
    this.#renewal = undefined;
  }

  /** The server refused this session's credentials. Late news of an older session changes nothing. */
  reject(session: Session): void {
    if (session === this.#latest) this.#refused = true;
  }

  close(): void {
    this.#latest?.agent.destroy();
  }

  #startRenewal(): Renewal {
    const controller = new AbortController();
    const session = this.#renew(controller.signal)
      .catch((error: unknown) => {
        // Files are briefly absent or half written while they rotate.
        if (!this.#latest || this.#refused) throw error;
        this.#renewAt = Date.now() + GRACE;
        return this.#latest;
      })
      .finally(() => {
        if (this.#renewal?.controller === controller) this.#renewal = undefined;
      });
    return { session, controller, waiting: 0 };
  }

  async #renew(signal: AbortSignal): Promise<Session> {
    const target = await this.#loadTarget();
    const credentials = await fetchCredentials(target, signal);
    const previous = this.#latest;
    // A connection keeps the certificate that it was opened with, but outlives any number of tokens.
    const reusable = previous && isDeepStrictEqual(previous.identity, credentials.identity);
    const agent = reusable ? previous.agent : await createAgent(target, credentials.identity);
    if (previous && !reusable) retireAgent(previous.agent);
    this.#renewAt = credentials.renewAt;
    this.#refused = false;
    const headers = { host: target.url.host, "user-agent": "gen-applyconfig", ...credentials.headers };
    const headerList = Object.entries(headers).flatMap(([name, values]) =>
      [values].flat().flatMap((value) => [name, value]),
    );
    return (this.#latest = { ...credentials, target, agent, headerList });
  }
}
