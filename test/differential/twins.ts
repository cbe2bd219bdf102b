import { deepStrictEqual } from "node:assert";
import { createFakeCluster } from "gen-applyconfig/testing";
import { sendTo, type RawReply as Reply, type Send } from "../support/raw-request.js";
import { contentOf, ownersOf } from "../testing/servers.js";
import type { Subject } from "./subject.js";

/** One object, kept on a real server and on a fake one. Every write goes to both, and the replies must agree. */
export class Twins {
  /** The real server's object; undefined while there is none. */
  live: Reply["body"];
  /** The requests so far, to show how a disagreement came about. */
  readonly history: string[] = [];
  readonly counts = { compared: 0, conflicts: 0 };
  readonly path: string;
  #fakeLive: Reply["body"];
  readonly #subject: Subject;
  readonly #real: Send;
  readonly #fake: Send;

  constructor(subject: Subject, real: Send, name: string) {
    const { apiVersion, plural } = subject.constructor;
    this.path = `${apiVersion === "v1" ? "/api" : "/apis"}/${apiVersion}/namespaces/default/${plural}/${name}`;
    this.#subject = subject;
    this.#real = real;
    this.#fake = sendTo(createFakeCluster({ kinds: [subject.constructor] }));
  }

  async write(method: string, path: string, body: object | string, contentType?: string): Promise<Reply> {
    const text = typeof body === "string" ? body : JSON.stringify(body);
    const real = await this.#real(method, path, text, contentType);
    this.history.push(`${real.status} ${method} ${path.replace(/.*default\/\w+/, "")} ${contentType ?? ""} ${text}`);
    const [before, fakeBefore] = [this.live, this.#fakeLive];
    this.live = await this.#objectAfter(this.#real, method, real, before);
    if (this.#subject.realOnly) return real;
    // The fake has no rules for the status of a built-in kind.
    if (real.status === 422 && !this.#subject.crd && /invalid: \[?status/.test(real.body.message)) return real;

    const translate = (text: string, key: string) =>
      before?.metadata[key] ? text.replaceAll(`"${before.metadata[key]}"`, `"${fakeBefore.metadata[key]}"`) : text;
    const translated = ["uid", "resourceVersion", "deletionTimestamp"].reduce(translate, text);
    const fake = await this.#fake(method, path, translated, contentType);
    this.#fakeLive = await this.#objectAfter(this.#fake, method, fake, fakeBefore);
    deepStrictEqual(this.#outcome(fake, this.#fakeLive), this.#outcome(real, this.live));
    // The reverse does not hold: a real server may write for a new timestamp alone, or for a field that is not compared.
    if (before && this.live?.metadata.resourceVersion === before.metadata.resourceVersion) {
      deepStrictEqual(this.#fakeLive.metadata.resourceVersion, fakeBefore.metadata.resourceVersion);
    }
    this.counts.compared++;
    if (real.status === 409) this.counts.conflicts++;
    return real;
  }

  async #objectAfter(send: Send, method: string, { status, body }: Reply, before: unknown): Promise<unknown> {
    if (status >= 300) return before;
    if (method !== "DELETE" && body.kind === this.#subject.constructor.kind && !body.metadata.deletionTimestamp)
      return body;
    const stored = await send("GET", this.path);
    return stored.status === 200 ? stored.body : undefined;
  }

  #outcome({ status, body }: Reply, object: Reply["body"]): object {
    if (status < 300) return { status, ...(object && this.#comparable(object)) };
    // The fake does not word all the rules of built-in kinds as a server does.
    if (status === 422 && !this.#subject.crd && !body.message.includes("invalid: metadata")) return { status };
    // A server lists causes in no fixed order, and some of them twice.
    const causes = (body.details?.causes ?? []).map((cause: object) => JSON.stringify(Object.entries(cause).sort()));
    const message = status === 422 ? undefined : body.message.split("\n  ").sort();
    return { status, reason: body.reason, message, causes: [...new Set(causes)].sort() };
  }

  /** The object without what is not compared. */
  withoutDefaults(value: Reply["body"], path = ""): Reply["body"] {
    if (Array.isArray(value)) return value.map((item) => this.withoutDefaults(item, path));
    if (typeof value !== "object" || value === null) return value;
    // A built-in condition is written out with "" or null for a field that its owner has dropped.
    const zeroFilled = !this.#subject.crd && path === ".status.conditions";
    const members = Object.entries(value)
      .filter(([key, child]) => !this.#isDefaulted(`${path}.${key}`) && !(zeroFilled && !child))
      .map(([key, child]) => [key, this.withoutDefaults(child, `${path}.${key}`)] as const);
    return Object.fromEntries(members);
  }

  #isDefaulted(path: string): boolean {
    return this.#subject.defaulted?.some((name) => `${path}.`.includes(`.${name}.`)) === true;
  }

  #comparable(object: Reply["body"]): object {
    const owners = Object.entries(ownersOf(object))
      .map(([owner, fields]) => [owner, fields.filter((field) => !this.#isDefaulted(`.${field}`))] as const)
      .filter(([, fields]) => fields.length > 0);
    return { object: this.withoutDefaults(contentOf(object)), owners: Object.fromEntries(owners) };
  }
}
