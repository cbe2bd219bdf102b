import { deepStrictEqual, ok } from "node:assert";
import { isDeepStrictEqual } from "node:util";
import type { Applier, KindConstructor } from "gen-applyconfig";
import { createFakeCluster } from "gen-applyconfig/testing";
import { sendTo, type RawReply, type Send } from "../../support/raw-request.js";
import { APPLY, MERGE_PATCH, ownersOf } from "../../testing/servers.js";
import { applierOn, bodyOf, liveCopier, readOnly, unlessRefused } from "../appliers.js";
import { configOf, Intents, type Config, type Intent, type Manifest } from "../intents.js";
import { Random } from "../random.js";
import type { Run } from "../run-seeds.js";
import { stateOf } from "../skip-check.js";
import { randomValue } from "../values.js";
import type { Setting } from "./setting.js";
import type { Mutation, Webhooks } from "./webhooks.js";

/** A program that applies to the object. */
interface Client {
  readonly applier: Applier;
  /** It has been shown the CRD's upgrade: by `verify`, by a reply, or by starting afterwards with no stale code. */
  informed: boolean;
}

/** An intent at one API version. */
interface Offer {
  readonly config: Config;
  readonly kind: KindConstructor;
  readonly typed: boolean;
}

/** The object at each API version, as a cache would hold it, and who brought that about. */
interface Moment {
  readonly objects: ReadonlyMap<string, Manifest>;
  readonly writer: Client | undefined;
  readonly toStatus?: boolean;
}

const OPERATIONS: Mutation["on"][] = [["CREATE"], ["CREATE"], ["UPDATE"], ["STATUS"], ["CREATE", "UPDATE", "STATUS"]];

/**
 * Two managers reconcile one object from caches that may lag, among a webhook, a stranger's writes and an upgrade of
 * the CRD. The real server judges each skip. It may be wrong only for what the client had no way to know.
 */
export class Sequence implements Run {
  readonly history: string[] = [];
  readonly counts = {
    ...{ sent: 0, skips: 0, ofLaggingLive: 0, ofUnstructured: 0, underWebhook: 0, afterUpgrade: 0, atSecondVersion: 0 },
    ...{ unseenWrite: 0, unseenWebhook: 0, unseenUpgrade: 0 },
  };
  readonly #setting: Setting;
  readonly #webhooks: Webhooks;
  readonly #random: Random;
  readonly #asLive: ReturnType<typeof liveCopier>;
  readonly #name: string;
  readonly #intents: Intents;
  readonly #clients = new Map<string, Client>();
  /** By manager and subresource. */
  readonly #current = new Map<string, Offer>();
  readonly #moments: Moment[] = [{ objects: new Map(), writer: undefined }];
  #upgraded = false;

