import { InvalidConfigError } from "../../base/invalid-config-error.js";
import type { Path } from "../../fieldpath/path.js";
import { WriteNumbers, type Plan } from "./faults.js";
import type { Calendar } from "./globals.js";
import { Halt, type Problem } from "./problem.js";
import { HORIZON, Run } from "./run/run.js";
import type { Change, WorldOptions } from "./run/world.js";
import type { Scenario } from "./scenario.js";
import { OUTSIDE } from "./state/ignored.js";
import { learnLabels, type Labels } from "./state/labels.js";
import { Secrets } from "./state/secrets.js";
import { freedomOf, isTime, learn, Unrepeatable, varyingLeaves, type Shape, type Template } from "./state/template.js";
import { firstChange, leafAt, type Branch, type Tree } from "./state/tree.js";
import { describePlace } from "./state/wording.js";
import { tally, type Generated, type Tally } from "./tally.js";

/** How a run with no fault stands once it has settled after a step. */
interface Moment {
  readonly state: Branch;
  readonly time: number;
  readonly changeCount: number;
  readonly isFailing: boolean;
  readonly kept: readonly string[];
  /** By owner, the failures that are being retried. */
  readonly retried: ReadonlyMap<string, string>;
}

interface Sample {
  readonly run: Run;
  readonly fresh: Branch;
  readonly moments: ReadonlyMap<number, Moment>;
}

/** What every run must come to after a step. */
export interface Checkpoint extends Omit<Moment, "state" | "changeCount" | "retried"> {
  readonly template: Shape;
  readonly tally: Tally;
}

/** What the runs of one check share. */
export interface Setting {
  readonly scenario: Scenario;
  readonly calendar: Calendar;
  readonly epoch: number;
  /** Of the steps. */
  readonly secrets: Secrets;
}

/** A run with no fault has gone wrong. */
export class BadReference extends Error {
  readonly run: Run;

  constructor(run: Run) {
    super("A run with no fault has gone wrong.");
    this.run = run;
  }
}

/** How much later each further run starts, so that times are seen to vary. The last two show up hours and dates. */
const LATER = { first: [0, 1001], more: [2002, 3003, 4004, 5005], muchMore: [3_666_006, 400 * 86_400_000] };

export const NOT_RESET =
  'Something outlives a run. Make the model of other systems anew in "outside", and keep all other state inside "operator".';

/** What runs with no fault have in common. `skips` are the steps that they leave out. */
export class Reference {
  readonly setting: Setting;
  readonly skips: Plan;
  labels: Labels = (key) => key;
  secrets: Secrets;
  /** The world before the first step. */
  fresh: Template = "";
  checkpoints: ReadonlyMap<number, Checkpoint> = new Map();
  generated: Generated = new Map();
  readonly #samples: Sample[] = [];
  #isWide = false;

  private constructor(setting: Setting, skips: Plan) {
    this.setting = setting;
    this.skips = skips;
    this.secrets = setting.secrets;
  }

  static async of(setting: Setting, skips: Plan): Promise<Reference> {
    const reference = new Reference(setting, skips);
    for (const later of LATER.first) await reference.#addSample(later);
    return reference;
  }

  /** The first run, whose requests show where faults can strike. */
  get run(): Run {
    return (this.#samples[0] as Sample).run;
  }

  get runCount(): number {
    return this.#samples.length;
  }

  worldOptions(variant = 0, later = 0): WorldOptions {
    const { scenario, epoch } = this.setting;
    return { scenario, variant, epoch: epoch + later, labels: this.labels, secrets: new Secrets([this.secrets]) };
  }

  /** A step that writes a status, or to other systems, answers what the operator has done. So it cannot come sooner. */
  mayComeEarly(step: number): boolean {
    const statusOf = (tree: Tree | undefined): Tree | undefined =>
      typeof tree === "object" ? tree.get("f:status") : undefined;
    const isAnswer = ({ key, before, after }: Change): boolean =>
      key === OUTSIDE || (!!before && !!after && !!firstChange(statusOf(before), statusOf(after)));
    const [first] = this.run.effects.get(step) ?? [];
    return first !== undefined && !isAnswer(first);
  }

  /** The writes of a step that change something, as faults name them. */
  writesOf(step: number): string[] {
    const numbers = new WriteNumbers();
    const writes = this.run.network.writes.filter((write) => write.step === step);
    const named = writes.map((write) => ({
      ...write,
      target: numbers.next(this.labels(write.key), write.subresource),
    }));
    return named.filter(({ matters }) => matters).map(({ target }) => target);
  }

  /** Two runs may agree by chance. Before an alarm is raised, this adds more, and says whether more is now seen to vary. */
  async widen(): Promise<boolean> {
    if (this.#isWide) return false;
    this.#isWide = true;
    const freedom = (): number => [...this.checkpoints.values()].reduce((sum, it) => sum + freedomOf(it.template), 0);
    const before = freedom();
    for (const later of LATER.more) await this.#addSample(later);
    for (const later of LATER.muchMore) {
      // By then, something that the steps name may well have expired.
      await this.#addSample(later).catch((error: unknown) => {
        if (!(error instanceof BadReference)) throw error;
      });
    }
    return freedom() > before;
  }

