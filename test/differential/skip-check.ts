import { deepStrictEqual, ok } from "node:assert";
import { ApiError, createApplier, extract, InvalidConfigError, unstructured } from "gen-applyconfig";
import type { Applicable } from "../../src/builder/resource-types.js";
import { readIntent } from "../../src/runtime/wire/intent.js";
import type { Transport } from "../../src/http/transport.js";
import { APPLY, contentOf, ownersOf, type Reply, type Send } from "../testing/servers.js";
import type { Random } from "./random.js";
import type { Intent } from "./sequence.js";
import type { Subject } from "./subject.js";
import type { Twins } from "./twins.js";

type Applier = ReturnType<typeof createApplier>;
type Config = Pick<Intent, "manager" | "subresource"> & { readonly builder: Applicable };

const discovery = new WeakMap<Send, Map<string, Promise<Reply>>>();

/** Offers intents to appliers along with the live object, and has the real server judge every skip. */
export class SkipCheck {
  readonly counts = { longLivedSkips: 0, freshSkips: 0 };
  readonly #subject: Subject;
  readonly #twins: Twins;
  readonly #real: Send;
  readonly #random: Random;
  readonly #longLived = new Map<string, Applier>();
  /** What each manager's applier was given last, for the main resource and for the status. */
  readonly #current = new Map<string, Config>();
  readonly #judged = new Set<string>();
  #disagreement: unknown;

  constructor(subject: Subject, twins: Twins, real: Send, random: Random) {
    this.#subject = subject;
    this.#twins = twins;
    this.#real = real;
    this.#random = random;
  }

  /** Applies through the manager's long-lived applier. False if no builder can hold the intent. */
  async apply(intent: Intent, force: boolean): Promise<boolean> {
    const config = this.#build(intent);
    if (!config) return false;
    this.#current.set(intent.manager + intent.subresource, config);
    await this.#offerToLongLived(config, force);
    return true;
  }

  /** What controllers do after any change: one reconciles again, and one starts anew with an intent, old or extracted. */
  async reconcile(intents: readonly Intent[]): Promise<void> {
    const random = this.#random;
    if (this.#current.size > 0 && random.chance(0.6)) {
      await this.#offerToLongLived(random.pick([...this.#current.values()]), random.chance(0.8));
    }
    if (intents.length === 0 || !this.#twins.live) return;
    const intent = random.pick(intents);
    const config = random.chance(0.1) ? this.#extract(intent) : this.#build(intent);
    if (config && (await this.#skips(this.#applier(config.manager, false), config, true))) this.counts.freshSkips++;
  }

  async #offerToLongLived(config: Config, force: boolean): Promise<void> {
    const applier = this.#longLived.get(config.manager) ?? this.#applier(config.manager, true);
    this.#longLived.set(config.manager, applier);
    if (await this.#skips(applier, config, force)) this.counts.longLivedSkips++;
  }

  async #skips(applier: Applier, config: Config, force: boolean): Promise<boolean> {
    const result = await applier.apply(config.builder, { live: this.#twins.live, force }).catch((error: unknown) => {
      if (!(error instanceof ApiError || error instanceof InvalidConfigError)) throw error;
    });
    if (this.#disagreement) throw this.#disagreement;
    if (result?.outcome !== "skipped") return false;
    await this.#judge(config);
    return true;
  }

  async #judge({ manager, subresource, builder }: Config): Promise<void> {
    const { live, path, history } = this.#twins;
    const body = JSON.stringify(readIntent(builder, true).body);
    const question = `${live.metadata.resourceVersion} ${subresource}?fieldManager=${manager} ${body}`;
    if (this.#judged.has(question)) return;
    this.#judged.add(question);
    history.push(`skipped at ${question}`);
    const reply = await this.#real(
      "PATCH",
      `${path}${subresource}?fieldManager=${manager}&force=true&dryRun=All`,
      body,
      APPLY,
    );
    ok(reply.status === 200, `A skipped apply would have been refused: ${reply.text}`);
    // Some kinds raise their generation for an empty list that they do not even store.
    const state = (object: Reply["body"]) => ({
      object: contentOf({ ...object, metadata: { ...object.metadata, generation: 0 } }),
      owners: ownersOf(object),
    });
    deepStrictEqual(state(live), state(reply.body));
  }

  /** An applier that may not `write` is only asked whether it would. */
  #applier(fieldManager: string, write: boolean): Applier {
    const transport: Transport = {
      request: async ({ method, path, headers, body }) => {
        if (!write && method !== "GET") return { status: 400, headers: {}, body: "Not sent." };
        const sent =
          method === "GET" ? this.#get(path) : this.#twins.write(method, path, body!, headers["content-type"]);
        const reply = await sent.catch((error: unknown) => Promise.reject((this.#disagreement = error)));
        return { status: reply.status, headers: {}, body: reply.text };
      },
    };
    return createApplier({ fieldManager, transport, retry: false });
  }

  #get(path: string): Promise<Reply> {
    if (path.includes("/namespaces/")) return this.#real("GET", path);
    const known = discovery.get(this.#real) ?? new Map<string, Promise<Reply>>();
    discovery.set(this.#real, known.set(path, known.get(path) ?? this.#real("GET", path)));
    return known.get(path)!;
  }

  #build({ manager, subresource, manifest }: Intent): Config | undefined {
    // eslint-disable-next-line @typescript-eslint/no-explicit-any -- the kinds are known only at run time
    const kind: any = this.#subject.constructor;
    return ifValid(() => {
      const { name, namespace } = manifest.metadata;
      if (subresource) return { manager, subresource, builder: kind.status(name, namespace).merge(manifest) };
      return { manager, subresource, builder: this.#random.chance(0.2) ? unstructured(manifest) : kind.from(manifest) };
    });
  }

  #extract({ manager }: Intent): Config | undefined {
    const builder = () => extract(this.#subject.constructor, this.#twins.live, { fieldManager: manager });
    return ifValid(() => ({ manager, subresource: "", builder: builder() }));
  }
}

function ifValid(build: () => Config): Config | undefined {
  try {
    return build();
  } catch (error) {
    if (error instanceof InvalidConfigError) return undefined;
    throw error;
  }
}
