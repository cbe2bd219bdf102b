import type { Agent } from "node:http";
import { isDeepStrictEqual } from "node:util";
import { abortable } from "../base/abort.js";
import type { Clock } from "../base/clock.js";
import { SharedLookup } from "../base/shared-lookup.js";
import { fetchCredentials, type Credentials } from "./credentials/credentials.js";
import { loadTarget, type Target, type TargetChoice } from "./kubeconfig/target.js";
import { createAgent, retireAgent } from "./network/agent.js";
import { credentialsFailed } from "./no-reply.js";

/** All that a request needs, for as long as the credentials last. */
export interface Session extends Credentials {
  readonly target: Target;
  readonly agent: Agent;
  /** The headers of every request. Each character of a value stands for a byte. */
  readonly headerList: readonly (readonly [name: string, value: string])[];
  readonly headersAreAscii: boolean;
}

/** After a failed renewal, credentials that the server has not refused serve for this much longer. */
const GRACE = 5000;
/** Time enough for a person to log in with a browser. */
const LOGIN_TIMEOUT = 300_000;

interface Renewal {
  readonly session: Promise<Session>;
  readonly stop: AbortController;
}

/** Reads the kubeconfig, and renews credentials when they expire or are refused, once for all who are waiting. */
export class Sessions {
  readonly target: SharedLookup<Target>;
  readonly #clock: Clock;
  readonly #loginTimeout: number;
  #renewal: Renewal | undefined;
  #latest: Session | undefined;
  #refused = false;
  #renewAt = 0;

  constructor(choice: TargetChoice, timeout: number, clock: Clock) {
    this.target = new SharedLookup(() => loadTarget(choice));
    this.#clock = clock;
    this.#loginTimeout = Math.max(timeout, LOGIN_TIMEOUT);
  }

  /** The latest session, unless a request must wait for the next. One that is about to expire is renewed meanwhile. */
  usable(): Session | undefined {
    if (this.#refused) return undefined;
    const now = this.#clock.date().getTime();
    if (now < this.#renewAt) return this.#latest;
    if (now >= (this.#latest?.expiresAt ?? 0)) return undefined;
    this.#renewal ??= this.#startRenewal();
    return this.#latest;
  }

  /** Waits for a new session. The signal ends only the wait. */
  renew(signal: AbortSignal | undefined): Promise<Session> {
    signal?.throwIfAborted();
    this.#renewal ??= this.#startRenewal();
    // A renewal keeps the process running only while someone waits for it.
    const letProcessEnd = this.#clock.after(this.#loginTimeout, () => undefined);
    return abortable(this.#renewal.session, signal).finally(letProcessEnd);
  }

  /** The server refused this session's credentials. Late news of an older session changes nothing. */
  markRefused(session: Session): void {
    if (session === this.#latest) this.#refused = true;
  }

  close(): void {
    this.#renewal?.stop.abort();
    this.#latest?.agent.destroy();
  }

  /** It outlives those who wait for it: one who allows it less time than it needs would otherwise never get a token. */
  #startRenewal(): Renewal {
    const stop = new AbortController();
    const timeOut = (): void => {
      const source = this.target.known?.user.exec ? "credential plugin" : "user";
      stop.abort(credentialsFailed(`The kubeconfig's ${source} gave no credentials within ${this.#loginTimeout} ms.`));
    };
    const cancelTimer = this.#clock.after(this.#loginTimeout, timeOut, { background: true });
    const session = abortable(this.#open(stop.signal), stop.signal)
      .catch((error: unknown) => this.#fallBack(error))
      .finally(() => {
        cancelTimer();
        this.#renewal = undefined;
      });
    session.catch(() => undefined);
    return { session, stop };
  }

  /** Files are briefly absent or half written while they rotate. */
  #fallBack(error: unknown): Session {
    if (!this.#latest || this.#refused) throw error;
    this.#renewAt = this.#clock.date().getTime() + GRACE;
    return this.#latest;
  }

  async #open(signal: AbortSignal): Promise<Session> {
    const target = await this.target.get(undefined);
    const credentials = await fetchCredentials(target, this.#clock, signal);
    signal.throwIfAborted();
    const agent = this.#agentFor(target, credentials);
    const headers = { host: target.url.host, "user-agent": "gen-applyconfig", ...credentials.headers };
    const headerList = Object.entries(headers).flatMap(([name, values]) =>
      [values].flat().map((value) => [name, Buffer.from(String(value)).toString("latin1")] as const),
    );
    const headersAreAscii = !/[\x80-\xff]/.test(headerList.join(""));
    this.#renewAt = credentials.renewAt;
    this.#refused = false;
    return (this.#latest = { ...credentials, target, agent, headerList, headersAreAscii });
  }

  /** A connection keeps the certificate that it was opened with, but outlives any number of tokens. */
  #agentFor(target: Target, { identity }: Credentials): Agent {
    const previous = this.#latest;
    if (previous && isDeepStrictEqual(previous.identity, identity)) return previous.agent;
    const agent = createAgent(target, this.#clock, identity, target.cluster);
    if (previous) retireAgent(previous.agent);
    return agent;
  }
}
