import { APPLY, JSON_PATCH, MERGE_PATCH, ownersOf, type Reply } from "../testing/servers.js";
import { struct, type Menu } from "./menu.js";
import type { Random } from "./random.js";
import type { Subject } from "./subject.js";
import type { Twins } from "./twins.js";
import { mutate, randomValue, type Taste } from "./values.js";

const MANAGERS = ["a", "b", "c"];
type Manifest = Reply["body"];

export interface Intent {
  readonly manager: string;
  readonly subresource: "" | "/status";
  readonly manifest: Manifest;
}

/** The random writes of three managers to one object. */
export class Sequence {
  /** Every apply so far, oldest first. */
  readonly intents: Intent[] = [];
  readonly #subject: Subject;
  readonly #twins: Twins;
  readonly #random: Random;

  constructor(subject: Subject, twins: Twins, random: Random) {
    this.#subject = subject;
    this.#twins = twins;
    this.#random = random;
  }

  /** Makes one write. `viaApplier` may send an apply in its own way, and says whether it did. */
  async step(viaApplier: (intent: Intent, force: boolean) => Promise<boolean>): Promise<unknown> {
    const [random, twins, kind] = [this.#random, this.#twins, this.#subject.constructor["~kind"]];
    const manager = random.pick(MANAGERS);
    const subresource = twins.live && kind.status && random.chance(0.18) ? "/status" : "";
    const url = (suffix: string) => `${twins.path}${suffix}?fieldManager=${manager}`;
    const loose = { random, nulls: 0.08, duplicates: this.#subject.crd ? 0.05 : 0.4 };
    const action = twins.live
      ? random.weighted({ apply: 68, patch: 12, put: 14, scale: kind.scale ? 8 : 0, untrack: 2, delete: 2 })
      : random.weighted({ apply: 3, create: 1 });

    switch (action) {
      case "apply": {
        const [intent, force] = [this.#nextIntent(manager, subresource), random.chance(0.6)];
        this.intents.push(intent);
        if (random.chance(0.5) && (await viaApplier(intent, force))) return;
        return twins.write("PATCH", `${url(subresource)}&force=${force}`, intent.manifest, APPLY);
      }
      case "create": {
        const body = this.#identified(randomValue(this.#menu(""), loose));
        return twins.write("POST", url("").replace(/\/[^/]+\?/, "?"), body);
      }
      case "patch":
        return twins.write(
          "PATCH",
          url(subresource),
          this.#identified(randomValue(this.#menu(subresource), loose)),
          MERGE_PATCH,
        );
      case "put": {
        const { uid, resourceVersion } = twins.live.metadata;
        const live = twins.withoutDefaults(twins.live);
        const body = this.#identified(mutate(this.#menu(subresource), live, loose));
        const metadata = { ...body.metadata, uid, resourceVersion, managedFields: undefined };
        return twins.write("PUT", url(subresource), { ...body, metadata });
      }
      case "scale": {
        // Scaling to the present count splits an Update entry that owns it in two, of which a server later keeps either.
        const splits = Object.entries(ownersOf(twins.live)).some(
          ([owner, fields]) => owner.includes("Update") && fields.includes("spec.replicas"),
        );
        const replicas = random.pick([0, 1, 2].filter((count) => !splits || count !== twins.live.spec?.replicas));
        const scale = { ...this.#identified({ spec: { replicas } }), apiVersion: "autoscaling/v1", kind: "Scale" };
        if (random.chance(0.5)) return twins.write("PATCH", url("/scale"), { spec: scale.spec }, MERGE_PATCH);
        return twins.write("PATCH", `${url("/scale")}&force=${random.chance(0.6)}`, scale, APPLY);
      }
      case "untrack":
        return twins.write("PATCH", url(""), [{ op: "add", path: "/metadata/managedFields", value: [{}] }], JSON_PATCH);
      case "delete":
        return twins.write("DELETE", twins.path, {});
    }
  }

  /** Mostly a small change to what this manager or another applied last. */
  #nextIntent(manager: string, subresource: Intent["subresource"]): Intent {
    const random = this.#random;
    const taste: Taste = { random, nulls: random.chance(0.25) ? 0.1 : 0, duplicates: 0.01 };
    const menu = this.#menu(subresource);
    const earlier = this.intents.filter((intent) => intent.subresource === subresource);
    const own = earlier.findLast((intent) => intent.manager === manager);
    let manifest = (own && random.chance(0.8) ? own : random.pick([...earlier, undefined]))?.manifest;
    if (!manifest) manifest = randomValue(menu, taste);
    else for (let edits = random.pick([0, 1, 1, 1, 2, 3]); edits > 0; edits--) manifest = mutate(menu, manifest, taste);
    return { manager, subresource, manifest: this.#identified(manifest) };
  }

  /** Now and then a write holds what its endpoint ignores. */
  #menu(subresource: Intent["subresource"]): Menu {
    const { menu, constructor } = this.#subject;
    const { status, metadata, ...content } = menu.properties!;
    if (this.#random.chance(0.08)) return menu;
    if (subresource) return struct({ status: status! }, "status");
    const others = {
      ...(this.#random.chance(0.4) && { metadata }),
      ...(!constructor["~kind"].status && status && { status }),
    };
    return struct({ ...content, ...others }, ...(content.spec ? ["spec"] : []));
  }

  #identified(content: Manifest): Manifest {
    const { apiVersion, kind } = this.#subject.constructor;
    const metadata = { ...content.metadata, name: this.#twins.path.split("/").at(-1), namespace: "default" };
    return { ...content, apiVersion, kind, metadata };
  }
}
