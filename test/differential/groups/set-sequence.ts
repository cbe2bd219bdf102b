import { deepStrictEqual, ok } from "node:assert";
import type { Applier, DeleteSetResult } from "gen-applyconfig";
import { MERGE_PATCH } from "../../testing/servers.js";
import type { Run } from "../run-seeds.js";
import { PART_OF, STRANGER, type Wish } from "./ledger.js";
import { Process, randomCrash } from "./process.js";
import { createApplier, HAS_OPTIONS, unstructured } from "./product.js";
import type { Scene } from "./scene.js";
import { isAt, isPassword, manifestOf, pathOf, valueIn } from "./slots.js";

const SETS = ["set-one", "set-two"];

interface Runner {
  readonly process: Process;
  readonly applier: Applier;
}

/** Two sets that overlap are applied and deleted, by one process or by two at once, while a stranger interferes. */
export class SetSequence implements Run {
  readonly history: string[];
  readonly #counts = { steps: 0, runs: 0, refused: 0, crashes: 0, runsAtOnce: 0, previews: 0, plainApplies: 0 };
  readonly #scene: Scene;
  /** By set. Now and then both have the same. */
  readonly #managers: ReadonlyMap<string, string>;
  readonly #runners = new Map<string, Runner>();
  readonly #lastWishes = new Map<string, Wish>();
  #processes = 0;

