import { deepStrictEqual, ok } from "node:assert";
import { createHash } from "node:crypto";
import { unstructured, type Applier, type KindConstructor } from "gen-applyconfig";
import { ConfigMap, Namespace } from "gen-applyconfig/k8s/core/v1";
import type { Send } from "../../support/raw-request.js";
import { APPLY, MERGE_PATCH } from "../../testing/servers.js";
import { applierOn, unlessRefused } from "../appliers.js";
import type { Manifest } from "../intents.js";
import { Random } from "../random.js";
import type { Run } from "../run-seeds.js";
import { stateOf } from "../skip-check.js";

const PART_OF = "applyset.kubernetes.io/part-of";

/** One of the few objects that sets and strangers meet on. */
interface Slot {
  readonly type: "ConfigMap" | "Thing" | "Namespace";
  readonly namespace: string | undefined;
  readonly name: string;
}

/** A set under one manager. */
interface Holder {
  readonly set: string;
  readonly manager: string;
}

export interface SetSetting {
  readonly send: Send;
  /** The versions of the custom kind that are served now. */
  things: readonly KindConstructor[];
}

/**
 * Two managers apply and delete sets of two names, which overlap, while a stranger edits, copies and replaces their
 * members. The objects are compared before and after each call with a record of who applied what.
 */
export class SetSequence implements Run {
  readonly history: string[] = [];
  readonly counts = { calls: 0, refused: 0, deletes: 0, skips: 0, bystanders: 0 };
  readonly #setting: SetSetting;
  readonly #random: Random;
  /** Where the records are. */
  readonly #namespace: string;
  readonly #slots: readonly Slot[];
  readonly #appliers = new Map<string, Applier>();
  /** By uid, the set that applied an object last. */
  readonly #holders = new Map<string, Holder>();
  /** By the set's name. */
  readonly #members = new Map<string, Map<Slot, string>>();
  readonly #moments: Map<Slot, Manifest>[] = [new Map()];

  static async start(setting: SetSetting, seed: number): Promise<SetSequence> {
    const sequence = new SetSequence(setting, seed);
    for (const name of [`home-${seed}`, `away-${seed}`]) {
      await setting.send("POST", "/api/v1/namespaces", { metadata: { name } });
    }
    await sequence.#observe();
    return sequence;
  }