  async #addSample(later: number): Promise<void> {
    const sample = await this.#sample(later);
    if (!sample.run.problem) {
      try {
        this.#learn([...this.#samples, sample]);
        return void this.#samples.push(sample);
      } catch (error) {
        if (!(error instanceof Unrepeatable)) throw error;
        const place = describePlace(error.path, sample.run.world.options);
        sample.run.problem = { rule: "repeat", lines: [`Two runs with no fault differ in ${place}.`, NOT_RESET] };
      }
    } else if (this.#samples.length > 0 && sample.run.problem.rule !== "hang") {
      const lines = [...sample.run.problem.lines, "An earlier run with no fault went well.", NOT_RESET];
      sample.run.problem = { rule: "repeat", lines };
    }
    throw new BadReference(sample.run);
  }

  async #sample(later: number): Promise<Sample> {
    const moments = new Map<number, Moment>();
    let fresh: Branch = new Map();
    const run = new Run(this.worldOptions(this.#samples.length, later), this.skips, {
      begin: ({ world }) => {
        const earlier = this.#samples[0]?.run.world.outside;
        if (typeof earlier === "object" && earlier !== null && earlier === world.outside) {
          throw new InvalidConfigError("outside", "it gives the same object each time, so the model is not reset.");
        }
        fresh = world.snapshot();
      },
      mayComeEarly: () => false,
      lastStep: Infinity,
      settled: async ({ world }) => void moments.set(world.journal.step, await patientMoment(run, [...moments].at(-1))),
    });
    await run.play(this.setting.calendar);
    return { run, fresh, moments };
  }

  #learn(samples: readonly Sample[]): void {
    const labels = learnLabels(samples.map(({ run }) => keysOf(run)));
    const fresh = learn(samples.map((sample) => sample.fresh));
    const steps = [...(samples[0]?.moments ?? [])].map(([step, first]) => {
      const moments = samples.map((sample) => sample.moments.get(step) as Moment);
      return { step, first, moments, template: learn(moments.map(({ state }) => state)) as Shape };
    });
    const generated = generatedIn(
      steps.map(({ template }) => template),
      labels,
    );
    const checkpoints = steps.map(({ step, first, moments, template }): [number, Checkpoint] => {
      const counts = samples.map(({ run }, index) => run.world.changes.slice(0, moments[index]?.changeCount));
      return [step, { ...first, template, tally: tally(counts, labels, generated) }];
    });
    const secrets = new Secrets(samples.map(({ run }) => run.world.options.secrets));
    Object.assign(this, { labels, fresh, generated, secrets, checkpoints: new Map(checkpoints) });
  }
}

/** Waits for all that is put off, since other runs are held to this. */
async function patientMoment(run: Run, previous: [step: number, Moment] | undefined): Promise<Moment> {
  await run.settle({ quiet: HORIZON });
  const { world, process } = run;
  const failures = process?.reconciles.failures ?? [];
  if (run.isAtEnd && failures.some(({ isRetried }) => isRetried)) throw new Halt(stillFailing(run));
  const kept = [...(process?.reconciles.kept.values() ?? [])].flat();
  const state = world.snapshot();
  if (run.isAtEnd) refuseEndlessCleanUp(run, state);
  if (previous) refuseFailureEndedByDeletion(run, previous, state);
  const retried = new Map(failures.filter(({ isRetried }) => isRetried).map(({ owner, message }) => [owner, message]));
  const isFailing = failures.length > 0;
  return { state, time: world.time.now, changeCount: world.changes.length, isFailing, kept, retried };
}

/** A reconcile may poll for ever. A clean-up that does so holds its owner for ever. */
function refuseEndlessCleanUp({ world, process }: Run, state: Branch): void {
  const lines = (process?.reconciles.requeuedWithin(HORIZON) ?? [])
    .filter((owner) => leafAt(state.get(owner), ["f:metadata", "f:deletionTimestamp"]) !== undefined)
    .map((owner) => `The clean-up of ${world.options.labels(owner)} waits for ever, so that is never deleted.`);
  const advice = 'If it waits for something else to act, play that in "react" or in a further step.';
  if (lines.length > 0) throw new Halt({ rule: "settle", lines: [...lines, advice] });
}

/** A later step may cure a failure. One that deletes the owner only hides it, and most scenarios end with such a step. */
function refuseFailureEndedByDeletion({ world }: Run, [step, before]: [number, Moment], state: Branch): void {
  const { labels, secrets } = world.options;
  const lines = [...before.retried]
    .filter(([owner]) => before.state.has(owner) && !state.has(owner))
    .map(
      ([owner, message]) =>
        `After step ${step}, the reconcile of ${labels(owner)} fails until it is deleted: ${secrets.mask(message)}`,
    );
  if (lines.length > 0) throw new Halt({ rule: "failing", lines });
}

export function stillFailing({ process, world }: Run): Problem | undefined {
  const { labels, secrets } = world.options;
  const lines = (process?.reconciles.failures ?? []).map(
    ({ owner, message }) => `The reconcile of ${labels(owner)} still fails: ${secrets.mask(message)}`,
  );
  return lines.length > 0 ? { rule: "failing", lines } : undefined;
}

function keysOf({ world, network }: Run): Set<string> {
  return new Set([...world.changes, ...network.writes].map(({ key }) => key));
}

/** A time in a status tells when something happened, which a fault may well make happen again. */
function generatedIn(templates: readonly Shape[], labels: Labels): Generated {
  const generated = new Map<string, Map<string, Path>>();
  for (const [key, template] of templates.flatMap(({ named, unnamed }) => [...named, ...unnamed])) {
    const paths = generated.get(labels(key)) ?? new Map<string, Path>();
    generated.set(labels(key), paths);
    for (const [path, leaf] of varyingLeaves(template)) {
      const isRecord =
        (isTime(leaf) && (path[0] === "f:status" || key === OUTSIDE)) || new Set(leaf.samples).size === 1;
      if (!isRecord) paths.set(path.join("\n"), path);
    }
  }
  return generated;
}
