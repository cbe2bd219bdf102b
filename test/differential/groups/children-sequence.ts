import { ok } from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import type { KindConstructor } from "gen-applyconfig";
import type { Operator, ReconcileContext } from "gen-applyconfig/controller";
import { APPLY } from "../../testing/servers.js";
import type { Manifest } from "../intents.js";
import { Random } from "../random.js";
import type { Run } from "../run-seeds.js";
import type { Wish } from "./ledger.js";
import { Process, randomCrash } from "./process.js";
import { createOperator } from "./product.js";
import type { Scene } from "./scene.js";
import { isContainer, pathOf, type Slot } from "./slots.js";

const PATIENCE = 60_000;

interface Replica {
  readonly process: Process;
  readonly operator: Operator;
}

interface Owner {
  readonly place: Parameters<typeof pathOf>[0];
  readonly uid: string;
  /** By the revision in its spec. */
  readonly wishes: Wish[];
  /** The last revision whose reconcile has ended. */
  done?: number;
  /** The containers that `deleteData` picked when they were last applied. They go with the owner, whatever they hold. */
  readonly expendable: Set<Slot>;
  isDeleted?: boolean;
}

/**
 * Two owners, whose children overlap, are edited and deleted, while a stranger interferes and the operator crashes or is
 * replaced. Of its two releases, one has further children. A Site has a namespace, and a Tenant has none.
 */
export class ChildrenSequence implements Run {
  readonly history: string[];
  readonly #counts = { steps: 0, runs: 0, refused: 0, crashes: 0, overlaps: 0, ownersDeleted: 0 };
  readonly #scene: Scene;
  readonly #kind: KindConstructor<Manifest>;
  /** By name. */
  readonly #owners = new Map<string, Owner>();
  #replicas: Replica[] = [];
  #processes = 0;

  constructor(scene: Scene, ownerKind: KindConstructor) {
    this.#scene = scene;
    this.#kind = ownerKind;
    this.history = scene.history;
    this.history.push(`the owners are ${ownerKind.kind}s`);
  }