  constructor(scene: Scene) {
    this.#scene = scene;
    this.history = scene.history;
    this.#managers = new Map([
      [SETS[0]!, "a"],
      [SETS[1]!, scene.random.pick(["a", "b", "b"])],
    ]);
    this.history.push(`the managers are ${[...this.#managers.values()].join(" and ")}`);
  }

  get counts() {
    return { ...this.#counts, ...this.#scene.ledger.counts };
  }

  async step(): Promise<void> {
    const { random } = this.#scene;
    for (let count = random.below(4); count > 0; count--) await this.#interfere();
    const set = random.pick([SETS[0]!, ...SETS]);
    const way = random.weighted({ alone: 10, crashing: 5, atOnce: 4, underAnotherName: 1 });
    if (way === "alone") await this.#runAlone(this.#nextWish(set));
    else if (way === "underAnotherName") await this.#runUnderAnotherName(set);
    else {
      const runners = [this.#runnerOf(set), ...(way === "atOnce" ? [this.#newRunner(this.#managers.get(set)!)] : [])];
      if (way === "crashing" || random.chance(0.25)) random.pick(runners).process.crash = randomCrash(random);
      if (way === "atOnce") this.#counts.runsAtOnce++;
      await this.#run(runners.map((runner) => [runner, this.#nextWish(set)]));
    }
    this.#counts.steps++;
  }

  /** The second time finds the containers that only the other set's members had held. */
  async finish(): Promise<void> {
    const scene = this.#scene;
    for (const group of [...SETS, SETS[0]!]) {
      await this.#runAlone({ group, configs: new Map(), ends: true });
      const isEmpty = ![...scene.ledger.entries.values()].some((entry) => entry.group === group);
      ok(!isEmpty || !(await this.#readRecord(group)), `Leak: the record of ${group} was left behind.`);
    }
  }

  close(): Promise<void> {
    return this.#scene.clear();
  }

  #nextWish(group: string): Wish {
    const { random, slots } = this.#scene;
    if (random.chance(0.1)) return { group, configs: new Map(), ends: true };
    const wish = this.#scene.nextWish(group, this.#lastWishes.get(group), [...slots.builtIn, ...slots.custom]);
    this.#lastWishes.set(group, wish);
    // After a plain apply only its own set's record tells whose an object is, so another set cannot know to refuse it.
    for (const [slot, { group: holder, object }] of this.#scene.ledger.entries) {
      if (holder && holder !== group && !object.metadata.labels?.[PART_OF]) wish.configs.delete(slot);
    }
    // One that has no marks would leave with no write, so after a crash the ledger could not tell whether it has.
    const keep = random.pick(this.#plainSlots);
    if (random.chance(0.15) && this.#scene.ledger.living(keep)?.object.metadata.labels) return { ...wish, keep };
    if (!random.chance(0.18) || !HAS_OPTIONS) return wish;
    const taken = [...this.#scene.ledger.entries.keys()].filter(() => random.chance(0.3));
    return { ...wish, adopt: true, configs: new Map([...taken.map((slot) => [slot, "y"] as const), ...wish.configs]) };
  }

  /** Those that neither hold data, nor are or lie in a container. */
  get #plainSlots() {
    return this.#scene.slots.builtIn.filter(({ kind, containers }) => kind === "ConfigMap" && containers.length === 0);
  }

  /** With nothing in its way, it must end well, and do what its preview and its result say. */
  async #runAlone(wish: Wish): Promise<void> {
    const scene = this.#scene;
    const runner = this.#runnerOf(wish.group);
    const mustSucceed = scene.ledger.mustSucceed(wish);
    runner.process.wish = { group: "a preview", configs: new Map() };
    const preview = await this.#call(runner, wish, true);
    runner.process.deleted = [];
    const [result] = await this.#run([[runner, wish]]);
    if (result instanceof Error) return ok(!mustSucceed, `Refusal: ${result.message}`);

    const titles = (objects: readonly object[]) =>
      objects.map((object) => scene.allSlots.find((slot) => isAt(slot, object))?.title).sort();
    const named = ({ pruned, kept = [] }: DeleteSetResult) => ({ pruned: titles(pruned), kept: titles(kept) });
    deepStrictEqual(titles(result!.pruned), titles(runner.process.deleted), "Report: other objects were deleted.");
    ok(!HAS_OPTIONS || result!.kept.every(({ reason }) => reason), "Report: an object was kept with no reason.");
    if (preview instanceof Error) throw new Error(`Preview: it failed, unlike the run. ${preview.message}`);
    const [foreseen, done] = [preview, result!].map((each) => JSON.stringify(named(each)));
    ok(foreseen === done, `Preview: it names ${foreseen}, and the run ${done}.`);
    this.#counts.previews++;
  }

  /** A set belongs to its manager, so to the ledger this is another group. */
  async #runUnderAnotherName(set: string): Promise<void> {
    if (!(await this.#readRecord(set))) return;
    const runner = this.#newRunner("c");
    this.history.push(`the manager c deletes ${set}`);
    runner.process.wish = { group: "c", configs: new Map(), ends: true };
    await this.#call(runner, { ...runner.process.wish, group: set }, false);
    await this.#scene.audit();
  }

  /** If all of the runs end well, the cluster must be just as one of them wants it. */
  async #run(runs: readonly (readonly [Runner, Wish])[]): Promise<(DeleteSetResult | Error)[]> {
    const scene = this.#scene;
    const { ledger } = scene;
    /** The last to end comes first: what is kept can make the cluster fit both. */
    const ended: Wish[] = [];
    const calls = runs.map(async ([runner, wish]) => {
      const { process } = runner;
      this.history.push(`${process.name}: ${wish.group} ${scene.describe(wish)}`);
      process.wish = wish;
      const result = await this.#call(runner, wish, false);
      this.history.push(`  ${process.name}: ${result instanceof Error ? result.message : "done"}`);
      ended.unshift(wish);
      process.wish = process.crash = undefined;
      this.#counts.runs++;
      if (process.hasCrashed) this.#counts.crashes++;
      else if (result instanceof Error) this.#counts.refused++;
      return result;
    });
    const results = await Promise.all(calls);
    await scene.audit();
    if (!results.some((result) => result instanceof Error)) {
      const problems = ended.map((wish) => this.#missingFrom(wish) ?? ledger.leakAfter(wish));
      const winner = ended[problems.indexOf(undefined)];
      if (!winner) throw new Error(problems.join(" Or: "));
      ledger.countKept(winner);
      ledger.complete(winner);
    } else for (const [, wish] of runs) ledger.interrupt(wish);
    await scene.runControllers();
    return results;
  }

  #missingFrom({ group, configs }: Wish): string | undefined {
    for (const [slot, value] of configs) {
      const entry = this.#scene.ledger.living(slot);
      if (!entry || entry.doomed) return `Loss: ${slot.title} has a config, and is gone.`;
      const isApplied = entry.object.metadata.annotations?.[group] && (!value || valueIn(entry.object) === value);
      if (!isApplied && !isPassword(slot)) return `Wrong skip: ${slot.title} is not as its config says.`;
    }
    return undefined;
  }

  async #call({ process, applier }: Runner, wish: Wish, isPreview: boolean): Promise<DeleteSetResult | Error> {
    const { configs, createOnly, rule } = this.#scene.argumentsOf(wish);
    const set = { applySet: wish.group, namespace: this.#scene.home, ...rule, ...(wish.adopt && { adopt: true }) };
    const options = { prune: { ...set, allowEmpty: true }, createOnly };
    const hurrying = setInterval(() => process.hurry(), 10);
    try {
      const result = await (wish.ends
        ? applier.deleteSet(set, { dryRun: isPreview })
        : applier[isPreview ? "diffAll" : "applyAll"](configs, options));
      return result.errors[0] ?? result;
    } catch (error) {
      if (error instanceof TypeError) throw error;
      return error as Error;
    } finally {
      clearInterval(hurrying);
    }
  }

  async #interfere(): Promise<void> {
    const scene = this.#scene;
    const { random, ledger, home } = scene;
    const { request } = scene.setting.cluster;
    const action = random.weighted({ other: 7, applyPlainly: 3, unlabel: 1, control: 1 });
    const slot = random.pick(action === "applyPlainly" ? scene.allSlots : this.#plainSlots);
    const entry = ledger.living(slot);
    if (action === "other" || !entry?.group) return scene.interfere(() => scene.allSlots);
    const patch = (metadata: object) => () =>
      request("PATCH", `${pathOf(slot)}?fieldManager=${STRANGER}`, { metadata }, MERGE_PATCH);

    if (action === "applyPlainly") {
      // It removes the marks. Until a run has ended, they are all that tells a member from what this apply alone made.
      // And they are all that tells that it was taken out by hand.
      if (!entry.recorded || entry.takenOutOf) return;
      const fieldManager = this.#managers.get(entry.group)!;
      const applier = createApplier({ fieldManager, transport: scene.setting.cluster.transport, onWarning() {} });
      const config = unstructured(manifestOf(slot, entry.group, isPassword(slot) ? undefined : "plain"));
      await scene.change(slot, `${fieldManager} plainly applies`, () => applier.apply(config));
      if (!isPassword(slot)) Object.assign(entry, { valueIsTheirs: false, valueWasApplied: true });
      this.#counts.plainApplies++;
    } else if (action === "control") {
      const { uid } = (await request("GET", `/api/v1/namespaces/${home}`)).body.metadata;
      const ownerReferences = [{ apiVersion: "v1", kind: "Namespace", name: home, uid, controller: true }];
      await scene.change(slot, "a stranger takes control of", patch({ ownerReferences }));
      entry.controlled = true;
    } else if (entry.object.metadata.labels?.[PART_OF]) {
      await scene.change(slot, "a stranger removes the set's label from", patch({ labels: { [PART_OF]: null } }));
      Object.assign(entry, { group: undefined, takenOutOf: entry.group });
    }
  }

  #readRecord(name: string) {
    return this.#scene.read({ apiVersion: "v1", kind: "Secret", plural: "secrets", name, namespace: this.#scene.home });
  }

  /** Now and then the process has been restarted. */
  #runnerOf(set: string): Runner {
    if (this.#scene.random.chance(0.3) || !this.#runners.get(set)?.process.isAlive) {
      this.#runners.set(set, this.#newRunner(this.#managers.get(set)!));
    }
    return this.#runners.get(set)!;
  }

  #newRunner(fieldManager: string): Runner {
    const process = new Process(this.#scene, `process ${++this.#processes}`);
    return { process, applier: createApplier({ fieldManager, ...process.options }) };
  }
}
