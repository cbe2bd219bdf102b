import { inspect } from "node:util";
import { ENVIRONMENT } from "../../../base/environment.js";
import { InvalidConfigError } from "../../../base/invalid-config-error.js";
import { isList, isObject, member, textMember, type Json, type JsonObject } from "../../../base/json.js";
import { firstFew, messageOf } from "../../../base/messages.js";
import { brief } from "../../../base/printable.js";
import { maskSecrets } from "../../../builder/mask-secrets.js";
import type { Applicable } from "../../../builder/resource-types.js";
import { stateOf } from "../../../builder/state.js";
import { describeObject, isSecret, metaText } from "../../../cluster/identity.js";
import { fieldStep } from "../../../fieldpath/path.js";
import type { Applier } from "../../../runtime/applier.js";
import { createApplier } from "../../../runtime/create-applier.js";
import { Halt } from "../problem.js";
import type { Step } from "../scenario.js";
import { OUTSIDE } from "../state/ignored.js";
import { leafAt } from "../state/tree.js";
import type { Scheduler } from "./scheduler.js";
import type { Change, World } from "./world.js";

const DELETED_AT = ["metadata", "deletionTimestamp"].map(fieldStep);

/** Everybody but the operator: the user who takes the steps, and the controllers that `react` plays. */
export class Users {
  readonly #world: World;
  readonly #scheduler: Scheduler;
  readonly #applier: Applier;

  constructor(world: World, scheduler: Scheduler) {
    this.#world = world;
    this.#scheduler = scheduler;
    const options = { fieldManager: "user", transport: world.fake.cluster, [ENVIRONMENT]: world.environment };
    this.#applier = createApplier({ ...options, retry: false, onWarning: () => undefined });
  }

  /** Takes the journal's step, and gives what that has changed. */
  async take(step: Step): Promise<readonly Change[]> {
    const { journal, fake, outside } = this.#world;
    const place = `steps[${journal.step - 1}]`;
    if (typeof step !== "function") {
      journal.add("step", () => firstFew(step.map(this.#describeConfig), 3).join("; "));
      return this.#act(place, async () => {
        for (const config of step) await this.#applier.apply(config);
      });
    }
    let changes: readonly Change[] = [];
    journal.add("step", () => (changes[0] ? this.#describeChange(changes[0]) : "a function, which changes nothing"));
    let result: unknown;
    changes = await this.#act(place, async () => (result = await step(fake.cluster, outside)));
    if (changes.length === 0 && [result].flat().some((each) => stateOf(each))) {
      throw new InvalidConfigError(
        place,
        "it returns a builder, which is not applied. Make the builder itself the step.",
      );
    }
    return changes;
  }

  async react(): Promise<void> {
    const { journal, fake, outside, options } = this.#world;
    const changes = await this.#act("react", () => options.scenario.react?.(fake.cluster, outside));
    for (const change of changes) journal.add("event", () => `react: ${this.#describeChange(change)}`);
  }

  /** An apply to an object that is being deleted would be lost with it, whatever the operator does. */
  mustWait(step: Step): boolean {
    if (typeof step === "function") return false;
    const { catalog, store } = this.#world.fake.state;
    return step.map(manifestOf).some((manifest) => {
      const kind = catalog.byName(textMember(manifest, "apiVersion"), textMember(manifest, "kind"));
      const namespace = kind?.namespaced ? (metaText(manifest, "namespace") ?? "default") : "";
      const stored = kind && store.find({ kind, namespace, name: metaText(manifest, "name") ?? "" });
      return metaText(stored?.object, "deletionTimestamp") !== undefined;
    });
  }

  async #act(place: string, act: () => unknown): Promise<readonly Change[]> {
    const world = this.#world;
    const count = world.changes.length;
    try {
      await this.#scheduler.wait(place, act());
    } catch (error) {
      if (error instanceof Halt || error === world.ending) throw error;
      throw new UserFailure(place, world.options.secrets.mask(messageOf(error)));
    }
    world.noticeOutside();
    if (world.changes.length > count) world.checkInvariant();
    return world.changes.slice(count);
  }

  readonly #describeConfig = (config: Applicable<unknown>): string => {
    const manifest = manifestOf(config);
    const { apiVersion, kind, metadata, ...content } = maskSecrets(manifest) as JsonObject;
    const [name = "", namespace] = [metaText(manifest, "name"), metaText(manifest, "namespace")];
    const values = isSecret(manifest) ? "" : this.#show(content.spec ?? content.data ?? content);
    const labels = this.#show(member(metadata, "labels") ?? {});
    const object = describeObject({ kind: textMember(manifest, "kind"), name, namespace });
    return ["apply", object, values, labels && `with labels ${labels}`].filter(Boolean).join(" ");
  };

  #show(value: Json): string {
    const text = inspect(this.#masked(value), { depth: 4, breakLength: Infinity, compact: true });
    return text === "{}" ? "" : brief(text, 120);
  }

  #masked(value: Json): Json {
    if (typeof value === "string") return this.#world.options.secrets.mask(value);
    if (isList(value)) return value.map((item) => this.#masked(item));
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, this.#masked(part)]));
  }

  #describeChange({ key, before, after }: Change): string {
    if (key === OUTSIDE) return "change outside";
    const [label, wasGoing] = [this.#world.options.labels(key), leafAt(before, DELETED_AT) !== undefined];
    if (!after) return `${wasGoing ? "finish deleting" : "delete"} ${label}`;
    if (!before) return `create ${label}`;
    return `${!wasGoing && leafAt(after, DELETED_AT) ? "delete" : "update"} ${label}`;
  }
}

/** A step or `react` has thrown. It takes no cause, which might quote a Secret. */
export class UserFailure extends InvalidConfigError {
  constructor(place: string, message: string) {
    super(place, `it failed: ${message}`);
  }
}

export function manifestOf(config: Applicable<unknown>): JsonObject {
  return config.toJSON() as JsonObject;
}
