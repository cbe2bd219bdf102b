import { setImmediate as nextTurn } from "node:timers/promises";
import type { KindConstructor } from "gen-applyconfig";
import type { Cluster } from "../../support/cluster.js";
import { AGGREGATED_DISCOVERY } from "../../support/reusable-server.js";
import { waitFor } from "../../support/wait-for.js";
import { APPLY, MERGE_PATCH } from "../../testing/servers.js";
import type { Manifest } from "../intents.js";
import { Random } from "../random.js";
import { Ledger, STRANGER, type Wish } from "./ledger.js";
import type { Process } from "./process.js";
import { HAS_OPTIONS, unstructured } from "./product.js";
import { collectionOf, CRD, isAt, isClaim, isPassword, manifestOf, pathOf, slotsOf, type Slot } from "./slots.js";

export interface Setting {
  readonly cluster: Cluster;
  /** The built-in kinds of the slots, made by the product under test. */
  readonly kinds: readonly KindConstructor[];
  /** The versions of the kind Thing that are served now. */
  things: readonly string[];
}

/**
 * What one sequence has of a cluster. Requests take turns, and an independent client reads the object after each write,
 * so that each change has a known author, even in a crash or a race.
 */
export class Scene {
  readonly history: string[] = [];
  readonly ledger = new Ledger();
  readonly setting: Setting;
  readonly random: Random;
  readonly home: string;
  readonly slots: ReturnType<typeof slotsOf>;
  readonly allSlots: readonly Slot[];
  /** Who wrote a set's record or a Lease last, by its path. */
  readonly lockers = new Map<string, Process>();
  /** Grows with each change that is not the product's. */
  epoch = 0;
  /** The product would catch an error that a request threw, so it waits here. */
  failure: unknown;
  /** Apart from `random`, since the number of requests varies. */
  readonly #order: Random;
  readonly #waiting: { readonly who: object; readonly run: () => Promise<void> }[] = [];
  /** The uid of the CRD by which the server was last seen to serve Gadgets. */
  #shownCrd: string | undefined;
  #isBusy = false;
  #unique = 0;

  static async start(setting: Setting, seed: number): Promise<Scene> {
    const scene = new Scene(setting, seed);
    await setting.cluster.request("POST", "/api/v1/namespaces", { metadata: { name: scene.home } });
    return scene;
  }

  private constructor(setting: Setting, seed: number) {
    this.setting = setting;
    this.random = new Random(seed);
    this.#order = new Random(~seed);
    this.home = `home-${seed}`;
    this.slots = slotsOf(seed, this.home, () => setting.things[0]!);
    this.allSlots = [...this.slots.builtIn, ...this.slots.custom, ...this.slots.further];
  }

