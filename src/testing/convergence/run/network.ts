import { stringifyJson, tryParseJson } from "../../../base/json-text.js";
import type { JsonObject } from "../../../base/json.js";
import { isSecret, metaText } from "../../../cluster/identity.js";
import { FEW_RETRIES } from "../../../http/retry-policy.js";
import type { Transport, TransportRequest, TransportResponse } from "../../../http/transport.js";
import { Refusal } from "../../fake/refusal.js";
import { readCall } from "../../fake/server/call.js";
import { WriteNumbers, type Fault, type FaultType, type Plan } from "../faults.js";
import { OUTSIDE } from "../state/ignored.js";
import { Lag } from "./lag.js";
import { never } from "./outside-guard.js";
import { isHousekeeping, isLease, type World } from "./world.js";

/** One end of the network. */
export interface Client {
  isAlive(): boolean;
  crash(): void;
}

/** A write of the operator's, to the cluster or to the model of other systems. */
export interface Write {
  readonly step: number;
  readonly key: string;
  readonly subresource?: string | undefined;
  /** One that changes nothing that is compared is not worth a fault. */
  matters: boolean;
}

const WEBHOOK_DOWN = new Refusal(500, "InternalError", "Internal error occurred: failed calling webhook (simulated)");

/** Carries the operator's requests, and lets the faults of a plan strike them. */
export class Network {
  readonly lag = new Lag();
  readonly writes: Write[] = [];
  readonly watchedKinds = new Set<string>();
  readonly struck = new Set<Fault>();
  /** Writes that wait for the next step to overtake them. */
  readonly overtaken: (() => void)[] = [];
  hasLease = false;
  /** While it is set, no fault strikes a write. */
  isCalm = false;
  readonly #world: World;
  readonly #plan: Plan;
  #numbers = { step: 0, writes: new WriteNumbers() };
  /** By path, how many more attempts are refused. */
  readonly #refusals = new Map<string, number>();

  constructor(world: World, plan: Plan) {
    this.#world = world;
    this.#plan = plan;
  }

  transportFor(client: Client): Transport {
    const { fake } = this.#world;
    const mayAsk = (request: TransportRequest): boolean => {
      request.signal?.throwIfAborted();
      return client.isAlive() && this.#world.mayGoOn();
    };
    return {
      request: async (request) => {
        // Even a fake never answers before its caller has yielded.
        await Promise.resolve();
        if (!mayAsk(request)) return never();
        return request.method === "GET" ? fake.answer(request, false).response : this.#write(client, request);
      },
      stream: async (request) => {
        await Promise.resolve();
        if (!mayAsk(request)) return never();
        const { call, response, events } = fake.answer(request, true);
        if (!call || !events) return fake.cluster.stream(request);
        const kind = this.#world.kindName(call.kind);
        this.watchedKinds.add(kind);
        return { ...response, body: whileAlive(client, this.lag.delay(kind, events)) };
      },
    };
  }

  /** The operator has called or set something in the model of other systems. */
  touchedOutside(client: Client, name: string): void {
    if (!this.#world.noticeOutside()) return;
    const { write, strikes } = this.#count(OUTSIDE, undefined);
    const text = (): string => `outside: ${this.#world.options.secrets.mask(name)}`;
    write.matters = true;
    this.#world.checkInvariant();
    if (client.isAlive() && strikes("crash-after")) this.#crash(client, "after", text);
    else this.#world.journal.add("event", text);
  }

  async #write(client: Client, request: TransportRequest): Promise<TransportResponse> {
    const { fake, journal } = this.#world;
    const target = this.#targetOf(request);
    if (!target) return fake.answer(request, false).response;
    const { write, strikes } = this.#count(target.key, target.subresource);
    const words = [target.verb, this.#world.options.labels(target.key), target.subresource];
    const text = words.filter(Boolean).join(" ");

    if (strikes("next-step")) {
      journal.add("fault", `ON ITS WAY: ${text}`);
      await new Promise<void>((goOn) => this.overtaken.push(goOn));
      if (!client.isAlive()) return never();
    }
    if (strikes("crash-before")) {
      this.#crash(client, "before", () => text);
      return never();
    }
    if (strikes("refused")) {
      journal.add("fault", `REFUSED: ${text}`);
      // The applier tries again by itself, and the reconcile is to see the error.
      this.#refusals.set(request.path, FEW_RETRIES + 1);
    }
    const refusals = this.isCalm ? 0 : (this.#refusals.get(request.path) ?? 0);
    if (refusals > 0) {
      this.#refusals.set(request.path, refusals - 1);
      this.#world.setbacks++;
      return { status: 500, headers: {}, body: stringifyJson(WEBHOOK_DOWN.status) };
    }

    const { response, hasChanged, matters } = this.#world.answer(request);
    write.matters = matters;
    if (strikes("crash-after")) {
      this.#crash(client, "after", () => text);
      return never();
    }
    if (strikes("lost-reply")) {
      journal.add("fault", `REPLY LOST: ${text}`);
      this.#world.setbacks++;
      throw Object.assign(new Error("socket hang up (simulated)"), { code: "ECONNRESET" });
    }
    if (response.status >= 400) journal.add("event", `${text} (${response.status})`);
    else if (hasChanged || target.verb !== "apply") journal.add("event", text);
    return response;
  }

  /** Undefined for what faults leave alone. */
  #targetOf(request: TransportRequest): (Pick<Write, "key" | "subresource"> & { verb: string }) | undefined {
    const { fake, options } = this.#world;
    // Few bodies need reading twice.
    const call = readCall(
      fake.state.catalog,
      { ...request, body: undefined },
      new URL(request.path, "http://fake.invalid"),
    );
    if (!call) return undefined;
    const { verb, kind, namespace, name, subresource } = call;
    const needsBody = isSecret(kind) || isLease(kind) || verb === "create" || verb === "delete";
    const body = (needsBody ? tryParseJson(request.body ?? "") : undefined) as JsonObject | undefined;
    if (isSecret(kind)) options.secrets.add(body);
    if (call.dryRun || body?.dryRun) return undefined;
    if (isHousekeeping(kind, body)) {
      this.hasLease ||= isLease(kind);
      return undefined;
    }
    return { verb, key: this.#world.keyOf(kind, namespace, name || (metaText(body, "name") ?? "")), subresource };
  }

  #count(key: string, subresource: string | undefined): { write: Write; strikes: (type: FaultType) => boolean } {
    const { step } = this.#world.journal;
    if (this.#numbers.step !== step) this.#numbers = { step, writes: new WriteNumbers() };
    const target = this.#numbers.writes.next(this.#world.options.labels(key), subresource);
    const write = { step, key, subresource, matters: false };
    this.writes.push(write);
    const strikes = (type: FaultType): boolean => {
      if (this.isCalm) return false;
      const fault = this.#plan.find((each) => each.step === step && each.type === type && each.target === target);
      if (fault) this.struck.add(fault);
      return fault !== undefined;
    };
    return { write, strikes };
  }

  #crash(client: Client, moment: "before" | "after", write: () => string): void {
    this.#world.journal.add("fault", () => `CRASH ${moment}: ${write()}`);
    client.crash();
  }
}

async function* whileAlive(client: Client, chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    if (!client.isAlive()) break;
    yield chunk;
  }
}
