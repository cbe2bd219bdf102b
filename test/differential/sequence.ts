import type { Send } from "../support/raw-request.js";
import { APPLY, JSON_PATCH, MERGE_PATCH, ownersOf } from "../testing/servers.js";
import { Intents } from "./intents.js";
import { Random } from "./random.js";
import type { Run } from "./run-seeds.js";
import { SkipCheck } from "./skip-check.js";
import type { Subject } from "./subject.js";
import { Twins } from "./twins.js";
import { mutate, randomValue } from "./values.js";

const MANAGERS = ["a", "b", "c"];

/** The random writes of three managers to one object, on a fake and a real server. Appliers reconcile after each. */
export class Sequence implements Run {
  readonly #subject: Subject;
  readonly #random: Random;
  readonly #twins: Twins;
  readonly #intents: Intents;
  readonly #skips: SkipCheck;

  constructor(subject: Subject, real: Send, seed: number, name: string) {
    this.#subject = subject;
    this.#random = new Random(seed);
    this.#twins = new Twins(subject, real, name);
    this.#intents = new Intents(subject, this.#random, { name, namespace: "default" });
    this.#skips = new SkipCheck(subject, this.#twins, real, this.#random, seed);
  }

  get history() {
    return [this.#subject.constructor.kind, ...this.#twins.history];
  }

  get counts() {
    return { ...this.#twins.counts, ...this.#skips.counts };
  }

  async step(): Promise<void> {
    await this.#write();
    await this.#skips.reconcile(this.#intents.all);
  }

  async #write(): Promise<unknown> {
    const [random, twins, intents] = [this.#random, this.#twins, this.#intents];
    const kind = this.#subject.constructor["~kind"];
    const manager = random.pick(MANAGERS);
    const subresource = twins.live && kind.status && random.chance(0.18) ? "/status" : "";
    const url = (suffix: string) => `${twins.path}${suffix}?fieldManager=${manager}`;
    const loose = { random, nulls: 0.08, duplicates: this.#subject.crd ? 0.05 : 0.4 };
    const action = twins.live
      ? random.weighted({ apply: 68, patch: 12, put: 14, scale: kind.scale ? 8 : 0, untrack: 2, delete: 2 })
      : random.weighted({ apply: 3, create: 1 });

    switch (action) {
      case "apply": {
        const [intent, force] = [intents.next(manager, subresource), random.chance(0.6)];
        if (random.chance(0.5) && (await this.#skips.apply(intent, force))) return;
        return twins.write("PATCH", `${url(subresource)}&force=${force}`, intent.manifest, APPLY);
      }
      case "create": {
        const body = intents.identified(randomValue(intents.menu(""), loose));
        return twins.write("POST", url("").replace(/\/[^/]+\?/, "?"), body);
      }
      case "patch":
        return twins.write(
          "PATCH",
          url(subresource),
          intents.identified(randomValue(intents.menu(subresource), loose)),
          MERGE_PATCH,
        );
      case "put": {
        const { uid, resourceVersion } = twins.live.metadata;
        const live = twins.withoutDefaults(twins.live);
        const body = intents.identified(mutate(intents.menu(subresource), live, loose));
        const metadata = { ...body.metadata, uid, resourceVersion, managedFields: undefined };
        return twins.write("PUT", url(subresource), { ...body, metadata });
      }
      case "scale": {
        // Scaling to the present count splits an Update entry that owns it in two, of which a server later keeps either.
        const splits = Object.entries(ownersOf(twins.live)).some(
          ([owner, fields]) => owner.includes("Update") && fields.includes("spec.replicas"),
        );
        const replicas = random.pick([0, 1, 2].filter((count) => !splits || count !== twins.live.spec?.replicas));
        const scale = { ...intents.identified({ spec: { replicas } }), apiVersion: "autoscaling/v1", kind: "Scale" };
        if (random.chance(0.5)) return twins.write("PATCH", url("/scale"), { spec: scale.spec }, MERGE_PATCH);
        return twins.write("PATCH", `${url("/scale")}&force=${random.chance(0.6)}`, scale, APPLY);
      }
      case "untrack":
        return twins.write("PATCH", url(""), [{ op: "add", path: "/metadata/managedFields", value: [{}] }], JSON_PATCH);
      case "delete":
        return twins.write("DELETE", twins.path, {});
    }
  }
}