  constructor(setting: Setting, webhooks: Webhooks, seed: number) {
    const random = new Random(seed);
    this.#setting = setting;
    this.#webhooks = webhooks;
    this.#random = random;
    this.#asLive = liveCopier(seed);
    this.#name = `object-${seed}`;
    this.#intents = new Intents(setting.subject, random, { name: this.#name, namespace: webhooks.namespace });
    if (!random.chance(0.5)) return;
    const mutation = { on: random.pick(OPERATIONS), action: random.weighted({ rewrite: 4, add: 1, remove: 1 }) };
    webhooks.mutations.set(this.#name, mutation);
    this.history.push(`webhook: ${JSON.stringify(mutation)}`);
  }

  async step(): Promise<void> {
    const random = this.#random;
    if (this.#setting.regenerated && !this.#upgraded) await this.#noteUpgrade();
    const exists = this.#moments.at(-1)!.objects.size > 0;
    const action = exists ? random.weighted({ apply: 12, stranger: 3, delete: 1 }) : "apply";
    if (action === "apply") await this.#applyAnew(exists);
    else if (action === "stranger") await this.#patchAsStranger();
    else await this.#delete();

    for (const offer of random.shuffle([...this.#current.values()]).slice(0, 2)) {
      await this.#offer(this.#client(offer.config.manager), offer);
    }
    await this.#restart();
  }

  async #noteUpgrade(): Promise<void> {
    this.#upgraded = true;
    this.history.push("the CRD is upgraded");
    await this.#observe(undefined);
    for (const manager of ["a", "b"]) if (this.#random.chance(0.5)) await this.#verify(this.#client(manager), manager);
  }

  async #verify(client: Client, who: string): Promise<void> {
    const differences = await client.applier.verify(this.#setting.kinds);
    this.history.push(`${who} verifies: ${differences.length} differences`);
    client.informed = true;
  }

  async #applyAnew(exists: boolean): Promise<void> {
    const random = this.#random;
    const toStatus = exists && this.#setting.kinds[0]!["~kind"].status && random.chance(0.25);
    let intent = this.#intents.next(random.pick(["a", "b"]), toStatus ? "/status" : "");
    if (toStatus && random.chance(0.5)) {
      const metadata = { ...intent.manifest.metadata, annotations: { p: "status", q: "status" } };
      intent = { ...intent, manifest: { ...intent.manifest, metadata } };
    }
    const offer = this.#offerOf(intent, this.#setting.kinds, random.chance(0.7));
    if (!offer) return;
    this.#current.set(intent.manager + intent.subresource, offer);
    await this.#offer(this.#client(intent.manager), offer);
  }

  async #patchAsStranger(): Promise<void> {
    const kind = this.#random.pick(this.#setting.kinds);
    const content = randomValue(this.#intents.menu(""), { random: this.#random, nulls: 0.1, duplicates: 0 });
    const patch = this.#setting.atVersion(this.#intents.identified(content), kind);
    await this.#write(
      undefined,
      "PATCH",
      `${this.#path(kind)}?fieldManager=stranger`,
      JSON.stringify(patch),
      MERGE_PATCH,
    );
  }

  async #delete(): Promise<void> {
    const [kind, who] = [this.#setting.kinds[0]!, this.#random.pick(["a", "stranger"])];
    if (who === "stranger") await this.#write(undefined, "DELETE", this.#path(kind));
    else await unlessRefused(this.#client(who).applier.delete(kind, this.#name, this.#webhooks.namespace));
  }

  /** A new process is asked whether it would write. It may have code generated since the upgrade. */
  async #restart(): Promise<void> {
    const [random, { kinds, regenerated, send }] = [this.#random, this.#setting];
    const typed = random.chance(0.7);
    const code = regenerated && random.chance(0.4) ? regenerated : kinds;
    const intent = random.pick(this.#intents.all.slice(-3));
    const offer = this.#offerOf(intent, code, typed);
    if (!offer) return;
    const informed = code === regenerated || !offer.typed;
    const client = { applier: applierOn(readOnly(send), intent.manager), informed };
    if (regenerated && !informed && random.chance(0.5)) await this.#verify(client, "a new process");
    await this.#offer(client, offer);
  }

  /** A manager mostly keeps to one API version. */
  #offerOf(intent: Intent, kinds: readonly KindConstructor[], typed: boolean): Offer | undefined {
    const usual = intent.manager === "a" ? kinds[0]! : kinds.at(-1)!;
    const kind = this.#random.chance(0.8) ? usual : this.#random.pick(kinds);
    const config = configOf(kind, { ...intent, manifest: this.#setting.atVersion(intent.manifest, kind) }, typed);
    return config && { config, kind, typed: typed || intent.subresource !== "" };
  }

  async #offer(client: Client, offer: Offer): Promise<void> {
    const [random, { config, kind }] = [this.#random, offer];
    const lag = Math.min(random.pick([0, 0, 0, 0, 1, 1, 2, 3]), this.#moments.length - 1);
    const missed = this.#moments.slice(this.#moments.length - lag);
    const cached = random.chance(0.95) ? kind : random.pick(this.#setting.kinds);
    const live = this.#moments.at(-1 - lag)!.objects.get(cached.apiVersion);
    const result = await unlessRefused(client.applier.apply(config.builder, { live: this.#asLive(live) }));
    if (result?.outcome !== "skipped") return;

    const { counts } = this;
    counts.skips++;
    counts.ofLaggingLive += Number(lag > 0);
    counts.ofUnstructured += Number(!offer.typed);
    counts.underWebhook += Number(this.#webhooks.mutations.has(this.#name));
    counts.afterUpgrade += Number(this.#upgraded && client.informed);
    counts.atSecondVersion += Number(kind.apiVersion.endsWith("/v2"));
    await this.#judge(client, offer, live, missed);
  }

  async #judge(client: Client, { config, kind }: Offer, live: Manifest, missed: readonly Moment[]): Promise<void> {
    const { send } = this.#setting;
    // A version or uid taken from a lagging copy would only make the applier read the object and try again.
    const body = (await bodyOf(send, config, live))
      .replace(/,"resourceVersion":"\d+"/, "")
      .replace(`,"uid":"${live?.metadata.uid}"`, "");
    const path = this.#path(kind) + config.subresource;
    const rehearse = () => send("PATCH", `${path}?fieldManager=${config.manager}&force=true&dryRun=All`, body, APPLY);
    const stored = await this.#asAnyWriteLeavesIt(kind);
    const changesNothing = ({ status, body }: RawReply) =>
      status === 200 && stored && isDeepStrictEqual(stateOf(body), stateOf(stored));
    const reply = await rehearse();
    if (changesNothing(reply)) return;

    // A client's own status write does not oblige it to notice what others did to the rest of the object before it.
    const own = missed.filter(({ writer }) => writer === client);
    const knewItLagged = own.some(({ toStatus }) => !toStatus || config.subresource);
    if (own.length < missed.length && !knewItLagged) return void this.counts.unseenWrite++;
    if (this.#upgraded && !client.informed) return void this.counts.unseenUpgrade++;
    if (changesNothing(await this.#withoutWebhook(rehearse))) return void this.counts.unseenWebhook++;

    const who = [...this.#clients.values()].includes(client) ? "long-lived" : "new";
    this.history.push(`${config.manager} (${who}) skipped ${config.subresource}, ${missed.length} behind: ${body}`);
    ok(stored && reply.status === 200, `A skipped apply would have got ${reply.status}: ${reply.text}`);
    deepStrictEqual(stateOf(reply.body), stateOf(stored));
  }

  /** After an upgrade, the first write by anyone fits all entries to the new schema. */
  async #asAnyWriteLeavesIt(kind: KindConstructor): Promise<Manifest> {
    const stored = this.#moments.at(-1)!.objects.get(kind.apiVersion);
    if (!stored || !this.#upgraded) return stored;
    const path = `${this.#path(kind)}?fieldManager=judge&dryRun=All`;
    const reply = await this.#withoutWebhook(() => this.#setting.send("PATCH", path, {}, MERGE_PATCH));
    return reply.status === 200 ? reply.body : stored;
  }

  async #withoutWebhook(request: () => Promise<RawReply>): Promise<RawReply> {
    const { mutations } = this.#webhooks;
    const mutation = mutations.get(this.#name);
    mutations.delete(this.#name);
    return request().finally(() => mutation && mutations.set(this.#name, mutation));
  }

  #client(manager: string): Client {
    const send: Send = (method, path, ...rest) =>
      method === "GET" || path.includes("dryRun=")
        ? this.#setting.send(method, path, ...rest)
        : this.#write(client, method, path, ...rest);
    const client: Client = this.#clients.get(manager) ?? { applier: applierOn(send, manager), informed: false };
    this.#clients.set(manager, client);
    return client;
  }

  async #write(writer: Client | undefined, ...request: Parameters<Send>): Promise<RawReply> {
    const [method, path, body = "", contentType] = request;
    const reply = await this.#setting.send(...request);
    this.history.push(`${reply.status} ${method} ${path.replace(/.*?\/(v\d)\/.*object-\d+/, "$1 ")} ${body}`);
    if (reply.status >= 300) return reply;
    this.counts.sent++;
    if (writer && this.#upgraded && contentType === APPLY) writer.informed ||= await this.#showsUpgrade(request, reply);
    await this.#observe(writer, path.includes("/status"));
    return reply;
  }

  /** Whether the reply records other fields for the apply than a server with the old CRD would. */
  async #showsUpgrade([, path, body]: Parameters<Send>, reply: RawReply): Promise<boolean> {
    if (path.includes("/status")) return false;
    const { metadata, ...content } = JSON.parse(body as string);
    const { uid, resourceVersion, ...unconditional } = metadata;
    const old = sendTo(createFakeCluster({ kinds: this.#setting.kinds }));
    const before = await old("PATCH", path, { ...content, metadata: unconditional }, APPLY);
    const manager = /fieldManager=(\w+)/.exec(path)![1]!;
    return before.status === 201 && !isDeepStrictEqual(ownersOf(before.body)[manager], ownersOf(reply.body)[manager]);
  }

  async #observe(writer: Client | undefined, toStatus = false): Promise<void> {
    const objects = new Map<string, Manifest>();
    for (const kind of this.#setting.kinds) {
      const { status, body } = await this.#setting.send("GET", this.#path(kind));
      if (status === 200) objects.set(kind.apiVersion, body);
    }
    if (!isDeepStrictEqual(objects, this.#moments.at(-1)!.objects)) this.#moments.push({ objects, writer, toStatus });
  }

  #path({ apiVersion, plural }: KindConstructor): string {
    const root = apiVersion === "v1" ? "/api" : "/apis";
    return `${root}/${apiVersion}/namespaces/${this.#webhooks.namespace}/${plural}/${this.#name}`;
  }
}
