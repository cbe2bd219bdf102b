import { deepStrictEqual, ok } from "node:assert";
import type { Applier } from "gen-applyconfig";
import type { Send } from "../support/raw-request.js";
import { APPLY, contentOf, ownersOf } from "../testing/servers.js";
import { applierOn, bodyOf, liveCopier, readOnly, unlessRefused } from "./appliers.js";
import { configOf, extractedConfig, type Config, type Intent, type Manifest } from "./intents.js";
import type { Random } from "./random.js";
import type { Subject } from "./subject.js";
import type { Twins } from "./twins.js";

/** Offers intents to appliers along with the live object, and has the real server judge every skip. */
export class SkipCheck {
  readonly counts = { longLivedSkips: 0, freshSkips: 0 };
  readonly #subject: Subject;
  readonly #twins: Twins;
  readonly #real: Send;
  readonly #random: Random;
  readonly #asLive: ReturnType<typeof liveCopier>;
  readonly #longLived = new Map<string, Applier>();
  /** What each manager's applier was given last, for the main resource and for the status. */
  readonly #current = new Map<string, Config>();
  readonly #judged = new Set<string>();
  #disagreement: unknown;

  constructor(subject: Subject, twins: Twins, real: Send, random: Random, seed: number) {
    this.#asLive = liveCopier(seed);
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
    const config = random.chance(0.1)
      ? extractedConfig(this.#subject.constructor, this.#twins.live, intent.manager)
      : this.#build(intent);
    if (!config) return;
    if (await this.#skips(applierOn(readOnly(this.#real), config.manager), config, true)) this.counts.freshSkips++;
  }

  async #offerToLongLived(config: Config, force: boolean): Promise<void> {
    const applier = this.#longLived.get(config.manager) ?? applierOn(this.#sendToTwins, config.manager);
    this.#longLived.set(config.manager, applier);
    if (await this.#skips(applier, config, force)) this.counts.longLivedSkips++;
  }

  /** An applier would report a disagreement as a failed request, so it is kept. */
  readonly #sendToTwins: Send = (method, path, body, contentType) => {
    if (method === "GET" || path.includes("dryRun=")) return this.#real(method, path, body, contentType);
    const written = this.#twins.write(method, path, body!, contentType);
    return written.catch((error: unknown) => Promise.reject((this.#disagreement = error)));
  };

  async #skips(applier: Applier, config: Config, force: boolean): Promise<boolean> {
    const result = await unlessRefused(applier.apply(config.builder, { live: this.#asLive(this.#twins.live), force }));
    if (this.#disagreement) throw this.#disagreement;
    if (result?.outcome !== "skipped") return false;
    await this.#judge(config);
    return true;
  }

  async #judge(config: Config): Promise<void> {
    const { live, path, history } = this.#twins;
    const target = `${config.subresource}?fieldManager=${config.manager}`;
    const body = await bodyOf(this.#real, config, live);
    const question = `${live.metadata.resourceVersion} ${target} ${body}`;
    if (this.#judged.has(question)) return;
    this.#judged.add(question);
    history.push(`skipped at ${question}`);
    const reply = await this.#real("PATCH", `${path}${target}&force=true&dryRun=All`, body, APPLY);
    ok(reply.status === 200, `A skipped apply would have been refused: ${reply.text}`);
    deepStrictEqual(stateOf(live), stateOf(reply.body));
  }

  #build(intent: Intent): Config | undefined {
    return configOf(this.#subject.constructor, intent, !this.#random.chance(0.2));
  }
}

/** All that a skipped apply must not have changed. */
export function stateOf(object: Manifest): object {
  const applies = (object.metadata.managedFields ?? []).filter(({ operation }: Manifest) => operation === "Apply");
  return {
    // Some kinds raise their generation for an empty list that they do not even store.
    object: contentOf({ ...object, metadata: { ...object.metadata, generation: 0 } }),
    owners: ownersOf(object),
    versions: applies.map((entry: Manifest) => `${entry.manager} ${entry.subresource} ${entry.apiVersion}`).sort(),
  };
}
