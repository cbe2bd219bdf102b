import type { Agent } from "node:http";
import { isDeepStrictEqual } from "node:util";
import { createAgent, retireAgent } from "./agent.js";
import { fetchCredentials, type Credentials } from "./credentials/credentials.js";
import type { Target } from "./kubeconfig/target.js";

/** All that a request needs, for as long as the credentials last. */
export interface Session extends Credentials {
  readonly target: Target;
  readonly agent: Agent;
}

/** Renews credentials when they expire or are refused, once for all the requests that are waiting. */
export class Sessions {
  readonly #loadTarget: () => Promise<Target>;
  readonly #closing = new AbortController();
  #latest: Session | undefined;
  #renewAt = 0;
  #renewal: Promise<Session> | undefined;

  constructor(loadTarget: () => Promise<Target>) {
    this.#loadTarget = loadTarget;
  }

  current(): Promise<Session> {
    if (this.#latest && Date.now() < this.#renewAt) return Promise.resolve(this.#latest);
    return (this.#renewal ??= this.#renew().finally(() => (this.#renewal = undefined)));
  }

  /** The server refused this session's credentials. Late news of an older session changes nothing. */
  reject(session: Session): void {
    if (session === this.#latest) this.#renewAt = 0;
  }

  close(): void {
    this.#closing.abort();
    this.#latest?.agent.destroy();
  }

  async #renew(): Promise<Session> {
    const target = await this.#loadTarget();
    const credentials = await fetchCredentials(target, this.#closing.signal);
    const previous = this.#latest;
    // A connection keeps the certificate that it was opened with, but outlives any number of tokens.
    const reusable = previous && isDeepStrictEqual(previous.identity, credentials.identity);
    const agent = reusable ? previous.agent : await createAgent(target, credentials.identity);
    if (previous && !reusable) retireAgent(previous.agent);
    this.#renewAt = credentials.renewAt;
    return (this.#latest = { ...credentials, target, agent });
  }
}
