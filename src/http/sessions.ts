import type { Agent } from "node:http";
import { isDeepStrictEqual } from "node:util";
import { fetchCredentials, type Credentials } from "./credentials/credentials.js";
import { loadTarget, type Target, type TargetChoice } from "./kubeconfig/target.js";
import { createAgent, retireAgent, tlsOptions } from "./network/agent.js";

/** Streams stay open for minutes, so they have a pool of their own. */
interface Pools {
  readonly requests: Agent;
  readonly streams: Agent;
}

/** All that a request needs, for as long as the credentials last. */
export interface Session extends Credentials {
  readonly target: Target;
  readonly pools: Pools;
  /** The headers of every request: a name, its value, the next name. Each character of a value stands for a byte. */
  readonly headerList: readonly string[];
  readonly headersAreAscii: boolean;
}

interface Renewal {
  readonly session: Promise<Session>;
  readonly controller: AbortController;
  waiting: number;
}

/** After a failed renewal, credentials that the server has not refused serve for this much longer. */
const GRACE = 5000;

/** Reads the kubeconfig, and renews credentials when they expire or are refused, once for all who are waiting. */
export class Sessions {
  readonly #choice: TargetChoice;
  #loading: Promise<Target> | undefined;
  #target: Target | undefined;
  #latest: Session | undefined;
  #refused = false;
  #renewAt = 0;
  #renewal: Renewal | undefined;

  constructor(choice: TargetChoice) {
    this.#choice = choice;
  }

  /** Undefined until the kubeconfig has been read. */
  get target(): Target | undefined {
    return this.#target;
  }

  async loadTarget(): Promise<Target> {
    try {
      return (this.#target = await (this.#loading ??= loadTarget(this.#choice)));
    } catch (error) {
      // A failure is not remembered, so a kubeconfig that appears later is found.
      this.#loading = undefined;
      throw error;
    }
  }

  /** The latest session, unless it needs renewing. */
  usable(): Session | undefined {
    return !this.#refused && Date.now() < this.#renewAt ? this.#latest : undefined;
  }

  renew(): Promise<Session> {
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
  markRefused(session: Session): void {
    if (session === this.#latest) this.#refused = true;
  }

  close(): void {
    this.#latest?.pools.requests.destroy();
    this.#latest?.pools.streams.destroy();
  }

  #startRenewal(): Renewal {
    const controller = new AbortController();
    const session = this.#open(controller.signal)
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

  async #open(signal: AbortSignal): Promise<Session> {
    const target = await this.loadTarget();
    const credentials = await fetchCredentials(target, signal);
    const pools = this.#poolsFor(target, credentials);
    const headers = { host: target.url.host, "user-agent": "gen-applyconfig", ...credentials.headers };
    const headerList = Object.entries(headers).flatMap(([name, values]) =>
      [values].flat().flatMap((value) => [name, Buffer.from(String(value)).toString("latin1")]),
    );
    const headersAreAscii = !/[\x80-\xff]/.test(headerList.join(""));
    this.#renewAt = credentials.renewAt;
    this.#refused = false;
    return (this.#latest = { ...credentials, target, pools, headerList, headersAreAscii });
  }

  /** A connection keeps the certificate that it was opened with, but outlives any number of tokens. */
  #poolsFor(target: Target, { identity }: Credentials): Pools {
    const previous = this.#latest;
    if (previous && isDeepStrictEqual(previous.identity, identity)) return previous.pools;
    const tls = tlsOptions(target, identity, target.cluster);
    if (previous) {
      retireAgent(previous.pools.requests);
      retireAgent(previous.pools.streams);
    }
    return { requests: createAgent(target, tls), streams: createAgent(target, tls) };
  }
}