  private constructor(setting: SetSetting, seed: number) {
    const [home, away] = [`home-${seed}`, `away-${seed}`];
    this.#setting = setting;
    this.#random = new Random(seed);
    this.#namespace = home;
    this.#slots = [
      ...["p", "q", "r"].map((name) => ({ type: "ConfigMap", namespace: home, name }) as const),
      ...["p", "q"].map((name) => ({ type: "Thing", namespace: home, name }) as const),
      { type: "ConfigMap", namespace: away, name: "p" },
      { type: "Namespace", namespace: undefined, name: away },
    ];
  }

  async step(): Promise<void> {
    const random = this.#random;
    const set = random.pick(["one", "two"]);
    const usual = set === "one" ? "a" : random.pick(["b", "b", "b", "a"]);
    const holder = { set, manager: random.chance(0.88) ? usual : "c" };
    if (random.chance(0.92)) await this.#applySet(holder);
    else await this.#deleteSet(holder);
    if (random.chance(0.7)) await this.#interfere();
  }

  async #applySet(holder: Holder): Promise<void> {
    const random = this.#random;
    const members = this.#nextMembers(holder.set);
    const [dryRun, kept] = [random.chance(0.1), random.chance(0.15) ? random.pick(this.#slots) : undefined];
    const manifests = Array.from(members, ([slot, value]) => this.#manifest(slot, value));
    const configs = manifests.map((manifest) => this.#config(manifest));
    const live = random.chance(0.5) ? [...random.pick(this.#moments.slice(-3)).values()] : undefined;
    const keep = kept && (({ kind, metadata }: Manifest) => kind === kept.type && metadata.name === kept.name);
    const prune = { applySet: holder.set, namespace: this.#namespace, allowEmpty: true, keep };
    const what = Array.from(members, ([slot, value]) => `${describe(slot)}=${value}`).join(" ");
    this.history.push(
      `${JSON.stringify({ ...holder, dryRun, keep: kept && describe(kept), live: !!live })} applies ${what}`,
    );

    const result = await unlessRefused(this.#applier(holder.manager).applyAll(configs, { prune, dryRun, live }));
    const staying = (slot: Slot) => members.has(slot) || (slot.type === kept?.type && slot.name === kept.name);
    const complete = !dryRun && result?.errors.length === 0;
    this.history.push(`  ${result ? result.errors.join("\n  ") || "done" : "refused"}`);
    await this.#judgeDeletes(holder, (slot) => dryRun || staying(slot), complete);
    if (!result) return void this.counts.refused++;
    if (dryRun) return;

    const now = this.#moments.at(-1)!;
    for (const [index, slot] of [...members.keys()].entries()) {
      const outcome = (result.results[index] as Manifest).outcome;
      if (outcome === "skipped") await this.#judgeSkip(holder, slot, manifests[index]);
      if (outcome && now.has(slot)) this.#holders.set(now.get(slot).metadata.uid, holder);
    }
    for (const [slot, { metadata }] of complete ? now : []) {
      if (staying(slot) && !members.has(slot) && this.#holds(holder, metadata.uid)) this.#holders.delete(metadata.uid);
    }
  }

  async #deleteSet(holder: Holder): Promise<void> {
    this.history.push(`${JSON.stringify(holder)} deletes the set`);
    const set = { applySet: holder.set, namespace: this.#namespace };
    const result = await unlessRefused(this.#applier(holder.manager).deleteSet(set));
    await this.#judgeDeletes(holder, () => false, result?.errors.length === 0);
  }

  /** What went must have been the holder's to delete. After a `complete` call, all that was must have gone. */
  async #judgeDeletes(holder: Holder, stays: (slot: Slot) => boolean, complete: boolean): Promise<void> {
    const [before, after] = [this.#moments.at(-1)!, await this.#observe()];
    this.counts.calls++;
    for (const [slot, { metadata }] of before) {
      if (metadata.deletionTimestamp) continue;
      const gone = after.get(slot)?.metadata.uid !== metadata.uid || after.get(slot).metadata.deletionTimestamp;
      const due = this.#holds(holder, metadata.uid) && !stays(slot);
      const inUse = slot.type === "Namespace" && this.#holdsMembers(slot.name, after);
      if (gone)
        ok(
          due && !inUse,
          `Wrong delete of ${describe(slot)}, held by ${JSON.stringify(this.#holders.get(metadata.uid))}`,
        );
      else if (complete && slot.type !== "Namespace") ok(!due, `${describe(slot)} was left behind`);
      if (gone) this.counts.deletes++;
      else if (complete && !due && !stays(slot)) this.counts.bystanders++;
    }
  }

  async #judgeSkip({ set, manager }: Holder, slot: Slot, manifest: Manifest): Promise<void> {
    this.counts.skips++;
    const stored = await this.#setting.send("GET", this.#path(slot, manifest.apiVersion));
    ok(stored.status === 200, `Wrong skip of ${describe(slot)}, which does not exist`);
    const body = { ...manifest, metadata: { ...manifest.metadata, labels: { [PART_OF]: this.#idOf(set) } } };
    const path = `${this.#path(slot, manifest.apiVersion)}?fieldManager=${manager}&force=true&dryRun=All`;
    const reply = await this.#setting.send("PATCH", path, body, APPLY);
    deepStrictEqual(stateOf(reply.body), stateOf(stored.body), `Wrong skip of ${describe(slot)}`);
  }

  /** A stranger's write, or a manager's own outside any set. */
  async #interfere(): Promise<void> {
    const [random, { send }] = [this.#random, this.#setting];
    const slot = random.pick(this.#slots.filter(({ type }) => type !== "Namespace"));
    const [manifest, stored] = [this.#manifest(slot, "theirs"), this.#moments.at(-1)!.get(slot)];
    const [path, labels] = [
      this.#path(slot, manifest.apiVersion),
      { [PART_OF]: this.#idOf(random.pick(["one", "two"])) },
    ];
    const action = stored ? random.pick(["edits", "relabels", "deletes", "replaces", "applies alone"]) : "copies";
    this.history.push(`someone ${action} ${describe(slot)}`);

    if (action === "deletes" || action === "replaces") await send("DELETE", path);
    if (action === "copies" || action === "replaces") {
      const copy = { ...manifest, metadata: { ...manifest.metadata, labels: stored?.metadata.labels ?? labels } };
      await send("POST", `${path.replace(/\/\w+$/, "")}?fieldManager=stranger`, copy);
    } else if (action === "edits") {
      await send("PATCH", `${path}?fieldManager=stranger`, manifest, MERGE_PATCH);
    } else if (action === "relabels" && stored.metadata.labels?.[PART_OF] !== labels[PART_OF]) {
      await send("PATCH", `${path}?fieldManager=stranger`, { metadata: { labels } }, MERGE_PATCH);
      this.#holders.delete(stored.metadata.uid);
    } else if (action === "applies alone") {
      await unlessRefused(
        this.#applier(this.#holders.get(stored.metadata.uid)?.manager ?? "a").apply(this.#config(manifest)),
      );
      this.#holders.delete(stored.metadata.uid);
    }
    await this.#observe();
  }

  /** A small change to what the set was last. */
  #nextMembers(set: string): Map<Slot, string> {
    const [random, last] = [this.#random, this.#members.get(set)];
    const members = new Map<Slot, string>();
    for (const slot of this.#slots) {
      const value = last?.get(slot);
      if (random.chance(value ? 0.7 : last ? 0.15 : 0.45))
        members.set(slot, value && random.chance(0.8) ? value : random.pick(["x", "y"]));
    }
    this.#members.set(set, members);
    return members;
  }

  #manifest({ type, namespace, name }: Slot, value: string): Manifest {
    const apiVersion = type === "Thing" ? this.#random.pick(this.#setting.things).apiVersion : "v1";
    return { apiVersion, kind: type, metadata: { name, ...(namespace && { namespace }), annotations: { value } } };
  }

  #config(manifest: Manifest) {
    const kinds: Manifest[] = [ConfigMap, Namespace, ...this.#setting.things];
    const kind = kinds.find(({ apiVersion, kind }) => apiVersion === manifest.apiVersion && kind === manifest.kind);
    return this.#random.chance(0.7) ? kind.from(manifest) : unstructured(manifest);
  }

  /** Now and then the process has been restarted. */
  #applier(manager: string): Applier {
    if (!this.#appliers.has(manager) || this.#random.chance(0.2)) {
      this.#appliers.set(
        manager,
        applierOn((...request) => this.#setting.send(...request), manager),
      );
    }
    return this.#appliers.get(manager)!;
  }

  #holds({ set, manager }: Holder, uid: string): boolean {
    return this.#holders.get(uid)?.set === set && this.#holders.get(uid)?.manager === manager;
  }

  #holdsMembers(namespace: string, objects: ReadonlyMap<Slot, Manifest>): boolean {
    return [...objects].some(([slot, { metadata }]) => slot.namespace === namespace && this.#holders.has(metadata.uid));
  }

  #idOf(set: string): string {
    return `applyset-${createHash("sha256").update(`${set}.${this.#namespace}.Secret.`).digest("base64url")}-v1`;
  }

  async #observe(): Promise<Map<Slot, Manifest>> {
    const objects = new Map<Slot, Manifest>();
    for (const slot of this.#slots) {
      const { status, body } = await this.#setting.send("GET", this.#path(slot, this.#setting.things[0]!.apiVersion));
      if (status === 200) objects.set(slot, body);
    }
    this.#moments.push(objects);
    return objects;
  }

  #path({ type, namespace, name }: Slot, apiVersion: string): string {
    if (type === "Namespace") return `/api/v1/namespaces/${name}`;
    if (type === "ConfigMap") return `/api/v1/namespaces/${namespace}/configmaps/${name}`;
    return `/apis/${apiVersion}/namespaces/${namespace}/things/${name}`;
  }
}

function describe({ type, namespace, name }: Slot): string {
  return `${type}/${namespace?.startsWith("away") ? "away/" : ""}${name}`;
}