  get counts() {
    return { ...this.#counts, ...this.#scene.ledger.counts };
  }

  async step(): Promise<void> {
    const scene = this.#scene;
    const { random } = scene;
    for (let count = random.below(3); count > 0; count--) {
      // A child's marks name it, so under its own name a copy is a child that was restored.
      await scene.interfere((slot) => scene.allSlots.filter((other) => other !== slot));
    }
    if (this.#replicas.length === 0) await this.#startReplica();
    const [leader] = this.#replicas as [Replica];
    const overlaps = random.chance(0.25);
    if (overlaps) await this.#startReplica();
    if (random.chance(0.35)) leader.process.crash = randomCrash(random);

    const name = `${scene.home}-${random.pick(["first", "first", "second"])}`;
    const owner = this.#owners.get(name);
    if (owner && random.chance(0.2)) await this.#delete(owner);
    else await this.#edit(name);
    await this.#settle();
    leader.process.crash = undefined;

    if (overlaps) {
      this.#counts.overlaps++;
      await this.#stop(leader);
      for (const each of this.#owners.values()) await this.#revise(each, each.wishes.at(-1)!);
      await this.#settle();
    }
    this.#counts.steps++;
  }

  async finish(): Promise<void> {
    for (const owner of this.#owners.values()) {
      await this.#delete(owner);
      await this.#settle();
    }
  }

  async close(): Promise<void> {
    for (const replica of this.#replicas) await this.#stop(replica);
    await this.#scene.clear();
  }

  async #edit(name: string): Promise<void> {
    const scene = this.#scene;
    if (!this.#owners.has(name)) {
      const { apiVersion, kind, plural, namespaced } = this.#kind;
      const place = { apiVersion, kind, plural, name, namespace: namespaced ? scene.home : undefined };
      const { uid } = (await this.#put(place, -1)).metadata;
      this.#owners.set(name, { place, uid, wishes: [], expendable: new Set() });
    }
    const owner = this.#owners.get(name)!;
    const wish = scene.nextWish(owner.uid, owner.wishes.at(-1), scene.slots.builtIn);
    this.history.push(`${name} ${scene.describe(wish)}`);
    await this.#revise(owner, wish);
  }

  #revise(owner: Owner, wish: Wish): Promise<unknown> {
    return this.#put(owner.place, owner.wishes.push(wish) - 1);
  }

  async #put(place: Owner["place"], revision: number): Promise<Manifest> {
    const { apiVersion, kind, name } = place;
    const body = { apiVersion, kind, metadata: { name }, spec: { revision } };
    const reply = await this.#scene.setting.cluster.request("PATCH", `${pathOf(place)}?fieldManager=user`, body, APPLY);
    ok(reply.status < 300, reply.text);
    return reply.body;
  }

  #delete(owner: Owner): Promise<unknown> {
    const { ledger, setting } = this.#scene;
    this.history.push(`${owner.place.name} is deleted`);
    this.#counts.ownersDeleted++;
    owner.isDeleted = true;
    ledger.ended.set(owner.uid, {
      group: owner.uid,
      configs: new Map(),
      ends: true,
      deleteData: [...owner.expendable],
    });
    return setting.cluster.request("DELETE", pathOf(owner.place));
  }

  /** Waits until each owner has been reconciled or has gone, and replaces a replica that crashes meanwhile. */
  async #settle(): Promise<void> {
    const scene = this.#scene;
    const { ledger } = scene;
    const epoch = scene.epoch;
    const isSettled = async ({ isDeleted, place, done, wishes }: Owner) =>
      isDeleted ? !(await scene.read(place)) : done === wishes.length - 1;
    const giveUpAt = performance.now() + PATIENCE;
    for (const owner of this.#owners.values()) {
      while (!(await isSettled(owner))) {
        scene.throwIfFailed();
        ok(performance.now() < giveUpAt, `Stuck: ${owner.place.name} was neither reconciled nor let go.`);
        for (const replica of this.#replicas) if (!replica.process.isAlive) await this.#stop(replica);
        if (this.#replicas.length === 0) await this.#startReplica();
        for (const { process } of this.#replicas) process.hurry();
        await sleep(20);
      }
    }
    // A container is judged as the finalizer found it, before the garbage collector has emptied it any further.
    const deleted = [...this.#owners.values()].filter(({ isDeleted }) => isDeleted);
    const held = scene.allSlots.some((slot) => slot.containers.length > 0 && ledger.living(slot));
    const containers = !held && scene.epoch === epoch;
    await scene.runControllers();
    await scene.audit();
    for (const { uid, place } of deleted) {
      const leak = ledger.leakAfter({ group: uid, configs: new Map(), ends: true }, { containers });
      ok(!leak, leak);
      this.#owners.delete(place.name);
    }
  }

  async #startReplica(): Promise<void> {
    const { random, home, slots, setting } = this.#scene;
    const release = random.pick([1, 2]);
    const process = new Process(this.#scene, `replica ${++this.#processes}`);
    this.history.push(`${process.name} starts, of release ${release}`);
    const namespaces = [home, slots.away.name];
    const operator = createOperator({ fieldManager: `operator-${home}`, namespaces, onError() {}, ...process.options });
    const reconcile = (object: Manifest, context: ReconcileContext) =>
      this.#reconcile(process, release, object, context);
    operator.control(this.#kind, { owns: setting.kinds, reconcile });
    this.#replicas.push({ process, operator });
    await operator.start();
  }

  async #stop(replica: Replica): Promise<void> {
    if (!this.#replicas.includes(replica)) return;
    const { process, operator } = replica;
    if (process.hasCrashed) this.#counts.crashes++;
    else this.history.push(`${process.name} stops`);
    await operator.stop(process.isAlive ? {} : { timeout: 0 });
    process.isAlive = false;
    this.#replicas = this.#replicas.filter((other) => other !== replica);
  }

  async #reconcile(process: Process, release: number, object: Manifest, context: ReconcileContext): Promise<void> {
    const scene = this.#scene;
    const { ledger, epoch } = scene;
    const { revision } = object.spec;
    const owner = this.#owners.get(object.metadata.name);
    const asked = owner?.uid === object.metadata.uid ? owner?.wishes[revision] : undefined;
    if (!owner || !asked) return;
    const further = release === 2 && owner.place.name.endsWith("first") ? scene.slots.further : [];
    const wish = { ...asked, configs: new Map([...asked.configs, ...further.map((slot) => [slot, "x"] as const)]) };
    const { configs, createOnly, rule } = scene.argumentsOf(wish, new Random(revision));
    const containers = [...wish.configs.keys()].filter(isContainer);
    for (const slot of containers) if (wish.deleteData?.includes(slot)) owner.expendable.add(slot);

    process.wish = wish;
    const error = await context.applyChildren(configs, { createOnly, ...rule }).then(
      () => undefined,
      (error: Error) => error,
    );
    process.wish = undefined;
    if (!process.isAlive || context.signal.aborted) return;
    if (owner.done !== revision) {
      this.history.push(`  ${process.name}: ${object.metadata.name}: ${error?.message ?? "done"}`);
      this.#counts.runs++;
      if (error) this.#counts.refused++;
      else ledger.countKept(wish);
    }
    owner.done = revision;
    // It is not thrown, since retries of what will always be refused would only cost time.
    if (error) return;
    for (const slot of containers) if (!wish.deleteData?.includes(slot)) owner.expendable.delete(slot);
    const leak = ledger.leakAfter(wish, { containers: scene.epoch === epoch });
    if (leak) scene.failure ??= new Error(leak);
  }
}