  /** The scene's own tasks go first. Between processes, the turn passes at random. */
  inTurn<Result>(who: object, task: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ who, run: () => task().then(resolve, reject) });
      if (!this.#isBusy) void this.#giveTurns();
    });
  }

  async read(slot: Parameters<typeof pathOf>[0]): Promise<Manifest | undefined> {
    const { status, body, text } = await this.setting.cluster.request("GET", pathOf(slot));
    if (status !== 200 && status !== 404) throw new Error(text);
    return status === 200 ? body : undefined;
  }

  throwIfFailed(): void {
    if (this.failure) throw this.failure;
  }

  /** A small change to a group's last configs, with options now and then. */
  nextWish(group: string, last: Wish | undefined, slots: readonly Slot[]) {
    const { random } = this;
    const configs = new Map<Slot, string | undefined>();
    for (const slot of slots) {
      const [had, entry] = [last?.configs.has(slot), this.ledger.living(slot)];
      const hasPlace = slot.containers.every((container) => configs.has(container) || this.ledger.living(container));
      const isTaken = entry?.group !== group && entry !== undefined;
      // Most runs should end well, so they seldom ask for what will be refused.
      const isHopeless =
        !hasPlace || (isTaken && (entry.group !== undefined || !slots.includes(this.slots.custom[0]!)));
      if (!random.chance(isHopeless ? 0.04 : had ? 0.65 : last ? 0.3 : 0.6)) continue;
      const isSame = had && !isTaken && random.chance(0.8);
      configs.set(slot, isSame ? last!.configs.get(slot) : random.pick(["x", "y", undefined]));
    }
    const picked = random.chance(0.4) ? this.allSlots : this.allSlots.filter(() => random.chance(0.5));
    return { group, configs, deleteData: random.chance(0.2) && HAS_OPTIONS ? picked : [] };
  }

  /** The configs and the options with which the product is asked for a wish. */
  argumentsOf(wish: Wish, random = this.random) {
    const configs = Array.from(wish.configs, ([slot, value]) => {
      const manifest = manifestOf(slot, wish.group, isPassword(slot) ? `password-${++this.#unique}` : value);
      if (slot.kind === "Thing") manifest.apiVersion = random.pick(this.setting.things);
      const kind: Manifest = this.setting.kinds.find(({ kind }) => kind === slot.kind);
      return kind && random.chance(0.8) ? kind.from(manifest) : unstructured(manifest);
    });
    const among = (slots: readonly Slot[]) => (object: Manifest) => slots.some((slot) => isAt(slot, object));
    const { deleteData = [], keep } = wish;
    return {
      configs,
      createOnly: among([...wish.configs.keys()].filter(isPassword)),
      rule: {
        ...(deleteData.length > 0 && { deleteData: deleteData === this.allSlots || among(deleteData) }),
        ...(keep && { keep: among([keep]) }),
      },
    };
  }

  describe({ ends, configs, adopt, deleteData = [], keep }: Wish): string {
    const picked = deleteData === this.allSlots ? "all" : deleteData.map(({ title }) => title).join();
    const values = Array.from(configs, ([{ title }, value]) => (value ? `${title}=${value}` : title));
    const options = [adopt && "adopt", picked && `deleteData: ${picked}`, keep && `keep: ${keep.title}`];
    return [ends ? "ends" : `wants [${values.join(" ")}]`, ...options].filter(Boolean).join("; ");
  }

  /** A change that is not the product's to answer for. */
  change(slot: Slot, what: string, act: () => Promise<unknown>) {
    return this.inTurn(this, async () => {
      this.history.push(`${what} ${slot.title}`);
      this.epoch++;
      await act();
      return this.ledger.note(slot, await this.read(slot));
    });
  }

  /** A stranger creates, edits, deletes or replaces an object. What it creates may have the marks of a `donor`. */
  async interfere(donors: (slot: Slot) => readonly Slot[]): Promise<void> {
    const { random, ledger } = this;
    const { request } = this.setting.cluster;
    const slots = [...this.slots.builtIn, ...this.slots.custom];
    const placed = slots.filter(({ containers }) => containers.every((each) => ledger.living(each)));
    // Content counts twice, since it has a place only part of the time.
    const slot = random.pick([...placed, ...placed.filter(({ containers }) => containers.length > 0)]);
    const path = `${pathOf(slot)}?fieldManager=${STRANGER}`;
    const action = ledger.living(slot) ? random.pick(["edits", "edits", "deletes", "replaces"]) : "creates";
    const donor = random.chance(0.25) ? ledger.living(random.pick(donors(slot)))?.object.metadata : undefined;
    const value = action === "edits" || random.chance(0.7) ? `theirs-${++this.#unique}` : "x";
    const manifest = manifestOf(slot, STRANGER, value);

    if (action === "deletes" || action === "replaces") {
      await this.change(slot, "a stranger deletes", async () => (ledger.doom(slot), request("DELETE", pathOf(slot))));
      await this.runControllers();
      if (action === "deletes") return;
    }
    // The server holds back a POST of a kind that is new.
    const byApply = slot.kind === "Gadget" || random.chance(0.5);
    const isEdit = action === "edits";
    if (donor && !isEdit) {
      // A copy that says that it holds data is believed, which errs on the safe side.
      const marks = Object.entries(donor.annotations ?? {}).filter(([key]) =>
        /^gen-applyconfig\/(?!create-only)/.test(key),
      );
      manifest.metadata.labels = { ...donor.labels, "kubernetes.io/metadata.name": undefined };
      Object.assign(manifest.metadata.annotations, Object.fromEntries(marks));
    }
    let hasWritten = false;
    const entry = await this.change(
      slot,
      `a stranger ${isEdit ? "edits" : donor ? "copies marks to" : "creates"}`,
      async () => {
        // An operator may have been quicker.
        if (!isEdit && ledger.entries.has(slot)) return;
        const { status } = await (isEdit
          ? request("PATCH", path, manifest, MERGE_PATCH)
          : byApply
            ? request("PATCH", path, manifest, APPLY)
            : request("POST", `${collectionOf(slot)}?fieldManager=${STRANGER}`, manifest));
        hasWritten = status < 300;
      },
    );
    if (entry && hasWritten) entry.valueIsTheirs = true;
    await this.runControllers();
  }

  /**
   * Stands in for the garbage collector and for the controllers of namespaces and claims. The real ones take seconds for
   * a namespace, and act at moments that no seed decides.
   */
  runControllers(): Promise<void> {
    const { ledger } = this;
    const { request } = this.setting.cluster;
    const remove = async (slot: Slot) => {
      await request("DELETE", pathOf(slot));
      if (isClaim(slot)) await request("PATCH", pathOf(slot), { metadata: { finalizers: null } }, MERGE_PATCH);
    };
    return this.inTurn(this, async () => {
      this.throwIfFailed();
      const all = [...ledger.entries].reverse();
      for (const [slot, { object, doomed }] of all) {
        if (doomed || !(await this.#isGarbage(object))) continue;
        this.history.push(`  the garbage collector deletes ${slot.title}`);
        await request("DELETE", pathOf(slot));
        ledger.judge(slot, await this.read(slot), undefined);
        this.epoch++;
      }
      const doomed = this.allSlots.filter((slot) => ledger.entries.get(slot)?.doomed).reverse();
      for (const slot of doomed) {
        const { object } = ledger.entries.get(slot)!;
        if (slot.kind === "Namespace")
          await request("PUT", `${pathOf(slot)}/finalize`, await this.#finalized(slot, object));
        else if (slot.kind !== CRD) await remove(slot);
        await waitFor(`${slot.title} to go`, async () => !(await this.read(slot)), 60_000);
        ledger.note(slot, undefined);
        this.epoch++;
      }
      await this.#untilCrdShows();
    });
  }

  /** Finds any change that no request was seen to make. */
  audit(): Promise<void> {
    return this.inTurn(this, async () => {
      this.throwIfFailed();
      for (const slot of this.allSlots) {
        if (this.ledger.entries.has(slot)) this.ledger.judge(slot, await this.read(slot), undefined);
      }
    });
  }

  /** A server slows down with each CRD that it keeps. */
  async clear(): Promise<void> {
    await this.setting.cluster.request("DELETE", pathOf(this.allSlots.find(({ kind }) => kind === CRD)!));
  }

  /** Serving and discovery each trail a CRD that has come or gone, and the ledger allows no refusal for that. */
  async #untilCrdShows(): Promise<void> {
    const uid = this.ledger.living(this.allSlots.find(({ kind }) => kind === CRD)!)?.object.metadata.uid;
    if (uid === this.#shownCrd) return;
    const { request, transport } = this.setting.cluster;
    const gadget = this.slots.custom[1]!;
    const everyGroup = { method: "GET", path: "/apis", headers: { accept: AGGREGATED_DISCOVERY } } as const;
    const isShown = async () => {
      const signs = [
        (await request("GET", collectionOf(gadget))).status === 200,
        (await request("GET", `/apis/${gadget.apiVersion}`)).status === 200,
        (await transport.request(everyGroup)).body.includes(`"${gadget.apiVersion.split("/")[0]}"`),
      ];
      return signs.every((sign) => sign === (uid !== undefined));
    };
    await waitFor(`Gadgets to be ${uid ? "served" : "served no more"}`, isShown);
    this.#shownCrd = uid;
  }

  async #finalized(slot: Slot, known: Manifest): Promise<Manifest> {
    return { ...((await this.read(slot)) ?? known), spec: { finalizers: [] } };
  }

  async #isGarbage({ metadata: { ownerReferences = [], namespace } }: Manifest): Promise<boolean> {
    for (const { apiVersion, kind, name, uid } of ownerReferences) {
      const place = { plural: `${kind.toLowerCase()}s`, namespace: kind === "Site" ? namespace : undefined };
      if ((await this.read({ apiVersion, kind, name, ...place }))?.metadata.uid === uid) return false;
    }
    return ownerReferences.length > 0;
  }

  async #giveTurns(): Promise<void> {
    this.#isBusy = true;
    for (let last: object | undefined; this.#waiting.length > 0; await nextTurn()) {
      const stays = this.#order.chance(0.7);
      const firstOf = (who: object | undefined) => this.#waiting.findIndex((each) => each.who === who);
      const index = [firstOf(this), stays ? firstOf(last) : -1].find((each) => each >= 0);
      const [next] = this.#waiting.splice(index ?? this.#order.below(this.#waiting.length), 1);
      last = next!.who;
      await next!.run();
    }
    this.#isBusy = false;
  }
}
